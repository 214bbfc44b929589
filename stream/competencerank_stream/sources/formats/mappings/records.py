"""Rows of a table and objects in JSON, as one thing that gives columns."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from competencerank.containers import Array
from competencerank.documents import Documents, Heap, KeyPath, TextTable
from competencerank_stream.sources.formats.mappings.model import Lookup
from competencerank_stream.sources.formats.mappings.recognition import column_for
from competencerank_stream.sources.formats.protocol import LINE_BITS

if TYPE_CHECKING:
    import polars as pl

Column = Array | None  # Spans, or None if no record has a value, which spares most of a mapping's work on most blocks.


class Items(NamedTuple):
    """What lists hold. An item belongs to the records whose `owner` equals its own."""

    records: "Records"
    item_owners: Array
    record_owners: Array


class Records(Protocol):
    heap: Heap

    def __len__(self) -> int: ...

    def column(self, lookup: Lookup) -> Column:
        """Of a list it has the first."""

    def openers(self, lookup: Lookup) -> Array | None:
        """The first byte of each record's value in JSON, or 0."""

    def items(self, lookup: Lookup) -> Items | None: ...


class TableRecords:
    def __init__(self, cells: TextTable, synonyms: dict[str, list[str]]) -> None:
        self.heap, self._cells, self._synonyms = cells.heap, cells, synonyms

    def __len__(self) -> int:
        return len(self._cells)

    def column(self, lookup: Lookup) -> Column:
        return self._cells.columns.get(column_for(lookup.keys, self._synonyms, self._cells.columns) or "")

    def openers(self, lookup: Lookup) -> None:
        return None

    def items(self, lookup: Lookup) -> None:
        return None


class JsonRecords:
    """The values `hits`, which lie at `path`."""

    def __init__(self, documents: Documents, path: KeyPath, hits: Array) -> None:
        self._documents, self._path, self._hits, self.heap = documents, path, hits, documents.heap
        self._firsts: dict[tuple[KeyPath, KeyPath], Array] = {}

    @classmethod
    def at(cls, documents: Documents, path: KeyPath, is_wanted: Array, with_empty: bool = False) -> "JsonRecords":
        """Those on the wanted lines."""
        hits = documents.hits(path)
        is_kept = is_wanted.take(documents.holders(hits, len(path) + 1)) & ((documents.openers(hits) != 0) | with_empty)
        return cls(documents, path, hits[is_kept])

    def __len__(self) -> int:
        return len(self._hits)

    def lines(self) -> Array:
        return self._documents.holders(self._hits, len(self._path) + 1).astype(np.int64)

    def numbers(self) -> Array:
        """For `ROW`."""
        if not self._path:
            return self.lines()
        sizes = np.bincount(lines := self.lines())
        places = np.arange(1, len(lines) + 1) - (np.cumsum(sizes) - sizes)[lines]
        numbers: Array = lines | places * (sizes[lines] > 1) << LINE_BITS
        return numbers

    def column(self, lookup: Lookup) -> Column:
        return None if (hits := self._first(lookup)) is None else self._documents.column(hits)

    def frame(self, paths: Mapping[str, KeyPath]) -> "pl.DataFrame":
        """`ROW`, and the values at these paths."""
        found = {name: self.column(Lookup(path)) for name, path in paths.items()}
        columns = {name: np.zeros(len(self), np.int64) if one is None else one for name, one in found.items()}
        return TextTable(self.heap, self.numbers(), columns).frame()

    def openers(self, lookup: Lookup) -> Array | None:
        return None if (hits := self._first(lookup)) is None else self._documents.openers(hits)

    def items(self, lookup: Lookup) -> Items | None:
        start, end = lookup.split(self._path)
        hits = self._documents.hits(end)
        if not len(hits := hits[self._documents.openers(hits) != 0]):
            return None
        return Items(
            JsonRecords(self._documents, end, hits),
            self._documents.holders(hits, len(end) - len(start)),
            self._documents.holders(self._hits, len(self._path) - len(start)),
        )

    def _first(self, lookup: Lookup) -> Array | None:
        start, end = lookup.split(self._path)
        if (start, end) not in self._firsts and self._documents.has(end):
            self._firsts[start, end] = self._documents.first(end, len(start), self._hits, len(self._path))
        return self._firsts.get((start, end))
