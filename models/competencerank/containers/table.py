"""A hash table of packed records, open-addressed by a `key` field that is already well mixed."""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, move, prefetch, records_to_skip
from competencerank.containers import Array
from competencerank.containers.keys import ABSENT, Key, u64

KEYS = np.dtype([("key", "<u8")])
NUMBERED = np.dtype([("key", "<u8"), ("number", "<i4")])
DATED = np.dtype([("key", "<u8"), ("time", "<i8"), ("number", "<i4")])

# Small steps of growth keep memory near the content. Rebuilding is cheap, as records lie in key order.
_FULLEST, _AFTER_GROWTH, _EMPTIEST = 0.8, 0.67, 0.25
_SMALL, _MEDIUM = 1 << 16, 1 << 20
_LINE = 64  # A search compares the keys in so many bytes at once, since a branch for each would be mispredicted.
_PADDING = _LINE // 8  # Records at the end that stay empty, so that it never reads beyond.
AHEAD = 32  # Keys between `expect` and `find`.


class Table(NamedTuple):
    records: Array
    used: Array  # One number, in an array so that kernels can change it.

    @classmethod
    def empty(cls, record: np.dtype[Any], capacity: int = 8) -> "Table":
        return cls(np.zeros(capacity + _PADDING, record), np.zeros(1, np.int64))

    @property
    def size(self) -> int:
        return int(self.used[0])

    def with_room(self, extra: int) -> "Table":
        """This table or a copy, fit to take `extra` more keys. Kernels never grow a table."""
        needed, capacity = self.size + extra + 1, len(self.records) - _PADDING
        if needed <= _FULLEST * capacity and (needed >= _EMPTIEST * capacity or capacity <= _SMALL):
            return self
        return self._rebuilt(np.empty(0, bool), needed)

    def only(self, keep: Array) -> "Table":
        """A copy with just the records that a mask selects."""
        return self._rebuilt(keep, int(np.count_nonzero(keep & (self.records["key"] != ABSENT))) + 1)

    def _rebuilt(self, keep: Array, needed: int) -> "Table":
        capacity = max(int(needed / _AFTER_GROWTH), min(2 * needed, _MEDIUM), min(3 * needed, _SMALL), 8)
        table = Table.empty(self.records.dtype, capacity)
        _insert_all(table, self.records, keep)
        return table


@inline
def _capacity(table: Table) -> Any:
    return u64(len(table.records) - _PADDING)


@inline
def room_in(table: Table) -> int:
    return int(_FULLEST * _capacity(table) - table.used[0] - 1)


@inline
def _home(table: Table, key: Key) -> Any:
    return ((key >> u64(32)) * _capacity(table)) >> u64(32)


@inline
def _next(table: Table, place: Any) -> Any:
    return place + u64(1) if place + u64(1) < _capacity(table) else u64(0)


@inline
def _compared_at_once(table: Table) -> Any:
    return u64(_LINE) // u64(table.records.itemsize)


@inline
def expect(table: Table, key: Key) -> None:
    """Start fetching a key's place from memory, some steps before it is needed."""
    prefetch(table.records, _home(table, key))
    prefetch(table.records, _home(table, key) + _compared_at_once(table))


@inline
def find(table: Table, key: Key) -> Any:
    """The place of a key's record, or of the empty one where it would go."""
    place = _home(table, key)
    while True:
        skipped = records_to_skip(table.records, place, key)
        place += skipped
        if place >= _capacity(table):
            place = u64(0)
        elif skipped < _compared_at_once(table):
            return place


@inline
def claim(table: Table, record: Any, key: Key) -> bool:
    """Give a found record its key. True if it was empty, in which case its other fields hold anything."""
    was_empty: bool = record.key == ABSENT
    record.key = key
    table.used[0] += was_empty
    return was_empty


@inline
def remove(table: Table, gap: Any) -> None:
    """Empty a place, and move later records back so that every one can still be found."""
    place = _next(table, gap)
    while table.records[place].key != ABSENT:
        home = _home(table, table.records[place].key)
        move(table.records, gap, table.records, place, 1)  # It only counts if the gap moves on, but saves a branch.
        gap += (place - gap) * u64(place - home >= place - gap)  # Unsigned, so that it holds around the table's end.
        place = _next(table, place)
    table.records[gap].key = ABSENT
    table.used[0] -= 1


@kernel
def _insert_all(table: Table, records: Array, keep: Array) -> None:
    """An empty mask keeps all."""
    for at in range(len(records)):
        if records[at].key != ABSENT and (len(keep) == 0 or keep[at]):
            move(table.records, find(table, records[at].key), records, at, 1)
            table.used[0] += 1
