"""Events that come in any order and are played by time: an external merge sort, in blocks of columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from competencerank.containers import Array
from competencerank.containers.keys import ABSENT
from competencerank.containers.texts import Texts
from competencerank.events.columns import Events
from competencerank.events.joining import Joiner
from competencerank.events.kinds import ERASE
from competencerank.events.objects import decode_objects
from competencerank.ranking.spill import SpillFile
from competencerank.threads import in_background
from competencerank.times import FOREVER, NEVER, now

BLOCK_ROWS = 1 << 16
ROWS_IN_MEMORY = 1 << 22  # Of all feeds together. So many make one sorted run on disk.
_SAMPLED = 64  # One time in so many is enough to cut a merge evenly.


@dataclass(frozen=True)
class _Block:
    """Some events in order of time, in memory or on disk."""

    first: int
    last: int
    load: Callable[[], Events]

    @classmethod
    def of(cls, events: Events) -> "_Block":
        """Of a `Joiner`'s events. It holds no column that is empty, or that follows from the others."""
        absent, (heap, _, length, key) = Events.of(1, events.texts).columns(), events.texts
        used = {name: column for name, column in events.columns().items() if (column != absent[name]).any()}
        if "ref" in used and np.array_equal(events.ref, _keys_at(key, events.ref_text)):
            del used["ref"]
        return cls(int(events.time[0]), int(events.time[-1]), partial(_filled, len(events), heap, length, key, used))

    def written_to(self, spill: SpillFile) -> "_Block":
        read = spill.write(self.load)
        return replace(self, load=lambda: read()())

    def where(self, keep: Callable[[Events], Array]) -> "_Block":
        return replace(self, load=lambda: (events := self.load()).take(keep(events)))


def _filled(rows: int, heap: Array, length: Array, key: Array, columns: dict[str, Any]) -> Events:
    if "ref_text" in columns and "ref" not in columns:
        columns = columns | {"ref": _keys_at(key, columns["ref_text"])}
    return replace(Events.of(rows, Texts.end_to_end(heap, length, key)), **columns)


def _keys_at(keys: Array, indices: Array) -> Array:
    return np.append(keys, ABSENT).take(indices)


@dataclass(frozen=True)
class Archive:
    """One feed's events, ready to be played any number of times."""

    timeless: Sequence[_Block] = ()  # Erasures and profiles, which hold for every window.
    timed: Sequence[_Block] = ()

    @classmethod
    def by_feed(cls, batches: Iterable[tuple[str, Events]]) -> dict[str, "Archive"]:
        """Past `ROWS_IN_MEMORY` events, all of them go to a temporary file."""
        feeds = defaultdict[str, tuple[_Sorter, _Sorter]](lambda: (_Sorter(), _Sorter()))
        spill, held = None, 0
        finish_spilling: Callable[[], object] | None = None

        def start_spilling(file: SpillFile) -> Callable[[], object]:
            """A helper merges and writes the runs while reading goes on."""
            if finish_spilling:
                finish_spilling()
            runs = [(sorter.spilled, sorter.take_run()) for sorter in chain(*feeds.values())]
            return in_background(partial(_write, runs, file))

        for feed, events in batches:
            if held >= ROWS_IN_MEMORY:
                finish_spilling, held = start_spilling(spill := spill or SpillFile()), 0
            held += len(events)
            timeless, timed = feeds[feed]
            if (is_timeless := events.kind >= ERASE).any():
                timeless.add(events.take(is_timeless))
                events = events.take(~is_timeless)
            timed.add(events)
        if spill:
            start_spilling(spill)()
        return {feed: cls(timeless.blocks(), timed.blocks()) for feed, (timeless, timed) in feeds.items()}

    @classmethod
    def of(cls, events: Any, feed: str | None) -> tuple[str | None, "Archive"]:
        """From whatever `Ranker.add` takes. Also returns the events' one feed."""
        if isinstance(events, Archive):
            return feed, events
        feed, batches = decode_objects(events, feed, now(), 0)
        return feed, cls.by_feed(("", batch) for batch in batches).get("", cls())

    def span(self) -> tuple[int, int] | None:
        """The first and last time among the events that set a window's bounds, if there are any."""
        if not self.timed:
            return None
        return min(block.first for block in self.timed), max(block.last for block in self.timed)

    def batches(self) -> Iterator[Events]:
        """The events that are not timeless, in no order."""
        return (block.load() for block in self.timed)

    def where(self, keep: Callable[[Events], Array]) -> "Archive":
        """With only those of them that a mask selects. Its span stays."""
        return replace(self, timed=[block.where(keep) for block in self.timed])


