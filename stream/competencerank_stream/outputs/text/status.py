"""A deployment's status for people."""

from competencerank.messages import rounded_up
from competencerank.times import roughly
from competencerank_stream.backends.kafka_redis.status import DeploymentStatus
from competencerank_stream.backends.kafka_redis.store.status import FeedStatus
from competencerank_stream.outputs.text.tables import table

_HEADINGS = ("feed", "seq", "board age", "refresh", "accounts", "links", "error", "late", "state")


def status_text(status: DeploymentStatus) -> str:
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in sorted(status.rejected.items()))
    rejected = f"{sum(status.rejected.values()):,} rejected" + (f" ({reasons})" if reasons else "")
    facts = [
        *(("Problem", problem) for problem in status.problems),
        *[("Health", "good")] * status.healthy,
        ("Services", f"namespace {status.namespace} on Kafka {status.kafka} and {status.redis}"),
        *(("Worker", f"{name} ({', '.join(roles)})") for name, roles in status.workers.items()),
        ("Events", f"{status.events:,} accepted, {rejected}"),
        ("Lag", f"{status.lag:,} records in {len(status.partitions)} partitions"),
    ]
    if settings := status.settings:
        facts.append(("Boards", f"window {settings.window}, top {settings.top} by {settings.by}"))
    lines = table(facts, left=(0, 1))
    if status.feeds:
        lines += ["", *table([_HEADINGS, *(_cells(feed, status.time) for feed in status.feeds)], left=(0, 8))]
    return "\n".join(lines)


def _cells(feed: FeedStatus, now: float) -> tuple[str, ...]:
    board, figures = feed.board, ["-"] * 6
    if board:
        figures = [str(board.seq), roughly(max(now - board.time, 0)), f"{board.refresh_seconds * 1000:,.0f} ms"]
        figures += [f"{board.accounts:,}", f"{board.links:,}", rounded_up(board.error_bound)]
    marks = {"INCOMPLETE": feed.incomplete, "star": board and board.star, "new events": feed.waiting_blocks}
    marks["standby ready"] = bool(feed.standby)
    return (feed.name, *figures, f"{feed.late:,}", ", ".join(mark for mark, holds in marks.items() if holds))
