"""A format made of mappings. Each document, or each table, goes to the first of them that recognises it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from competencerank.containers import Array
from competencerank.documents import Documents, KeyPath, TextTable
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.formats.mappings.events import BECAUSE, Made
from competencerank_stream.sources.formats.mappings.known import Filled, KnownValues, are_waiting
from competencerank_stream.sources.formats.mappings.model import Mapping, Predicate, RowRule, Value, paths_of
from competencerank_stream.sources.formats.mappings.recognition import (
    column_for,
    fits_header,
    lines_with,
    recognised,
    select,
)
from competencerank_stream.sources.formats.mappings.records import JsonRecords, TableRecords
from competencerank_stream.sources.formats.protocol import Converted, Description, Waiting

if TYPE_CHECKING:
    import polars as pl

    from competencerank_stream.sources.formats.layouts import Layout

_NO_WRITER = "the files do not say who wrote this; read the whole export, or give the account with --fill actor=ID"


class MappedTable(NamedTuple):
    """How a table is read. `apply` takes the cells of `columns`."""

    columns: list[str]
    apply: Callable[[TextTable], tuple[TextTable, Made]]
    description: Description


class MappedFormat:
    """The caller keeps the events that are `waiting`, and calls `resolve` after the last file."""

    def __init__(
        self,
        name: str,
        mappings: Sequence[Mapping],
        options: ReadOptions,
        is_builtin: bool,
        also_read: Sequence[KeyPath] = (),
    ) -> None:
        self._name, self._options, self._is_builtin = name, options, is_builtin
        self.site, self.mappings = mappings[0].site, mappings
        self._for_json = [mapping for mapping in mappings if "json" in mapping.reads]
        self._key_tree = select(self._for_json, with_rules=True, also=also_read)
        self._known = KnownValues(options.fill, options.endless)
        self._seen: set[KeyPath] = set()
        self._counts: list[tuple[int, int]] = []  # Of rows, and of those that gave something. Threads only append.

    def begin_file(self) -> None:
        self._known.file += 1

    def layout(self, header: Collection[str]) -> "Layout | None":
        """As `table`, for frames."""
        from competencerank.events.tables import FAULT, ROW
        from competencerank_stream.sources.formats.layouts import Layout

        def events(cells: "pl.DataFrame") -> "list[pl.DataFrame]":
            assert table
            good, made = table.apply(TextTable.of(cells[[name for name in (ROW, *table.columns) if name in cells]]))
            return [made.in_order([good, *made.refuse]).frame().rename({BECAUSE: FAULT}, strict=False)]

        return (table := self.table(header)) and Layout(table.columns, events, table.description)

    def table(self, header: Collection[str]) -> MappedTable | None:
        """For a table whose header has these keys."""
        for mapping in self.mappings:
            table, fields = self._table_by(mapping, header), _fields(mapping.rules, ())
            needed = [name for name in ("time", "actor") if fields.get(name) and name not in self._options.fill]
            is_enough = table.columns and all(name in table.description.fields for name in needed)
            if fits_header(mapping, header) if mapping.recognise else is_enough and "table" in mapping.reads:
                return table
        return None

    def _table_by(self, mapping: Mapping, header: Collection[str]) -> MappedTable:
        rules = tuple(rule for rule in mapping.rules if () in rule.rows)
        columns = {
            path: column_for(path, mapping.synonyms, header) for rule in rules for path in mapping.paths(rule, ())
        }
        self._seen.update(path for path, column in columns.items() if column)
        fields = {
            name: [column for path in paths if (column := columns[path])] for name, paths in _fields(rules, ()).items()
        }

        def apply(cells: TextTable) -> tuple[TextTable, Made]:
            made = Made(cells.heap)
            made.apply(mapping, rules, TableRecords(cells, mapping.synonyms), cells.numbers)
            self._count(len(cells) - sum(map(len, made.refuse)), events := made.in_order(made.event))
            return events, made

        description = Description(mapping.about, {name: found for name, found in fields.items() if found})
        return MappedTable(list(dict.fromkeys(filter(None, columns.values()))), apply, description)

    def start(self, *blocks: bytes) -> Callable[[], Converted]:
        done = self.convert(self.scan(*blocks))
        return lambda: done

    def scan(self, *blocks: bytes) -> Documents:
        return Documents(blocks, self._key_tree)

    def convert(self, documents: Documents) -> Converted:
        is_left = lines_with(documents, ())
        rows, made, descriptions = is_left.astype(np.int64), Made(documents.heap), []
        for mapping in self._for_json:
            if (is_ours := is_left & recognised(documents, mapping)).any():
                is_left &= ~is_ours
                descriptions.append(self._apply(mapping, documents, is_ours, rows, made))
        for path in {path for mapping in self._for_json for rule in mapping.rules for path in rule.rows if path}:
            hits = documents.hits(path)  # A page without rows shows no marks.
            is_left[documents.holders(hits[documents.openers(hits) == 0], len(path) + 1)] = False
        unmarked = f"it lacks the fields that mark the format {self._name}"
        faults = [(line, unmarked) for line in np.flatnonzero(is_left).tolist()]
        faults += made.faults()
        self._count(int(rows.sum()) - len(faults), events := made.in_order(made.event))
        faults += documents.faults
        for known in made.known:
            self._known.add(known)
        waiting, is_waiting = None, are_waiting(events)
        if is_waiting.any() and self._options.endless:
            events, lost = next(self.resolve([Waiting(events, self._known.file)]))
            faults += lost
        elif is_waiting.any():
            events, waiting = events.where(~is_waiting), Waiting(events.where(is_waiting).copy(), self._known.file)
        counts = int(rows.sum()) + len(documents.faults), documents.line_count
        is_exact = self._is_builtin and not (documents.has_fractions or self._options.dates or self._options.fill)
        return Converted(events, faults, *counts, descriptions, is_exact, waiting)

    def summary(self) -> Description:
        rows, used = np.sum([(0, 0), *self._counts], axis=0).tolist()
        notes = []
        if rows and not self._is_builtin:
            unseen = [f"nothing that was read has a value for {field}" for field in self._unseen()]
            notes = unseen if used else ["no row gave an event; check `rows` and each `when`"]
        return Description(self._name, notes=notes, eventless_rows=rows - used)

    def resolve(self, waiting: Sequence[Waiting]) -> Iterator[tuple[TextTable, list[tuple[int, str]]]]:
        """The events of each with what is known by now, and the rows that must be refused for what is not."""
        return map(self._settled, (events for events, _ in waiting), self._known.fill(waiting))

    def _settled(self, waiting: TextTable, filled: Filled) -> tuple[TextTable, list[tuple[int, str]]]:
        is_lost = (filled.events.column("actor") == 0) & (waiting.column("actor") != 0)
        return filled.events.where(~is_lost), [(row, _NO_WRITER) for row in waiting.numbers[is_lost].tolist()]

    def _count(self, rows: int, events: TextTable) -> None:
        used = int(np.count_nonzero(np.diff(events.numbers, prepend=-1)))
        self._counts.append((rows, min(used, rows)))
        if self._options.endless:  # Nobody will ask.
            self._counts.clear()

    def _unseen(self) -> list[str]:
        """The fields for which a user's mapping names only paths that nothing had, as after a slip of the pen."""
        fields = defaultdict[str, list[KeyPath]](list)
        for rule in self.mappings[0].rules:
            for name, paths in (field for rows in rule.rows for field in _fields((rule,), rows).items()):
                fields[name] += paths
        return [
            f"`{name}` ({'.'.join(paths[0])})" for name, paths in fields.items() if paths and not self._seen & {*paths}
        ]

    def _apply(self, mapping: Mapping, documents: Documents, is_ours: Array, counts: Array, made: Made) -> Description:
        by_rows, fields = defaultdict[tuple[KeyPath, ...], list[RowRule]](list), defaultdict[str, list[str]](list)
        for rule in mapping.rules:
            by_rows[rule.rows].append(rule)
        for choices, rules in by_rows.items():
            is_left = is_ours.copy()
            for path in filter(documents.has, choices):
                records = JsonRecords.at(documents, path, is_left, not path and any(r.role == "refuse" for r in rules))
                is_left &= ~lines_with(documents, path)
                if len(records):
                    if path and any(rule.role != "known" for rule in rules):
                        np.maximum(counts, np.bincount(records.lines(), minlength=len(counts)), out=counts)
                    made.apply(mapping, rules, records, records.numbers())
                    for name, paths in _fields(tuple(rules), path).items():
                        self._seen.update(found := list(filter(documents.has, paths)))
                        fields[name] += map(".".join, found)
        return Description(mapping.about, {name: found for name, found in fields.items() if found})


@lru_cache(256)
def _fields(rules: tuple[RowRule, ...], rows: KeyPath) -> dict[str, list[KeyPath]]:
    """The paths that can feed each field."""
    values = defaultdict[str, list[Value | Predicate]](list)
    for rule in sorted((rule for rule in rules if rule.role == "event"), key=lambda rule: rule.kind == "profile"):
        for name, value in rule.values.items():
            if rule.kind != "profile" or name not in values:  # Whom a post only names did not write it.
                values[name].append(value)
    return {name: paths_of(found, rows, with_tests=False) for name, found in values.items() if name != "other_than"}
