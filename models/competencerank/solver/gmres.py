"""GMRES over sweeps, for the errors that sweeps alone wear down slowly, as in a ring of accounts."""

import numpy as np

from competencerank.compiled import kernel
from competencerank.solver.sharing import PROBE, Workspace, latest_steps, outdate_copies, run_pass
from competencerank.solver.system import Floats, Singles, System
from competencerank.solver.vectors import BLOCK, dot, subtract_and_dot, total

BASIS = 24  # most steps in a cycle
SHALLOW = 2  # Where sweeps are only slow, this depth takes no more steps than the full one.
SINGLE_GAIN = 2e-7  # as much as a cycle can gain in float32
COSINES, SINES, WEIGHTS = range(BASIS, BASIS + 3)  # rows below the columns of the least-squares problem


def extrapolate(system: System, workspace: Workspace, gain: float, feedback: float, depth: int) -> None:
    """Add all the steps still to come. With T for a sweep, GMRES solves (I - T) w = change; they sum to w - change.

    Each new direction is made orthogonal to `depth` earlier ones.
    """
    # The vectors take up memory only as far as they get used.
    basis, small, change = (
        np.empty((BASIS, len(system.y)), np.float32),
        np.empty((BASIS + 3, BASIS + 1)),
        latest_steps(system),
    )
    first = length = small[WEIGHTS, 0] = dot(change, change) ** 0.5
    steps = 0
    while steps < BASIS and abs(small[WEIGHTS, steps]) > max(gain, SINGLE_GAIN) * first:
        system.shift[0] = feedback * _normalise(change, length, basis[steps])
        outdate_copies(system)
        run_pass(system, workspace, PROBE)
        change = latest_steps(system)
        length = _orthogonalise(change, basis, small, steps, max(steps + 1 - depth, 0))
        steps += 1
    _add_up(system.y, basis, small, steps, first)


@kernel
def _normalise(change: Singles, length: float, copy: Singles) -> float:
    for row in range(len(change)):
        change[row] = copy[row] = change[row] * np.float32(1 / length)
    return total(change)


@kernel
def _orthogonalise(change: Singles, basis: Singles, small: Floats, steps: int, oldest: int) -> float:
    """Returns the length that is left."""
    column, cosines, sines, weights = small[steps], small[COSINES], small[SINES], small[WEIGHTS]
    overlap = dot(change, basis[oldest])
    column[:oldest] = 0
    for earlier in range(oldest, steps + 1):
        column[earlier] = (earlier == steps) - overlap
        overlap = subtract_and_dot(change, overlap, basis[earlier], basis[earlier + 1] if earlier < steps else change)
    length: float = np.sqrt(overlap)
    # Givens rotations keep the least-squares problem triangular.
    for at in range(steps):
        upper, lower = column[at], column[at + 1]
        column[at] = cosines[at] * upper + sines[at] * lower
        column[at + 1] = cosines[at] * lower - sines[at] * upper
    pivot = np.sqrt(column[steps] ** 2 + length**2)
    cosines[steps], sines[steps], column[steps] = column[steps] / pivot, -length / pivot, pivot
    weights[steps + 1] = -sines[steps] * weights[steps]
    weights[steps] *= cosines[steps]
    return length


@kernel
def _add_up(y: Floats, basis: Singles, small: Floats, steps: int, first: float) -> None:
    weights = small[WEIGHTS]
    for at in range(steps - 1, -1, -1):
        for later in range(at + 1, steps):
            weights[at] -= small[later, at] * weights[later]
        weights[at] /= small[at, at]
    weights[0] -= first
    for start in range(0, len(y), BLOCK):
        part = y[start : start + BLOCK]
        for at in range(steps):
            weight, vector = weights[at], basis[at][start:]
            for row in range(len(part)):
                part[row] += weight * vector[row]
