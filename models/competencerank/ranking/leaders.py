"""The rows of a board."""

from itertools import repeat
from typing import Protocol

import numpy as np

from competencerank.containers import Array
from competencerank.containers.texts import Texts
from competencerank.messages import Leader
from competencerank.ranking.blocs import Blocs
from competencerank.ranking.order import best_first, check_top
from competencerank.ranking.scores import Standings
from competencerank.ranking.urls import account_url, post_url
from competencerank.settings import Order
from competencerank.window.responses import ResponsesByAccount

NO_CARRIER = -1


class RankedAccounts(Protocol):
    """Standings, and who the accounts at their positions are."""

    @property
    def standings(self) -> Standings[ResponsesByAccount]: ...
    @property
    def blocs(self) -> Blocs: ...
    def accounts_of(self, positions: Array) -> Texts: ...
    def names_of(self, positions: Array) -> Texts: ...
    def carriers_of(self, positions: Array) -> Array: ...
    def position(self, account: str) -> int | None: ...


def is_carried(x: Array, handed_on: Array) -> Array:
    """Whether one responder's share is over half of a LeaderRank, which is proportional to x + 1."""
    return 2 * handed_on > x + 1


def first_positions(ranked: RankedAccounts, top: int, by: Order) -> tuple[Array, Array]:
    """Where the first `top` accounts stand (0 is all), and their ranks."""
    contenders, scores = ranked.standings.contenders(by, check_top(top))

    def positions(at: Array) -> Array:
        return at if contenders is None else contenders[at]

    listed, ranks = best_first(
        scores, top, ranked.standings.settings.tolerance, lambda at: ranked.accounts_of(positions(at))
    )
    return positions(listed), ranks


def leaders_at(ranked: RankedAccounts, positions: Array, ranks: Array) -> list[Leader]:
    standings, settings = ranked.standings, ranked.standings.settings
    top_posts, carriers = standings.top_posts_at(positions).to_optional_list(), ranked.carriers_of(positions)
    carried, count = (carriers != NO_CARRIER).nonzero()[0], len(positions)
    named = np.concatenate([positions, carriers[carried]])
    accounts, names = ranked.accounts_of(named).to_list(), ranked.names_of(named).to_optional_list()
    carried_by: list[str | None] = [None] * count
    carrier_names = carried_by.copy()
    for row, account, name in zip(carried.tolist(), accounts[count:], names[count:], strict=True):
        carried_by[row], carrier_names[row] = account, name
    columns = {
        "rank": ranks.tolist(),
        "previous_rank": repeat(None),
        "account": accounts,
        "name": names,
        "leaderrank": standings.leaderrank[positions].tolist(),
        "competence": standings.competence_at(positions).tolist(),
        "competence_plus": standings.competence_plus_at(positions).tolist(),
        "activity": standings.activity[positions].tolist(),
        "responders": standings.responders[positions].tolist(),
        "likes": standings.likes[positions].tolist(),
        "reposts": standings.reposts[positions].tolist(),
        "carried_by": carried_by,
        "carried_by_name": carrier_names,
        "url": map(account_url, accounts, top_posts, repeat(settings)),
        "top_post": top_posts,
        "top_post_url": map(post_url, top_posts, accounts, repeat(settings)),
        "bloc_share": ranked.blocs.shares(positions).tolist(),
    }
    return list(map(Leader, *map(columns.__getitem__, Leader.__struct_fields__[: len(columns)])))
