"""Gives each distinct text a small number that stays its own until it is released."""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, prefetch
from competencerank.containers import Array
from competencerank.containers.keys import ABSENT, Key, u64
from competencerank.containers.pool import Pool, draw, grown
from competencerank.containers.table import AHEAD, NUMBERED, Table, claim, expect, find, room_in
from competencerank.containers.texts import Texts, copy_text

NOBODY = -1
_BLOCK = 512
_ROUND = 1 << 16  # Room is made for a round in which every text is new.
_LARGE_HEAP = 16 << 20  # Its spare room is pages that were never touched, and copying it is slow.


class _Arrays(NamedTuple):
    table: Table
    pool: Pool
    texts: Texts
    heap_end: Array  # These two are one number each, in arrays so that kernels can change them.
    empty: Array  # How many texts are.


class Dictionary:
    def __init__(self) -> None:
        texts = Texts.blank(0, np.empty(0, np.uint8))
        self._arrays = _Arrays(Table.empty(NUMBERED), Pool.empty(), texts, *np.zeros((2, 1), np.int64))

    @property
    def size(self) -> int:
        """One more than the highest number given out."""
        return self._arrays.pool.size

    @property
    def texts(self) -> Texts:
        """The text of each number, valid until the dictionary next changes."""
        return self._arrays.texts.select(slice(self.size))

    @property
    def table(self) -> Table:
        """For `number_of`, valid as long."""
        return self._arrays.table

    def number(self, texts: Texts, indices: Array) -> Array:
        """The numbers of the texts at some indices, entering those that are new. NOBODY stays NOBODY.

        An empty text stands for its key until the real one comes.
        """
        if not texts.size:
            return np.full(len(indices), NOBODY, np.int32)
        numbers, done = np.empty(len(indices), np.int32), 0
        new = np.empty(min(len(indices), _ROUND) + _BLOCK, np.int64)
        while done < len(indices):
            done, count = _enter(self._arrays, texts.key, indices, done, numbers, new)
            if count:
                self._store(texts, indices, numbers, new[:count])
            if done < len(indices):
                self._make_room(min(len(indices) - done, _ROUND))
        if self._arrays.empty[0]:
            known = np.flatnonzero(numbers != NOBODY)
            self._store(texts, indices, numbers, known[self._arrays.texts.length[numbers[known]] == 0])
        return numbers

    def find(self, keys: Array) -> Array:
        """The numbers of the texts with these keys, or NOBODY."""
        numbers = np.empty(len(keys), np.int32)
        _find_all(self.table, keys, numbers)
        return numbers

    def keep_only(self, used: Array) -> None:
        """Release every number whose place in the mask is false."""
        table, pool, texts = self._arrays.table, self._arrays.pool, self.texts
        texts = texts._replace(length=texts.length * used).copy()
        table = table.only(np.append(used, False)[table.records["number"]])
        pool, heap_end = pool.with_spare(np.flatnonzero(~used)), np.array([len(texts.heap)], np.int64)
        self._arrays = _Arrays(table, pool, texts, heap_end, np.array([np.sum(used & (texts.length == 0))], np.int64))

    def _make_room(self, extra: int) -> None:
        table, pool, texts = self._arrays[:3]
        texts = Texts(texts.heap, *(grown(column, pool.size + extra) for column in texts[1:]))
        self._arrays = self._arrays._replace(table=table.with_room(extra), texts=texts)

    def _store(self, texts: Texts, indices: Array, numbers: Array, which: Array) -> None:
        while needed := _copy_texts(self._arrays, texts, indices, numbers, which):
            own = self._arrays.texts
            heap = grown(own.heap, 3 * needed if needed > _LARGE_HEAP else needed)
            self._arrays = self._arrays._replace(texts=own._replace(heap=heap))


@inline
def number_of(table: Table, key: Key) -> Any:
    record = table.records[find(table, key)]
    return record.number if record.key != ABSENT else np.int32(NOBODY)


@kernel
def _find_all(table: Table, keys: Array, numbers: Array) -> None:
    for i in range(len(keys)):
        expect(table, keys[min(i + AHEAD, len(keys) - 1)])
        numbers[i] = number_of(table, keys[i])


@kernel
def _enter(arrays: _Arrays, keys: Array, indices: Array, first: int, numbers: Array, new: Array) -> tuple[int, int]:
    """Number the keys from `first` on, while there is room. Returns where it stopped, and how many it listed as new."""
    table, own = arrays.table, arrays.texts
    room = min(len(new) - _BLOCK, room_in(table), len(own.key) - arrays.pool.counts[0])
    count = 0
    for start in range(first, len(indices), _BLOCK):
        # New keys and NOBODY come in no order, so a block is first looked up without a branch or a change.
        listed = count
        for at in range(start, min(start + _BLOCK, len(indices))):
            expect(table, keys[u64(max(indices[u64(min(at + AHEAD, len(indices) - 1))], 0))])
            index = indices[u64(at)]
            record = table.records[find(table, keys[u64(max(index, 0))])]
            numbers[u64(at)], new[u64(listed)] = record.number | index >> 31, at
            listed += (record.key == ABSENT) & (index != NOBODY)
        for row in new[count:listed]:
            key = keys[indices[row]]
            record = table.records[find(table, key)]
            if count >= room:
                return row, count
            if claim(table, record, key):
                record.number, new[count] = draw(arrays.pool), row
                own.key[record.number], own.length[record.number] = key, 0
                arrays.empty[0] += 1
                count += 1
            numbers[row] = record.number
    return len(indices), count


@kernel
def _copy_texts(arrays: _Arrays, texts: Texts, indices: Array, numbers: Array, which: Array) -> int:
    """Give those rows' numbers their texts, where they have none. Returns the heap's needed size if it is too small."""
    needed, own = arrays.heap_end[0], arrays.texts
    for row in which:
        needed += texts.length[indices[row]]
    if needed > len(own.heap):
        return int(needed)
    for at, row in enumerate(which):
        prefetch(texts.start, indices[which[min(at + AHEAD, len(which) - 1)]])
        prefetch(texts.heap, texts.start[indices[which[min(at + AHEAD // 2, len(which) - 1)]]])
        if texts.length[indices[row]] and not own.length[numbers[row]]:
            own.start[numbers[row]], own.length[numbers[row]] = arrays.heap_end[0], texts.length[indices[row]]
            arrays.heap_end[0] = copy_text(texts, indices[row], own.heap, arrays.heap_end[0])
            arrays.empty[0] -= 1
    return 0