class Cursor:
    """Hands out each event of an archive once: first the timeless ones, then the others by time."""

    def __init__(self, archive: Archive) -> None:
        self._timeless, self._coming = iter(archive.timeless), _merged(archive.timed)
        self._next = next(self._coming, None)

    def before(self, end: int) -> Iterator[Events]:
        yield from (block.load() for block in self._timeless)
        while self._next and (due := int(self._next.time.searchsorted(end))):
            events, rest = self._next.take(slice(due)), self._next.take(slice(due, None))
            self._next = rest or next(self._coming, None)
            yield events


class _Sorter:
    """Sorts each block as it fills, and merges those in memory into a run. Events that come in order need neither."""

    def __init__(self) -> None:
        self.spilled: list[_Block] = []
        self._held: list[_Block] = []
        self._joiner, self._room = Joiner(), BLOCK_ROWS

    def add(self, events: Events) -> None:
        while events:
            part, events = events.take(slice(self._room)), events.take(slice(self._room, None))
            self._joiner.add(_by_time(part))  # So that a merge reads their texts one after another.
            self._room -= len(part)
            if not self._room:
                self._finish_block()

    def blocks(self) -> list[_Block]:
        return [*self.spilled, *self.take_run()]

    def take_run(self) -> Iterator[_Block]:
        self._finish_block()
        held, self._held = self._held, []
        is_in_order = all(block.last <= later.first for block, later in pairwise(held))
        return iter(held) if is_in_order else map(_Block.of, _merged(held))

    def _finish_block(self) -> None:
        if self._room < BLOCK_ROWS:
            self._held.append(_Block.of(_by_time(self._joiner.events())))
            self._joiner, self._room = Joiner(), BLOCK_ROWS


def _write(runs: Iterable[tuple[list[_Block], Iterator[_Block]]], file: SpillFile) -> None:
    for spilled, run in runs:
        spilled += [block.written_to(file) for block in run]


def _merged(blocks: Iterable[_Block]) -> Iterator[Events]:
    """Their events by time, in batches that are never empty. It loads a block only when its turn has come."""
    waiting, begun = sorted(blocks, key=lambda block: block.first)[::-1], list[Events]()
    del blocks  # So that those in memory are freed as they are passed.
    while waiting:
        begun.append(waiting.pop().load())
        due, begun = _split(begun, waiting[-1].first + 1 if waiting else FOREVER)
        # A block's worth at a time, so that the work stays in the processor's cache.
        sample = np.sort(np.concatenate([[NEVER], *(events.time[::_SAMPLED] for events in due)]))
        step = BLOCK_ROWS // _SAMPLED + len(due)
        for end in [*sample[step + 1 :: step].tolist(), FOREVER]:
            parts, due = _split(due, end)
            if parts:
                yield parts[0] if len(parts) == 1 else _by_time(Joiner(*parts).events())


def _split(batches: Iterable[Events], end: int) -> tuple[list[Events], list[Events]]:
    """The parts of sorted batches that lie before a time, and the rest."""
    cuts = [(events, int(events.time.searchsorted(end))) for events in batches]
    before = [events.take(slice(cut)) for events, cut in cuts if cut]
    return before, [events.take(slice(cut, None)) for events, cut in cuts if cut < len(events)]


def _by_time(events: Events) -> Events:
    is_sorted = (events.time[1:] >= events.time[:-1]).all()
    return events if is_sorted else events.take(np.argsort(events.time))
