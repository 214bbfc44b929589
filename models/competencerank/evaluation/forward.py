"""The forward test: how much response do a window's first K accounts draw in the next window?

An account that is absent there counts 0. Judging only those who wrote again would hide that a method picks one-time
visitors.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from competencerank.containers import Array
from competencerank.evaluation.methods import Ranked
from competencerank.evaluation.metrics import in_top
from competencerank.evaluation.networks import shared_positions
from competencerank.evaluation.observations import Observation
from competencerank.ranking.scores import Standings
from competencerank.ranking.snapshot import Snapshot

_SMOOTHING = 5  # posts, so that one lucky post is no high rate


def outcomes(standings: Standings[Any]) -> dict[str, Array]:
    per_post = _SMOOTHING / (standings.activity + _SMOOTHING)
    return {
        "reach": np.log1p(standings.responders),
        "yield": np.log1p(standings.responders * per_post),
        "approval": np.log1p(standings.likes * per_post),
    }


def look_forward(earlier: Ranked, later: Snapshot, top: int) -> Iterator[Observation]:
    """Each outcome's sum over a method's first `top`, as a share of the best sum that any accounts reach."""
    here, there = shared_positions(earlier.snapshot, later)
    places = np.array([in_top(ranks, top)[here] for ranks in earlier.ranks])
    picks_nobody = earlier.ranks.max(axis=1) == 1
    for case, outcome in outcomes(later.standings).items():
        if best := np.sort(outcome)[-top:].sum():
            yield ("forward", case, "share"), np.where(picks_nobody, np.nan, (places * outcome[there]).sum(1) / best)
