"""Boards whose values are known."""

import gc
import pickle
import tracemalloc

import msgspec
import numpy as np
import pytest
from pytest import approx

from competencerank import BadInput, NotConverged, Ranker
from competencerank.messages import Topology, Window
from competencerank.window.network import Network
from tests.models.networks import START, fans, posts, ranker_of, replies


def scores(board, name="leaderrank"):
    return {leader.account: getattr(leader, name) for leader in board.leaders}


def test_the_published_example():
    """From Lü, Zhang, Yeung and Zhou, "Leaders in Social Networks, the Delicious Case", 2011."""
    board = ranker_of(replies(["12", "15", "23", "31", "34", "35", "42", "46", "52", "54", "56", "61"])).board()
    published = [1.0426, 1.1787, 0.9909, 0.8929, 0.9745, 0.9205]
    assert scores(board) == approx(dict(zip("123456", published, strict=True)), abs=1e-4)


@pytest.mark.parametrize("n", [3, 16, 512])
def test_a_star(n):
    board = ranker_of(replies(fans("hub", n - 1))).board(top=3)
    assert scores(board)["hub"] == approx(n * (n + 3) / (5 * n - 1), rel=1e-6)
    assert board.topology == Topology(approx(1), approx(0, abs=1e-12), "hub", 1)
    assert [(row.rank, row.account) for row in board.leaders] == [(1, "hub"), (2, "fan000"), (2, "fan001")]
    assert scores(board) == approx(scores(board, "competence"))
    assert scores(board, "competence_plus") == approx({"hub": n - 1, "fan000": 0, "fan001": 0})


def test_a_regular_graph():
    board = ranker_of(replies((f"a{i}", f"a{(i + step) % 9}") for i in range(9) for step in (1, 4))).board()
    assert list(scores(board).values()) == approx([1] * 9)
    assert board.topology == Topology(0, approx(1), "a0", 2 / 8)
    assert {leader.rank for leader in board.leaders} == {1}


def test_a_closed_ring_beside_silent_accounts():
    ring = [f"bot{number}" for number in range(40)]
    board = ranker_of(replies((a, b) for a in ring for b in ring if a != b) + posts("abc")).board(top=0)
    # A member keeps all but a fortieth of what it gets, so x is 40 against 1 outside.
    total = 40 * 41 + 3 * 2
    assert scores(board) == approx(dict.fromkeys(ring, 43 * 41 / total) | dict.fromkeys("abc", 43 * 2 / total))


def test_boards_without_links_or_accounts_say_why():
    empty = Ranker().board()
    assert (empty.leaders, empty.window, empty.topology) == ([], Window(None, None, None), Topology())
    assert "no posts or responses" in empty.note
    silent = ranker_of([*posts("abc"), {"kind": "reply", "time": START, "actor": "a", "ref": "gone"}]).board()
    assert (scores(silent), silent.topology, silent.unknown_targets) == (dict.fromkeys("abc", 1), Topology(), 1)
    assert "name no target and no known post: 1." in silent.note
    erased = ranker_of([*posts("a"), {"kind": "erase", "time": START, "actor": "a"}]).board()
    assert "deleted, erased" in erased.note


def test_seq_and_previous_ranks_follow_the_boards():
    ranker = ranker_of(replies(["ba", "ca"]))
    ranker.board(by="leaderrank")
    ranker.add(replies(["ac", "bc", "dc"]))
    assert ranker.query(top=1).seq == 1
    board = ranker.board(by="leaderrank")
    assert board.seq == 2
    assert [(row.account, row.previous_rank) for row in board.leaders] == [("c", 2), ("a", 1), ("b", 2), ("d", None)]


def test_previous_ranks_never_come_from_another_order_or_definition():
    ranker = ranker_of(replies(["ba", "ca"]))
    ranker.board(by="responders")
    board = ranker.board()
    assert {row.previous_rank for row in board.leaders} == {None}
    assert ranker.board().leaders[0].previous_rank == 1
    ranker.resume(msgspec.structs.replace(board, definition=1))
    assert {row.previous_rank for row in ranker.board().leaders} == {None}


def test_a_ranker_goes_on_after_it_was_pickled():
    ranker = pickle.loads(pickle.dumps(ranker_of(replies(["ba", "ca"]))))
    ranker.add(replies(["da"]))
    assert ranker.board().leaders[0].responders == 3


def test_edges_that_are_not_pinned_keep_the_length_of_the_window():
    ranker = ranker_of(posts("a"), "1h")
    ranker.pin(None, None)
    ranker.add(posts("b", START + 7200))
    assert [row.account for row in ranker.board().leaders] == ["b"]


def test_the_latest_name_wins_in_any_order():
    profiles = [{"kind": "profile", "time": START + age, "actor": "a", "name": f"name {age}"} for age in (5, 900, 7)]
    board = ranker_of([*profiles, *posts("a")]).board()
    assert board.leaders[0].name == "name 900"
    assert board.window.end == "2023-11-14T22:13:20.001Z"


def test_a_late_post_is_counted_as_late_and_serves_as_a_parent():
    ranker = ranker_of([{"kind": "reply", "time": START + 7200, "actor": "b", "ref": f"{START}:a"}], "1h")
    ranker.add(posts("a"))
    assert (ranker.late, scores(ranker.board(), "activity")) == (1, {"a": 0, "b": 1})


def test_a_tolerance_out_of_reach_is_an_error_and_no_board():
    with pytest.raises(NotConverged):
        ranker_of(replies(["ab", "bc", "ca", "ac"]), tolerance=1e-17).board()


@pytest.mark.parametrize(
    "options", [{"window": "soon"}, {"links": "follow"}, {"tolerance": 0}, {"like_weight": -1}, {"colour": 1}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(BadInput, match=next(iter(options))):
        Ranker(**options)


def test_a_hub_that_has_all_responses_can_draw_one_more_after_a_crowd_has_posted():
    ranker = Ranker()
    for first, end, posters in (0, 1000, 0), (1000, 1050, 0), (1050, 1112, 0), (1112, 1113, 3000):
        ranker.add(replies([(f"fan{number}", "hub") for number in range(first, end)]))
        ranker.add(posts([f"poster{number}" for number in range(posters)]))
        assert ranker.board().leaders[0].responders == end


def test_a_window_that_was_just_loaded_is_not_tidied_up_when_it_first_moves(monkeypatch):
    def add(first, count):
        ranker.add(replies([(f"fan{first + number}", "hub") for number in range(count)], START + first))

    ranker, sweeps = Ranker.live("1d", feed="default"), []
    add(0, 3000)
    monkeypatch.setattr(Network, "_sweep", lambda network: sweeps.append(ranker.window))
    add(-20_000, 3000)
    add(3600, 1)
    assert not sweeps
    add(10_000, 1)
    assert sweeps == [ranker.window]


@pytest.mark.slow
def test_memory_stays_flat_with_ever_new_accounts():
    ranker, held = Ranker("100s", lookback="100s"), []

    def second(time):
        new = [f"{time}-{number}" for number in range(12)]
        yield from (post | {"name": post["id"], "likes": 1} for post in posts(new[:10], time))
        yield from replies(zip(new[:5], new[5:10], strict=True), time)
        yield {"kind": "reply", "id": f"r{time}", "time": time, "actor": new[10], "ref": f"never{time}"}
        yield {"kind": "delete", "time": time, "ref": f"unseen{time}"}
        yield {"kind": "erase", "time": time, "actor": new[11]}

    for first in range(START, START + 3000, 20):
        if first == START + 400:  # By now every kernel is loaded.
            tracemalloc.start()
        ranker.add(event for time in range(first, first + 20) for event in second(time))
        ranker.board()
        if first % 100 == 0:
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[-10:]) < 1.15 * max(held[:16])


def test_a_post_from_before_an_earlier_board_is_found_as_a_parent():
    ranker = ranker_of(posts("a"))
    ranker.board()
    ranker.add({"kind": "reply", "time": START, "actor": "b", "ref": f"{START}:a"})
    assert scores(ranker.board(), "responders") == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    "options", [{"feed": 5}, {"links": 5}, {"links": [["reply"]]}, {"settings": {"links": "like"}}]
)
def test_arguments_of_the_wrong_kind_are_bad_input(options):
    with pytest.raises(BadInput, match=next(iter(options))):
        Ranker(**options)


def test_numpy_numbers_serve_as_settings_and_edges_but_text_is_no_edge():
    ranker = Ranker(like_weight=np.float32(0.5), star_responders=np.int64(3))
    assert (ranker.settings.like_weight, ranker.settings.star_responders) == (0.5, 3)
    with pytest.raises(BadInput, match="milliseconds"):
        ranker.pin("2024-01-01", None)
    ranker.pin(np.int64(0), np.int64(1000))
    assert ranker.board().window.end == "1970-01-01T00:00:01Z"


def test_replies_that_make_no_links_can_all_have_unknown_parents():
    ranker = Ranker(links=["repost"])
    ranker.add({"kind": "reply", "id": n, "time": START, "actor": "a", "ref": f"gone{n}"} for n in range(100_000))
    assert ranker.board().unknown_targets == 100_000
