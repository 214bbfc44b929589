"""A feed whose lease this worker holds, or for which it stands by."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain

from competencerank.messages import Alert, Board, Signal
from competencerank.times import NEVER, SECOND
from competencerank_stream.backends.erasures import as_events, erasures_in
from competencerank_stream.backends.kafka_redis.clients.erasure_log import LastSeq, Removal
from competencerank_stream.backends.kafka_redis.scoring.board_log import PublishedLog
from competencerank_stream.backends.kafka_redis.scoring.compaction import Compactor
from competencerank_stream.backends.kafka_redis.scoring.follower import Follower
from competencerank_stream.backends.kafka_redis.scoring.gate import KEEPING_UP_SECONDS, Cut, Gate
from competencerank_stream.backends.kafka_redis.scoring.lasting_erasures import LastingErasures
from competencerank_stream.backends.kafka_redis.scoring.topics import Announced, OutputTopics
from competencerank_stream.backends.kafka_redis.store.blocks import Buckets
from competencerank_stream.backends.kafka_redis.store.lease import Lease, Scrubbed
from competencerank_stream.backends.kafka_redis.store.membership import Membership
from competencerank_stream.backends.kafka_redis.store.messages import place_of
from competencerank_stream.backends.kafka_redis.store.packing import Damaged
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.kafka_redis.store.scripts import Outdated
from competencerank_stream.backends.kafka_redis.store.state import NamespaceState
from competencerank_stream.backends.kafka_redis.store.views import StoredView
from competencerank_stream.backends.protocol import Delivery, Position, Revoked
from competencerank_stream.backends.retention import ALERTS_KEPT
from competencerank_stream.config.views import View

_log = logging.getLogger(__name__)


class LeasedFeed:
    """An `Assignment`.

    It has no position until it knows the output topics, and Redis has all that Kafka had when the lease was taken.
    No earlier board can have counted more, whatever Redis has lost since. For a standby that moment is still to come.
    """

    def __init__(self, lease: Lease, member: Membership, store: Store, topics: OutputTopics, gate: Gate) -> None:
        boards = member.shared_settings.boards
        self.lease, self.views = lease, boards.views_of(lease.feed)
        self.is_removed = False
        self._feed, self._store, self._topics, self._gate = lease.feed, store, topics, gate
        self._compactor = Compactor(lease, Buckets(boards.longest_window(lease.feed)))
        self._follower = Follower(lease, self._compactor, store, [view.name for view in self.views])
        self._lasting = LastingErasures(lease.feed, topics)
        self._logs: dict[str, PublishedLog] = {}
        self._cut: Cut | None = None
        self._checkpoint = lease.scrubbed
        self._claimed_at, self._check_seconds = math.inf if lease.is_standby else time.time(), member.lease / SECOND
        self._check_due = time.monotonic() + self._check_seconds
        gate.ask_soon()

    @property
    def is_standby(self) -> bool:
        return self.lease.is_standby

    def report_ready(self) -> None:
        self.lease.mark_ready()

    def take_over(self, state: NamespaceState, waits: bool) -> bool:
        """Between two turns, a standby claims the lease and keeps all that it has read."""
        if is_claimed := self.lease.take_over(state, waits):
            self._checkpoint, self._claimed_at = self.lease.scrubbed, time.time()
            self._compactor.distrust()
            self._gate.ask_soon()
        return is_claimed

    def log(self, view: View) -> PublishedLog:
        return self._logs[view.name]

    @contextmanager
    def turn(self) -> Iterator[None]:
        try:
            try:
                self._prepare()
                yield
            except Damaged as error:
                if self.is_standby:
                    _log.warning("%s; no longer standing by", error, extra={"feed": self._feed})
                    raise Revoked(str(error)) from None
                _log.warning("%s; refilling it from Kafka", error, extra={"feed": self._feed})
                self.lease.refill()
                raise Revoked(str(error)) from None
        except Outdated as error:
            _log.info("lost the lease of a feed", extra={"feed": self._feed})
            raise Revoked(str(error)) from None

    def has_events(self) -> bool:
        return self._goal()[0] > self._follower.position or bool(self._logs and self._lasting.has_news)

    def read(self) -> Iterator[Delivery]:
        latest, cut = self._goal()
        return self._deliver(self._follower.read(latest), cut)

    def _deliver(self, from_blocks: Iterator[Delivery], cut: Cut | None) -> Iterator[Delivery]:
        for delivery in from_blocks:
            if not self.is_standby:
                self._lasting.keep(erasures_in(delivery.events))
            yield delivery
        self._cut = cut or self._cut
        if not self._logs:
            return
        undone = [*self._follower.undone()]
        for erasures, _ in undone:
            self._lasting.keep(erasures)
        for erasures, is_repeat in chain(undone, self._lasting.read(self.lease.scrubbed.requests)):
            self._compactor.erase(erasures, is_repeat)
            yield Delivery(as_events(erasures), is_repeat)

    def position(self) -> Position | None:
        if (cut := self._newest_cut()) and self._is_at(cut):
            self._cut = cut
        if not (self._cut and self._is_at(self._cut) and self._lasting.is_loaded) or self._holds_removed_events():
            return None
        state, feed = self._cut.state, self._feed
        return Position(
            mark=f"{state.stamp.decode()}:{self._follower.position}:{self._lasting.mark}",
            clock=state.clock(feed),
            lost_until=state.lost_until(feed),
            silence=int(self._cut.read_until * SECOND) - state.arrived[feed] if state.live.get(feed) else 0,
            is_removal_due=self._removal() is not None,
        )

    def checkpoint(self) -> None:
        self._lasting.save()
        self._checkpoint = Scrubbed(self._follower.position, self._lasting.mark)

    def has_chores(self) -> bool:
        if time.monotonic() >= self._check_due:
            return True
        if not self._logs:
            return self._gate.heard_until >= self._claimed_at
        is_scrubbed = self.lease.scrubbed == (self._follower.position, self._lasting.mark)
        is_unsent = any(log.announcer.has_work for log in self._logs.values())
        return not is_scrubbed or is_unsent or self._compactor.is_busy or self._holds_removed_events()

    def do_chores(self, seconds: float) -> None:
        self._compactor.work(self._follower.position, self._checkpoint, seconds)

    def remove(self) -> None:
        """Kafka first, so that a successor finds either the whole feed or no reason to bring it back."""
        self._lasting.save()
        until = None
        if removal := self._removal():
            until = max(removal[0], self.lease.database.state().arrived.get(self._feed, NEVER))
            self._topics.append([Removal(self._feed, until)])
        self._withdraw([*self._logs])
        self.lease.remove(until, latest=None if removal else self._follower.position)
        self.is_removed = True
        _log.info("removed a feed", extra={"feed": self._feed})

    def report_failure(self, why: str) -> None:
        with suppress(Outdated):
            self.lease.mark_failed(why)

    def _prepare(self) -> None:
        if time.monotonic() >= self._check_due:
            self._check_due = time.monotonic() + self._check_seconds
            # Reading a block checks the lease too, and the board that follows mends what a board can.
            if not (is_busy := self._goal()[0] > self._follower.position):
                self.lease.check()
            if self.is_standby:
                self._follower.prune()
            if not all(log.check(is_busy) for log in self._logs.values()):
                raise Revoked("Redis has lost the feed's alerts or signals")
        if not self._logs and self._gate.heard_until >= self._claimed_at:
            self._open_logs()
        if self._holds_removed_events() and (removal := self._removal()):
            self.lease.refill(removed_until=removal[0])
            raise Revoked("Redis was refilled with events that had been removed")
        for log in self._logs.values():
            log.publish()

    def _open_logs(self) -> None:
        names = [view.name for view in self.views]
        self._withdraw(sorted({*self.lease.views, *self._topics.views_of(self._feed)}.difference(names)))
        self.lease.set_views(names)
        logs = {}
        for view in self.views:
            stored = StoredView(self.lease, view.name)
            self._restore(stored, self._store.alerts(view.name), self._topics.recent(Alert, view.name))
            self._restore(stored, self._store.signals(view.name), self._topics.recent(Signal, view.name))
            logs[view.name] = PublishedLog(view, stored, self._store, self._topics, self._progress)
        self._logs = logs

    def _restore(self, stored: StoredView, kept: Sequence[Announced], published: Sequence[Announced]) -> None:
        """Kafka has them as they were first sent, so every erasure must be carried out again."""
        ids: set[str] = {one.id for one in kept}
        wanted = sorted([*kept, *(one for one in published if one.id not in ids)], key=place_of)[-ALERTS_KEPT:]
        if lost := [one for one in wanted if one.id not in ids]:
            self._checkpoint = self.lease.scrubbed._replace(requests="")
            self.lease.mark_scrubbed(self._checkpoint)
            stored.revise(lost)

    def _withdraw(self, views: Sequence[str]) -> None:
        for view in views:
            last = self._logs[view].last() if view in self._logs else self._store.board(view)
            if seq := max(last.seq if last else 0, self._topics.newest(Board, view).seq):
                self._topics.append([LastSeq(view, seq)])
            self._topics.withdraw(view)

    def _newest_cut(self) -> Cut | None:
        cut = self._gate.cut
        return cut if cut and cut.read_until >= self._claimed_at and cut.state.stamp == self.lease.stamp else None

    def _is_at(self, cut: Cut) -> bool:
        return cut.state.latest.get(self._feed) == self._follower.position

    def _goal(self) -> tuple[int, Cut | None]:
        """The block to read up to. While ingest catches up no board can be made, so reading goes ahead."""
        cut, state = self._newest_cut(), self._gate.state
        if cut and time.time() < cut.seen_at + KEEPING_UP_SECONDS:
            return cut.state.latest.get(self._feed, 0), cut
        return state.latest.get(self._feed, 0) if state.stamp == self.lease.stamp else 0, None

    def _progress(self) -> tuple[int, int]:
        return self._follower.position, self._gate.state.late.get(self._feed, 0)

    def _removal(self) -> tuple[int, bool] | None:
        """One that Redis has not seen, with whether it was carried out before."""
        removal = self._topics.erasure_log.removals.get(self._feed)
        return removal if removal and removal[0] > self._gate.state.removed.get(self._feed, NEVER) else None

    def _holds_removed_events(self) -> bool:
        """Whether the feed was removed and began anew, and a refill has mixed the two."""
        until, was_done = self._removal() or (NEVER, False)
        cut = self._newest_cut() if was_done else None
        return cut is not None and cut.state.arrived.get(self._feed, NEVER) > until
