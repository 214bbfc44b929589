import json
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from competencerank.errors import BadInput
from competencerank_stream.sources.collectors.topics import partitions
from competencerank_stream.sources.collectors.topics.merging import Merge
from tests.support.jetstream import Network
from tests.support.own_topics import START, SchemaRegistry, Topic, comment, submission
from tests.support.waiting import DEADLINE, wait_until

MAPPING = """
[[event]]
kind = "reply"
id = "id"
time = "at"
actor = "by.name"
target = "to"
text = "body"
"""


def test_records_in_any_wrapping_give_events_and_bad_ones_are_named(collect_topics, connection):
    def change(op, before=None, after=None):
        return {"before": before, "after": after, "op": op, "source": {"table": "comments"}, "ts_ms": 1}

    (topic := Topic(connection, "raw")).put(
        [
            comment("a", "ann", body='"op"'),
            json.dumps(comment("b", "bob"), indent=2).encode(),
            b"\n".join(json.dumps(comment(id, "cy")).encode() for id in "cd") + b"\n",
            [comment("e", "dee")],
            None,
            b"{not json, secret",
            comment("f", "eve") | {"created_utc": "secret"},
            b"\0\0\0\0\1secret",
            change("c", after=comment("g", "gus")),
            {"schema": {"type": "struct"}, "payload": change("u", comment("h", "hal"), comment("h", "hal", score=7))},
            {"schema": {"type": "struct"}, "payload": comment("i", "ida")},
            change("r", after=json.dumps(comment("j", "jo"))),
            change("t"),
            change("d", before={"id": "g", "author": None, "created_utc": None}),
            change("d", before=comment("g", "gus")),
        ]
    )
    running = collect_topics([topic], "--format", "reddit", "--feed", "knitting")
    assert running.wait_for(kind="delete") == {"kind": "delete", "time": START, "ref": "t1_g", "feed": "knitting"}
    assert running.ids("knitting") == {f"t1_{id}" for id in "abcdeghij"}
    assert running.wait_for(id="t1_h")["likes"] == 7
    rejected = {record.offset: record.message for record in running.rejected}
    assert rejected.keys() == {5, 6, 7, 13}
    assert "--schema-registry" in rejected[7] and "REPLICA IDENTITY" in rejected[13]
    assert "secret" not in str(running.rejected) and "body" not in str(running.events)


def test_avro_is_read_by_a_mapping_and_waits_for_its_registry(collect_topics, connection, tmp_path, monkeypatch):
    monkeypatch.setattr("competencerank_stream.sources.collectors.collector._FIRST_PAUSE", 0.05)
    (tmp_path / "forum.toml").write_text(MAPPING)
    person = {"type": "record", "name": "Person", "fields": [{"name": "name", "type": "string"}]}
    kinds = {"id": "long", "at": {"type": "long", "logicalType": "timestamp-micros"}, "by": "Person"}
    fields = [{"name": name, "type": kind} for name, kind in (kinds | {"to": ["null", "string"]}).items()]
    row = {"id": 2**62 + 1, "at": datetime.fromtimestamp(START, UTC), "by": {"name": "ann"}, "to": "bob"}
    with SchemaRegistry("Basic bWU6aHVzaA==") as registry:
        registry.register(person)
        avro = registry.register({"type": "record", "name": "Row", "fields": fields}, references=[0])
        plain = registry.register({"type": "object"}, "JSON")
        registry.script = [503]
        topic = Topic(connection, "raw")
        topic.put([avro(row), avro(row)[:-2], b"\0\0\0\0\x63?", plain(row | {"id": "last", "at": START})])
        login = ("--schema-registry-user", "me", "--schema-registry-password", "hush")
        running = collect_topics(
            [topic], "--format", tmp_path / "forum.toml", "--schema-registry", registry.url, *login
        )
        running.wait_for(id="last")
    assert running.events[0] == {"kind": "reply", "time": START, "id": str(2**62 + 1), "actor": "ann", "target": "bob"}
    assert [record.message for record in running.rejected] == [
        "it is not Avro of schema 2",
        "the Schema Registry has no schema 99",
    ]


def test_a_record_that_comes_alone_is_held_to_the_same_rules(collect_topics, connection):
    topic = Topic(connection, "raw")
    running = collect_topics([topic], "--format", "jsonl", "--column", "actor=by", "--column", "time=at")
    for number, bad in enumerate([{"other": 1}, {"by": "ann", "at": "a secret"}, {"by": "ann"}], 1):
        topic.put([bad])
        wait_until(lambda count=number: len(running.rejected) == count)
    topic.put([{"by": "bob", "at": START}] * 2)
    wait_until(lambda: len(running.ids()) == 2)
    assert "secret" not in str(running.rejected)


