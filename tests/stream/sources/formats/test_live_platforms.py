import json

import msgspec
import numpy as np
import pytest

from competencerank import Ranker
from competencerank.events import parse_time
from competencerank.messages import Event
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.collectors.groups import event_groups
from competencerank_stream.sources.formats.catalogue import open_format
from tests.support.jetstream import POST, Network, did, strong
from tests.support.mastodon import status


def as_events(table, keep_text=False):
    times = np.zeros(table.numbers.max(initial=0) + 1, int)
    times[table.numbers] = [*map(parse_time, table.heap.series(table.column("time")))]
    return [event for group in event_groups(table, times, keep_text).values() for event in group]


def frame_events(raw, keep_text=False):
    done = open_format("bluesky", ReadOptions(keep_text=keep_text)).start(raw)()
    assert not done.faults
    return as_events(done.events, keep_text)


def last_events(network):
    one, two = (frame_events(network.frames(version)[-1].encode()) for version in (1, 2))
    assert one == two
    return one


def test_a_post_that_replies_and_quotes_with_media_is_two_events_at_the_servers_time():
    network = Network()
    parent, quoted = network.post("ann"), network.post("bob")
    embed = {"$type": "app.bsky.embed.recordWithMedia", "record": {"record": strong(quoted)}, "media": {}}
    uri = network.create("cy", POST, {"reply": {"root": strong(quoted), "parent": strong(parent)}, "embed": embed})
    assert last_events(network) == [
        Event("reply", network.clock // 1000, uri, did("cy"), did("ann"), parent),
        Event("quote", network.clock // 1000, uri, did("cy"), did("bob"), quoted),
    ]


@pytest.mark.parametrize(
    "act",
    [
        lambda network: network.like("ann", "at://did:plc:bob/app.bsky.feed.generator/news"),
        lambda network: network.create("ann", "app.bsky.feed.like", {"subject": "no reference"}),
        lambda network: network.create("ann", POST, {"text": 7}),
        lambda network: network.delete("at://did:plc:ann/app.bsky.graph.follow/1"),
        lambda network: network.rename("ann", "handle.invalid"),
        lambda network: network.deactivate("ann", "throttled"),
    ],
)
def test_what_is_no_response_to_a_post_gives_no_event(act):
    act(network := Network())
    assert last_events(network) == []


@pytest.mark.parametrize("reason", ["takendown", "suspended", "deactivated", None])
def test_an_inactive_account_is_on_no_board_until_it_returns_in_whatever_order_the_events_come(reason):
    def accounts(network, order):
        ranker = Ranker(window="all")
        for frame in network.frames(2)[::order]:
            ranker.add([msgspec.to_builtins(event) for event in frame_events(frame.encode())])
        return {row.account: (row.activity, row.responders, row.likes) for row in ranker.board().leaders}

    network = Network()
    post = network.post("ann")
    network.post("bob", reply=post)
    network.deactivate("ann", reason)
    network.like("cy", post)
    assert accounts(network, 1) == accounts(network, -1) == {did("bob"): (1, 0, 0)}
    network.activate("ann")
    assert accounts(network, 1) == accounts(network, -1) == {did("ann"): (1, 1, 1), did("bob"): (1, 0, 0)}


def test_a_deeply_nested_record_is_no_bad_frame():
    (network := Network()).create("ann", POST, {"text": "hi", "extra": "DEEP"})
    raw = network.frames(1)[0].replace('"DEEP"', "[" * 100_000 + "]" * 100_000)
    assert [event.kind for event in frame_events(raw.encode())] == ["post"]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"{}", "not a Jetstream frame: it has no did or no time"),
        (b'{"did": "did:plc:ann"}', "not a Jetstream frame: it has no did or no time"),
        (b"[1]", "not one valid JSON object"),
        (b'{"did": "\xff", "time_us": 1}', "not valid UTF-8"),
    ],
)
def test_what_is_no_frame_is_refused(raw, cause):
    done = open_format("bluesky", ReadOptions()).start(raw)()
    assert not done.events and done.faults == [(0, cause)]


def test_a_post_says_its_text_only_when_asked():
    (network := Network()).post("ann", "an owl", tag="Birds", mention="bob", langs=["en", "de"])
    raw = network.frames(2)[0].encode()
    post, mention = frame_events(raw, keep_text=True)
    assert (post.text, post.hashtags.split(), post.languages, mention.text) == ("an owl", ["Birds"], "en de", None)
    toot = status(1, "ann", "an <b>owl</b></p><p>&lt;3", tag="birds", spoiler_text="CW")
    (post,) = captured([toot], keep_text=True)
    assert (post.text, post.hashtags, post.languages) == ("CW an owl <3", "birds", "en")
    assert frame_events(raw)[0].text is None and captured([toot])[0].text is None


