"""Invented Reddit and Stack Exchange dumps, and captures of Bluesky and Mastodon."""

import json
import subprocess
import sys

import pytest

from competencerank import BadInput
from competencerank_stream import read
from competencerank_stream.sources.files import source
from tests.support.files import counters, read_noting, rows, write
from tests.support.in_process import run_here


def comment(number, author, parent, **more):
    return {"id": number, "author": author, "created_utc": 20, "parent_id": parent, "subreddit": "tea"} | more


REDDIT = [
    {"id": "a", "author": "ana", "created_utc": "10", "score": 12, "subreddit": "tea"},
    comment("a", "bo", "t3_a", score=-4),
    comment("b", "cy", "t1_a", score=None),
    comment("c", "[deleted]", "t3_a", score=99),
    comment("d", "AutoModerator", "t3_a"),
    comment("e", "dee", "t1_c", score="2", subreddit="coffee"),
]


@pytest.mark.parametrize("content", [REDDIT, json.dumps({"data": REDDIT}, indent=1)])
def test_reddit_parents_are_found_by_full_name(tmp_path, content):
    expected = {"ana": (1, 1, 12, 0), "bo": (1, 1, 0, 0), "cy": (1, 0, 0, 0), "dee": (1, 0, 2, 0)}
    assert counters(write(tmp_path / "a", content)) == expected


def test_reddit_parents_given_as_a_number_or_null(tmp_path):
    parents = {"b": None, "c": 10, "d": 36 + 11}
    items = [comment(number, "bo", parent, link_id="t3_a") for number, parent in parents.items()]
    assert rows(write(tmp_path / "a", items), fields="ref") == [("t1_1b",), ("t3_a",), ("t3_a",)]


def test_subreddits_are_feeds_on_request(tmp_path, capsys):
    path = write(tmp_path / "a", REDDIT)
    boards = run_here(capsys, "rank", path, "--subreddit-feeds", "--json").json_lines()
    assert [(board["feed"], board["accounts"]) for board in boards] == [("coffee", 1), ("tea", 3)]
    assert rows(path, fields="actor", subreddit_feeds=True, feed="coffee", max_feeds=1) == [("dee",)]


def dump(folder, table, *attributes):
    lines = "".join(f'  <row CreationDate="2018-02-06T20:00:00.000" {row} />\n' for row in attributes)
    return write(folder / f"{table}.xml", f'\ufeff<?xml version="1.0" encoding="utf-8"?>\n<{table}>\n{lines}</{table}>')


def test_a_stack_exchange_site(tmp_path):
    question, answer = 'Id="1" PostTypeId="1" OwnerUserId="7"', 'Id="2" PostTypeId="2" ParentId="1" OwnerUserId="8"'
    others = [
        'Id="3" PostTypeId="5" OwnerUserId="9"',
        'Id="4" PostTypeId="1" OwnerUserId="-1"',
        'Id="5" PostTypeId="1"',
    ]
    dump(tmp_path, "posts", question, answer, *others)
    dump(tmp_path, "comments", 'Id="1" PostId="2" UserId="7"', 'Id="2" PostId="2"')
    votes = dump(tmp_path, "votes", 'Id="1" PostId="2" VoteTypeId="2"', 'Id="2" PostId="2" VoteTypeId="3"')
    users = dump(tmp_path, "users", 'Id="7" DisplayName="Zoë &amp; Co"')
    dump(tmp_path, "badges", 'Id="1" UserId="7"')
    assert counters(tmp_path) == {"7": (2, 1, 0, 0), "8": (1, 1, 1, 0)}
    assert rows(votes, users, fields="time name") == [
        ("2018-02-06 20:00:00", "Zoë & Co"),
        ("2018-02-06 23:59:59", None),
    ]


def test_what_is_wrong_with_a_dump_is_named(tmp_path):
    posts = dump(tmp_path, "posts", 'Id="1" PostTypeId="1" OwnerUserId="7"', 'Id="2" PostTypeId="2" OwnerUserId="8"')
    assert "posts.xml:4: `ParentId` is missing" in read_noting(posts)[1]
    (other := tmp_path / "other").mkdir()
    with pytest.raises(BadInput, match="two sites"):
        read_noting(posts, dump(other, "posts"))
    with pytest.raises(BadInput, match="the file ends early"):
        read_noting(write(posts, posts.read_bytes()[:-3]))
    with pytest.raises(BadInput, match="it starts with <html>"):
        read(write(posts, "<html></html>"))


