"""Parquet files."""

from collections.abc import Iterator

import polars as pl

from competencerank.errors import BadInput
from competencerank.events.tables import ROW
from competencerank.threads import ahead
from competencerank.times import SECOND
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.source import InputFile
from competencerank_stream.sources.files.tables.headers import read_header
from competencerank_stream.sources.files.tables.table import TableBlock, table_chunks
from competencerank_stream.sources.formats.headers import no_header

_SLICE = 1 << 18
_TIMES = (pl.Datetime, pl.Date)


def read_parquet(source: InputFile, run: Run) -> Iterator[Chunk]:
    try:
        table = pl.scan_parquet(source.seekable())
        types = table.collect_schema()
        names = types.names()
        if not (header := read_header(names, run, source.name)):
            raise no_header(source.name, [names], run.options)
        for name in (names[at] for at in header.positions.values()):
            if types[name].is_nested() or (types[name] == pl.Float32 and _is_rounded(table, name)):
                raise BadInput(f"{source.name}: column {name!r} is {types[name]}; save it as text or whole numbers")
        used = {name: (pl.nth(at).alias(name), types[names[at]]) for name, at in header.positions.items()}
        columns = [
            column if name in header.layout.verbatim and (kind.is_integer() or kind in _TIMES) else _text(column, kind)
            for name, (column, kind) in used.items()
        ]
        # Polars' own stream of batches reads far ahead of a slow taker.
        starts = range(0, table.select(pl.len()).collect().item(), _SLICE)
        slices = (table.slice(at, _SLICE).select(columns).with_row_index(ROW, at + 1) for at in starts)
        batches = ahead(TableBlock(rows.cast({ROW: pl.Int64}).collect()) for rows in slices)
        yield from table_chunks(batches, header, run, lambda row: f"{source.name}, row {row}")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise BadInput(f"{source.name} cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def _is_rounded(table: pl.LazyFrame, name: str) -> bool:
    return bool(table.select((pl.col(name).fill_nan(None).abs() >= 2**24).any()).collect().item())


def _text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind in _TIMES:
        column = column.dt.epoch("ms") / SECOND
    elif kind.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String)
