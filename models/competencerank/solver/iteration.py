"""Sweeps while they converge fast, GMRES over sweeps once they do not, and a fresh residual to end each cycle."""

import math

import numpy as np

from competencerank.compiled import kernel
from competencerank.errors import NotConverged
from competencerank.solver.core import core_of
from competencerank.solver.gmres import BASIS, SHALLOW, SINGLE_GAIN, extrapolate
from competencerank.solver.sharing import ADVANCE, MEASURE, Workspace, latest_steps, outdate_copies, run_pass, team
from competencerank.solver.system import Floats, System
from competencerank.solver.vectors import total

# A sweep that leaves more than this share of the step calls for GMRES: at once, or when one cycle can finish the job.
STALLING, SLOW = 0.6, 0.3
FIRST_PATIENCE, LAST_PATIENCE = 4, 1 << 17  # sweeps before GMRES


def converge(system: System, tolerance: float, *, residual_known: bool) -> float:
    """Improve the solution until the scores' relative error is proven to be at most `tolerance`. Returns the bound."""
    goal = tolerance / (2 + tolerance) * (1 - 1e-12)
    if found := core_of(system):
        nodes, core = found
        with team(core) as workspace:
            _improve(core, workspace, goal, FIRST_PATIENCE, 0.0)
        system.y[nodes], residual_known = core.y, False
    # Where most who respond have a single link, no error lingers, and feedback would only stir one up.
    is_mixed = len(system.sources) >= 2 * int(np.count_nonzero(system.out_degree))
    feedback = is_mixed / len(system.y)
    patience, best, rounding = FIRST_PATIENCE, np.inf, 0.0
    with team(system) as workspace:
        while patience <= LAST_PATIENCE:
            if residual_known:
                aim = max(goal - rounding, rounding) * (FIRST_PATIENCE / patience) ** 2
                _improve(system, workspace, aim, patience, feedback)
            _rescale(system.y, residual_known and is_mixed)
            worst, rounding = run_pass(system, workspace, MEASURE)
            if worst <= goal:
                return 2 * worst / (1 - worst) * (1 + 1e-15)
            if worst <= 3 * rounding:
                break
            # Restarted GMRES can stall, and so can cycles that stop too soon. Enough sweeps always get there.
            if worst > 0.9 * best:
                patience *= 2
            best, residual_known = min(best, worst), True
    raise NotConverged(
        f"cannot prove a tolerance of {tolerance:.2g}: on this graph the error bound stops near {2 * worst:.1g}. "
        "Ask for a larger tolerance."
    )


def _improve(system: System, workspace: Workspace, goal: float, patience: int, feedback: float) -> None:
    """With a `feedback` of 1 / size the right side follows the mean of y, and y must be rescaled afterwards."""
    size = len(system.y)
    latest_steps(system).fill(0)
    outdate_copies(system)
    # With few links to a row, GMRES's work on vectors costs more than the sweeps that it saves.
    slow = SLOW if len(system.sources) > 3 * size else STALLING
    last = earlier = np.inf
    sweeps, system.shift[0] = 0, feedback * (total(system.y) - size)
    while True:
        step, moved = run_pass(system, workspace, ADVANCE)
        sweeps, system.shift[0] = sweeps + 1, feedback * moved
        # The residual that is left is about as large as the next step would be.
        rate = math.sqrt(step / earlier) if sweeps > 2 else 0.5
        if not step * min(max(rate, step / last), 1.0) > goal:
            return
        if sweeps >= patience and rate > (slow if step * SINGLE_GAIN < goal else STALLING):
            is_hard = rate > STALLING or patience > FIRST_PATIENCE
            extrapolate(system, workspace, goal / step, feedback, BASIS if is_hard else SHALLOW)
            return
        earlier, last = last, step


@kernel
def _rescale(y: Floats, to_mean_one: bool) -> None:
    scale = len(y) / total(y) if to_mean_one else 1.0
    for row in range(len(y)):
        # The bound's rounding term needs y >= 0, and this form of the test also replaces NaN.
        scaled = y[row] * scale
        y[row] = scaled if (scaled >= 0) & (scaled <= 2 * len(y)) else 1.0
