"""JSON objects with fields of any names, as the rows of a table. A field inside another is named like `from.id`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import msgspec
import polars as pl

from competencerank.documents import Documents, KeyPath, KeyTree, TextTable
from competencerank.errors import BadInput
from competencerank.events import FIELDS
from competencerank.events.tables import ROW
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.formats.documents import decode
from competencerank_stream.sources.formats.headers import no_header, plain_layout
from competencerank_stream.sources.formats.mappings.recognition import lines_with
from competencerank_stream.sources.formats.mappings.records import JsonRecords
from competencerank_stream.sources.formats.protocol import TEXT_FIELDS, Converted, column_key

_OBJECT = msgspec.json.Decoder(dict[str, object])
_DEEPEST, _SAMPLE = 5, 100
WRAPPERS = ("data", "results", "items", "events")


class NamedFields:
    """JSON has no header, so the names in the first objects of each block stand for one."""

    site: str | None = None

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._rows = options, KeyPath()
        self._paths: dict[str, KeyPath] = {}

    def start(self, *blocks: bytes) -> Callable[[], Converted]:
        return partial(self._convert, b"".join(blocks))

    def _convert(self, block: bytes) -> Converted:
        lines = block.split(b"\n", _SAMPLE)[:_SAMPLE]
        self._rows, paths = shape_of(lines, WRAPPERS, ["time", *self._options.columns_for("time")])
        self._paths |= {column_key(".".join(path)): path for path in paths}
        # A field that only some rows have, such as a parent, may come later than the sample.
        named = [
            column for field in FIELDS + TEXT_FIELDS for column in self._options.columns_for(field) or [field] if column
        ]
        paths_by_key = {column_key(name): tuple(name.split(".")) for name in named} | self._paths
        documents = Documents([block], KeyTree([self._rows + path for path in paths_by_key.values()], {}))
        header = [key for key, path in paths_by_key.items() if key in self._paths or documents.has(self._rows + path)]
        header.sort(key=lambda key: [*self._paths, key].index(key))
        records = JsonRecords.at(documents, self._rows, lines_with(documents, ()))
        counts = len(records) + len(documents.faults), documents.line_count
        if not len(records):
            return Converted(TextTable(documents.heap, records.numbers()), documents.faults, *counts)
        if not (layout := plain_layout(header, self._options)):
            raise no_header("read as a table", [header], self._options)
        cells = records.frame({key: paths_by_key[key] for key in layout.columns})
        cells = cells.with_columns(pl.exclude(ROW).str.strip_chars().replace("", None))
        description = replace(layout.description, ignored=[key for key in header if key not in layout.columns])
        events = TextTable.of(pl.concat(layout.events(cells), how="diagonal"))
        return Converted(events, documents.faults, *counts, [description], is_exact=False)


def shape_of(
    lines: Sequence[bytes], wrappers: Sequence[str] | None, times: Sequence[str]
) -> tuple[KeyPath, list[KeyPath]]:
    """Where the rows lie, and the paths in them.

    An API's page holds its rows in a list under one of `wrappers`, or with None under any key. A row that has such a
    list has one of `times` too.
    """
    rows, paths, time_keys = KeyPath(), dict[KeyPath, None](), {column_key(name).partition(".")[0] for name in times}
    for line in lines:
        with suppress(BadInput):
            records = [document := decode(_OBJECT, line, "an object")]
            for key in () if time_keys & {*map(column_key, document)} else wrappers or document:
                if isinstance(items := document.get(key), list) and items and all(isinstance(i, dict) for i in items):
                    rows, records = (key,), items[:_SAMPLE]
                    break
            paths |= dict.fromkeys(path for record in records for path in _paths_in(record, ()))
    return rows, list(paths)


def _paths_in(record: dict[str, object], start: KeyPath) -> Iterator[KeyPath]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _paths_in(value, (*start, key)) if len(start) < _DEEPEST else ()
        elif not isinstance(value, list):
            yield (*start, key)
