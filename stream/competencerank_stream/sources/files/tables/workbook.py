"""Spreadsheets: xlsx, and also xls and ods. Every visible sheet that has a header of ours is read."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO
from zipfile import ZipFile, is_zipfile

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from competencerank.errors import BadInput
from competencerank.events.tables import ROW
from competencerank.threads import in_background
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.source import InputFile
from competencerank_stream.sources.files.tables.headers import HEADER_DEPTH, Header, read_header
from competencerank_stream.sources.files.tables.sparse_sheets import compacted
from competencerank_stream.sources.files.tables.table import TableBlock, table_chunks
from competencerank_stream.sources.formats.headers import no_header

_EXACT = 1e15  # A spreadsheet keeps 15 digits of a number.
_ROWS_AS_OBJECTS = 512  # Few enough to stay in the cache.
_ODS = b"application/vnd.oasis.opendocument"
_MERGE = b"mergeCell"
_ODS_MERGE = re.compile(rb'number-rows-spanned="(?!1")')


def read_workbook(source: InputFile, run: Run) -> Iterator[Chunk]:
    skipped, tried, is_read = [], list[list[str]](), False
    file, row_numbers = compacted(source.seekable(), source.name)
    is_ods = _ODS in source.first_block[:128]
    if is_ods and _ODS_MERGE.search(ZipFile(file).read("content.xml")):
        raise BadInput(f"{source.name} has cells merged down a column; unmerge them, or save it as xlsx")

    def place(sheet: str, row: int) -> str:
        return f"{source.name}, sheet {sheet!r}, row {row_numbers[row]}"

    for sheet, has_merges in _sheets(file, source.name, run.options.sheet, is_ods):
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.height else iter(())
        header = None
        for row, cells in enumerate(islice(rows, HEADER_DEPTH)):
            tried.append(list(map(_text, cells)))
            if header := read_header(tried[-1], run, place(sheet.name, row)):
                break
        if header:
            is_read, table = True, _table(rows, header, row + 1)
            table = _unmerged(table, sheet, header, row + 1) if has_merges else table
            if not run.options.dates:
                _check_days(table, partial(place, sheet.name))
            yield from table_chunks([TableBlock(table)], header, run, partial(place, sheet.name))
        elif sheet.height:
            skipped.append(repr(sheet.name))
    if not is_read:
        raise no_header(source.name, tried, run.options)
    if skipped:
        run.warn(f"Note: {source.name}: left out sheet {', '.join(skipped)}, for want of a header that we know.")


def _sheets(file: IO[bytes], name: str, chosen: str | None, is_ods: bool) -> Iterator[tuple[CalamineSheet, bool]]:
    """Each with whether its merged cells were loaded. That takes half as long again, and few large sheets have any."""
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            has_merges = in_background(lambda: not is_ods and _may_have_merges(file))
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if chosen and chosen not in book.sheet_names:
                raise BadInput(f"{name} has no sheet {chosen!r}; it has {', '.join(book.sheet_names)}")
            for title in [chosen] if chosen else [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                yield book.get_sheet_by_name(title, load_merged_cells=True) if has_merges() else sheet, has_merges()
    except CalamineError as error:
        raise BadInput(f"{name} cannot be read as a workbook ({error})") from None


def _may_have_merges(file: IO[bytes]) -> bool:
    if not is_zipfile(file) or "xl/workbook.xml" not in (book := ZipFile(file)).namelist():
        return True
    for path in (path for path in book.namelist() if path.lower().endswith(".xml")):
        with book.open(path) as part:
            before = b""
            while block := part.read(1 << 20):
                if _MERGE in before + block:
                    return True
                before = block[-len(_MERGE) :]
    return False


def _table(rows: Iterator[Sequence[object]], header: Header, first_row: int) -> pl.DataFrame:
    parts = [pl.DataFrame(schema=dict.fromkeys(header.positions, pl.String))]
    while batch := list(islice(rows, _ROWS_AS_OBJECTS)):
        parts.append(pl.DataFrame({name: _texts([row[at] for row in batch]) for name, at in header.positions.items()}))
    return pl.concat(parts, rechunk=True).with_row_index(ROW, first_row).cast({ROW: pl.Int64})


def _texts(cells: list[object]) -> pl.Series:
    texts = cells if {*map(type, cells)} == {str} else list(map(_text, cells))
    return pl.Series(values=texts, dtype=pl.String)


def _unmerged(table: pl.DataFrame, sheet: CalamineSheet, header: Header, first_row: int) -> pl.DataFrame:
    """A cell that is merged down a column shows its value beside every row, but only the first row has it."""
    first_column = sheet.start[1] if sheet.start else 0
    for name, at in header.positions.items():
        sources = np.arange(table.height)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if left == first_column + at and top >= first_row:
                sources[top - first_row : bottom - first_row + 1] = top - first_row
        table = table.with_columns(table[name].gather(sources))
    return table


def _check_days(table: pl.DataFrame, place: Callable[[int], str]) -> None:
    """A spreadsheet of another country takes in 03/04 the wrong way round, and leaves 14/04 as text."""
    for column in table.drop(ROW):
        if (is_left := column.str.contains(r"^(?:[23]\d/\d\d?|1[3-9]/\d\d?|\d\d?/[23]\d|\d\d?/1[3-9])/\d\d")).any():
            days = column.str.extract(r"^\d{4}-\d\d-(\d\d)").drop_nulls()
            if len(days) and (days <= "12").all():
                raise BadInput(
                    f"{place(table[ROW].filter(is_left)[0])}: only days up to the 12th became dates and the rest "
                    "stayed text, so the spreadsheet may have swapped day and month; read the file that it came "
                    "from, or accept them with --dates day-first or --dates month-first"
                )


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT else f"{cell:.14e}"
    return cell.value if isinstance(cell, CellError) else str(cell)
