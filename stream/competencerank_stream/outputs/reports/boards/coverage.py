"""When a feed's events fall, and when none do."""

import numpy as np

from competencerank.events import ERASE, Events
from competencerank.times import FOREVER, NEVER

_MINUTE = 60_000
_MOST_GAPS = 5
_OF_THE_SPAN, _TIMES_THE_USUAL = 0.02, 20  # A gap is at least this long, by both measures.


class Coverage:
    def __init__(self) -> None:
        self.events, self.first, self.last = 0, FOREVER, NEVER
        self._minutes = np.empty(0, np.int64)

    def add(self, events: Events) -> None:
        if len(times := events.time[events.kind < ERASE]):
            self.events += len(times)
            self.first, self.last = min(self.first, int(times.min())), max(self.last, int(times.max()))
            minutes = np.sort(np.append(self._minutes, times // _MINUTE))  # `np.union1d` hashes, which is slower.
            self._minutes = minutes[np.append(True, minutes[1:] != minutes[:-1])]

    def gaps(self) -> list[tuple[int, int]]:
        """The longest unusual stretches without an event, in order of time and to the minute."""
        if not len(pauses := np.diff(self._minutes)):
            return []
        least = max(_OF_THE_SPAN * pauses.sum(), _TIMES_THE_USUAL * float(np.median(pauses)))
        longest = sorted(at for at in np.argsort(-pauses, kind="stable")[:_MOST_GAPS] if pauses[at] >= least)
        return [(int(self._minutes[at] + 1) * _MINUTE, int(self._minutes[at + 1]) * _MINUTE) for at in longest]
