"""A standby reads while the holder rewrites, writes nothing, and knows when what it has read is void."""

import random
from contextlib import suppress
from itertools import islice

import pytest

from competencerank_stream.backends.kafka_redis.scoring import compaction, follower
from competencerank_stream.backends.kafka_redis.scoring.feed import LeasedFeed
from competencerank_stream.backends.kafka_redis.scoring.gate import Gate
from competencerank_stream.backends.kafka_redis.scoring.sharing import free_memory, holder_and_standby, holder_of
from competencerank_stream.backends.kafka_redis.scoring.topics import OutputTopics
from competencerank_stream.backends.kafka_redis.store import lease
from competencerank_stream.backends.kafka_redis.store.blocks import Block
from competencerank_stream.backends.kafka_redis.store.lease import Lease, Places, Scrubbed
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.kafka_redis.store.scripts import Outdated
from competencerank_stream.backends.kafka_redis.store.snapshots import pack_snapshot
from tests.models.networks import START, posts, replies
from tests.stream.store.rig import Rig, Scorer
from tests.stream.store.test_blocks import weeks_out_of_order
from tests.stream.worker.feeds import DAY, agrees, chatter, expected_board
from tests.support.services import read_keys


@pytest.fixture(autouse=True)
def block_by_block(monkeypatch):
    monkeypatch.setattr(compaction, "_BLOCKS_BETWEEN_MERGES", 1)
    monkeypatch.setattr(compaction, "_REST", 0)
    monkeypatch.setattr(lease, "_BLOCKS_AT_ONCE", 1)
    monkeypatch.setattr(follower, "_LARGE_BYTES", 0)


def stand_by(rig):
    rig.redis.hset(rig.database.keys.of("default").scorer, "owner_ready", 1)
    other = Rig(rig.database.connection, rig.window)
    return Scorer(other, Lease.stand_by(other.member, other.member.state(), "default", waits=False))


def take_over(standby):
    assert standby.lease.take_over(standby.lease.database.state(), waits=False)
    standby.compactor.distrust()


def checkpoint(holder):
    holder.board()
    holder.view.store_snapshot(holder.follower.position, pack_snapshot(holder.ranker.snapshot()))
    holder.tidy()


def successor(rig, standby):
    """The standby if it may go on from what it has read, or else a cold start."""
    with suppress(Outdated):
        take_over(standby)
        return standby
    return Scorer(rig)


def about_ann(kind, day, **fields):
    return [{"kind": kind, "actor": "ann", "time": START + day * DAY, **fields}]


def reply_to_ann(day):
    return replies([("fan", "ann")], START + day * DAY)


@pytest.mark.parametrize("window", ["all", "12h", "9d"])
@pytest.mark.parametrize("seed", range(3))
def test_a_standby_gets_the_right_board_whatever_is_rewritten_between_its_reads(connection, window, seed):
    rng = random.Random(seed)
    events = weeks_out_of_order(rng, seed)
    rig = Rig(connection, window)
    holder, done = Scorer(rig), 0

    def ingest():
        nonlocal done
        for _ in range(rng.randrange(4)):
            rig.ingest(events[done : (done := done + rng.randrange(1, 12))])

    def read_around_a_rewrite():
        reading = standby.follower.read(standby.lease.latest())
        for delivery in islice(reading, rng.randrange(4)):
            standby.ranker.add(delivery.events)
        ingest()
        checkpoint(holder)
        for delivery in reading:
            standby.ranker.add(delivery.events)
        return standby.board()

    rig.ingest(events[: (done := 20)])
    standby, fresh_starts = stand_by(rig), 0
    while done < len(events):
        ingest()
        try:
            board = read_around_a_rewrite()
        except Outdated:
            checkpoint(holder)
            board, fresh_starts = (standby := stand_by(rig)).board(), fresh_starts + 1
        assert agrees(board, expected_board(events[:done], window))
        if rng.random() < 0.3:
            standby = stand_by(rig)
    assert fresh_starts <= (0 if window == "all" else 3)


@pytest.mark.parametrize("has_read_it", [False, True])
def test_a_standby_goes_on_only_if_it_has_read_a_show_that_was_dropped(connection, has_read_it):
    (rig := Rig(connection)).ingest(events := about_ann("hide", 0) + reply_to_ann(20))
    holder, standby = Scorer(rig), stand_by(rig)
    standby.board()
    rig.ingest(more := about_ann("show", 1) + reply_to_ann(20.5))
    if has_read_it:
        standby.board()
    checkpoint(holder)
    assert not any(label.is_compacted for label in holder.lease.catalogue())
    following = successor(rig, standby)
    assert agrees(following.board(), expected_board(events + more, "1d"))
    assert (following is standby) == has_read_it


@pytest.mark.parametrize("reads_on", ["never", "late", "in time"])
def test_a_standby_goes_on_only_if_it_has_read_a_name_that_expired(connection, reads_on):
    (rig := Rig(connection)).ingest(about_ann("profile", 0, name="Old") + reply_to_ann(0))
    holder, standby = Scorer(rig), stand_by(rig)
    standby.board()
    rig.ingest(about_ann("profile", 0.5, name="New"))
    for day in range(1, 12):
        rig.ingest(reply_to_ann(day))
        checkpoint(holder)
        if reads_on == "in time":
            standby.board()
    if reads_on == "late":
        with suppress(Outdated):
            standby.board()
    following = successor(rig, standby)
    assert {row.account: row.name for row in following.board().leaders}["ann"] == "New"
    assert (following is standby) == (reads_on == "in time")


@pytest.mark.parametrize("is_in_snapshot", [False, True])
def test_a_new_standby_goes_on_only_if_the_snapshot_has_the_names_that_expired(connection, is_in_snapshot):
    (rig := Rig(connection)).ingest(about_ann("profile", 0, name="Ann"))
    holder = Scorer(rig)
    for day in range(12):
        rig.ingest(reply_to_ann(day))
        holder.board()
    if is_in_snapshot:
        checkpoint(holder)
    standby = stand_by(rig)
    with suppress(Outdated):
        standby.board()
    checkpoint(holder)
    following = successor(rig, standby)
    assert {row.account: row.name for row in following.board().leaders}["ann"] == "Ann"
    assert (following is standby) == is_in_snapshot


def test_a_standby_forgets_erasures_that_are_carried_out_and_expired(connection):
    (rig := Rig(connection)).ingest(chatter(5))
    holder, topics, kept = Scorer(rig), OutputTopics(connection, 1000), []
    feed = LeasedFeed(stand_by(rig).lease, rig.member, Store(connection, rig.database), topics, gate := Gate(topics))
    for day in range(1, 25):
        rig.ingest([*posts([f"gone{day}"], START + day * DAY), *about_ann("erase", day, actor=f"gone{day}")])
        gate.state, feed._check_due = rig.member.state(), 0
        with feed.turn():
            assert list(feed.read())
        checkpoint(holder)
        records = feed._follower._passed_over, feed._lasting._unsaved, feed._compactor._scrubber._erasures
        kept.append([*map(len, records)])
    assert kept[-1] == kept[12]
    assert [len(erasures) for erasures, _ in feed._follower.undone()] == [1]


def test_a_standby_changes_nothing_and_leaves_the_holder_its_lease(connection):
    (rig := Rig(connection)).ingest(chatter(10))
    holder, standby = Scorer(rig), stand_by(rig)
    standby.board()
    labels, before = standby.lease.catalogue(), read_keys(connection)
    for attempt in (
        lambda: standby.lease.replace(labels, Block(b"other", 1, False, 0)),
        lambda: standby.lease.mark_scrubbed(Scrubbed(9, "")),
        lambda: standby.lease.mark_size(10**9),
        lambda: standby.view.store_snapshot(2, [b"other"]),
        lambda: standby.lease.remove(None, None),
        standby.lease.refill,
    ):
        with pytest.raises(Outdated):
            attempt()
    assert not standby.lease.take_over(rig.member.state(), waits=True)
    assert read_keys(connection) == before
    holder.lease.check()
    take_over(standby)
    standby.lease.mark_scrubbed(Scrubbed(1, ""))
    with pytest.raises(Outdated):
        holder.lease.check()


@pytest.mark.parametrize("fault", ["restore", "refill", "remove", "replaced"])
def test_what_a_standby_has_read_is_void_after(connection, fault):
    (rig := Rig(connection)).ingest(chatter(10))
    holder, standby = Scorer(rig), stand_by(rig)
    copy = {key: rig.redis.dump(key) for key in read_keys(connection)}
    standby.board()
    {
        "restore": lambda: [rig.redis.restore(key, 0, value, replace=True) for key, value in copy.items()],
        "refill": holder.lease.refill,
        "remove": lambda: holder.lease.remove(None, None),
        "replaced": lambda: stand_by(rig),
    }[fault]()
    for attempt in standby.lease.check, lambda: take_over(standby):
        with pytest.raises(Outdated):
            attempt()


