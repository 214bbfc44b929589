"""Links as sorted rows of sources, one row per target: editing them in place, and building them from a matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from competencerank.compiled import inline, kernel, move, prefetch
from competencerank.solver.strips import STRIP
from competencerank.solver.system import Counts, Floats, Indices, Integers
from competencerank.threads import side_by_side, thread_count

Keys = NDArray[np.uint64]
AHEAD = 16  # links between asking for memory and using it


class Adjacency(NamedTuple):
    indptr: Indices
    sources: Indices
    out_degree: Counts
    looped: NDArray[np.bool_]  # whether a node links to itself


@kernel
def splice(
    keys: Keys,
    sign: int,
    indptr: Indices,
    sources: Indices,
    ins: Counts,
    outs: Counts,
    y: Floats,
    residual: Floats,
    marked: NDArray[np.bool_],
) -> bool:
    """Add (sign 1) or remove (sign -1) links, moving each stretch between them once. `sources` must have room.

    Gives up, and returns False, at a link that cannot be added or removed.
    """
    size = len(ins)
    # Stretches move right from the last on, or left from the first on. Links beyond `edge` are already in place.
    edge = np.int64(indptr[size]) if sign > 0 else np.int64(0)
    for done in range(len(keys)):
        number = len(keys) - 1 - done if sign > 0 else done
        target, source = np.int64(keys[number] >> np.uint64(32)), np.int64(np.uint32(keys[number]))
        if max(target, source) >= size or (number and keys[number - 1] >= keys[number]):
            return False
        ahead = keys[min(max(number - sign * AHEAD, 0), len(keys) - 1)]
        prefetch(outs, np.uint32(ahead))
        prefetch(y, np.uint32(ahead))
        prefetch(residual, np.uint32(ahead))
        start, end = np.int64(indptr[target]), np.int64(indptr[target + 1])
        start, end = (start, min(end, edge)) if sign > 0 else (max(start, edge), end)
        at = _find(sources, start, end, source)
        if (at < end and sources[at] == source) == (sign > 0) or (sign > 0 and target == source):
            return False
        if sign > 0:
            if at < edge:
                move(sources, at + number + 1, sources, at, edge - at)
            sources[at + number] = source
            edge = at
        else:
            move(sources, edge - number, sources, edge, at - edge)
            edge = at + 1
        marked[target] = True
        ins[target] += sign
        outs[source] += sign
        residual[target] += sign * y[source]
        residual[source] -= sign * y[source]
    if sign < 0:
        move(sources, edge - len(keys), sources, edge, indptr[size] - edge)
    links = 0
    for node in range(size):
        links += ins[node]
        indptr[node + 1] = links
    return True


@inline
def _find(sources: Indices, low: np.int64, high: np.int64, source: np.int64) -> np.int64:
    while low < high:
        middle = (low + high) // 2
        if sources[middle] < source:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def find_strongest(
    nodes: Integers, indptr: Indices, sources: Indices, x: Floats, outs: Counts, best: Integers, handed: Floats
) -> None:
    for at in range(len(nodes)):
        best[at], handed[at] = -1, 0.0
        for source in sources[indptr[nodes[at]] : indptr[nodes[at] + 1]]:
            share = x[source] / (outs[source] + 1)
            if share > handed[at]:
                best[at], handed[at] = source, share


def transpose(indptr: Indices, indices: Indices) -> Adjacency | None:
    """Turn a square pattern over. Returns None unless each of its rows is strictly ascending and in range."""
    size, links, threads = len(indptr) - 1, len(indices), thread_count(len(indices))
    lengths = (indptr[1:] - indptr[:-1]).view(np.int32)
    if indptr[0] != 0 or indptr[size] != links or lengths.min(initial=0) < 0:
        return None
    rows = Adjacency(np.empty(size + 1, np.uint32), np.empty(links, np.uint32), lengths, np.zeros(size, bool))
    # Each thread takes whole rows, and has its own stretch of every new row.
    cuts = [0, *np.searchsorted(indptr, (np.arange(1, threads) * links // threads).astype(np.uint32)).tolist(), size]
    shares = [indptr[first : last + 1] for first, last in pairwise(cuts)]
    cursors, owners = np.zeros((threads, size), np.uint32), np.zeros((threads, STRIP), np.uint32)
    if not side_by_side(_count, zip([indices[share[0] : share[-1]] for share in shares], cursors, strict=True)):
        return None
    _lay_out(cursors, rows.indptr)
    calls = [(shares[n], cuts[n], indices, cursors[n], owners[n], rows) for n in range(threads)]
    return rows if side_by_side(_scatter, calls) else None


@kernel
def _count(indices: Indices, counts: Indices) -> bool:
    for at in range(len(indices)):
        if indices[at] >= len(counts):
            return False
        counts[indices[at]] += 1
    return True


@kernel
def _lay_out(cursors: Indices, indptr: Indices) -> None:
    """Turn each thread's counts into the places where it writes."""
    place = indptr[0] = 0
    for row in range(cursors.shape[1]):
        for part in range(len(cursors)):
            cursors[part, row], place = place, place + cursors[part, row]
        indptr[row + 1] = place


@kernel
def _scatter(indptr: Indices, first: int, indices: Indices, cursors: Indices, owners: Indices, rows: Adjacency) -> bool:
    # A loop per row would mispredict its end. So each row marks its first entry, and later entries take the last mark.
    row, owner, previous = 0, 0, -1
    for start in range(indptr[0], indptr[-1], STRIP):
        columns, count = indices[start:], min(STRIP, indptr[-1] - start)
        while indptr[row] < start + count:
            owners[indptr[row] - start] = first + row
            row += 1
        for at in range(count):
            if at + 2 * AHEAD < len(columns):
                prefetch(cursors, columns[at + 2 * AHEAD])
                prefetch(rows.sources, cursors[columns[at + AHEAD]])
            owner, column = max(owner, owners[at]), columns[at]
            if owner << 32 | column <= previous:
                return False
            if owner == column:
                rows.looped[column] = True
            place, previous = cursors[column], owner << 32 | column
            rows.sources[place], cursors[column] = owner, place + 1
    return True
