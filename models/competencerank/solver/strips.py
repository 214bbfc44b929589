"""Row sums as differences of one running sum over a strip of links. A loop per row would mispredict its end."""

import numpy as np

from competencerank.compiled import inline, prefetch, prefetch_once
from competencerank.containers.keys import u64
from competencerank.solver.system import Floats, Indices, Singles, System

Whole = int | np.int64
STRIP = 1024  # links, and rows, at most
LINE = 16  # links in a line of the cache
AHEAD = 32  # links between asking for a value and using it


@inline
def next_strip(system: System, first: int, end: int, start: Whole) -> tuple[Indices, Indices]:
    """The ends of the rows from `first` on, and their links from `start` on."""
    ends = system.indptr[first + 1 : min(first + STRIP, end) + 1]
    return ends, system.sources[start : min(start + STRIP, ends[-1])]


@inline
def row_sums(ends: Indices, start: Whole, running: Floats, before: float, sums: Floats) -> tuple[int, float]:
    """Sum the rows that end in this strip. Returns their number, and the running sum at the end of the last."""
    for row in range(len(ends)):
        if ends[row] > start + STRIP:
            return row, before
        after = running[u64(ends[row] - start)]
        sums[row], before = after - before, after
    return len(ends), before


@inline
def accumulate(sources: Indices, change: Singles, running: Floats) -> None:
    # In pairs, so that half of the additions need not wait for the one before.
    total, whole = 0.0, len(sources) // LINE * LINE
    for line in range(0, whole, LINE):
        prefetch_once(sources, line + STRIP // 2)
        for pair in range(LINE // 2):
            at = line + 2 * pair
            left, right = np.float64(change[sources[u64(at)]]), change[sources[u64(at + 1)]]
            running[u64(at + 1)] = total + left
            total += left + right
            running[u64(at + 2)] = total
    for at in range(whole, len(sources)):
        total += change[sources[at]]
        running[at + 1] = total


@inline
def expect_rows(system: System, first: int, end: int, advance: bool) -> None:
    for row in range(first, end, LINE // 2):
        prefetch(system.out_degree, row)
        prefetch(system.indptr, row)
        if advance:
            prefetch(system.residual, row)
            prefetch(system.y, row)


@inline
def accumulate_exactly(sources: Indices, y: Floats, running: Floats, lost: Floats) -> None:
    """Go on from `running[0]` and `lost[0]`. `lost` sums what the additions in `running` round off."""
    total, errors = running[0], lost[0]
    for at in range(len(sources)):
        if at + AHEAD < len(sources):
            prefetch(y, sources[at + AHEAD])
            prefetch_once(sources, at + STRIP // 2)
        # Knuth's two-sum, which finds an addition's rounding error exactly.
        term = y[sources[at]]
        grown = total + term
        taken = grown - total
        errors += (total - (grown - taken)) + (term - taken)
        running[at + 1], lost[at + 1], total = grown, errors, grown
