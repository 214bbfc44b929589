"""Scores the views of one feed, whose events are read once for all of them."""

import time
from collections.abc import Collection, Iterator

from competencerank.window import live_lookback
from competencerank_stream.backends.erasures import erasures_in
from competencerank_stream.backends.protocol import Assignment, Delivery, Position
from competencerank_stream.pipeline.view import ViewScorer

_READING_SECONDS = 0.5  # Then other feeds get their turn.
_HELD_SECONDS, _IDLE_SECONDS = 0.2, 0.5
_CHORES_SHARE = 0.15
_WARM_UP_REST, _LONGEST_WARM_UP_REST = 10, 60  # A standby rests so many times as long as a refresh takes.
# On a busy feed, so many times a checkpoint's cost pass before the next, for each feed of its worker.
_CHECKPOINT_REST = 40
_LATE_REST, _LONGEST_LATE_REST = 200, 60  # After one that made a board late, so that few events meet the next.


class FeedScorer:
    """`step` may go on in any thread, and `wants_step` is asked between steps. Times are in seconds."""

    def __init__(
        self, assignment: Assignment, interval: float, snapshot_seconds: float, watch: Collection[str]
    ) -> None:
        self.assignment = assignment
        self._interval, self._snapshot_seconds = interval, snapshot_seconds
        self._views = [ViewScorer(view, assignment, watch) for view in assignment.views]
        self._reading: Iterator[Delivery] | None = None
        self._erased = set[int]()  # The keys of accounts that earlier boards may still name.
        self._due = self._checkpoint_due = self._erasures_due = self._idle_until = 0.0
        self._is_warm, self._warm_up_due = False, 0.0

    @property
    def is_reading(self) -> bool:
        return self._reading is not None

    def wants_step(self, now: float) -> bool:
        """Asked of every feed many times a second, so one that has nothing to do says so quickly."""
        if self.is_reading or now < self._due:
            return self.is_reading
        if self.assignment.has_events():
            return True
        if now < self._idle_until:
            return False
        if self.assignment.has_chores():
            return True
        if (position := self.assignment.position()) is None:
            return False
        is_owing = any(view.needs_board(position) or view.needs_snapshot() for view in self._views)
        if is_owing or self._erased or self._is_over(position):
            return True
        self._idle_until = now + _IDLE_SECONDS
        return False

    def step(self, feeds: int) -> Iterator[None]:
        """It yields between its stages, so that `feeds` that share a backend can go through each one together.

        They then share round trips, and each stage's code stays in the processor's cache.
        """
        now, self._idle_until = time.monotonic(), 0
        with self.assignment.turn():
            self._reading = reading = self._reading or self.assignment.read()
            yield
            if not self._read(reading):
                return
            yield
            if (position := self.assignment.position()) is None:
                self._due = now + min(self._interval, _HELD_SECONDS)
                if self.assignment.is_standby and not self._is_warm and now >= self._warm_up_due:
                    self._warm_up()
                return
            if stale := [view for view in self._views if view.needs_board(position)]:
                self._due = max(min(self._due, now) + self._interval, now + self._interval / 2)
            # Ingest may hold an event for half an interval, and a snapshot just before the next board is wasted.
            self._idle_until = self._due + self._interval / 2 if stale else now + self._interval
            for view in stale:
                yield from view.make_board(position)
            if self._is_over(position):
                self.assignment.remove()
                return
            if not stale or now >= (self._erasures_due if self._erased else self._checkpoint_due):
                self._checkpoint(position, feeds, is_busy=bool(stale))
            self.assignment.do_chores(self._interval * _CHORES_SHARE)

    def _read(self, reading: Iterator[Delivery]) -> bool:
        """True once the rankers have all that is new."""
        deadline = time.monotonic() + _READING_SECONDS
        for events, is_repeat in reading:
            erased = set() if is_repeat else set(erasures_in(events))
            self._erased |= erased
            self._is_warm = False
            for view in self._views:
                view.add(events, erased)
            if time.monotonic() > deadline:
                return False
        self._reading = None
        return True

    def _warm_up(self) -> None:
        began = time.monotonic()
        # A ranker's first board leaves some of the loading to its second.
        for view in self._views * (1 if self._warm_up_due else 2):
            view.warm_up()
        rest = min(_WARM_UP_REST * (time.monotonic() - began), _LONGEST_WARM_UP_REST)
        self._is_warm, self._warm_up_due = True, time.monotonic() + rest
        self.assignment.report_ready()

    def _is_over(self, position: Position) -> bool:
        """A feed is removed when asked, or once it has been silent for every view's window and lookback."""
        lengths = [view.length for view in self._views]
        has_expired = all(length and position.silence >= length + (live_lookback(length) or 0) for length in lengths)
        return position.is_removal_due or has_expired

    def _checkpoint(self, position: Position, feeds: int, is_busy: bool) -> None:
        began, work = time.monotonic(), time.thread_time()
        is_needed = self._erased or any(view.needs_snapshot() for view in self._views)
        for view in self._views:
            view.store_snapshot(position, may_wait=is_busy and not self._erased)
            if self._erased:
                view.redact(self._erased)
        self._erased = set()
        self.assignment.checkpoint()
        if is_needed:
            ended, work = time.monotonic(), time.thread_time() - work
            self._erasures_due = ended + max(self._snapshot_seconds, _CHECKPOINT_REST * (ended - began))
            is_late = ended > (self._due if is_busy else self._idle_until)
            rest = min(_LATE_REST * (ended - began), _LONGEST_LATE_REST) if is_late else 0
            self._checkpoint_due = max(self._erasures_due, ended + max(rest, _CHECKPOINT_REST * feeds * work))
