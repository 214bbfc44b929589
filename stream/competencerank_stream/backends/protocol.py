"""What the pipeline needs of a backend: feeds to score, their events, and a place for each view's boards."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from competencerank.errors import CompetenceRankError
from competencerank.events import Events
from competencerank.messages import Alert, Board, Signal
from competencerank.ranking import SignalState, Snapshot
from competencerank_stream.backends.results import Published
from competencerank_stream.config.connection import ServiceError
from competencerank_stream.config.views import View


class Unpublished(ServiceError):
    """Something is recorded and has not reached its subscribers. The next turn tries again."""


class Revoked(CompetenceRankError):
    """An assignment has ended, and what was read through it is void."""


class Delivery(NamedTuple):
    events: Events
    is_repeat: bool = False  # They came before an earlier holder's checkpoint, so their erasures are carried out.


@dataclass(frozen=True, kw_only=True)
class Position:
    """What the events delivered so far amount to. Times are milliseconds."""

    mark: str  # Changes whenever they do, and is the same for any process that has read as far.
    clock: int
    lost_until: int  # Events up to this time may be missing. NEVER if none are.
    silence: int  # For how long nothing has come, if the newest event was current when it came. Else 0.
    is_removal_due: bool = False


class Outcome(NamedTuple):
    """A board with all that it brings."""

    board: Board
    alert: Alert | None
    signals: Sequence[Signal]
    signal_state: SignalState


class BoardLog(Protocol):
    """One view's boards, alerts, signals and snapshot."""

    def rows(self) -> int:
        """How many rows to record of a board, 0 for all. Those past the view's `top` are never published."""

    def last(self) -> Board | None:
        """The published board that the next one follows."""

    def signal_state(self) -> SignalState:
        """As the last board left it."""

    def is_current(self, mark: str) -> bool:
        """Whether the last board was recorded with this mark, and needs no successor."""

    def record(self, outcome: Outcome, mark: str, seconds: float) -> None:
        """Keep all of it or nothing, at the latest in `publish`, which comes next. `seconds` is what scoring took."""

    def publish(self) -> None:
        """Hand subscribers what is recorded and they lack. A board may be on its way until the next call or turn."""

    def has_snapshot(self) -> bool:
        """Whether the stored one is that of the last board."""

    def store_snapshot(self, snapshot: Snapshot, may_wait: bool) -> None:
        """One that `may_wait` can be stored with a later board."""

    def messages(self) -> Sequence[Published]:
        """All that are kept."""

    def revise(self, changed: Sequence[Published]) -> None:
        """Put these in the place of those with their `seq` or `id`, and tell readers to drop their copies."""


class Assignment(Protocol):
    """A feed that this process alone scores. `has_` methods and `position` are asked often, and answer at once."""

    @property
    def is_standby(self) -> bool:
        """Another process still scores it. Until that ends, events are delivered and there is no position."""

    def report_ready(self) -> None:
        """A standby's rankers could make a board in one refresh."""

    @property
    def views(self) -> Sequence[View]: ...

    def log(self, view: View) -> BoardLog:
        """Only once there has been a position."""

    def turn(self) -> AbstractContextManager[None]:
        """Surrounds every call that may block. It may raise `Revoked` or `Unpublished`."""

    def has_events(self) -> bool: ...

    def read(self) -> Iterator[Delivery]:
        """What is new, in any order. The call may ask ahead, and the caller may spread reading over several turns."""

    def position(self) -> Position | None:
        """None while the events delivered may be a lopsided part of the feed, whose board would mislead."""

    def checkpoint(self) -> None:
        """All events delivered are in the snapshots, and their erasures are carried out in the logs."""

    def has_chores(self) -> bool: ...

    def do_chores(self, seconds: float) -> None:
        """Look after what is stored, for about so long."""

    def remove(self) -> None:
        """Drop the feed and its views, which ends the assignment. Erasures and each `seq` outlast that."""

    def report_failure(self, why: str) -> None:
        """Readers see it until the next board."""


class Backend(Protocol):
    @property
    def snapshot_seconds(self) -> float:
        """The least time between two snapshots of a busy view."""

    def assignments(self, busy: Set[str]) -> Mapping[str, Assignment]:
        """By feed, as of now. Those of `busy` feeds are neither ended nor made."""

    def release(self, feed: str) -> None:
        """End its assignment. The next one delivers all that the backend still has."""
