"""Gives each feed that a backend assigns its turns in a pool of threads."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from competencerank.errors import NotConverged
from competencerank_stream.backends.protocol import Backend, Revoked, Unpublished
from competencerank_stream.config.connection import ServiceError
from competencerank_stream.monitoring.outages import RETRY_SECONDS, Outage
from competencerank_stream.pipeline.feed import FeedScorer

_log = logging.getLogger(__name__)
_TICK_SECONDS, _TICKS_PER_INTERVAL = 0.05, 10
_LONG_STEP_SECONDS = 0.1
_LITTLE_WORK_SECONDS = 0.01  # Of CPU, since threads that share the GIL make each other's steps long.
_AFTER_FAILURE_SECONDS = 30
# Feeds go through their steps together and share round trips: so many, or as many as took this much work last time.
_MOST_AT_ONCE, _WORK_AT_ONCE, _FIRST_WORK = 128, 0.1, 0.003


class Pipeline:
    """Short steps share one thread, as more would only fight over the GIL. A long one keeps its thread, and holds up no
    other: the feeds that wait get a new one.

    Either `run` it, or `refresh` it after each part of the events, or both. `interval` is in seconds, and `watch` names
    the accounts whose coming and going is signalled.
    """

    def __init__(self, backend: Backend, interval: float, watch: Collection[str] = ()) -> None:
        self._backend, self._interval, self._watch = backend, interval, watch
        self._scheduling, self._taking = threading.Lock(), threading.Lock()
        self._feeds: dict[str, FeedScorer] = {}
        self._busy = set[str]()  # Those that wait, run or have finished.
        self._waiting, self._begun = deque[tuple[str, Iterator[None]]](), deque[tuple[str, Iterator[None]]]()
        self._finished = deque[tuple[str, Exception | None]]()
        self._threads: list[Future[None]] = []
        self._steps_began: dict[str, float] = {}
        self._work_of: dict[str, float] = {}  # The CPU time of each feed's last step.
        self._resting: dict[str, float] = {}
        self._unpublished: dict[str, Unpublished] = {}

    def run(self, stopping: threading.Event) -> None:
        """Make a board each interval in which something changed."""
        outage, pool = Outage("score"), ThreadPoolExecutor(thread_name_prefix="score")
        try:
            while not stopping.wait(self._pause()):
                try:
                    self._tick(pool)
                except ServiceError as error:
                    outage.report(error)
                    stopping.wait(RETRY_SECONDS)
                    continue
                if unpublished := [*self._unpublished.values()]:
                    outage.report(unpublished[0])
                else:
                    outage.clear()
        finally:
            self._waiting.clear()
            pool.shutdown(cancel_futures=True)

    def refresh(self) -> None:
        """Make the boards that are owed now, in this thread. A feed that owes none catches up on its snapshots."""
        with self._scheduling:
            wait(self._threads)
            self._work()
            for feed, scorer in self._free_feeds().items():
                try:
                    deque(self._step(scorer), maxlen=0)
                    while scorer.is_reading:
                        deque(self._step(scorer), maxlen=0)
                except NotConverged as error:
                    _log.error("could not score a feed: %s", error, extra={"feed": feed})

    def _pause(self) -> float:
        """A tick goes through all feeds, and can only add to those that wait."""
        tick = min(_TICK_SECONDS, self._interval / _TICKS_PER_INTERVAL)
        return tick if len(self._waiting) < _MOST_AT_ONCE else max(tick, _LONG_STEP_SECONDS)

    def _tick(self, pool: ThreadPoolExecutor) -> None:
        with self._scheduling:
            free, now = self._free_feeds(), time.monotonic()
            due = {feed: self._step(scorer) for feed, scorer in free.items() if scorer.wants_step(now)}
            self._busy.update(due)
            self._waiting.extend(due.items())
            self._threads = [thread for thread in self._threads if not thread.done()]
            if (
                (self._waiting or self._begun)
                and not self._has_short_step()
                and all(thread.running() for thread in self._threads)
            ):
                self._threads.append(pool.submit(self._work))

    def _has_short_step(self) -> bool:
        return time.monotonic() < max(self._steps_began.copy().values(), default=-math.inf) + _LONG_STEP_SECONDS

    def _work(self) -> None:
        while True:
            try:
                with self._taking:
                    if not self._begun:
                        self._begin_some()
                    feed, step = self._begun.popleft()
            except IndexError:
                return
            self._steps_began[feed], work, failure = time.monotonic(), time.thread_time(), None
            try:
                is_done = next(step, True)
            except Exception as error:
                is_done, failure = True, error
            del self._steps_began[feed]
            work = time.thread_time() - work
            self._work_of[feed] += work
            if is_done:
                self._finished.append((feed, failure))
            else:
                self._begun.append((feed, step))
            if work < _LITTLE_WORK_SECONDS and self._has_short_step():
                return

    def _begin_some(self) -> None:
        work = 0.0
        while self._waiting and len(self._begun) < _MOST_AT_ONCE and work < _WORK_AT_ONCE:
            feed, step = self._waiting.popleft()
            work, self._work_of[feed] = work + self._work_of.get(feed, _FIRST_WORK), 0
            self._begun.append((feed, step))

    def _free_feeds(self) -> dict[str, FeedScorer]:
        """The scorers of the feeds that are assigned now, but for those that run or rest."""
        now = time.monotonic()
        while self._finished:
            self._finish(*self._finished.popleft(), now)
        self._resting = {feed: until for feed, until in self._resting.items() if until > now}
        busy = self._busy | self._resting.keys()
        assignments = self._backend.assignments(busy)
        for feed in self._feeds.keys() - busy:
            if assignments.get(feed) is not self._feeds[feed].assignment:
                del self._feeds[feed]
                self._unpublished.pop(feed, None)
                self._work_of.pop(feed, None)
        for feed in assignments.keys() - self._feeds.keys():
            self._feeds[feed] = FeedScorer(
                assignments[feed], self._interval, self._backend.snapshot_seconds, self._watch
            )
        return {feed: self._feeds[feed] for feed in assignments if feed not in busy}

    def _step(self, scorer: FeedScorer) -> Iterator[None]:
        try:
            yield from scorer.step(len(self._feeds))
        except (ServiceError, Revoked):
            raise
        except Exception as error:
            # The text of an unforeseen error might name an account.
            why = str(error) if isinstance(error, NotConverged) else f"{type(error).__name__}; see its scorer's log."
            with suppress(ServiceError, Revoked):
                scorer.assignment.report_failure(why)
            raise

    def _finish(self, feed: str, error: Exception | None, now: float) -> None:
        self._busy.remove(feed)
        self._unpublished.pop(feed, None)
        if error is None:
            return
        is_passing = isinstance(error, ServiceError | Revoked)
        self._resting[feed] = now + (RETRY_SECONDS if is_passing else _AFTER_FAILURE_SECONDS)
        if not is_passing:
            trace = None if isinstance(error, NotConverged) else error
            _log.error("could not score a feed: %s", error, exc_info=trace, extra={"feed": feed})
        if isinstance(error, Unpublished):
            self._unpublished[feed] = error
        elif not isinstance(error, NotConverged):  # Which leaves the rankers whole.
            del self._feeds[feed], self._work_of[feed]
            self._backend.release(feed)
