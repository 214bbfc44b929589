"""The rows of a board."""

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
    accounts, top_posts = ranked.accounts_of(positions).to_list(), standings.top_posts_at(positions).to_optional_list()
    carriers = ranked.carriers_of(positions)
    carried = np.flatnonzero(carriers != NO_CARRIER)
    carried_by, carrier_names = np.full((2, len(positions)), None)
    carried_by[carried] = ranked.accounts_of(carriers[carried]).to_list()
    carrier_names[carried] = ranked.names_of(carriers[carried]).to_optional_list()
    columns = {
        "rank": ranks.tolist(),
        "previous_rank": [None] * len(positions),
        "account": accounts,
        "name": ranked.names_of(positions).to_optional_list(),
        "leaderrank": standings.leaderrank[positions].tolist(),
        "competence": standings.competence_at(positions).tolist(),
        "competence_plus": standings.competence_plus_at(positions).tolist(),
        **{
            name: getattr(standings, name)[positions].tolist()
            for name in ("activity", "responders", "likes", "reposts")
        },
        "carried_by": carried_by.tolist(),
        "carried_by_name": carrier_names.tolist(),
        "url": [account_url(account, post, settings) for account, post in zip(accounts, top_posts, strict=True)],
        "top_post": top_posts,
        "top_post_url": [post_url(post, account, settings) for account, post in zip(accounts, top_posts, strict=True)],
        "bloc_share": ranked.blocs.shares(positions).tolist(),
    }
    return list(map(Leader, *(columns[name] for name in Leader.__struct_fields__[: len(columns)])))