@pytest.mark.parametrize("size", [1, 3, 100])
def test_a_resync_is_left_out_however_the_lines_fall_into_blocks(size):
    network = Network()
    for name in ("ann", "bob", "ann", "ann"):
        network.post(name)
    network.resync("ann")
    network.post("ann")
    lines, format = [frame.encode() for frame in network.frames(2)], open_format("bluesky", ReadOptions())
    blocks = [format.start(b"\n".join(lines[at : at + size])) for at in range(0, len(lines), size)]
    kept = [(event.id, event.time) for block in blocks for event in as_events(block().events)]
    assert kept == [(event.id, event.time) for line in (*lines[:4], lines[-1]) for event in frame_events(line)]


@pytest.mark.parametrize(("keys", "kept"), [(["3ka2", "3mm2"] * 6, 1), (["3mm2"] * 12, 13), (["3ka2"] * 3, 4)])
def test_a_capture_that_begins_in_a_resync_leaves_its_rest_out_but_keeps_a_thread(keys, kept):
    (network := Network()).post("before")
    for number, key in enumerate(keys):
        commit = {"rev": "3mm2c", "operation": "create", "collection": POST, "rkey": f"{key}{number}"}
        commit |= {"record": {"text": "hi"}}
        network.log.append((network.clock, did("ann"), "commit", commit))
    network.post("ann")
    assert len(frame_events("\n".join(network.frames(2)[1:]).encode())) == kept


def captured(documents, **options):
    format = open_format("mastodon", ReadOptions(**options))
    blocks = [format.start(json.dumps(document).encode())() for document in documents]
    waited = [events for events, _ in format.resolve([block.waiting for block in blocks if block.waiting])]
    tables = [block.events for block in blocks] + waited
    return [event for table in tables for event in as_events(table, options.get("keep_text"))]


def test_a_mastodon_capture_in_any_order_makes_no_event_of_an_original_or_of_the_private():
    post = status(1, "ann@a.example", favourites_count=5)
    documents = [
        {"event": "delete", "payload": "2"},
        {"event": "delete", "payload": "1"},
        status(2, "bob@b.example", reply=post, mention=False),
        {"event": "update", "payload": json.dumps(status(3, "cy@c.example", reblog=post, favourites_count=5))},
        status(4, "spy@d.example", reply=post, visibility="direct"),
        status(5, "dee@d.example", quote={"state": "accepted", "quoted_status": post}),
    ]
    assert [(e.kind, e.actor, e.name, e.target, e.ref, e.likes) for e in captured(documents)] == [
        ("repost", "cy@c.example", "Cy", "ann@a.example", post["uri"], None),
        ("profile", "ann@a.example", "Ann", None, None, None),
        ("quote", "dee@d.example", "Dee", "ann@a.example", post["uri"], 0),
        ("profile", "ann@a.example", "Ann", None, None, None),
        ("delete", None, None, None, "https://b.example/statuses/2", None),
        ("reply", "bob@b.example", "Bob", "ann@a.example", post["uri"], 0),
    ]


@pytest.mark.parametrize("endless", [False, True])
def test_replies_belong_to_their_parent_whether_or_not_it_was_seen(endless):
    seen, unseen = status(1, "ann@a.example"), status(2, "ann@a.example")
    replies = [status(10 + n, f"fan{n}", reply=parent, mention=n < 3) for n, parent in enumerate([seen, unseen] * 2)]
    events = captured([seen, *replies, {"event": "delete", "payload": "10"}], endless=endless)
    assert [event.ref for event in events if event.kind == "reply"] == [seen["uri"], "ann@a.example/2"] * 2
    assert [event.ref for event in events if event.kind == "delete"] == [replies[0]["uri"]]


def test_what_is_no_mastodon_status_is_refused_on_its_own_line():
    post = status(1, "ann")
    documents = [{}, {"event": "update", "payload": post}, {"event": "filters_changed"}, post, post | {"uri": None}]
    done = open_format("mastodon", ReadOptions()).start("\n".join(map(json.dumps, documents)).encode())()
    assert sorted(line for line, _ in done.faults) == [0, 1, 4] and done.events.frame()["id"].to_list() == [post["uri"]]


def test_an_id_that_two_servers_gave_to_different_accounts_names_neither():
    ann, bob = status(1, "ann@a.example"), status(2, "bob@b.example")
    reply = status(3, "cy@c.example", reply=status(4, "ann@a.example"), mention=False)
    assert captured([ann, bob, reply])[-1].target == "ann@a.example"
    bob["account"]["id"] = ann["account"]["id"]
    assert captured([ann, bob, reply])[-1].target is None
