"""From the rows of any table to chunks of events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import polars as pl

from competencerank.errors import BadInput
from competencerank.events.tables import ROW, Traits, may_hold, traits_of
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.tables.headers import Header
from competencerank_stream.sources.files.tables.writing import EventWriter

_ROWS_AT_ONCE = 1 << 16


class TableBlock(NamedTuple):
    cells: pl.DataFrame  # `ROW`, and the columns that the layout uses: text, unless it takes them verbatim.
    faults: Sequence[tuple[int, str]] = ()  # The rows that could not be divided into cells.
    is_trimmed: bool = False  # Whether it is known that no cell has padding, and that an empty one is null.


def table_chunks(
    batches: Iterable[TableBlock], header: Header, run: Run, place: Callable[[int], str]
) -> Iterator[Chunk]:
    writer, names = EventWriter(run, place), list(header.positions)
    is_empty = pl.all_horizontal(pl.exclude(ROW).is_null())
    for cells, faults, is_trimmed in chain.from_iterable(map(_parts, batches)):
        cells = _without_headers(cells, header, place)
        for text in () if is_trimmed else filter(_may_be_padded, cells.get_columns()):
            cells = cells.with_columns(text.str.strip_chars().replace("", None))
        if all(cells[name].has_nulls() for name in names):
            cells = cells.remove(is_empty)
        parts = list(header.layout.events(cells))
        chunks = writer.write(pl.concat(parts, how="diagonal")) if parts else iter(())
        first = next(chunks, Chunk(b"", place, ()))
        yield replace(first, rows=cells.height + len(faults), faults=[*faults, *first.faults])
        yield from chunks
    yield from writer.finish()


def _parts(block: TableBlock) -> Iterator[TableBlock]:
    """Several are decoded at once, at 300 bytes a row. A part also has a fixed cost, as has each chunk of a column."""
    cells, faults, is_trimmed = block
    for part in cells.iter_slices(_ROWS_AT_ONCE) if cells.height > 3 * _ROWS_AT_ONCE // 2 else [cells]:
        yield TableBlock(part.rechunk(), faults, is_trimmed)
        faults = ()


def _may_be_padded(column: pl.Series) -> bool:
    return column.dtype == pl.String and Traits.MAYBE_PADDED in traits_of(column)


def _without_headers(cells: pl.DataFrame, header: Header, place: Callable[[int], str]) -> pl.DataFrame:
    """Files that were joined end to end have the header again. If it differs, the rows below would be misread."""
    names, titles = list(header.positions), [title for title in header.cells if title]
    if any(cells[name].dtype != pl.String for name in names):
        return cells
    looks = [cells[name].is_in(titles) for name in names[-2:] if may_hold(cells[name], titles)]
    if not any(look.any() for look in looks):
        return cells
    suspects = cells.filter(pl.any_horizontal(looks))
    found = {name: pl.col(name).str.strip_chars('\ufeff" ') for name in names}
    titles = [title.strip() for title in titles]
    again = suspects.filter(pl.sum_horizontal(cell.is_in(titles) for cell in found.values()) >= max(len(names) - 1, 2))
    is_same = pl.all_horizontal(
        found[name].eq_missing(header.cells[at].strip()) for name, at in header.positions.items()
    )
    for row in again.filter(~is_same)[ROW]:
        raise BadInput(
            f"{place(row)}: a second header has other columns, or another order; read the tables as two files"
        )
    return cells.filter(~pl.col(ROW).is_in(again[ROW].implode()))
