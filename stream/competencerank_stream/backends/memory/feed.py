"""One feed in memory. Its events wait here until they are read, and from then on only its rankers have them."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from competencerank.events import ERASE, MAX_AHEAD, Events
from competencerank.times import FOREVER, NEVER, SECOND
from competencerank.window import sliding_start, window_length
from competencerank_stream.backends.memory.board_log import MemoryLog
from competencerank_stream.backends.protocol import Delivery, Position
from competencerank_stream.config.views import View


def now() -> int:
    return int(time.time() * SECOND)


class MemoryFeed:
    """An `Assignment`. One thread at a time may `put`, while another takes turns."""

    is_standby = False

    def __init__(self, logs: Mapping[str, MemoryLog], remove: Callable[[], None]) -> None:
        self.logs = logs
        self.first, self.clock, self.arrived = FOREVER, NEVER, NEVER
        self.late = Counter[str]()  # By view.
        self.put_count = self.read_count = 0
        self._remove = remove
        # Each batch with the feed's clock after it, and since when the feed is silent unless it is an archive's.
        self._waiting = deque[tuple[Events, int, int | None]]()
        self._read_clock = NEVER
        self._silent_since: int | None = None
        self._is_live = False
        self._lost_until = NEVER

    def put(self, events: Events) -> None:
        if span := events.span():
            first, last = span
            for name, log in self.logs.items():
                if first < (start := sliding_start(window_length(log.view.window), self.clock)):
                    self.late[name] += int(np.count_nonzero((events.time < start) & (events.kind < ERASE)))
            self.arrived = now()
            if last > self.clock:
                self._is_live = last >= self.arrived - MAX_AHEAD
            self.first, self.clock = min(self.first, first), max(self.clock, last)
        self.put_count += len(events)
        self._waiting.append((events, self.clock, self.arrived if self._is_live else None))

    def lose_what_was_read(self) -> None:
        self._lost_until = self._read_clock

    @property
    def views(self) -> Sequence[View]:
        return [log.view for log in self.logs.values()]

    def log(self, view: View) -> MemoryLog:
        return self.logs[view.name]

    def turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def has_events(self) -> bool:
        return bool(self._waiting)

    def read(self) -> Iterator[Delivery]:
        for _ in range(len(self._waiting)):
            events, self._read_clock, self._silent_since = self._waiting.popleft()
            self.read_count += len(events)
            yield Delivery(events)

    def position(self) -> Position:
        silence = 0 if self._silent_since is None else now() - self._silent_since
        mark = f"{self.read_count}:{self._lost_until}"
        return Position(mark=mark, clock=self._read_clock, lost_until=self._lost_until, silence=silence)

    def report_ready(self) -> None:
        """It is never a standby."""

    def checkpoint(self) -> None:
        """No successor could make use of one."""

    def has_chores(self) -> bool:
        return False

    def do_chores(self, seconds: float) -> None:
        """No events are stored."""

    def remove(self) -> None:
        self._remove()

    def report_failure(self, why: str) -> None:
        for log in self.logs.values():
            log.failure = why