def test_a_standby_waits_for_a_ready_holder_and_nobody_displaces_that_of_a_dead_one(connection):
    (rig := Rig(connection)).ingest(chatter(10))
    held, newcomer = rig.claim(), Rig(connection).member
    assert not Lease.stand_by(newcomer, newcomer.state(), "default")
    held.mark_ready()
    (standby := stand_by(rig)).lease.mark_ready()
    assert not Lease.stand_by(newcomer, newcomer.state(), "default")
    rig.member.leave()
    assert not Lease.stand_by(newcomer, newcomer.state(), "default", waits=False)
    assert standby.lease.take_over(newcomer.state(), waits=True)
    assert Places.of(rig.database, "default")[1:] == (True, None, False)
    assert Lease.claim(newcomer, newcomer.state(), "default", waits=False)
    assert Places.of(rig.database, "default") == (newcomer.id, False, None, False)


def test_a_standby_learns_of_posts_that_were_erased_after_it_read_them(connection):
    rig, post = Rig(connection), {"kind": "post", "id": "forum/gone/1", "time": START, "actor": "gone"}
    rig.ingest([*chatter(5), post, {"kind": "erase", "actor": "gone", "time": START + 9}])
    holder, standby = Scorer(rig), stand_by(rig)
    standby.board()
    holder.board()
    holder.tidy()
    take_over(standby)
    rig.ingest([{"kind": "like", "id": "l", "time": START + DAY / 2, "actor": "fan", "ref": post["id"]}])
    standby.board()
    standby.tidy()
    assert not any(b"forum/gone" in value for value in read_keys(connection)[standby.lease.keys.blocks])


def test_a_large_feed_keeps_its_newest_blocks_apart_so_that_its_standby_gets_no_copies(connection, monkeypatch):
    monkeypatch.setattr(lease, "LARGE", 100)
    monkeypatch.setattr(compaction, "_STANDBY_SECONDS", 0)
    (rig := Rig(connection)).ingest(chatter(100))
    holder, standby, delivered = Scorer(rig), stand_by(rig), 0
    holder.board()
    holder.tidy()
    standby.board()
    for number in range(20):
        rig.ingest(posts([f"new{number}"], START + 100))
        holder.board()
        holder.tidy()
        delivered += sum(len(events) for events, _ in standby.follower.read(standby.lease.latest()))
    assert delivered == 20
    assert [label.rows for label in holder.lease.catalogue()] == [119, 1]


def test_a_feed_near_the_limit_stays_large(connection):
    rig = Rig(connection)
    held, found = rig.claim(), []
    for share in (0.9, 1, 0.9, 2, 0.5):
        held.mark_size(int(share * lease.LARGE))
        found.append(rig.member.state().large.get("default", 0) / lease.LARGE)
    assert found == [0, 1, 1, 2, 0]


def test_who_holds_a_large_feed_and_who_stands_by():
    scorers = {"a", "b", "c"}
    first = holder_of("feed", scorers)
    second = holder_of("feed", scorers - {first})
    (third,) = scorers - {first, second}
    for present, due in {
        (None, False, None, False): (first, second),
        (first, True, second, True): (first, second),
        (third, True, second, True): (third, first),
        (second, True, first, False): (second, first),
        (second, True, first, True): (first, second),
        # The first scorer to start must not keep every feed, nor need one that lost its fence read it again.
        (second, False, None, False): (first, second),
        (first, False, second, True): (second, first),
        ("dead", True, third, False): (third, first),
        ("dead", True, "dead too", True): (first, second),
    }.items():
        assert holder_and_standby("feed", scorers, Places(*present)) == due


@pytest.mark.parametrize(
    ("names", "cache"),
    [
        (("memory.max", "memory.current", "memory.stat"), "active_file 7\ninactive_file 200\n"),
        (
            ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
            "inactive_file 7\ntotal_inactive_file 200\n",
        ),
    ],
)
def test_free_memory_ends_at_the_limit_of_a_container_and_includes_its_idle_file_cache(tmp_path, names, cache):
    (tmp_path / "memory").mkdir()
    limit, used, stat = (tmp_path / name for name in names)
    used.write_text("300\n")
    stat.write_text(cache)
    limit.write_text("max\n")
    assert free_memory(tmp_path) > 10**6
    limit.write_text("1000\n")
    assert free_memory(tmp_path) == 900
