"""A second scorer reads a large feed along with its holder, and takes over without reading it again."""

import signal

from competencerank_stream.backends.kafka_redis.scoring.sharing import holder_of
from tests.models.networks import START, replies
from tests.stream.worker.deployment import LARGE_FEEDS
from tests.stream.worker.feeds import DAY, chatter, star
from tests.support.commands import run_command


def places(live, workers, feed="default"):
    """The holder and the ready standby, once both are as they will stay."""

    def settled():
        status = live.store.status()
        scorers = {name for name, roles in status.workers.items() if "score" in roles}
        for one in status.feeds:
            is_placed = len(scorers) == len(workers) and one.owner == holder_of(feed, scorers)
            if one.name == feed and is_placed and one.standby:
                return one.owner, one.standby
        return None

    names = live.wait(settled, "a holder and a standby")
    return [next(worker for worker in workers if f"-{worker.process.pid}-" in name) for name in names]


def scorer(live, **env):
    return live.worker("--role", "score", env=LARGE_FEEDS | env)


def hide_from_new_readers(live):
    """Only a scorer that has read the feed already can now make its board."""
    blocks = live.keys.of("default").blocks
    live.redis.hset(blocks, mapping=dict.fromkeys(live.redis.hkeys(blocks), b""))


def test_a_standby_goes_on_from_a_killed_holder_without_reading_again(live):
    live.worker("--role", "ingest")
    live.send(chatter(300), per_record=100)
    live.ingested()
    holder, _ = places(live, [scorer(live), scorer(live)])
    before = live.settled()
    assert "standby ready" in run_command("status", connection=live.connection).stdout
    hide_from_new_readers(live)
    holder.kill()
    live.send(star(START + 300), partition=0, per_record=100)
    assert live.settled().seq > before.seq
    assert live.changes() == ["raised"]


def test_a_standby_carries_out_the_erasures_that_its_holder_left_undone_and_no_others(live):
    def scrubbed():
        live.ingested()
        latest = int(live.redis.hget(live.keys.state, "latest:default"))
        live.wait(lambda: live.store.scrubbed(["default"])["default"].block == latest, "the holder's note")

    live.worker("--role", "ingest")
    live.send(chatter(200) + star(hub="erased-later") + replies([("a1", "forgotten")]), per_record=1000)
    holder, _ = places(live, [scorer(live), scorer(live)])
    live.send([{"kind": "erase", "actor": "returns", "time": START}])
    scrubbed()
    run_command("forget", "forgotten", connection=live.connection)
    live.events.append({"kind": "erase", "actor": "forgotten", "time": START + DAY})
    live.send(replies([(f"a{number}", "returns") for number in range(9)], START + 200), per_record=100)
    scrubbed()  # Again, since a standby that is behind may get the first erasure together with these.
    before = live.settled()

    holder.process.send_signal(signal.SIGSTOP)
    live.send([{"kind": "erase", "actor": "erased-later", "time": START + 200}])
    assert live.settled().seq > before.seq
    live.wait(lambda: not live.keys_holding("erased-later") | live.keys_holding("forgotten"), "the account to go")
    (kept,) = (board for board in live.store.history("default") if board.seq == before.seq)
    assert "returns" in [row.account for row in kept.leaders]
    assert live.changes() == ["raised", "cleared"]


def test_a_large_feed_moves_to_a_new_scorer_only_once_that_has_read_it(live):
    feeds = [f"feed {number}" for number in range(24)]
    live.worker("--role", "ingest")
    live.send([event for feed in feeds for event in chatter(100, feed=feed)], per_record=1000)
    workers = [scorer(live)]
    live.wait(lambda: all(live.redis.hget(live.keys.of(feed).scorer, "owner_ready") for feed in feeds), "the holder")
    workers.append(new := scorer(live))
    moved = [feed for feed in feeds if places(live, workers, feed)[0] is new]
    assert moved
    for feed in moved:
        assert "standing by" in next(line for line in new.stderr.splitlines() if repr(feed) in line)
    live.send([event for feed in feeds for event in chatter(5, START + 100, feed=feed)], per_record=1000)
    for feed in feeds:
        live.stored(feed)


def test_a_scorer_stands_by_only_while_it_has_room_and_takes_over_all_the_same(live, tmp_path):
    def has_standby():
        return live.redis.hexists(live.keys.of("default").scorer, "standby")

    (free := tmp_path / "free").write_text("0")
    live.worker("--role", "ingest")
    live.send(chatter(200), per_record=1000)
    workers = [scorer(live, FREE=str(free))]
    live.wait(lambda: live.redis.hget(live.keys.of("default").scorer, "owner_ready"), "the holder")
    workers.append(new := scorer(live, FREE=str(free)))
    new.wait_for("too little free memory to stand by")
    assert not has_standby()
    free.write_text(str(10**9))
    holder, _ = places(live, workers)
    free.write_text("0")
    live.wait(lambda: not has_standby(), "the standby to give up")
    holder.kill()
    live.send(chatter(5, START + 200))
    live.settled()
