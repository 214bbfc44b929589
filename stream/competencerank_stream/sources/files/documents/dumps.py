"""The XML files of a Stack Exchange dump, as tables.

They hold references that XML forbids, such as &#x1B;, so the usual parsers refuse them.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from competencerank.documents import PADDING, TextTable, read_xml_rows
from competencerank.errors import BadInput
from competencerank.threads import in_order
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.documents.converting import BLOCKS_AT_ONCE
from competencerank_stream.sources.files.documents.handing import Handover
from competencerank_stream.sources.files.exports import Exports
from competencerank_stream.sources.files.source import LONGEST_LINE, InputFile
from competencerank_stream.sources.formats.mappings.format import MappedTable
from competencerank_stream.sources.formats.mappings.values import converted
from competencerank_stream.sources.formats.protocol import Converted, Description, column_key

_ROOT = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<([\w:-]+)", re.DOTALL | re.IGNORECASE)
_TABLES = {
    "posts": "Id PostTypeId ParentId CreationDate OwnerUserId Title Body Tags",
    "comments": "Id PostId CreationDate UserId Score Text",
    "votes": "Id PostId VoteTypeId CreationDate",
    "users": "Id CreationDate DisplayName Reputation",
}
_OTHER_TABLES = ("badges", "posthistory", "postlinks", "tags")
_GRAPHS = {"gexf": "GEXF", "graphml": "GraphML"}


class _Site:
    """Every site numbers its posts and users from 1, so two of them would mix unnoticed."""

    def __init__(self, _: Run) -> None:
        self._first: dict[str, Path] = {}

    def claim(self, table: str, file: Path) -> None:
        if (first := self._first.setdefault(table, file)).parent != file.parent:
            raise BadInput(f"{first} and {file} seem to be of two sites, whose ids clash; read one site at a time")

    def finish(self) -> list[Chunk]:
        return []


def read_dump(source: InputFile, run: Run) -> Iterator[Chunk]:
    root = found[1] if (found := _ROOT.match(source.head)) else ""
    if (table := root.lower()) in _OTHER_TABLES:
        run.describe(source.name, Description(f"passed over, as Stack Exchange's {table} hold no events"))
        return iter(())
    if table in _GRAPHS:
        raise BadInput(f"{source.name} is a {_GRAPHS[table]} graph, which we do not read; export its edges as CSV")
    if table not in _TABLES:
        raise BadInput(f"{source.name} is no file of a Stack Exchange dump: it starts with <{root}>")
    run.shared(_Site).claim(table, Path(source.name))
    return _chunks(source, run, root)


def _chunks(source: InputFile, run: Run, root: str) -> Iterator[Chunk]:
    seen = re.findall(r"""\s(\w+)=["']""", source.head.partition("<row")[2])
    attributes = {column_key(name): name for name in [*_TABLES[root.lower()].split(), *seen]}
    layout = run.shared(Exports).mapped("stackexchange").table(attributes)
    assert layout, "the built-in mappings know these attributes"
    run.describe(source.name, layout.description, [*dict.fromkeys(seen)], layout.columns)
    line, names = 1, {key: attributes[key] for key in layout.columns}
    texts, at_once = _whole_rows(source, root), 1 if source.is_pipe else BLOCKS_AT_ONCE
    works = (partial(_converted, some, names, layout) for some in iter(lambda: [*islice(texts, at_once)], []))
    for done in (work() for work in works) if source.is_pipe else in_order(works):
        yield from Handover(run).chunks(source.place, done, line)
        line += done.lines


def _converted(texts: list[bytes], names: dict[str, str], layout: MappedTable) -> Converted:
    rows = read_xml_rows(texts, [*names.values()])
    cells = {key: converted(rows.heap, column, "unescaped") for key, column in zip(names, rows.columns, strict=True)}
    events, made = layout.apply(TextTable(rows.heap, rows.lines, cells).where(rows.is_whole))
    faults = [(row, "the row is not valid XML") for row in rows.lines[~rows.is_whole].tolist()] + made.faults()
    return Converted(events, faults, len(rows.lines), rows.line_feeds)


def _whole_rows(source: InputFile, root: str) -> Iterator[bytes]:
    """No value can hold a <, so the text can be cut before any row."""
    rest = b""
    for block in source.blocks():
        if (cut := block.rfind(b"<row")) >= 0:
            yield b"".join((rest, memoryview(block)[:cut], bytes(PADDING)))
        if len(rest := block[cut:] if cut >= 0 else rest + block) > LONGEST_LINE:
            raise BadInput(f"{source.name}: a row is over 64 MiB")
    if not re.search(rf"</{root}\s*>|<{root}\s*/>".encode(), rest):
        raise BadInput(f"{source.name}: the file ends early")
    yield rest + bytes(PADDING)
