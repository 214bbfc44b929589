"""However blocks are split, merged, compacted, scrubbed and expired, they give the board that the events give."""

import gc
import json
import random
import tracemalloc

import numpy as np
import pytest

from competencerank.events.kinds import ERASE, HIDE
from competencerank_stream.backends.kafka_redis.scoring import compaction
from competencerank_stream.backends.kafka_redis.store.blocks import read_block
from competencerank_stream.backends.kafka_redis.store.snapshots import pack_snapshot
from tests.models.networks import START, posts, replies
from tests.models.test_ranker_properties import messy_feed
from tests.stream.store.rig import Rig, Scorer
from tests.stream.worker.feeds import DAY, agrees, chatter, expected_board
from tests.support.services import redis_bytes


@pytest.fixture(autouse=True)
def eager_compaction(monkeypatch):
    monkeypatch.setattr(compaction, "_BLOCKS_BETWEEN_MERGES", 1)
    monkeypatch.setattr(compaction, "_REST", 0)


def weeks_out_of_order(rng, disorder):
    events = [
        event | {"time": START + (event["time"] - START) * 3600} for event in messy_feed(rng, size=400, seconds=600)
    ]
    events.sort(key=lambda event: event["time"] + rng.gauss(0, [DAY / 4, 2 * DAY, 30 * DAY][disorder]))
    return events


def stored_events(rig):
    return [read_block(data) for data in rig.redis.hvals(rig.database.keys.of("default").blocks)]


@pytest.mark.parametrize("window", ["all", "12h", "9d"])
@pytest.mark.parametrize("seed", range(3))
def test_a_running_scorer_and_a_successor_both_get_the_right_board(connection, window, seed):
    rng = random.Random(seed)
    events = weeks_out_of_order(rng, seed)
    rig = Rig(connection, window)
    scorer, done = Scorer(rig), 0
    while done < len(events):
        rig.ingest(events[done : (done := done + rng.randrange(1, 60))])
        if rng.random() < 0.3:
            scorer = Scorer(rig)
        if rng.random() < 0.7:
            assert agrees(scorer.board(), expected_board(events[:done], window))
            scorer.tidy()
    scorer.board()
    scorer.tidy()
    assert agrees(Scorer(rig).board(), expected_board(events, window))

    erasures = [event for event in events if event["kind"] == "erase"]
    for block in stored_events(rig):
        accounts = block.texts.to_list()
        for time, kind, *named in zip(block.time, block.kind, block.actor, block.target, strict=True):
            named = {accounts[index] for index in named if index >= 0}
            assert not (kind == ERASE and named)
            assert not any(erasure["actor"] in named and time <= erasure["time"] * 1000 for erasure in erasures)


def test_an_erased_newest_event_still_ends_the_window(connection):
    events = [*chatter(5), {"kind": "post", "id": "last", "time": START + 99, "actor": "gone"}]
    events.append({"kind": "erase", "actor": "gone", "time": START + 200})
    rig = Rig(connection)
    rig.ingest(events)
    (scorer := Scorer(rig)).board()
    scorer.tidy()
    assert not any("gone" in block.texts.to_list() for block in stored_events(rig))
    assert agrees(Scorer(rig).board(), expected_board(events, "1d"))


def test_a_name_outlasts_its_block_and_its_scorer_unless_it_is_erased(connection):
    rig = Rig(connection)
    scorer = Scorer(rig)
    for day in range(12):
        rig.ingest(event | {"name": None if day else "Name"} for event in posts(["kept", "erased"], START + day * DAY))
        scorer.board()
    scorer.view.store_snapshot(1, pack_snapshot(scorer.ranker.snapshot()))
    rig.ingest([{"kind": "erase", "actor": "erased", "time": START + 10 * DAY}])
    assert not any("Name" in block.texts.to_list() for block in stored_events(rig))
    assert {row.account: row.name for row in Scorer(rig).board().leaders} == {"kept": "Name", "erased": None}


def test_a_trickle_is_merged_into_few_blocks(connection):
    rig = Rig(connection)
    scorer = Scorer(rig)
    for event in chatter(100):
        rig.ingest([event])
    scorer.board()
    scorer.tidy()
    assert [label.rows for label in scorer.lease.catalogue()] == [100]


