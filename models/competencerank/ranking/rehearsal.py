"""On a machine's first run, gets the kernels of a board compiled while the reader waits for its own."""

import threading
from contextlib import suppress

import numpy as np

from competencerank.compiled.cache import is_cached
from competencerank.containers.dictionary import Dictionary
from competencerank.containers.texts import Texts
from competencerank.events.kinds import REPLY
from competencerank.ranking.circles import find_groups
from competencerank.ranking.order import best_first
from competencerank.ranking.posts import Weights, earnings
from competencerank.solver.graph import Graph
from competencerank.solver.sharing import run_pass
from competencerank.window.facts import Picks
from competencerank.window.responses import Responses
from competencerank.window.segments import AIMED, ALIVE, Rows
from competencerank.window.tally import Tally


def rehearse() -> None:
    """Only for a process that is about to rank, and does not fork."""
    if not is_cached(run_pass):
        threading.Thread(target=_rehearse, daemon=True).start()


def _rehearse() -> None:
    """The caller starts at the other end, so that the two share the work."""
    with suppress(Exception):  # The real work meets the same fault, and reports it.
        _solve()
        _count()
        _score()


def _solve() -> None:
    graph, link = Graph(), np.ones(1, np.uint64)
    graph.update(2, link, link[:0])
    graph.solve(0.1)
    find_groups(*graph.adjacency(), graph.take_marked())


def _count() -> None:
    types = np.uint8, np.int64, np.uint64, np.int32, np.int32, np.int32, np.uint32, np.uint32
    tally, rows = Tally(), Rows(*(np.zeros(1, kind) for kind in types))
    rows.kind[0] = REPLY | ALIVE | AIMED
    batches = [Picks.of(rows, np.arange(1), 1 << REPLY)]
    tally.make_room(1, 1, 1)
    tally.count_links(batches, 1)
    tally.count_posts(batches, 1, Dictionary().table)


def _score() -> None:
    best_first(np.ones(2), 1, 0.0, Texts.of("ab").select)
    earnings(Responses.of(1, np.array([[0, 0, 0, 1]])), Weights(1.0, 1.0, np.ones(1)), Texts.of("a"), 0.1)
