"""Scores one view."""

import time
from collections.abc import Collection, Iterator, Set

from msgspec import structs

from competencerank.events import Events
from competencerank.ranking import Ranker
from competencerank.times import NEVER, SECOND, roughly
from competencerank.window import window_length
from competencerank_stream.backends.protocol import Assignment, BoardLog, Outcome, Position
from competencerank_stream.backends.retention import lacks_events
from competencerank_stream.config.views import View
from competencerank_stream.monitoring.steps import reached
from competencerank_stream.pipeline.redaction import redactions, without_erased

_DOUBT = " Some of this window's events were lost, which may be the cause."


class ViewScorer:
    def __init__(self, view: View, assignment: Assignment, watch: Collection[str]) -> None:
        self.length = window_length(view.window)
        self._view, self._assignment, self._watch = view, assignment, watch
        self._ranker = self._new_ranker()
        self._erased = set[int]()  # Since the last board.

    def add(self, events: Events, erased: Set[int]) -> None:
        """`erased` has the keys of the accounts that they newly erase."""
        self._ranker.add(events)
        self._erased |= erased

    def warm_up(self) -> None:
        """Do all of a board's work that the next one can build on."""
        self._ranker.query(self._view.top, self._view.by)

    def needs_board(self, position: Position) -> bool:
        return not self._log.is_current(self._mark(position))

    def needs_snapshot(self) -> bool:
        return not self._log.has_snapshot()

    def make_board(self, position: Position) -> Iterator[None]:
        """The commit order. After a crash the next holder publishes whatever was recorded."""
        log, view, began = self._log, self._view, time.monotonic()
        # 1. Score, going on from the last board.
        ranker = self._ranker_at(position)
        if last := log.last():
            ranker.resume(last)
        state = ranker.signal_state = without_erased(log.signal_state(), self._erased)
        board, alert = ranker.board(log.rows(), view.by), ranker.alert
        board.view_of, board.incomplete = view.view_of, self._is_incomplete(position)
        board.note = self._why_empty(position) or board.note
        if alert:
            alert = structs.replace(alert, view_of=view.view_of, message=alert.message + _DOUBT * board.incomplete)
        # Who is new, or gone, cannot be told from a window that lacks events.
        signals, state = ([], state) if board.incomplete else (ranker.signals, ranker.signal_state)
        signals = [structs.replace(signal, view_of=view.view_of) for signal in signals]
        seconds = time.monotonic() - began
        reached("scored")
        yield
        # 2. Record the board with its alert and signals.
        log.record(Outcome(board, alert, signals, state), self._mark(position), seconds)
        self._erased = set()
        yield
        # 3. Publish. No further board is made until that has worked.
        log.publish()

    def store_snapshot(self, position: Position, may_wait: bool) -> None:
        """Only while it needs no board."""
        if self.needs_snapshot() and (last := self._log.last()):
            ranker = self._ranker_at(position)
            ranker.resume(last)
            self._log.store_snapshot(ranker.snapshot(), may_wait)
            reached("snapshot_stored")

    def redact(self, erased: Set[int]) -> None:
        """Take accounts, given by their keys, out of all that came before the last board."""
        if last := self._log.last():
            self._log.revise(redactions([one for one in self._log.messages() if one.seq < last.seq], erased))
            self._log.publish()

    @property
    def _log(self) -> BoardLog:
        return self._assignment.log(self._view)

    def _mark(self, position: Position) -> str:
        return f"{position.mark}:{self._is_incomplete(position):d}:{bool(self._why_empty(position)):d}"

    def _is_incomplete(self, position: Position) -> bool:
        return lacks_events(position.lost_until, self.length, position.clock) and not self._why_empty(position)

    def _why_empty(self, position: Position) -> str | None:
        if position.is_removal_due:
            return "Nobody is ranked: the feed was removed."
        if self.length and position.silence >= self.length:
            return f"Nobody is ranked: no post or response has come for over {roughly(self.length / SECOND)}."
        return None

    def _ranker_at(self, position: Position) -> Ranker:
        """An empty window is not the ranker's own, as events that were held up may yet carry on from its clock."""
        if not self._why_empty(position):
            return self._ranker
        empty = self._new_ranker()
        if position.clock > NEVER:
            empty.pin(position.clock + 1, position.clock + 1 + (self.length or 1))
        return empty

    def _new_ranker(self) -> Ranker:
        return Ranker.live(self._view.window, feed=self._view.name, settings=self._view.scoring, watch=self._watch)
