"""A chunk of each of the two passes: a Gauss-Seidel sweep, and the fresh residual that proves the bound."""

from typing import Any

import numpy as np

from competencerank.compiled import inline
from competencerank.solver.strips import accumulate, accumulate_exactly, expect_rows, next_strip, row_sums
from competencerank.solver.system import Floats, Singles, System
from competencerank.solver.vectors import total

ROUNDOFF = 2.0**-53
_ROWS_AHEAD = 256


@inline
def sweep_chunk(system: System, chunk: int, advance: bool, change: Singles, steps: Singles, strips: Floats) -> None:
    """Find the `steps` that follow from `change`, and take them if `advance`. Totals: an x's largest, and their sum."""
    first, end, running, sums = system.cuts[chunk], system.cuts[chunk + 1], strips[0], strips[1]
    start = np.int64(system.indptr[first])
    running[0] = before = largest = 0.0
    while first < end:
        ends, sources = next_strip(system, first, end, start)
        accumulate(sources, change, running)
        rows, before = row_sums(ends, start, running, before, sums)
        expect_rows(system, first + _ROWS_AHEAD, first + _ROWS_AHEAD + rows, advance)
        largest = max(largest, _step(system, first, sums[:rows], advance, steps[first:]))
        first, start, before = first + rows, start + len(sources), before - running[len(sources)]
    system.totals[chunk, 0], system.totals[chunk, 1] = largest, total(steps[system.cuts[chunk] : end])


@inline
def measure_chunk(system: System, chunk: int, strips: Floats) -> None:
    """Compute `x` and `residual` from `y`. Totals: a bound on every true residual, and rounding's share in it."""
    first, end = system.cuts[chunk], system.cuts[chunk + 1]
    running, sums, lost, lost_sums = strips[0], strips[1], strips[2], strips[3]
    start, links = np.int64(system.indptr[first]), float(system.indptr[end] - system.indptr[first])
    running[0] = lost[0] = before = lost_before = 0.0
    worst = largest = 0
    while first < end:
        ends, sources = next_strip(system, first, end, start)
        accumulate_exactly(sources, system.y, running, lost)
        rows, before = row_sums(ends, start, running, before, sums)
        rows, lost_before = row_sums(ends, start, lost, lost_before, lost_sums)
        out_degree, y, x, residual = (
            system.out_degree[first:],
            system.y[first:],
            system.x[first:],
            system.residual[first:],
        )
        for row in range(rows):
            x[row] = sums[row] + lost_sums[row] + 1.0
            if out_degree[row] == 0:  # No row reads this y, so it may change.
                y[row] = x[row]
            residual[row] = x[row] - (out_degree[row] + 1.0) * y[row]
            worst, largest = max(worst, _size(residual[row])), max(largest, _size(x[row]))
        first, start = first + rows, start + len(sources)
        running[0], lost[0] = running[len(sources)], lost[len(sources)]
    rounding = 5 * ROUNDOFF * (_value(largest) + _value(worst)) + 4 * (ROUNDOFF * links) ** 2 * running[0]
    system.totals[chunk, 0], system.totals[chunk, 1] = _value(worst) + rounding, rounding


@inline
def _step(system: System, first: int, sums: Floats, advance: bool, steps: Singles) -> float:
    out_degree, residual, y = system.out_degree[first:], system.residual[first:], system.y[first:]
    shift, largest = system.shift[0], 0
    for row in range(len(sums)):
        owed, shares = sums[row] + shift, out_degree[row] + 1.0
        if advance:
            owed += residual[row]
        step = steps[row] = np.float32(owed) / np.float32(shares)
        if advance:
            # What float32 rounds off stays owed, so sweeps reach float64's accuracy.
            residual[row] = owed - shares * step
            y[row] += step
        largest = max(largest, _size(owed))
    return float(_value(largest))


@inline
def _size(value: float) -> Any:
    """Sizes of floats are ordered as their bits are, and only a maximum of integers gets vector instructions."""
    return np.float64(abs(value)).view(np.int64)


@inline
def _value(size: int) -> Any:
    return np.int64(size).view(np.float64)
