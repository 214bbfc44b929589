"""The nodes that have links both in and out. Only they need iterating, and in a sparse feed they are few.

A node without links in has y = 1 / (k + 1) at once. No row reads one without links out, so measuring settles it.
"""

import numpy as np

from competencerank.compiled import kernel, prefetch
from competencerank.solver.strips import AHEAD
from competencerank.solver.system import Counts, Floats, Indices, Integers, System, new_system

SMALL_GRAPH = 1000  # nodes, below which cutting out a core costs more than it saves
LARGE_CORE = 0.4  # of the nodes, likewise


def core_of(system: System) -> tuple[Integers, System] | None:
    """The core's nodes and their own system, unless it would not pay. Settles the nodes without links in."""
    indptr, sources, out_degree, y = system[:4]
    if len(y) < SMALL_GRAPH:
        return None
    is_core = (indptr[1:] > indptr[:-1]) & (out_degree > 0)
    if np.count_nonzero(is_core) > LARGE_CORE * len(y):
        return None
    nodes = np.flatnonzero(is_core)
    numbers = np.zeros(len(y), np.uint32)
    numbers[nodes] = np.arange(1, len(nodes) + 1)
    starts, kept, residual = np.empty(len(nodes) + 1, np.uint32), np.empty_like(sources), np.empty(len(nodes))
    _cut_out(indptr, sources, out_degree, y, nodes, numbers, starts, kept, residual)
    return nodes, new_system(starts, kept[: starts[-1]], out_degree[nodes], y[nodes], np.empty(0), residual)


@kernel
def _cut_out(
    indptr: Indices,
    sources: Indices,
    out_degree: Counts,
    y: Floats,
    nodes: Integers,
    numbers: Indices,
    starts: Indices,
    kept: Indices,
    residual: Floats,
) -> None:
    for node in range(len(y)):
        y[node] = y[node] if numbers[node] else 1 / (out_degree[node] + 1)
    count = starts[0] = np.uint64(0)
    for row, node in enumerate(nodes):
        received = 1.0
        for link in range(indptr[node], indptr[node + 1]):
            source, ahead = sources[np.uint64(link)], sources[np.uint64(min(link + 2 * AHEAD, len(sources) - 1))]
            prefetch(y, ahead)
            prefetch(numbers, ahead)
            received += y[source]
            kept[count] = numbers[source] - 1  # Written over next if it is not of the core.
            count += np.uint64(numbers[source] > 0)
        starts[row + 1], residual[row] = count, received - (out_degree[node] + 1) * y[node]
