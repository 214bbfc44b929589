"""Ctrl-C at any line, and threads that share a ranker, end in the right board."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from competencerank import Ranker
from competencerank.window import network, responses
from tests.models.test_ranker_properties import assert_recomputed, messy_feed


def interrupt(call, at_line):
    """Returns how many lines of the engine ran."""
    seen = 0

    def trace(frame, event, _):
        nonlocal seen
        if "competencerank" not in frame.f_globals["__name__"]:
            return None
        seen += event == "line"
        if event == "line" and seen == at_line:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        with suppress(KeyboardInterrupt):
            call()
    finally:
        sys.settrace(None)
    return seen


@pytest.mark.parametrize("where", ["board", "add"])
def test_ctrl_c_anywhere(monkeypatch, where):
    monkeypatch.setattr(network, "_FEW", 0)
    monkeypatch.setattr(responses, "_FEW_CHANGES", 0)
    events = messy_feed(random.Random(1), size=80)

    def interrupted(at_line):
        ranker = Ranker("5m", lookback="2m")
        ranker.add(events[:100])
        ranker.board()
        lines = interrupt(lambda: ranker.add(events[100:]), at_line) if where == "add" else 0
        ranker.add(events[100:])
        return ranker, lines or interrupt(ranker.board, at_line)

    interrupted(0)  # Loads the kernels.
    lines = interrupted(0)[1]
    for at_line in random.Random(0).sample(range(1, lines), 100):
        assert_recomputed(interrupted(at_line)[0], events)


def test_threads_may_share_a_ranker():
    events, ranker = messy_feed(random.Random(2)), Ranker()

    def use(batch):
        ranker.add(batch)
        return ranker.board().seq

    with ThreadPoolExecutor(4) as pool:
        seqs = list(pool.map(use, (events[first::60] for first in range(60))))
    assert sorted(seqs) == list(range(1, 61))
    assert_recomputed(ranker, events)
