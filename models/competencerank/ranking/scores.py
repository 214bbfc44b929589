"""The three scores. Both CompetenceRank formulas are this project's own: see docs/method.md."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from competencerank.compiled import kernel
from competencerank.containers import Array
from competencerank.containers.texts import Texts
from competencerank.errors import BadInput, NotConverged
from competencerank.ranking.order import highest
from competencerank.ranking.posts import LOUDEST_VOICE, QUIETEST_VOICE, Weights, earnings
from competencerank.settings import ORDERS, Order, Settings
from competencerank.window.responses import ResponsesByAccount

Lists = TypeVar("Lists", bound=ResponsesByAccount, covariant=True)

# The few operations, pairwise means and compensated sums that lead from x to a score round by far less than this.
_ROUNDING = 256 * float(np.finfo(np.float64).eps)
_FEW_ACCOUNTS = 2000  # Scoring so many takes less time than choosing among them.


def relative(values: Array) -> Array:
    """Over the mean, or 1 if all are zero."""
    total = values.sum()
    return values * (len(values) / total) if total else np.ones(len(values))


def leaderrank(x: Array) -> Array:
    """From the solution of the system without the ground node."""
    scores = x + 1
    scores *= len(x) / (scores.sum() or 1)
    return scores


def effort_factor(relative_effort: Array) -> Array:
    """`competence` is LeaderRank times this."""
    return np.divide(2.0, np.add(relative_effort, 1.0))


def effort_divisor(relative_effort: Array) -> Array:
    """`competence_plus` is what an account's posts earned, over this."""
    return np.sqrt(0.75 + 0.25 * relative_effort)


def voices(leaderrank: Array, out_links: Array) -> Array:
    product = np.multiply(leaderrank, out_links)
    return np.minimum(np.maximum(product, QUIETEST_VOICE, out=product), LOUDEST_VOICE, out=product)


@dataclass(frozen=True, eq=False, kw_only=True)
class Standings(Generic[Lists]):
    """The ranked accounts' numbers, one array each, and their scores, worked out when first asked for."""

    x: Array
    solver_bound: float
    activity: Array
    responders: Array
    out_links: Array
    likes: Array
    reposts: Array
    responses: Lists
    post_ids: Texts  # By the numbers in `responses`.
    settings: Settings
    givers: Array | None = None  # Each account's number as a giver in `responses`, unless that is its position.

    def __post_init__(self) -> None:
        if not self.error_bound <= self.settings.tolerance:
            raise NotConverged(f"could not prove a tolerance of {self.settings.tolerance:g}")

    def __len__(self) -> int:
        return len(self.x)

    @property
    def error_bound(self) -> float:
        return self.solver_bound + _ROUNDING

    @cached_property
    def leaderrank(self) -> Array:
        return leaderrank(self.x)

    @property
    def effort(self) -> Array:
        return np.maximum(self.activity, 1) if self.settings.effort == "posts" else self.out_links

    @cached_property
    def relative_effort(self) -> Array:
        return relative(self.effort)

    @cached_property
    def weights(self) -> Weights:
        by_giver = voices(self.leaderrank, self.out_links)
        if self.givers is not None:
            by_position, by_giver = by_giver, np.empty(self.givers.max(initial=0) + 1)
            by_giver[self.givers] = by_position
        return Weights(float(self.settings.like_weight), float(self.settings.repost_weight), by_giver)

    @cached_property
    def competence(self) -> Array:
        return self.competence_at(slice(None))

    @cached_property
    def competence_plus(self) -> Array:
        return self.competence_plus_at(np.arange(len(self)))

    def competence_at(self, positions: Array | slice) -> Array:
        return np.multiply(self.leaderrank[positions], effort_factor(self.relative_effort[positions]))

    def competence_plus_at(self, positions: Array) -> Array:
        return np.divide(self._earnings_at(positions)[0], effort_divisor(self.relative_effort[positions]))

    def top_posts_at(self, positions: Array) -> Texts:
        """Empty where no post with an id drew anything."""
        best = self._earnings_at(positions)[1]
        return self.post_ids.select_or_blank(best, best >= 0)

    def score(self, name: Order) -> Array:
        if name not in ORDERS:
            raise BadInput(f"the order must be one of {', '.join(ORDERS)}, not {name!r}")
        return np.asarray(getattr(self, name), np.float64)

    def contenders(self, name: Order, top: int) -> tuple[Array | None, Array]:
        """Positions that include the first `top` and all who tie with them (None is everyone), and their scores."""
        if name != "competence_plus" or not top or len(self) <= max(top, _FEW_ACCOUNTS):
            return None, self.score(name)
        ceilings, settings = np.empty(len(self)), self.settings
        counts = self.responses.most_posts, self.responders, self.likes, self.reposts
        _fill_ceilings(*counts, self.weights.like, self.weights.repost, self.relative_effort, ceilings)
        floor = np.sort(self.competence_plus_at(highest(ceilings, top, 0.0)[: 2 * top]))[-top]
        positions = np.flatnonzero(ceilings >= (floor * (1 - 2 * settings.tolerance)) ** 2)
        return positions, self.competence_plus_at(positions)

    @cached_property
    def _earnings(self) -> tuple[Array, Array, Array]:
        return np.zeros(len(self), bool), np.empty(len(self)), np.empty(len(self), np.int32)

    def _earnings_at(self, positions: Array) -> tuple[Array, Array]:
        """A board needs few accounts' posts, so each account's are added up only when asked for."""
        is_known, earned, best = self._earnings
        if len(due := positions[~is_known[positions]]):
            tolerance = float(self.settings.tolerance)
            earned[due], best[due] = earnings(self.responses.select(due), self.weights, self.post_ids, tolerance)
            is_known[due] = True
        return earned[positions], best[positions]


@kernel
def _fill_ceilings(
    posts: Array,
    responders: Array,
    likes: Array,
    reposts: Array,
    per_like: float,
    per_repost: float,
    relative_effort: Array,
    ceilings: Array,
) -> None:
    """The square of a bound on `competence_plus`: a sum of n roots is at most the root of n times the sum.

    A post's likes are its events or its total, so over an account's posts they are at most twice its counter.
    """
    for at in range(len(ceilings)):
        response = 2 * (per_like * likes[at] + per_repost * reposts[at]) + LOUDEST_VOICE * responders[at]
        ceilings[at] = posts[at] * response / (0.75 + 0.25 * relative_effort[at])