@pytest.mark.parametrize("block", [97, source.BLOCK])
def test_a_broken_row_of_xml_spoils_only_itself(tmp_path, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK", block)
    names = [
        'DisplayName="Zo\\ë > 1"',
        "\nDisplayName='O\"'",
        'DisplayName="open',
        "DisplayName=bare",
        'DisplayName="last"',
    ]
    path = dump(tmp_path, "users", *(f'Id="{number}" {name}' for number, name in enumerate(names)))
    frame, said = read_noting(path, skip_bad=True)
    assert frame.select("actor", "name").rows() == [("0", "Zo\\ë > 1"), ("1", 'O"'), ("4", "last")]
    assert "users.xml:6: the row is not valid XML" in said and "users.xml:7: " in said and "2 bad of 5" in said


def test_a_dump_that_is_not_utf8_or_has_the_shortest_rows(tmp_path):
    path = dump(tmp_path, "users", 'Id="7" DisplayName="Zoë"')
    with pytest.raises(BadInput, match=r"users\.xml: the text is not UTF-8; name the file's encoding"):
        read(write(path, path.read_bytes().replace("ë".encode(), b"\xeb")))
    dense = '<users><row Id="7" CreationDate="2020-01-01" DisplayName="A"/>' + '<row Id="1"/>' * 999 + "</users>"
    assert rows(write(path, dense), fields="actor name") == [("7", "A")]


def test_a_dump_that_needs_no_pattern_is_ranked_without_polars(tmp_path):
    posts = dump(tmp_path, "posts", 'Id="1" PostTypeId="1" OwnerUserId="7"')
    command = ["-X", "importtime", "-m", "competencerank_stream", "rank", posts, write(tmp_path / "RC", REDDIT)]
    imports = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports and "polars" not in imports


def test_both_versions_of_jetstream(tmp_path):
    subject = {"uri": "at://did:plc:ana/app.bsky.feed.post/1"}
    commit = {"operation": "create", "collection": "app.bsky.feed.like", "rkey": "2", "record": {"subject": subject}}
    old = {"did": "did:plc:bo", "time_us": 1_700_000_000_000_000, "kind": "commit", "commit": commit}
    new = {"$type": "message", "payload": {"did": "did:plc:bo", "time": "2023-11-14T22:13:20Z", "seq": 1} | commit}
    for frame in (old, new):
        assert rows(write(tmp_path / "a", [frame]), fields="kind time target") == [
            ("like", "2023-11-14 22:13:20", "did:plc:ana")
        ]


def status(number, name, **more):
    account = {"id": name, "acct": f"{name}@b.example"}
    return {
        "id": number,
        "uri": f"https://b.example/{number}",
        "created_at": "2024-01-01T00:00:00Z",
        "account": account,
    } | more


STATUSES = [status("1", "ana", favourites_count=3), status("2", "bo", in_reply_to_id="1")]
FRAMES = [*(("update", json.dumps(one)) for one in [*STATUSES, status("3", "cy")]), ("delete", "3")]


@pytest.mark.parametrize(
    "files",
    [
        [json.dumps(STATUSES)],
        [STATUSES[1:], STATUSES[:1]],
        [json.dumps({"ancestors": STATUSES[:1], "descendants": STATUSES[1:]}, indent=2)],
        [[{"stream": ["public"], "event": event, "payload": payload} for event, payload in FRAMES]],
        [":)\n" + "".join(f"event: {event}\ndata: {payload}\n\n:thump\n" for event, payload in FRAMES)],
    ],
)
def test_mastodon_in_each_shape(tmp_path, files):
    paths = [write(tmp_path / str(number), content) for number, content in enumerate(files)]
    assert counters(paths) == {"ana@b.example": (1, 1, 3, 0), "bo@b.example": (1, 0, 0, 0)}


def test_a_local_id_that_two_servers_share_means_the_status_in_the_same_file(tmp_path):
    ours, theirs = status("1", "ana"), status("1", "cy", uri="https://c.example/1", created_at="2024-01-02T00:00:00Z")
    rest = [status("2", "bo", in_reply_to_id="1"), {"event": "delete", "payload": "1"}]
    paths = write(tmp_path / "a", [theirs]), write(tmp_path / "b", [*rest, ours])
    assert read(*paths).drop_nulls("ref")["kind", "ref"].rows() == [("reply", ours["uri"]), ("delete", ours["uri"])]
    frame, said = read_noting(write(tmp_path / "both", [theirs, ours, *rest]), skip_bad=True)
    assert "both:4: several statuses have the id that this deletes" in said and "delete" not in frame["kind"]


def test_a_mastodon_parent_that_was_not_saved_is_known_by_its_authors_id(tmp_path):
    reply = status("2", "bo", in_reply_to_id="0", in_reply_to_account_id="ana")
    assert counters(write(tmp_path / "a", [reply, status("1", "ana")]))["ana@b.example"] == (1, 1, 0, 0)
