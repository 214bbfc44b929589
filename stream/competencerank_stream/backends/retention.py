"""What either backend keeps of a view: all recent boards and ever fewer of the older, its alerts, and its `seq`."""

from competencerank.messages import Alert, Board, Signal, Topology, Window
from competencerank.times import NEVER
from competencerank.window import live_lookback, sliding_start

ERASED = "[erased]"  # What kept boards and alerts say in the place of an erased account.
ALERTS_KEPT = 200  # And as many signals.
_RECENT = 128
_DOUBLINGS = 10
_PER_DOUBLING = 16
MOST_KEPT = _RECENT + _DOUBLINGS * _PER_DOUBLING


def is_kept(seq: int, latest: int) -> bool:
    """Once false for a board, it stays so. At a board a second, the kept ones reach back a day and a half."""
    doublings = ((latest - seq) // _RECENT).bit_length()
    return doublings == 0 or (doublings <= _DOUBLINGS and seq % (_RECENT // _PER_DOUBLING << doublings - 1) == 0)


def displaced(kept: list[int], latest: int) -> list[int]:
    """Those that a new board is the end of. The next in line can end only boards whose age reaches a doubling."""
    if kept and kept[-1] == latest - 1:
        ages = (_RECENT << doublings for doublings in range(min((latest // _RECENT).bit_length(), _DOUBLINGS + 1)))
        return [latest - age for age in ages if not is_kept(latest - age, latest) and latest - age in kept]
    return [seq for seq in kept if not is_kept(seq, latest)]


def is_redacted(message: Alert | Signal) -> bool:
    return message.topology.hub == ERASED if isinstance(message, Alert) else message.message.endswith(f"{ERASED}.")


def horizon(length: int | None, clock: int) -> int:
    """No older event can matter to a live window of this length."""
    return NEVER if clock == NEVER else sliding_start(length, clock) - (live_lookback(length) or 0)


def lacks_events(lost_until: int, length: int | None, clock: int) -> bool:
    return lost_until > NEVER and lost_until >= horizon(length, clock)


def blank_board(view: str, seq: int) -> Board:
    """Stands for a board of which only the number is left, so that the next one can follow it."""
    return Board(
        feed=view,
        seq=seq,
        window=Window(None, None, None),
        accounts=0,
        links=0,
        error_bound=0,
        order="leaderrank",
        topology=Topology(),
        star=False,
        leaders=[],
    )
