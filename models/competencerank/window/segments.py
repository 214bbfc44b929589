"""The window's events, in runs small enough to rewrite when some of them expire."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from competencerank.containers import Array

SEGMENT_ROWS = 1 << 16
_FEW_ROWS = 1024  # Copying so many takes less time than going through one more segment for each board.
_NO_TOTALS = np.zeros(SEGMENT_ROWS, np.uint32)  # Most feeds report none, so their segments share these columns.

# The upper bits of a row's `kind` hold what was found out.
KIND_BITS = 0x0F
BY_REF = 0x10  # It named no target: `target` is its parent's author, as far as known.
ALIVE = 0x20  # Inside the window, and neither deleted nor erased.
AIMED = 0x40  # Alive, with a target that is someone else and not erased.


class Rows(NamedTuple):
    kind: Array
    time: Array
    id: Array  # key
    ref: Array  # These three are the registry's numbers, or NOBODY.
    actor: Array
    target: Array
    likes: Array
    reposts: Array

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.kind)

    def sharing_zeros(self) -> "Rows":
        if self.size > len(_NO_TOTALS) or np.count_nonzero(self.likes) or np.count_nonzero(self.reposts):
            return self
        return Rows(*self[:-2], *[_NO_TOTALS[: self.size]] * 2)

    def take(self, which: Array | slice) -> "Rows":
        return Rows(*[column[which] for column in self])


@dataclass(frozen=True)
class Segment:
    rows: Rows
    first: int
    last: int
    has_by_ref: bool

    @classmethod
    def of(cls, rows: Rows) -> "Segment":
        has_by_ref, time = bool(np.count_nonzero(rows.kind & BY_REF)), rows.time
        return cls(rows.sharing_zeros(), time.item(time.argmin()), time.item(time.argmax()), has_by_ref)

    def unshared(self) -> "Segment":
        """With its own copy of the columns that resolving changes."""
        return replace(self, rows=self.rows._replace(kind=self.rows.kind.copy(), target=self.rows.target.copy()))


def since(segments: list[Segment], start: int) -> list[Segment]:
    """Without the rows before `start`."""
    return [
        segment if segment.first >= start else Segment.of(segment.rows.take(segment.rows.time >= start))
        for segment in segments
        if segment.last >= start
    ]


def append(segments: list[Segment], segment: Segment) -> None:
    """Add to the end, merging runs of like size so that a trickle of events makes few segments."""
    kept, size = len(segments), segment.rows.size
    while kept and segments[kept - 1].rows.size <= min(max(2 * size, _FEW_ROWS), SEGMENT_ROWS - size):
        kept -= 1
        size += segments[kept].rows.size
    if merged := segments[kept:]:
        segment = Segment.of(Rows.join([one.rows for one in (*merged, segment)]))
    segments[kept:] = [segment]