def test_notices_outlast_the_lookback_only_while_they_are_in_force(connection):
    rig, notices = Rig(connection), [("hide", "hidden"), ("hide", "back"), ("show", "back"), ("erase", "gone")]
    events = [
        {"kind": kind, "actor": who, "time": START + at, "forever": True} for at, (kind, who) in enumerate(notices)
    ]
    events += replies([("fan", who) for who in ("hidden", "back", "gone")], START + 30 * DAY)
    for event in events:
        rig.ingest([event])
    (scorer := Scorer(rig)).board()
    scorer.tidy()
    assert sorted(kind for block in stored_events(rig) for kind in block.kind if kind >= ERASE) == [ERASE, HIDE]
    assert {row.account for row in Scorer(rig).board().leaders} == {"fan", "back"}


def newcomers(day, count=400):
    """Accounts, names, ids, tombstones and unknown parents that never come again."""
    for number in range(count):
        time, who = START + day * DAY + number * DAY // count, f"{day}-{number}"
        yield {"kind": "reply", "id": who, "time": time, "actor": who, "name": f"N {who}", "ref": f"{day}-{number - 1}"}
        yield {"kind": "like", "id": f"l{who}", "time": time, "actor": f"fan{who}", "ref": f"unknown{who}"}
        yield {"kind": "delete", "ref": f"never{who}", "time": time}
        yield {"kind": "profile", "actor": f"idle{who}", "name": f"Idle {who}", "time": time}
        if number % 4 == 0:
            yield {"kind": "erase", "actor": f"gone{who}", "time": time}


@pytest.mark.parametrize("is_scored", [True, False])
def test_redis_and_the_scorer_stay_flat_over_ten_times_window_and_lookback(connection, is_scored):
    rig = Rig(connection)
    scorer, in_redis, in_scorer = Scorer(rig), [], []
    rig.ingest(newcomers(0))
    scorer.board()
    tracemalloc.start()
    try:
        for day in range(1, 81):
            rig.ingest(newcomers(day, 100))
            if is_scored:
                scorer.board()
                scorer.tidy()
            if day % 2:
                gc.collect(0)
                in_redis.append(redis_bytes(connection))
                arrays = tracemalloc.take_snapshot().filter_traces(
                    [tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)]
                )
                in_scorer.append(sum(trace.size for trace in arrays.traces))
    finally:
        tracemalloc.stop()
    assert 0 < max(in_redis[-15:]) < 1.1 * max(in_redis[5:20])
    assert max(in_scorer[-15:]) <= 1.1 * max(in_scorer[5:20])
    # One that has fallen far behind passes over what has expired.
    assert agrees(scorer.board(), expected_board([e for day in range(70, 81) for e in newcomers(day, 100)], "1d"))


def test_every_line_of_mangled_records_is_counted_or_rejected_in_its_place(connection):
    rng, rig = random.Random(5), Rig(connection)
    lines = [json.dumps(event).encode() for event in messy_feed(rng)]
    for _ in range(20):
        values = []
        for _ in range(100):
            value = bytearray(b"\n".join(rng.sample(lines, rng.randrange(4))))
            for _ in range(rng.randrange(3) if value else 0):
                at = rng.randrange(len(value) + 1)
                value[at : at + rng.randrange(3)] = rng.choice([rng.randbytes(2), b"\n", b'"', b"\\", b"\\n", b"{"])
            values.append(bytes(value))
        state, batch, rejected = rig.prepare(values)
        rig.writer.commit(state, batch)
        filled = sum(bool(line.strip(b" \t\r")) for value in values for line in value.split(b"\n"))
        assert batch.events + len(rejected) == filled + values.count(b"")
        assert batch.rejected.total() == len(rejected) > 0
        for one in rejected:
            line = values[one.offset - state.offsets.get(0, 0)].split(b"\n")[one.line - 1]
            assert "…" in (one.text or "") or (one.text or "") == line.decode(errors="replace")
    assert Scorer(rig).board().accounts > 0
