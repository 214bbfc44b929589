"""What `[[known]]` tables have given, for the events that wait for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from competencerank.containers import Array
from competencerank.documents import Heap, TextTable, first_places
from competencerank_stream.sources.formats.protocol import Waiting

UNKNOWN = "\0"  # Before a key, until all the files have been read.
_FIELDS = ("actor", "target", "ref", "time")
_MOST_IF_ENDLESS, _MOST_PARTS = 1 << 21, 64


class _Given(NamedTuple):
    keys: Array  # Their hashes.
    heap: Heap
    values: Array
    file: int


class Filled(NamedTuple):
    events: TextTable  # With values in place of keys.
    is_disputed: Array  # Whether an event lacks a value because its key was given several.


def are_waiting(events: TextTable) -> Array:
    found = np.zeros(len(events), np.bool_)
    for _, is_key in _keys_in(events):
        found |= is_key
    return found


def _keys_in(events: TextTable) -> Iterator[tuple[str, Array]]:
    names = (name for name in _FIELDS if name in events.columns)
    return ((name, events.heap.are_among(events.columns[name], [UNKNOWN], as_starts=True)) for name in names)


class KnownValues:
    """Where files disagree on a key, an event's own file decides. If none does, --fill may have a value."""

    def __init__(self, fill: Mapping[str, str], is_endless: bool) -> None:
        self._fill, self._is_endless = {UNKNOWN + key: str(value) for key, value in fill.items()}, is_endless
        self._parts = [_Given(np.zeros(0, np.uint64), Heap(), np.zeros(0, np.int64), 0)]
        self.file = 0
        """The number of the one that is being read."""

    def add(self, known: TextTable) -> None:
        heap = Heap.fitting([values := known.column("value")])
        self._parts.append(_Given(known.heap.keys(known.column("key")), heap, heap.copy(known.heap, values), self.file))
        if self._is_endless and len(self._parts) > _MOST_PARTS:
            keys = np.concatenate([part.keys for part in self._parts])
            rows = np.arange(len(keys))[-_MOST_IF_ENDLESS:]
            self._parts = [_Given(keys[rows], *self._gathered(rows)[:2], self.file)]

    def fill(self, waiting: Sequence[Waiting]) -> Iterator[Filled]:
        """All in one search."""
        places = [[(name, np.flatnonzero(is_key)) for name, is_key in _keys_in(events)] for events, _ in waiting]
        keys, files = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
        for (events, file), fields in zip(waiting, places, strict=True):
            for name, rows in fields:
                keys.append(events.heap.keys(events.columns[name][rows], len(UNKNOWN)))
                files.append(np.full(len(rows), file, np.uint64))
        heap, values, is_disputed = self._values(np.concatenate(keys), np.concatenate(files))
        end = 0
        for (events, _), fields in zip(waiting, places, strict=True):
            filled = Filled(events.with_columns(), np.zeros(len(events), np.bool_))
            for name, rows in fields:
                own, column = slice(end, end := end + len(rows)), events.columns[name].copy()
                found = events.heap.copy(heap, values[own])
                for key, value in self._fill.items():
                    found[(found == 0) & events.heap.are_among(column[rows], [key])] = events.heap.constant(value)
                column[rows], filled.events.columns[name] = found, column
                filled.is_disputed[rows] |= is_disputed[own] & (found == 0)
            yield filled

    def _values(self, asked: Array, asking_files: Array) -> tuple[Heap, Array, Array]:
        """Far more is known than is asked, so it is the keys asked for that are indexed."""
        given = np.concatenate([part.keys for part in self._parts])
        rows = np.flatnonzero(first_places(asked, given) >= 0)
        given, (heap, values, files) = given[rows], self._gathered(rows)
        texts, values = heap.keys(values), np.append(values, 0)
        places, is_disputed = _agreed(given, texts, asked)
        if is_disputed.any():
            places[is_disputed] = _agreed(given + files, texts, (asked + asking_files)[is_disputed])[0]
        return heap, values[places], is_disputed

    def _gathered(self, rows: Array) -> tuple[Heap, Array, Array]:
        """The values at these places among all that were given, on one heap, and the file of each."""
        firsts = np.cumsum([0, *(len(part.keys) for part in self._parts)])
        edges = rows.searchsorted(firsts)
        chosen = [part.values[rows[edges[at] : edges[at + 1]] - firsts[at]] for at, part in enumerate(self._parts)]
        heap = Heap.fitting(chosen)
        values = [heap.copy(part.heap, spans) for part, spans in zip(self._parts, chosen, strict=True)]
        files = np.array([part.file for part in self._parts], np.uint64).repeat(np.diff(edges))
        return heap, np.concatenate(values), files


def _agreed(given: Array, texts: Array, asked: Array) -> tuple[Array, Array]:
    """For each key asked for, a place where it was given or -1, and whether that is for being given several texts."""
    places, firsts = np.split(first_places(given, np.concatenate([asked, given])), [len(asked)])
    differs = np.zeros(len(given) + 1, np.bool_)
    differs[firsts[texts != texts[firsts]]] = True
    return np.where(is_disputed := differs[places], -1, places), is_disputed
