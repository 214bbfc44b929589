"""A changing graph that keeps its LeaderRank solution."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from competencerank.errors import BadInput
from competencerank.solver.iteration import converge
from competencerank.solver.rows import Adjacency, Keys, find_strongest, splice
from competencerank.solver.system import Counts, Floats, Indices, Integers, System, new_system

LIMIT = 2**31 - 1  # of nodes, and of links


@dataclass(frozen=True)
class Solution:
    """x solves x_i = 1 + sum(x_j / (k_j + 1) for j -> i). It is valid until the graph's next update or solve."""

    x: Floats
    y: Floats  # x / (k + 1), which a node hands on along each link; good for a later start, but not bounded
    error_bound: float


class Graph:
    """Links between numbered nodes. Use it from one thread at a time."""

    def __init__(self) -> None:
        self.links = self._size = 0
        # These have spare room at the end, which holds the values of a node without links.
        self._indptr, self._sources = np.zeros(1, np.uint32), np.empty(0, np.uint32)
        self._ins, self._outs = np.empty(0, np.int32), np.empty(0, np.int32)
        self._y, self._x, self._residual = np.empty(0), np.empty(0), np.empty(0)
        self._marked = np.empty(0, bool)
        self._residual_known = True
        self._solution: Solution | None = None

    @classmethod
    def from_adjacency(cls, rows: Adjacency) -> Self:
        """Take over the arrays, and drop links from a node to itself."""
        indptr, sources, out_degree, looped = rows
        graph = cls()
        graph.links, graph._size = len(sources), len(out_degree)
        graph._indptr, graph._sources = indptr, sources
        graph._ins, graph._outs = (indptr[1:] - indptr[:-1]).view(np.int32), out_degree
        graph._marked = np.ones(graph._size, bool)
        graph._y, graph._x = np.ones(graph._size), np.empty(graph._size)
        graph._residual = np.subtract(graph._ins, out_degree, dtype=np.float64)
        loops = np.flatnonzero(looped).astype(np.uint64) * np.uint64((1 << 32) + 1)
        graph.update(graph._size, loops[:0], loops)
        return graph

    @property
    def in_degree(self) -> Counts:
        return self._ins[: self._size]

    @property
    def out_degree(self) -> Counts:
        return self._outs[: self._size]

    def update(self, size: int, added: Keys, removed: Keys) -> None:
        """Grow to `size` nodes, add absent links and remove present ones, each as sorted target << 32 | source."""
        links = self.links + len(added) - len(removed)
        check_size(size, links)
        self.grow(size)
        if links > len(self._sources):
            self._sources = _extended(self._sources, links + links // 8, 0)
        for keys, sign in (removed, -1), (added, 1):
            if len(keys):
                rows = self._indptr, self._sources, self.in_degree, self._outs
                if not splice(keys, sign, *rows, self._y, self._residual, self._marked):
                    raise ValueError("links must be sorted and join two nodes; those added new, those removed present")
                self._solution = None
        self.links = links

    def mark(self, nodes: Integers) -> None:
        self._marked[nodes] = True

    def take_marked(self) -> Integers:
        """The nodes that were marked, or whose responders changed, since the last call."""
        nodes = self._marked.nonzero()[0]
        self._marked[nodes] = False
        return nodes

    def grow(self, size: int) -> None:
        """New nodes have no links, so the solution stands."""
        if size <= self._size:
            return
        if size > len(self._y):
            room = size + size // 8 + 64
            self._indptr = _extended(self._indptr, room + 1, 0)
            self._ins, self._outs = _extended(self._ins, room, 0), _extended(self._outs, room, 0)
            self._y, self._x = _extended(self._y, room, 1), _extended(self._x, room, 1)
            self._residual, self._marked = _extended(self._residual, room, 0), _extended(self._marked, room, 0)
        self._indptr[self._size + 1 : size + 1] = self.links
        self._size = size
        if self._solution:
            self._solution = Solution(self._x[:size], self._y[:size], self._solution.error_bound)

    def solve(self, tolerance: float, start: Floats | None = None) -> Solution:
        """Solve from the last solution, or from `start`, an x for the first nodes. Raises NotConverged."""
        size, wanted = self._size, 0.99 * tolerance  # The rest is left for rounding in the scores.
        if start is not None:
            known = min(len(start), size)
            self._y[:known] = np.fmin(np.fmax(start[:known], 1), size) / (self._outs[:known] + 1)
            self._residual_known, self._solution = False, None
        if self._solution and self._solution.error_bound <= wanted:
            return self._solution
        if self.links:
            residual_known, self._residual_known, self._solution = self._residual_known, False, None
            bound = converge(self._system(), wanted, residual_known=residual_known)
        else:
            self._y[:], self._x[:], self._residual[:], bound = 1, 1, 0, 0.0
        self._residual_known, self._solution = True, Solution(self._x[:size], self._y[:size], bound)
        return self._solution

    def _system(self) -> System:
        size = self._size
        return new_system(*self.adjacency(), self.out_degree, self._y[:size], self._x[:size], self._residual[:size])

    def responders(self, node: int) -> Indices:
        """The nodes that link to this one, valid until the next update."""
        return self._sources[self._indptr[node] : self._indptr[node + 1]]

    def strongest_responders(self, nodes: Integers) -> tuple[Integers, Floats]:
        """For each node, the responder that hands on most in the last solution (or -1), and how much."""
        best, handed = np.empty(len(nodes), np.int64), np.empty(len(nodes))
        nodes = np.array(nodes, np.int64)
        if np.count_nonzero(nodes.view(np.uint64) >= self._size):
            raise IndexError("no such node")
        find_strongest(nodes, self._indptr, self._sources, self._x[: self._size], self._outs, best, handed)
        return best, handed

    def adjacency(self) -> tuple[Indices, Indices]:
        """Row pointers by target, and sources, valid until the next update."""
        return self._indptr[: self._size + 1], self._sources[: self.links]


def check_size(nodes: int, links: int) -> None:
    if max(nodes, links) > LIMIT:
        raise BadInput(f"a graph holds at most {LIMIT:,} accounts and as many links, not {nodes:,} and {links:,}")


def _extended(array: NDArray[Any], length: int, fill: int) -> NDArray[Any]:
    longer = np.full(length, fill, array.dtype) if fill else np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer
