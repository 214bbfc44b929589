"""Events from the frames of Polars, pandas and Arrow, and as a Polars frame."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl

from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.texts import Texts
from competencerank.errors import BadInput
from competencerank.events.decoding import Decoded
from competencerank.events.encoding import MADE_UP_ID
from competencerank.events.faults import FIELDS
from competencerank.events.kinds import DELETE, KINDS
from competencerank.events.scanning.arrow import to_series
from competencerank.events.tables.rows import FAULT, ROW
from competencerank.events.tables.rules import TableRules

_TYPES = {"time": pl.Datetime("ms", "UTC"), "likes": pl.Int64(), "reposts": pl.Int64(), "forever": pl.Boolean()}
SCHEMA = pl.Schema({name: _TYPES.get(name, pl.String()) for name in FIELDS})
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def to_frame(decoded: Decoded, make_up_ids: bool = True) -> pl.DataFrame:
    """A row for each event, with the values of `Decoded.to_lines` and with `text`."""
    events = decoded.events
    indices = {"id": events.id_text, "ref": events.ref_text, "feed": decoded.feed}
    indices |= {name: getattr(events, name) for name in ("actor", "target", "name", "text")}
    frame = pl.DataFrame({name: _series(events.texts, column) for name, column in indices.items()}).with_columns(
        kind=pl.Series(KINDS).gather(events.kind),
        time=pl.Series(events.time),
        likes=pl.Series(events.likes).replace(0, None),
        reposts=pl.Series(events.reposts).replace(0, None),
        forever=pl.when(pl.Series(events.forever)).then(True),
    )
    if make_up_ids and (has_no_id := (events.id_text == NOBODY) & (events.kind < DELETE)).any():
        digits = _HEX_DIGITS[events.id[:, None] >> np.arange(60, -4, -4).astype(np.uint64) & np.uint64(15)]
        made_up = to_series(digits.ravel(), 16 * np.arange(len(events)), 16 * has_no_id)
        frame = frame.with_columns(id=pl.coalesce("id", MADE_UP_ID + made_up))
    return frame.select(FIELDS).cast(SCHEMA)


def _series(texts: Texts, indices: Array) -> pl.Series:
    """On a heap of their own, so that a frame does not keep a file's blocks in memory."""
    is_there = indices != NOBODY
    copied = texts.select(indices[is_there]).copy()
    start, length = np.zeros((2, len(indices)), np.int64)
    start[is_there], length[is_there] = copied.start, copied.length
    return to_series(np.concatenate([copied.heap, np.zeros(16, np.uint8)]), start, length)


@contextmanager
def polars_faults() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"the table cannot be read as events: {str(error).splitlines()[0]}") from None


def event_blocks(frame: pl.DataFrame, rows: int) -> Iterator[pl.DataFrame]:
    """Blocks of so many rows, held to the rules of tables and numbered in `ROW`. Raises on the first bad one."""
    slices = (frame.slice(at, rows).rechunk().with_row_index(ROW, at) for at in range(0, frame.height, rows))
    for block in TableRules.for_frame(place).read(slices, is_last=True):
        if FAULT in block:
            for row, fault in block.drop_nulls(FAULT).head(1).select(ROW, FAULT).rows():
                raise BadInput(f"{place(row)}: {fault}")
        yield block


def place(row: int) -> str:
    return f"event {row} (counting from 0)"


def known_columns(table: Any) -> pl.DataFrame:
    if hasattr(table, "iloc"):
        table = pl.DataFrame(
            [_from_pandas(column) for name, column in table.items() if field_named(name)] or {"": np.zeros(len(table))}
        )
    frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    known = [frame[name].alias(field) for name in frame.columns if (field := field_named(name))]
    if not known and frame.height:
        raise BadInput(f"the table has none of the columns {', '.join(FIELDS)}")
    return pl.DataFrame(
        column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
        for column in known
        if not (column.name == "text" and column.dtype.is_nested())
    )


def field_named(column: object) -> str | None:
    name = str(column).strip().lower()
    return name if name in FIELDS else None


def _from_pandas(column: Any) -> pl.Series:
    """Objects may mix texts, numbers and times, which Arrow cannot, so they become text."""
    from pandas.api.types import infer_dtype

    name = str(column.name)
    if column.dtype.name == "category":  # Polars would number the categories anew, only to spell them out again.
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return _from_pandas(column.cat.categories.to_series(name=name)).gather(codes)
    if column.dtype.name != "object" or infer_dtype(column) == "string":
        with suppress(ImportError, TypeError):  # Polars takes some of pandas' types only through PyArrow.
            return pl.Series(name, column)
    values = column.astype(object).where(column.notna(), None).tolist()
    for kind in {*map(type, values)} if field_named(name) != "text" else ():
        if issubclass(kind, Collection) and not issubclass(kind, str):
            raise BadInput(f"the column {name!r} holds {kind.__name__} values; it takes text, numbers or times")
    return pl.Series(name, [value if value is None else str(value) for value in values], pl.String)
