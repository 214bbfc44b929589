"""The Ranker equals a recomputation after every batch, under any order, batching and duplication."""

import math
import random
from datetime import datetime

import numpy as np
import pytest

from competencerank import Ranker, Settings, Snapshot, explain, replay
from competencerank.events.objects import decode_objects
from competencerank.ranking import Archive, Replay, Schedule, scores
from competencerank.window import network, responses, segments
from competencerank.window.changes import AUTHOR, POST
from tests.models.recomputation import recompute_with_posts

START = 1_700_000_000


@pytest.fixture(autouse=True)
def tiny_limits(monkeypatch):
    """Make small feeds go through many segments, sweeps and fresh counts."""
    monkeypatch.setattr(network, "_FEW", 0)
    monkeypatch.setattr(scores, "_FEW_ACCOUNTS", 0)
    monkeypatch.setattr(responses, "_CHANGES_AT_ONCE", 40)
    monkeypatch.setattr(responses, "_MANY_CHANGES", 30)
    monkeypatch.setattr(responses, "_FEW_CHANGES", 4)
    monkeypatch.setattr(network, "SEGMENT_ROWS", 16)
    monkeypatch.setattr(segments, "SEGMENT_ROWS", 16)


def messy_feed(rng, size=350, seconds=600):
    events = []
    for number in range(size):
        time = START + number * seconds // size

        def someone(number=number):
            return f"a{rng.randrange(3) if rng.random() < 0.3 else number // 20 + rng.randrange(8)}"

        def some_id(number=number):
            return f"e{number - int(rng.expovariate(1 / 25)) + 3}"

        kind = rng.choice(["post", "post", "reply", "reply", "reply", "quote", "mention", "like", "like", "repost"])
        event = {"kind": kind, "id": f"e{number}", "time": time, "actor": someone()}
        if kind != "post":
            subjects = {"ref": some_id(), "target": someone()}
            event |= {key: subjects[key] for key in rng.choice([["ref"], ["ref"], ["target"], ["ref", "target"]])}
        if kind in ("like", "repost") and rng.random() < 0.3:
            del event["actor"]
        events.append(event)
        if kind == "reply" and rng.random() < 0.15:
            events.append(event | {"kind": "quote", "ref": some_id()})
        if kind in ("like", "repost") and rng.random() < 0.2:
            events.append(event | {"id": f"again{number}"})
        while rng.random() < 0.35:
            totals = {"likes": rng.randrange(9), "reposts": rng.randrange(3)}
            events.append(event | totals | {"time": time + rng.choice([0, 0, rng.randrange(-60, 60)])})
        if rng.random() < 0.1:
            events.append({"kind": "delete", "ref": some_id(), "time": time + rng.randrange(-10, 10)})
        if rng.random() < 0.02:
            events.append({"kind": "erase", "actor": someone(), "time": time + rng.randrange(-50, 50)})
            events[-1]["forever"] = rng.random() < 0.2
        if rng.random() < 0.02:
            hidden = {"kind": "hide", "actor": someone(), "time": time}
            events += [hidden, hidden | {"kind": "show", "time": time + rng.randrange(-5, 40)}]
    return events


def assert_recomputed(ranker, events):
    first, board, window = ranker.query(top=3), ranker.query(top=0), ranker.window
    assert first.leaders == board.leaders[:3]
    start, end = (datetime.fromisoformat(edge).timestamp() if edge else 0 for edge in (window.start, window.end))
    rows, links, unknown, drawn = recompute_with_posts(events, start, end, window.lookback or math.inf, ranker.settings)
    assert (board.accounts, board.links, board.unknown_targets) == (len(rows), len(links), unknown)
    assert board.error_bound <= ranker.settings.tolerance
    assert sorted(leader.account for leader in board.leaders) == list(rows)
    for leader in board.leaders:
        for field, value in rows[leader.account].items():
            assert abs(getattr(leader, field) - value) <= (board.error_bound + 1e-12) * value, (leader, field)
    snapshot = Snapshot.from_columns(ranker.snapshot().to_columns())
    accounts = snapshot.accounts.to_list()
    assert {(accounts[j], accounts[i]) for j, i in zip(*snapshot.matrix().nonzero(), strict=True)} == links
    assert snapshot.board(0) == board
    for leader in board.leaders[:2]:
        posts = explain(snapshot, leader.account, top=0).posts
        expected = {post: counts for post, counts in drawn[leader.account].items() if counts["response"]}
        assert len(posts) == len(expected)
        assert leader.top_post == next((post.id for post in posts if post.id), None)
        for post in (post for post in posts if post.id):
            for field in ("responders", "likes", "reposts", "response"):
                assert getattr(post, field) == pytest.approx(expected[post.id][field], rel=1e-6)


