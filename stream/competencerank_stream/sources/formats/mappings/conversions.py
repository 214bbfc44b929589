"""The steps of a mapping that need Polars: patterns, dates, numbers and `as`."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from competencerank.containers import Array
from competencerank.documents import Heap
from competencerank.times import SECOND
from competencerank_stream.sources.formats.mappings.model import Conversion, Step, Test

# Since this moment an id of X holds its own time, in milliseconds, above its lowest bits.
_ID_EPOCH, _ID_SHIFT, _FIRST_TIMED_ID = 1_288_834_974_657, 22, 30_000_000_000


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise TypeError(error) from None


@_refusing()
def passes(texts: pl.Series, test: Test) -> Array:
    """Its `match` and its `below`."""
    mask = texts.str.contains(test.match) if test.match else texts.is_not_null()
    if test.below is not None:
        mask &= (texts if isinstance(test.below, str) else texts.cast(pl.Float64, strict=False)) < test.below
    return mask.fill_null(False).to_numpy()


@_refusing()
def every_match(heap: Heap, column: Array, pattern: str) -> Array:
    lists = heap.series(column).str.extract_all(pattern).fill_null([])
    items = heap.add(_extract(lists.explode(empty_as_null=False), pattern))
    return np.where(column, heap.listed(items, np.append(0, lists.list.len().to_numpy().cumsum(dtype=np.int64))), 0)


@_refusing()
def rewritten(texts: pl.Series, step: Step) -> pl.Series:
    """By its `match`, `map` and `dates`."""
    texts = _extract(texts, step.match) if step.match else texts
    if step.map is not None:
        texts = texts.replace_strict(step.map, default=None, return_dtype=pl.String)
    return _dated(texts, step.dates) if step.dates else texts


def sums(texts: pl.Series, firsts: Array) -> pl.Series:
    """Of the numbers from each of `firsts` to the next."""
    numbers = texts.cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    return pl.Series(np.add.reduceat(numbers, firsts[:-1])).cast(pl.Int64, strict=False).cast(pl.String)


def _extract(texts: pl.Series, pattern: str) -> pl.Series:
    """The first group, or all that matches if there is none."""
    return texts.str.extract(pattern, 1 if re.compile(pattern).groups else 0)


def _dated(column: pl.Series, pattern: str) -> pl.Series:
    """What does not fit is left for the decoder to judge."""
    moments = column.str.to_datetime(pattern.replace(".%f", "%.f"), time_unit="ms", strict=False)
    return (moments.dt.epoch("ms") / SECOND).cast(pl.String).fill_null(column)


def _unescaped(column: pl.Series) -> pl.Series:
    """With characters for the references of HTML and XML."""
    found = column.str.extract_all(r"&#?\w+;").explode(empty_as_null=False).drop_nulls().unique().to_list()
    return column.str.replace_many(found, [html.unescape(reference) for reference in found]) if found else column


def _plain(column: pl.Series) -> pl.Series:
    spaced = column.str.replace_all(r"(?i)</?(?:br|p|li|div|pre|blockquote|h\d|t[dh])\b[^<>]*>", " ")
    return _unescaped(spaced.str.replace_all(r"<[^<>]*>", "")).str.replace_all(r"\s+", " ").str.strip_chars()


def _count(column: pl.Series) -> pl.Series:
    """A total as platforms show it: 1.2K or 100+ is taken at its word."""
    parts = column.str.extract_groups(r"^(\d+(?:[.,]\d\d?)?)\s*([KkM+])$").struct
    unit = parts["2"].replace_strict({"K": 1e3, "k": 1e3, "M": 1e6, "+": 1.0}, default=None, return_dtype=pl.Float64)
    number: pl.Series = parts["1"].str.replace(",", ".").cast(pl.Float64, strict=False) * unit
    return number.round().cast(pl.Int64, strict=False).cast(pl.String).fill_null(column)


def _time_in_id(column: pl.Series) -> pl.Series:
    number = column.cast(pl.Int64, strict=False)
    times: pl.Series = number.set(number < _FIRST_TIMED_ID, None) // 2**_ID_SHIFT + _ID_EPOCH
    return times.cast(pl.String)


def _base36(column: pl.Series) -> pl.Series:
    numbers = column.cast(pl.UInt64, strict=False).to_list()
    return pl.Series(
        [None if number is None else np.base_repr(number, 36).lower() for number in numbers], dtype=pl.String
    )


CONVERSIONS: dict[Conversion, Callable[[pl.Series], pl.Series]] = {
    "count": _count,
    "html": _plain,
    "unescaped": _unescaped,
    "lower": lambda column: column.str.to_lowercase(),
    "snowflake": _time_in_id,
    "base36": _base36,
}
