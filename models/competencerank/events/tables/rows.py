"""Beside its cells, a frame has each row's number in the source, and may have why a row is refused."""

import polars as pl

ROW, FAULT = "ROW", "FAULT"  # In capitals, which no column's key has.


def refuse(frame: pl.DataFrame, is_bad: pl.Expr, field: str, cause: str) -> pl.DataFrame:
    if not frame.select(is_bad.any()).item():
        return frame
    message = pl.when(is_bad).then(pl.format(f"`{field}` is {{}}, {cause}", pl.col(field).cast(pl.String).str.head(80)))
    return frame.with_columns((pl.coalesce(FAULT, message) if FAULT in frame else message).alias(FAULT))


def split(frame: pl.DataFrame, is_apart: pl.Expr | pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The other rows, and those for which this is true."""
    return frame.remove(is_apart), frame.filter(is_apart)
