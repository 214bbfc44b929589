"""Rewrites a feed's blocks, a little at a time: merges small ones, compacts old ones, and scrubs erased accounts."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from competencerank.events import ERASE, SHOW, Events
from competencerank.times import NEVER
from competencerank_stream.backends.erasures import erasures_in
from competencerank_stream.backends.kafka_redis.scoring.scrubbing import Scrubber
from competencerank_stream.backends.kafka_redis.store.blocks import (
    LASTING,
    Block,
    Buckets,
    Label,
    compacted,
    read_block,
)
from competencerank_stream.backends.kafka_redis.store.lease import Lease, Scrubbed
from competencerank_stream.monitoring.steps import reached

_MOST_ROWS = 1 << 16  # The next board waits while so many are rewritten.
_TINY = 256
_BLOCKS_BETWEEN_MERGES = 128  # A merge costs as much as two small boards, and so many tiny blocks take under 20 kB.
_STANDBY_SECONDS = 30  # It is seldom further behind.
_PER_COMPACTED = 6  # An event in the window takes a scorer as much memory as so many before it.
_REST = 10  # After a scrub, as many times its cost pass before the next.


class Compactor:
    """It touches only blocks that its scorer has read, so a reader that follows the numbers misses nothing."""

    def __init__(self, lease: Lease, buckets: Buckets) -> None:
        self._lease, self._buckets = lease, buckets
        self._clock = NEVER
        self._scrubber = Scrubber()
        # Since the last scrub began: whether an erasure came, and the blocks that may have come with erased accounts.
        self._has_erasure, self._suspects = False, set[int]()
        self._is_loading = True  # Until the first work, earlier erasures may be still to come.
        self._scrub: Iterator[None] | None = None
        self._scrub_cost, self._scrub_due = 0.0, 0.0
        self._merging: Iterator[None] | None = None
        self._unmerged, self._compacted_until = 0, NEVER
        self._merged_at, self._read_by_then = -math.inf, 0

    @property
    def horizon(self) -> int:
        """By the blocks that were read, nothing older can matter."""
        return self._buckets.horizon(self._clock)

    @property
    def is_busy(self) -> bool:
        return bool(self._scrub or self._merging)

    def erase(self, erasures: Mapping[int, int], is_repeat: bool) -> None:
        self._scrubber.add(erasures)
        self._has_erasure |= bool(erasures) and not is_repeat

    def distrust(self) -> None:
        """After a takeover by a standby, which read blocks before they were scrubbed, go through all of them again."""
        self._has_erasure = True

    def expire_erasures(self) -> None:
        self._scrubber.expire(self.horizon)

    def notice(self, numbers: Sequence[int], events: Events, is_repeat: bool) -> None:
        """Be shown all blocks that are read."""
        self.erase(erasures_in(events), is_repeat)
        self._scrubber.recall_posts(events)
        self._unmerged += len(numbers)
        self._clock = max(self._clock, (events.span() or (NEVER, NEVER))[1])
        if not is_repeat and (self._is_loading or self._scrub or self._scrubber.touches(events)):
            self._suspects.update(numbers)

    def work(self, position: int, checkpoint: Scrubbed, seconds: float) -> None:
        """Go on for about so many seconds. `checkpoint` is how far all but the blocks are free of erased accounts."""
        self._is_loading = False
        began, start = time.monotonic(), self._buckets.start(self._clock)
        if not self._scrub and self._lease.scrubbed != checkpoint and began >= self._scrub_due:
            everything, suspects = (self._has_erasure, self._suspects) if self._scrubber else (False, set())
            self._scrub = self._scrubbing(position, checkpoint, everything, suspects)
            self._has_erasure, self._suspects, self._scrub_cost = False, set(), 0
        if self._scrub:
            is_done = _advance(self._scrub, began + seconds)
            self._scrub_cost += time.monotonic() - began
            if is_done:
                self._scrub, self._scrub_due = None, time.monotonic() + _REST * self._scrub_cost
        has_moved = start > self._compacted_until
        if self._lease.is_large:
            # Only what was read before the last merge, or a standby would get events twice.
            is_due, until = began >= self._merged_at + _STANDBY_SECONDS, self._read_by_then
        else:
            is_due, until = has_moved or self._unmerged >= _BLOCKS_BETWEEN_MERGES, position
        if is_due and not self._merging:
            self._merging = self._merge(until, start, has_moved)
            self._unmerged, self._compacted_until, self._merged_at, self._read_by_then = 0, start, began, position
            if not (self._scrub or self._has_erasure or self._suspects):
                self.expire_erasures()
        if self._merging and _advance(self._merging, time.monotonic() + seconds):
            self._merging = None

    def _scrubbing(self, position: int, checkpoint: Scrubbed, everything: bool, suspects: set[int]) -> Iterator[None]:
        """Merging applies erasures too, so a block that it takes away meanwhile is done."""
        authored, referring, has_recalled = set[int](), set[int](), False
        for number, events in self._blocks(position, None if everything else suspects):
            has_recalled |= self._scrubber.recall_posts(events)
            if self._scrubber.learn_posts(events):
                authored.add(number)
            elif self._scrubber.touches(events):
                referring.add(number)
            yield
        # Responses to those posts may be in any block. The posts go last, or a successor could not tell them.
        for number, events in self._blocks(position, None) if authored or has_recalled else ():
            if number not in authored and self._scrubber.touches(events):
                referring.add(number)
            yield
        for number in (*referring, *authored):
            # Looked up afresh, as merging may have changed it.
            if labels := [label for label in self._lease.catalogue() if label.number == number]:
                self._rewrite(labels, NEVER)
            yield
        if everything:
            reached("blocks_scrubbed")
        self._lease.mark_scrubbed(checkpoint)

    def _blocks(self, position: int, only: set[int] | None) -> Iterator[tuple[int, Events]]:
        labels = self._lease.catalogue() if only != set() else []
        numbers = [one.number for one in labels if one.number <= position and (only is None or one.number in only)]
        return ((number, read_block(data)) for number, data in self._lease.blocks(numbers))

    def _merge(self, position: int, start: int, has_moved: bool) -> Iterator[None]:
        groups: defaultdict[tuple[bool, int], list[Label]] = defaultdict(list)
        labels = self._lease.catalogue()
        self._lease.mark_size(sum(one.rows // _PER_COMPACTED if one.is_compacted else one.rows for one in labels))
        if self._lease.is_large:
            self._lease.mark_ready()
        labels = [label for label in labels if label.number <= position]
        if len(lasting := [label for label in labels if label.last == LASTING]) > 1 and has_moved:
            self._rewrite(lasting, start, is_all_lasting=True)
            yield
            labels = [label for label in labels if label.last != LASTING]
        for label in labels:
            is_old = label.last < start
            bucket = LASTING if label.last == LASTING else label.last // self._buckets.width(is_old)
            groups[is_old, bucket].append(label)
        for (is_old, _), labels in groups.items():
            for run in _runs(labels):
                if len(run) > 1 or (is_old and not run[0].is_compacted):
                    self._rewrite(run, start)
                    yield

    def _rewrite(self, labels: Sequence[Label], start: int, is_all_lasting: bool = False) -> None:
        """Make one block of them."""
        is_compacted = all(label.is_compacted or label.last < start for label in labels)
        if not (blocks := [data for _, data in self._lease.blocks([label.number for label in labels])]):
            return
        events = self._scrubber.apply(read_block(*blocks))
        is_lossy = False
        if is_all_lasting:
            events = _last_notices(events)
            is_spent = (events.kind == SHOW) & (events.time < self.horizon)
            # A standby may have read the `hide` before such a `show`.
            events, is_lossy = events.take(~is_spent), bool(is_spent.any())
        events = compacted(events) if is_compacted else events
        self._lease.replace(labels, Block.of(events, is_compacted) if len(events) else None, is_lossy)
        reached("block_replaced")


def _last_notices(notices: Events) -> Events:
    """Of all of a feed's lasting notices: each account's erasure, and its last `hide` or `show`."""
    is_erasure = notices.kind == ERASE
    order = np.lexsort((notices.kind != SHOW, notices.time, notices.ref, is_erasure))
    accounts, is_erasure = notices.ref[order], is_erasure[order]
    return notices.take(order[np.append((accounts[1:] != accounts[:-1]) | (is_erasure[1:] != is_erasure[:-1]), True)])


def _runs(labels: list[Label]) -> Iterator[list[Label]]:
    """Groups worth merging. A block is merged only with at least half as much, so no event is rewritten often."""
    labels = sorted(labels, key=lambda label: label.rows)
    while labels:
        count = total = 0
        for place, label in enumerate(labels):
            if place and total + label.rows > _MOST_ROWS:
                break
            if not place or label.rows <= max(2 * total, _TINY):
                count = place + 1
            total += label.rows
        yield labels[:count]
        del labels[:count]


def _advance(work: Iterator[None], deadline: float) -> bool:
    """True once it is finished."""
    return all(time.monotonic() < deadline for _ in work)
