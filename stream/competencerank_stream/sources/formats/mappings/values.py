"""Works out a mapping's values for many records at once. `conversions` loads Polars, so it waits until it is needed."""

import re

import numpy as np

from competencerank.containers import Array
from competencerank.documents import Heap, first_places
from competencerank_stream.sources.formats.mappings.known import UNKNOWN
from competencerank_stream.sources.formats.mappings.model import (
    Conversion,
    First,
    Keep,
    Known,
    Lookup,
    Predicate,
    Step,
    Template,
    Test,
    Value,
)
from competencerank_stream.sources.formats.mappings.records import Column, Items, Records

_UNSET = ("false", "False", "FALSE", "0")
_OBJECT, _TEXT = b'{"'


class Values:
    def __init__(self, records: Records, nothing: tuple[str, ...]) -> None:
        self._records, self._nothing, self._size, self.heap = records, nothing, len(records), records.heap
        self._columns: dict[object, Column] = {}
        self._set: dict[object, Array] = {}
        self._inner: dict[object, tuple[Items, Values] | None] = {}

    def column(self, value: Value) -> Column:
        if (key := _key(value)) not in self._columns:
            column = self._work_out(value)
            self._columns[key] = column if column is not None and _has_any(column) else None
        return self._columns[key]

    def holds(self, condition: Predicate) -> Array:
        mask = self._any(condition.when) if condition.when else np.ones(self._size, np.bool_)
        return mask & ~self._any(condition.unless) if condition.unless and mask.any() else mask

    def _any(self, alternatives: tuple[tuple[Test, ...], ...]) -> Array:
        found = np.zeros(self._size, np.bool_)
        for tests in alternatives:
            mask = ~found
            for test in tests:
                mask &= mask.any() and self._passes(test, mask)
            found |= mask
        return found

    def _is_set(self, value: Value) -> Array:
        if (key := _key(value)) not in self._set:
            column = self.column(value)
            is_set = np.zeros(self._size, np.bool_)
            if column is not None:
                is_set = (column != 0) & ~self.heap.are_among(column, _UNSET)
            openers = self._records.openers(value) if isinstance(value, Lookup) else None
            self._set[key] = is_set if openers is None else is_set | (openers == _OBJECT)
        return self._set[key]

    def _passes(self, test: Test, is_asked: Array) -> Array | bool:
        """For the other records it may say anything."""
        if test.is_set is not None:
            return self._is_set(test.value) if test.is_set else ~self._is_set(test.value)
        if test.is_quoted is not None:
            openers = self._records.openers(test.value) if isinstance(test.value, Lookup) else None
            return openers is not None and (openers != 0) & ((openers == _TEXT) == test.is_quoted)
        column, heap = self.column(test.value), self.heap
        if column is None:
            return False
        mask: Array = column != 0 if test.among is None else heap.are_among(column, test.among)
        if test.starts is not None:
            mask &= heap.are_among(column, test.starts, as_starts=True)
        if test.same:
            mask &= (other := self.column(test.same)) is not None and heap.keys(column) == heap.keys(other)
        if test.below is None and test.match and _is_letter(test.match):
            mask &= heap.have_any(column, test.match, test.match)
        elif (test.match or test.below is not None) and (mask := mask & is_asked).any():
            from competencerank_stream.sources.formats.mappings.conversions import passes

            mask &= passes(heap.series(column * mask), test)
        return mask

    def _work_out(self, value: Value) -> Column:
        match value:
            case Lookup():
                if (column := self._records.column(value)) is None or not self._nothing:
                    return column
                return column * ~self.heap.are_among(column, self._nothing)
            case Template((str(constant),)):
                return np.full(self._size, self.heap.constant(constant))
            case Template(parts):
                return self._joined(parts)
            case First(choices):
                return self._first(choices)
            case Known(key):
                return self._joined((UNKNOWN, key))
        return self._over_items(value, value.each) if value.each else self._step(value, value.keep == "all")

    def _joined(self, parts: tuple[str | Value, ...]) -> Column:
        items, is_whole = np.empty((self._size, len(parts)), np.int64), np.full(self._size, bool(parts))
        for place, part in enumerate(parts):
            if (column := self.heap.constant(part) if isinstance(part, str) else self.column(part)) is None:
                return None
            items[:, place] = column
            is_whole &= column != 0
        items, joined = items.compress(is_whole, axis=0), np.zeros(self._size, np.int64)
        joined[is_whole] = self.heap.joined(items.ravel(), np.arange(len(items) + 1) * len(parts))
        return joined

    def _first(self, choices: tuple[Value, ...]) -> Column:
        found: Column = None
        for choice in choices:
            if (column := self.column(choice)) is not None:
                found = column if found is None else found + column * (found == 0)
                if np.count_nonzero(found) == len(found):
                    break
        return found

    def _step(self, step: Step, takes_all: bool) -> Column:
        mask, heap = self.holds(step.condition), self.heap
        if not mask.any() or (column := self.column(step.source)) is None:
            return None
        if not _has_any(column := column if mask.all() else column * mask):
            return None
        if step.match and takes_all:
            from competencerank_stream.sources.formats.mappings.conversions import every_match

            return every_match(heap, column, step.match)
        if step.match or step.map is not None or step.dates:
            from competencerank_stream.sources.formats.mappings.conversions import rewritten

            column = heap.add(rewritten(heap.series(column), step))
        return converted(heap, column, step.conversion) if step.conversion else column

    def _over_items(self, step: Step, each: Lookup) -> Column:
        wanted = self.column(step.where[1]) if step.where else None
        if (step.where and wanted is None) or not (found := self._items(each)):
            return None
        items, inner = found
        keys = inner.column(step.where[0]) if step.where else None
        if (step.where and keys is None) or (column := inner._step(step, takes_all=False)) is None:
            return None
        given, asked = items.item_owners.astype(np.uint64), items.record_owners.astype(np.uint64)
        if keys is not None and wanted is not None:
            given, asked = given + self.heap.keys(keys), asked + self.heap.keys(wanted)
            column = column * (keys != 0)
        if not len(rows := np.flatnonzero(column)):
            return None
        column, given = column[rows], given[rows]
        if step.keep != "first":
            order = given.argsort(kind="stable")
            firsts = np.flatnonzero(np.r_[True, np.diff(given[order]) != 0, True])
            column, given = self._kept(column[order], firsts, step.keep), given[order[firsts[:-1]]]
        return np.append(column, 0).take(first_places(given, asked))

    def _kept(self, items: Array, firsts: Array, keep: Keep) -> Array:
        """One value for the items from each of `firsts` to the next."""
        if keep != "sum":
            return self.heap.listed(items, firsts) if keep == "all" else self.heap.joined(items, firsts)
        from competencerank_stream.sources.formats.mappings.conversions import sums

        return self.heap.add(sums(self.heap.series(items), firsts))

    def _items(self, each: Lookup) -> "tuple[Items, Values] | None":
        if (key := _key(each)) not in self._inner:
            items = self._records.items(each)
            self._inner[key] = items and (items, Values(items.records, self._nothing))
        return self._inner[key]


def _key(value: Value) -> object:
    return (value.keys, value.up) if isinstance(value, Lookup) else value


def _has_any(column: Array) -> bool:
    return bool(column[:1].any() or np.count_nonzero(column))


def _is_letter(pattern: str) -> bool:
    return len(pattern.encode()) == 1 and re.escape(pattern) == pattern


def converted(heap: Heap, column: Array, conversion: Conversion) -> Array:
    if conversion == "count":  # A net score below zero is none.
        column = column * ~heap.are_among(column, ["-"], as_starts=True)
        if not heap.have_any(column, "0", "9", is_inside=False).any():
            return column
    elif conversion == "unescaped" and not heap.have_any(column, "&", "&").any():
        return column
    from competencerank_stream.sources.formats.mappings.conversions import CONVERSIONS

    return heap.add(CONVERSIONS[conversion](heap.series(column)))