def test_instances_share_the_partitions_and_one_takes_over_what_another_did_not_deliver(collect_topics, connection):
    topic, sent = Topic(connection, "raw", partitions=4), []

    def send():
        ids = [f"{len(sent) + number}" for number in range(4)]
        topic.put(comment(id, "ann") for id in ids)
        sent.extend(f"t1_{id}" for id in ids)
        return set(sent[-4:])

    send()
    one, two = (collect_topics([topic], "--format", "reddit") for _ in range(2))

    def is_shared():
        latest = send()
        wait_until(lambda: latest <= one.ids() | two.ids())
        return len(latest & one.ids()) == len(latest & two.ids()) == 2

    wait_until(is_shared)
    one.failure = OSError("no room")
    send()
    assert one.outcome.exception(DEADLINE) is one.failure
    wait_until(lambda: one.ids() | two.ids() == set(sent))


def test_a_filter_finds_responses_in_other_topics_and_after_a_restart(collect_topics, connection, monkeypatch):
    # Small fetches, so that the comments would arrive long before the last of their posts.
    monkeypatch.setitem(partitions._SETTINGS, "max_partition_fetch_bytes", 1)
    comments, posts = Topic(connection, "comments", partitions=2), Topic(connection, "posts")
    comments.put(comment(f"c{n}", "bob", f"t3_{n}", START + 10 * n + 1) for n in range(0, 300, 50))
    for start in range(0, 300, 50):
        posts.put(
            submission(str(n), "ann", START + 10 * n, "an owl" if n % 100 == 50 else "a lark")
            for n in range(start, start + 50)
        )
    first = collect_topics([comments, posts], "--format", "reddit", "--keyword", "owl")
    first.wait_for(id="t1_c250")
    assert first.stop() is None
    assert first.ids() == {"t3_50", "t3_150", "t3_250", "t1_c50", "t1_c150", "t1_c250"}
    comments.put([comment("stray", "cy", "t1_c0", START + 5000), comment("deep", "cy", "t1_c50", START + 5000)], 0)
    second = collect_topics([comments, posts], "--format", "reddit", "--keyword", "owl")
    second.wait_for(id="t1_deep")
    assert second.ids() == {"t1_deep"} and "owl" not in str(first.events)


def test_a_reply_that_matches_names_the_author_of_a_parent_that_does_not(collect_topics, connection):
    topic = Topic(connection, "raw")
    replies = [comment("2", "bo", "t3_1") | {"body": "an owl"}, comment("3", "cy", "t1_2")]
    topic.put([submission("1", "ann", START, "a lark"), *replies])
    collecting = collect_topics([topic], "--format", "reddit", "--keyword", "owl")
    collecting.wait_for(id="t1_3")
    assert [(event["id"], event.get("target")) for event in collecting.events] == [("t1_2", "ann"), ("t1_3", None)]


def test_a_resync_is_no_news_across_a_restart(collect_topics, connection):
    network, topic = Network(), Topic(connection, "raw")
    made = [network.post("ann") for _ in range(6)]
    network.resync("ann")
    made.append(network.post("bob"))
    frames = [frame.encode() for frame in network.frames(2)]
    topic.put(frames[:10])
    first = collect_topics([topic], "--format", "bluesky")
    wait_until(lambda: first.collector.reader.frames == 10)
    time.sleep(0.5)  # For the commit. Without it the test is only weaker.
    first.stop()
    topic.put(frames[10:])
    second = collect_topics([topic], "--format", "bluesky")
    second.wait_for(id=made[-1])
    assert len({(event["id"], event["time"]) for event in first.events + second.events}) == len(made)


def test_a_wrong_format_stops_it_and_uses_nothing_up(collect_topics, connection):
    (topic := Topic(connection, "raw")).put(comment(str(number), "ann") for number in range(1000))
    error = collect_topics([topic], "--format", "bluesky").outcome.exception(DEADLINE)
    assert isinstance(error, BadInput) and "check --format" in str(error)
    running = collect_topics([topic], "--format", "reddit")
    wait_until(lambda: len(running.ids()) == 1000)


def test_an_item_waits_only_for_partitions_with_a_backlog():
    def items(*times):
        return [type("Item", (), {"timestamp": time, "offset": offset}) for offset, time in enumerate(times)]

    def taken(behind):
        ready, offsets = merge.take(behind)
        return [item.timestamp for item in ready], offsets

    merge = Merge()
    merge.add("a", items(1, 5, 9))
    assert taken({"b"}) == ([], {"a": 0})
    merge.add("b", items(2, 6))
    assert taken({"b"}) == ([1, 2, 5, 6], {"a": 2, "b": 2})
    assert not merge.full()
    assert taken(set()) == ([9], {"a": 3, "b": 2})
    merge.add("a", items(10, 11))
    merge.add("a", items(12))
    assert merge.full() == {"a"}


@pytest.mark.chaos
def test_it_waits_for_a_cluster_that_dies(collect_topics, connection, private_kafka):
    topic = Topic(replace(connection, kafka=private_kafka.address), "raw")
    topic.put([comment("a", "ann")])
    running = collect_topics([topic], "--format", "reddit", "--source-kafka", private_kafka.address, "--silence", "1s")
    running.wait_for(id="t1_a")
    private_kafka.kill()
    wait_until(lambda: running.collector.problem or running.outcome.done())
    private_kafka.start()
    topic.put([comment("b", "bob")])
    running.wait_for(id="t1_b")