@pytest.mark.parametrize("seed", range(48))
def test_every_batch_of_a_live_feed(seed):
    rng = random.Random(seed)
    events = messy_feed(rng)
    events += rng.sample(events, 40)
    disorder = rng.choice([0, 15, 60, 1000])
    events.sort(key=lambda event: event["time"] + rng.gauss(0, disorder))
    settings = rng.choice(
        [Settings(), Settings(), Settings(links=("mention", "like", "reply"), effort="out-degree", repost_weight=0.5)]
    )
    ranker = Ranker(
        rng.choice(["all", "20s", "90s", "4m"]), lookback=rng.choice([None, "30s", "2m"]), settings=settings
    )
    done = 0
    while done < len(events):
        batch = events[done : done + rng.choice([1, 5, 20, 20, 120])]
        ranker.add(batch)
        done += len(batch)
        if seed % 3 or rng.random() < 0.3:
            assert_recomputed(ranker, events[:done])
    assert_recomputed(ranker, events)


@pytest.mark.parametrize("seed", range(12))
def test_short_boards_are_right_while_most_responses_wait(seed, monkeypatch):
    monkeypatch.setattr(responses, "_MANY_CHANGES", 10_000)
    events = messy_feed(random.Random(seed), size=700)
    short, whole = (Ranker(["all", "3m"][seed % 2], lookback="1m") for _ in range(2))
    for first in range(0, len(events), 25):
        short.add(events[first : first + 25])
        whole.add(events[first : first + 25])
        assert short.query(top=2).leaders == whole.query(top=0).leaders[:2]
        bounds, changes = short._solve().standings.responses.most_posts, whole.snapshot().standings.responses.changes()
        exact = np.bincount(np.unique(changes[:, [AUTHOR, POST]], axis=0)[:, 0], minlength=len(bounds))
        assert (bounds >= exact).all()
    assert (bounds > exact).any()
    assert_recomputed(short, events)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("window", "step"), [("1m", None), ("150s", "20s"), ("20s", "70s")])
def test_every_window_of_a_replay(seed, window, step, monkeypatch):
    rng = random.Random(seed)
    events = messy_feed(rng)
    rng.shuffle(events)
    if seed % 2:
        monkeypatch.setattr("competencerank.ranking.archive.BLOCK_ROWS", 30)
        monkeypatch.setattr("competencerank.ranking.archive.ROWS_IN_MEMORY", 150)
    (archive,) = Archive.by_feed(
        ("", decode_objects(events[first : first + 100], None, 2 * START * 1000, first)[1][0])
        for first in range(0, len(events), 100)
    ).values()
    replay = Replay(archive, Schedule(window, step).within(archive.span()))
    assert len(replay) >= 9
    for ranker in replay.starting_at(0):
        assert_recomputed(ranker, events)


def alike(one, other):
    """Messages as dicts, to within the bound."""
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(alike(one[key], other[key]) for key in one.keys() - {"error_bound"})
    if isinstance(one, list):
        return len(one) == len(other) and all(map(alike, one, other))
    return one == (pytest.approx(other, rel=3e-6, abs=1e-5) if isinstance(one, float) else other)


@pytest.mark.parametrize("seed", range(4))
def test_adding_a_window_ahead_changes_no_board_alert_signal_or_snapshot(seed, monkeypatch):
    rng = random.Random(seed)
    names = [{"kind": "post", "actor": f"a{at % 3}", "name": f"n{at}", "time": START + at} for at in range(0, 600, 7)]
    events = [event for event in messy_feed(rng) + names if event["kind"] not in ("erase", "hide") or seed % 2]
    monkeypatch.setattr(network, "_MANY", 0)
    moves = []

    def move_first(move):
        """The worst order of the threads: the next window is added before this board is made."""
        moves.append(move())
        return lambda: None

    monkeypatch.setattr("competencerank.ranking.ranker.in_background", move_first)

    def play():
        for board in replay(events, "150s", step="20s", watch=["a0", "a9"], star_responders=4, top=0):
            yield [message.to_dict() for message in (board, board.alert, *board.signals) if message]
            if board.seq in (20, 21):
                yield sorted(board.snapshot().post_times.tolist())

    expected = list(play())
    assert not moves and any(len(messages) > 1 for messages in expected[:19])
    monkeypatch.setattr("competencerank.ranking.replay._WORTH_A_THREAD", 0)
    assert alike(list(play()), expected)
    assert len(moves) == 20
