"""All that a board owes to the one before it: `seq`, `previous_rank`, the standing star, and its alert."""

import numpy as np

from competencerank.messages import Alert, Board
from competencerank.ranking import alerts
from competencerank.ranking.leaders import RankedAccounts


def step(last: Board | None, board: Board, ranked: RankedAccounts) -> Alert | None:
    """Make a new board the successor of `last`. Returns the alert that it brings."""

    def responders_of(account: str) -> int:
        position = ranked.position(account)
        return 0 if position is None else int(ranked.standings.responders[position])

    announced = last.star_hub if last else None
    hub = alerts.next_star_hub(announced, board.topology, board.accounts, responders_of, ranked.standings.settings)
    name = board.topology.hub_name if hub else None
    if hub and hub != board.topology.hub:
        (name,) = ranked.names_of(np.array([ranked.position(hub)])).to_optional_list()
    is_comparable = last and (last.order, last.definition) == (board.order, board.definition)
    ranks = {leader.account: leader.rank for leader in last.leaders} if last and is_comparable else {}
    for row in board.leaders:
        row.previous_rank = ranks.get(row.account)
    board.seq, board.star = last.seq + 1 if last else 1, hub is not None
    board.star_hub, board.star_hub_name = hub, name
    return alerts.alert_for(board, announced)
