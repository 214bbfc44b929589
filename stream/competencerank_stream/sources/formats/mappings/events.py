"""Applies a mapping's rules to records."""

from collections.abc import Sequence

import numpy as np

from competencerank.containers import Array
from competencerank.documents import Heap, TextTable
from competencerank.errors import BadInput
from competencerank.events import MAX_TEXT
from competencerank_stream.sources.formats.mappings.model import Mapping, RowRule
from competencerank_stream.sources.formats.mappings.records import Records
from competencerank_stream.sources.formats.mappings.values import Values
from competencerank_stream.sources.formats.protocol import LINE_BITS, TEXT_FIELDS

_LONGEST_NAME = MAX_TEXT // 4  # Characters that always fit.
# Without these a row simply makes nothing of the kind.
_NEEDS = {"profile": ["actor", "name"], "mention": ["target"], "known": ["key", "value"]}
BECAUSE, _REFUSED = "because", "the mapping refuses this row"


class Made:
    """What rules have made of the records on one heap."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.event, self.refuse, self.known = list[TextTable](), list[TextTable](), list[TextTable]()

    def apply(self, mapping: Mapping, rules: Sequence[RowRule], records: Records, numbers: Array) -> None:
        values, is_read = Values(records, mapping.nothing), None
        for rule in sorted(rules, key=lambda rule: rule.role != "refuse"):
            try:
                is_read = values.holds(mapping.condition) if is_read is None else is_read
                if is_read.any() and (mask := is_read & values.holds(rule.condition)).any():
                    self._make(rule, values, numbers, mask, mapping.nobody)
                    is_read = is_read & ~mask if rule.role == "refuse" else is_read
            except TypeError as error:  # Such as a list where one text is needed.
                raise BadInput(f"{rule.place()}: a value cannot be worked out: {str(error).splitlines()[0]}") from None

    def _make(self, rule: RowRule, values: Values, numbers: Array, mask: Array, nobody: tuple[str, ...]) -> None:
        needs = _NEEDS.get("known" if rule.role == "known" else rule.kind or "", [])
        if any(name not in rule.values or values.column(rule.values[name]) is None for name in needs):
            return
        columns = {name: column for name, value in rule.values.items() if (column := values.column(value)) is not None}
        lists = [name for name, column in columns.items() if self.heap.has_lists(column)]
        for name in needs:
            mask = mask & (columns[name] != 0)
        rows = self._flat(TextTable(self.heap, numbers, columns).where(mask), lists)
        if rule.role == "event":  # Left out, they would get a table's defaults, and not be reported as missing.
            rows = rows.with_columns(kind=rows.column("kind"), time=rows.column("time"))
            self.event.append(self._without_nobody(rows, nobody) if nobody else rows)
        elif rule.role == "refuse":
            cause = rows.column(BECAUSE)
            self.refuse.append(rows.with_columns(**{BECAUSE: np.where(cause, cause, self.heap.constant(_REFUSED))}))
        else:
            self.known.append(rows)

    def _flat(self, rows: TextTable, lists: Sequence[str]) -> TextTable:
        """A list of words becomes one text, and any other list an event for each of its values."""
        heap = self.heap
        for name in lists:
            items, owners = heap.items(column := rows.columns[name])
            if name in TEXT_FIELDS:
                rows.columns[name] = heap.joined(items, owners.searchsorted(np.arange(len(rows) + 1)), " ") * (
                    column != 0
                )
            else:
                rows = rows.take(owners).with_columns(**{name: items})
        if (other := rows.columns.pop("other_than", None)) is not None and "target" in rows.columns:
            rows = rows.where(heap.keys(rows.columns["target"]) != heap.keys(other))
        if (names := rows.columns.get("name")) is not None and heap.lengths(names).max(initial=0) > MAX_TEXT:
            rows.columns["name"] = heap.start_of(names, _LONGEST_NAME)
        return rows

    def _without_nobody(self, rows: TextTable, nobody: tuple[str, ...]) -> TextTable:
        if (targets := rows.columns.get("target")) is not None:
            rows = rows.with_columns(target=targets * ~self.heap.are_among(targets, nobody))
        actors = rows.column("actor")
        return rows.where(~self.heap.are_among(actors, nobody) & ((actors != 0) | ("" not in nobody)))

    def in_order(self, parts: Sequence[TextTable]) -> TextTable:
        """As one, in the order of the rows."""
        rows = TextTable.stacked(self.heap, parts)
        if len(parts) < 2:
            return rows
        return rows.take((rows.numbers << LINE_BITS | rows.numbers >> LINE_BITS).argsort(kind="stable"))

    def faults(self) -> list[tuple[int, str]]:
        return [fault for refused in self.refuse for fault in refused.frame().rows()]
