"""Events in, boards and alerts out. Every way of running CompetenceRank goes through this class."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import fields, replace
from typing import Any

import numpy as np

from competencerank.errors import BadInput
from competencerank.events.columns import Events
from competencerank.events.kinds import ERASE
from competencerank.events.objects import decode_objects
from competencerank.messages import Alert, Board, Signal, Window
from competencerank.ranking.boards import board_of
from competencerank.ranking.sequence import step
from competencerank.ranking.signals import SignalState, step_signals
from competencerank.ranking.snapshot import Snapshot
from competencerank.ranking.solved import SolvedNetwork
from competencerank.settings import DEFAULT_FEED, DEFAULT_ORDER, Order, Settings
from competencerank.threads import in_background
from competencerank.times import SECOND, format_duration, parse_duration
from competencerank.window.bounds import Bounds, live_lookback, window_length
from competencerank.window.network import Network


class Ranker:
    """The ranking of one feed. A board depends only on the set of events added and on its window.

    `window` is `all` or a duration that ends at the newest event. `lookback` limits how long before a response
    its parent may be. Without `feed`, the first events decide it. With `signals`, or accounts to `watch`,
    boards bring signals. Other keywords are fields of `Settings`.

    Threads may share a ranker, and one that was interrupted goes on to give the right boards.
    """

    def __init__(
        self,
        window: str = "all",
        *,
        feed: str | None = None,
        lookback: str | None = None,
        signals: bool = False,
        watch: Collection[str] = (),
        settings: Settings | None = None,
        wall_clock: Callable[[], float] = time.time,
        **overrides: Any,
    ) -> None:
        if unknown := overrides.keys() - {setting.name for setting in fields(Settings)}:
            raise BadInput(f"no such setting: {', '.join(sorted(unknown))}")
        if not isinstance(settings, Settings | None):
            raise BadInput(f"settings must be a Settings, not {settings!r}; or give each as a keyword")
        if not isinstance(feed, str | None):
            raise BadInput(f"a feed's name is text, not {feed!r}")
        self.settings = replace(settings or Settings(), **overrides)
        self.late = 0
        """How many events were already older than the window's start when they came."""
        self.alert: Alert | None = None
        """The alert that the latest board brought, if it brought one."""
        self.signals: list[Signal] = []
        """The signals that the latest board brought."""
        self.signal_state = SignalState() if signals or watch else None
        """To go on in another process, set this as well as calling `resume`."""
        self._watch = frozenset([watch] if isinstance(watch, str) else map(str, watch))
        self._feed, self._wall_clock = feed, wall_clock
        self._bounds = Bounds(window_length(window), None if lookback is None else parse_duration(lookback))
        self._network = Network(self._bounds, self.settings.links)
        self._added = 0
        self._last: Board | None = None
        self._lock, self._was_interrupted = threading.RLock(), False

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._solve()  # So that no thread is at work on it.
            return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @classmethod
    def live(cls, window: str, *, feed: str, **options: Any) -> "Ranker":
        """A ranker for an endless feed: it forgets posts that are too old to be parents."""
        lookback = live_lookback(window_length(window))
        return cls(window, feed=feed, lookback=format_duration(lookback) if lookback else None, **options)

    @property
    def feed(self) -> str:
        return self._feed or DEFAULT_FEED

    @property
    def window(self) -> Window:
        return self._bounds.stated()

    def add(self, events: Any) -> None:
        """Add dicts, a Polars, pandas or Arrow table, or decoded `Events`. If one is bad, none is added."""
        with self._lock:
            feed, bounds, is_new = self._feed, copy(self._bounds), not self._added
            if isinstance(events, Events):
                batches: Iterable[Events] = [events]
            else:
                now = int(self._wall_clock() * SECOND)
                self._feed, batches = decode_objects(events, feed, now, self._added, check_first=not is_new)
            try:
                with self._changing():
                    for batch in self._observed(batches):
                        self._network.add(batch)
            except BadInput:
                if is_new:  # It had nothing to lose, so it did not wait until all were checked.
                    self._feed, self._bounds, self._added, self.late = feed, bounds, 0, 0
                    self._network = Network(bounds, self.settings.links)
                raise

    def _observed(self, batches: Iterable[Events]) -> Iterator[Events]:
        start = self._bounds.start
        for batch in batches:
            if span := batch.span():
                if self._bounds.slides and span[0] < start:
                    self.late += int(np.count_nonzero((batch.time < start) & (batch.kind < ERASE)))
                self._bounds.observe(*span)
            yield batch
            self._added += len(batch)

    def pin(self, start: int | None, end: int | None, *, archive: tuple[int, int] | None = None) -> None:
        """Fix the window's edges, in milliseconds; an edge that is None follows the events.

        Events added from now on are dropped if they are at or after `end`. The window can only move forward.
        The first and last time of a whole `archive` decide whether boards are `partial`.
        """
        if not all(isinstance(edge, int | np.integer | None) for edge in (start, end)):
            raise BadInput(f"a window's edges are whole milliseconds since 1970 or None, not {start!r} and {end!r}")
        with self._lock:
            self._bounds.pin(None if start is None else int(start), None if end is None else int(end))
            self._bounds.archive = archive

    def link_to(self, site: str) -> None:
        """Set the `site` of the boards' links, which files tell only as they are read. No other setting can change."""
        with self._lock:
            self.settings = replace(self.settings, site=site)

    def board(self, top: int = 20, by: Order = DEFAULT_ORDER) -> Board:
        """The next board, with `top` rows (0 is all). Afterwards `alert` and `signals` hold what it brings."""
        with self._lock:
            return self._step(self._solve(), top, by)

    def board_and_move(self, top: int, by: Order, edges: tuple[int, int], batches: Iterable[Events]) -> Board:
        """`board`, then `pin` and `add`, for a replay: another core takes in the next window meanwhile."""

        def move() -> None:
            self._bounds.pin(*edges)
            for batch in self._observed(batches):
                self._network.add_without_sweep(batch)

        with self._lock:
            (solved := self._solve()).keep_names()
            with self._changing():
                finish_moving = in_background(move)
                board = self._step(solved, top, by)
                finish_moving()
                self._network.sweep_if_due()
            return board

    def _step(self, solved: SolvedNetwork, top: int, by: Order) -> Board:
        alert = step(self._last, board := board_of(solved, self._seq, top, by), solved)
        state, signals = self.signal_state, list[Signal]()
        if state is not None:
            state, signals = step_signals(state, solved, solved.span, board, self._watch)
        self._last, self.alert, self.signal_state, self.signals = board, alert, state, signals
        return board

    def query(self, top: int = 20, by: Order = DEFAULT_ORDER) -> Board:
        """The board of the events so far, outside the sequence: unlike `board`, this changes no state."""
        with self._lock:
            return board_of(self._solve(), self._seq, top, by)

    def resume(self, board: Board) -> None:
        """Go on from a board, perhaps another process's: its `seq`, its ranks and whether it was a star."""
        with self._lock:
            self._last = board

    def snapshot(self) -> Snapshot:
        """Every ranked account with its scores, counters, links and posts. This changes no state."""
        with self._lock:
            return self._solve().snapshot(self._seq)

    @property
    def _seq(self) -> int:
        return self._last.seq if self._last else 0

    def _solve(self) -> SolvedNetwork:
        """Not kept: its arrays are a tenth of a ranker's memory, and the graph remembers its solution."""
        with self._changing():
            return SolvedNetwork(self.feed, self._network, self._bounds, self.settings)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Work that did not reach its end, as after Ctrl-C, may have left anything in the counts."""
        if self._was_interrupted:
            self._network.discard_counts()
        self._was_interrupted = True
        yield
        self._was_interrupted = False
