"""Rows of text that need no Polars, whose loading and fixed costs would be most of a small batch's time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from competencerank.containers import Array
from competencerank.documents.heap import Heap
from competencerank.events.scanning.arrow import Column
from competencerank.events.scanning.cells import TextColumns
from competencerank.settings import EXCERPT_LENGTH

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class TextTable(TextColumns):
    heap: Heap
    numbers: Array  # Of the rows, in their source.
    columns: dict[str, Array] = field(default_factory=dict)  # Of spans.

    @classmethod
    def of(cls, frame: "pl.DataFrame") -> "TextTable":
        """From a frame that has `ROW`."""
        from competencerank.events.tables import ROW

        heap = Heap()
        columns = {series.name: heap.add(series.cast(str)) for series in frame.drop(ROW)}
        return cls(heap, frame[ROW].to_numpy().astype(np.int64), columns)

    @classmethod
    def stacked(cls, heap: Heap, parts: Sequence["TextTable"]) -> "TextTable":
        """Of parts on this heap."""
        if len(parts := [part for part in parts if len(part)]) < 2:
            return parts[0] if parts else cls(heap, np.zeros(0, np.int64))
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {name: np.concatenate([part.column(name) for part in parts]) for name in names}
        return cls(heap, np.concatenate([part.numbers for part in parts]), columns)

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, name: str) -> Array:
        """It has no values if the table lacks it."""
        return self.columns[name] if name in self.columns else np.zeros(len(self), np.int64)

    def with_columns(self, **columns: Array) -> "TextTable":
        return TextTable(self.heap, self.numbers, self.columns | columns)

    def take(self, places: Array) -> "TextTable":
        columns = {name: column.take(places) for name, column in self.columns.items()}
        return TextTable(self.heap, self.numbers.take(places), columns)

    def where(self, mask: Array) -> "TextTable":
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def copy(self) -> "TextTable":
        """On a heap that holds nothing else."""
        heap = Heap.fitting(self.columns.values())
        return TextTable(
            heap, self.numbers, {name: heap.copy(self.heap, spans) for name, spans in self.columns.items()}
        )

    def views(self, names: Collection[str]) -> dict[str, Column]:
        columns = {name: column for name, column in self.columns.items() if name in names and column.any()}
        if "text" in columns:
            columns["text"] = self.heap.start_of(columns["text"], EXCERPT_LENGTH)
        return {name: self.heap.views(column) for name, column in columns.items()}

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        from competencerank.events.tables import ROW

        return pl.DataFrame({ROW: self.numbers} | {name: self.heap.series(one) for name, one in self.columns.items()})
