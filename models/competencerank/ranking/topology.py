"""How close a network is to a star."""

import math

import numpy as np

from competencerank.compiled import summing_kernel
from competencerank.containers import Array
from competencerank.messages import Topology
from competencerank.ranking.leaders import RankedAccounts
from competencerank.ranking.order import best_first

_FLAT = 1e-5  # Below this spread, the shape of the scores is the solver's error.


def skewness(leaderrank: Array) -> float:
    """Of at least three LeaderRank scores, as a share of a star's."""
    n = len(leaderrank)
    second, third = _moments(leaderrank)
    if math.sqrt(second) <= _FLAT:
        return 0.0
    return _clip(third / second**1.5 * math.sqrt(n - 1) / (n - 2))


def entropy(degrees: Array) -> float | None:
    """Of the links' ends over the accounts that have any: 0 for a star, 1 for a regular graph."""
    accounts_with = np.bincount(degrees)[1:]
    occurring = accounts_with.nonzero()[0]
    accounts, degree = accounts_with[occurring], occurring + 1
    if (n := int(np.count_nonzero(degrees))) < 3:
        return None
    share = degree / accounts.dot(degree)
    star, regular = 1 + math.log2(n - 1) / 2, math.log2(n)
    return _clip((-float((accounts * share * np.log2(share)).sum()) - star) / (regular - star))


def measure(ranked: RankedAccounts) -> Topology:
    standings, accounts_of = ranked.standings, ranked.accounts_of
    if len(standings) < 3 or not (most := int(standings.responders[standings.responders.argmax()])):
        return Topology()
    tied = (standings.responders == most).nonzero()[0]
    hub = tied if len(tied) == 1 else tied[best_first(np.ones(len(tied)), 1, 0.0, lambda at: accounts_of(tied[at]))[0]]
    return Topology(
        skewness(standings.leaderrank),
        entropy(standings.responders + standings.out_links),
        hub=accounts_of(hub).to_list()[0],
        hub_reach=most / (len(standings) - 1),
        hub_name=ranked.names_of(hub).to_optional_list()[0],
    )


def _clip(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


@summing_kernel
def _moments(leaderrank: Array) -> tuple[float, float]:
    """The second and third, about the mean, which is 1."""
    second = third = 0.0
    for at in range(len(leaderrank)):
        second += (leaderrank[at] - 1) ** 2
        third += (leaderrank[at] - 1) ** 3
    return second / len(leaderrank), third / len(leaderrank)
