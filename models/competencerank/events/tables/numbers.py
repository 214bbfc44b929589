"""Undoes what spreadsheets and statistics programs do to ids and totals, and refuses what cannot be undone."""

import re
from collections.abc import Callable

import polars as pl

from competencerank.errors import BadInput
from competencerank.events.tables.rows import ROW, refuse, split
from competencerank.events.tables.screening import Traits, traits_of

THOUSANDS = r"^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[\s'\u2019]\d{3})+)$"

_IDS, _TOTALS = ("id", "actor", "target", "ref", "feed"), ("likes", "reposts")
ODD = dict.fromkeys(_IDS, r"^-?[0-9]+[.,eE'\u2019\s]|^[#=']") | dict.fromkeys(_TOTALS, "[^0-9]")
_GUARDED = r'^="(.*)"$|^\'([0-9][0-9_]*)$'  # How exporters keep a spreadsheet from rounding an id.
_WHOLE = r"^(-?\d{1,15})[.,](?:00?|0{4,})$"
_ROUNDED = r"^-?(?:\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{16,}[.,]0+)$"
_ERROR = r"^#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#{3,})$"
# What a point in such a cell means depends on whether the whole column is written in one way.
_POINTED = dict.fromkeys(_IDS, r"^[1-9]\d{0,2}(?:\.\d{3})+$") | dict.fromkeys(_TOTALS, r"^[1-9]\d{0,2}\.000$")
_ONE_WAY = dict.fromkeys(_IDS, rf"{THOUSANDS}|^\d{{1,3}}$") | dict.fromkeys(_TOTALS, r"\.000$")
_ENOUGH = 5  # So many ids do not all end in zeros by chance.


class NumberRule:
    def __init__(self) -> None:
        self._mixed: set[str] = set()  # The fields that are not all written in that way.
        self._is_whole = False

    @property
    def evidence(self) -> int:
        return len(self._mixed)

    def sift(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        texts = [name for name, kind in frame.schema.items() if name in ODD and kind == pl.String]
        self._mixed.update(name for name in texts if name not in self._mixed and not _all(frame[name], _ONE_WAY[name]))
        odd, waiting = [name for name in texts if _is_odd(frame[name])], None
        if not self._is_whole and (unsure := [name for name in odd if name not in self._mixed]):
            frame, waiting = split(frame, pl.any_horizontal(pl.col(f).str.contains(_POINTED[f]) for f in unsure))
        for name in odd:
            if (digits := _as_whole_floats(frame[name])) is not None:
                frame = frame.with_columns(digits)
            else:
                frame = (_tidy_id if name in _IDS else _tidy_total)(frame, name, name not in self._mixed)
        for name in [name for name, kind in frame.schema.items() if name in ODD and kind.is_float()]:
            frame = _from_floats(frame, name)
        return frame, waiting

    def conclude(self) -> None:
        self._is_whole = True


class ZerosRule:
    """A spreadsheet keeps 15 digits of a number, and may write it out with zeros for the rest."""

    evidence = 0

    def __init__(self, place: Callable[[int], str]) -> None:
        self._place = place
        self._suspects: dict[str, dict[str, int]] = {field: {} for field in _IDS}  # Some ids, and their rows.

    def sift(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, None]:
        for field in [field for field in self._suspects if frame.schema.get(field) == pl.String]:
            if not _all(frame[field], r"^[1-9]\d{14}0{2,}$"):
                del self._suspects[field]
            elif len(self._suspects[field]) < _ENOUGH:
                found = frame.drop_nulls(field).unique(field, keep="first", maintain_order=True)
                self._suspects[field].update(found.select(field, ROW).head(_ENOUGH).rows())
        return frame, None

    def conclude(self) -> None:
        for field, ids in self._suspects.items():
            if len(ids) >= _ENOUGH:
                example, row = next(iter(ids.items()))
                raise BadInput(
                    f"{self._place(row)}: `{field}` is {example}, and every other ends in zeros too, so a spreadsheet "
                    f"has rounded them; export the column again as text, or take another with --column {field}=NAME"
                )


def _all(column: pl.Series, pattern: str) -> bool:
    """The first rows nearly always say no."""
    firsts = filter(None, column.head(16).to_list())
    return all(re.search(pattern, cell) for cell in firsts) and column.str.contains(pattern).all()


def _is_odd(column: pl.Series) -> bool:
    needed = Traits.NUMBER_LIKE if column.name in _IDS else Traits.NOT_DIGITS
    parts = (column.head(16), column) if needed in traits_of(column) else ()
    return any(part.str.contains(ODD[column.name]).any() for part in parts)


def _as_whole_floats(column: pl.Series) -> pl.Series | None:
    """The digits, if no cell has more than ".0" after them: pandas saves ids so once one is missing."""
    digits = column.str.strip_suffix(".0")
    return None if Traits.NOT_DIGITS in traits_of(digits) or (digits.str.len_bytes() > 15).any() else digits


def _from_floats(frame: pl.DataFrame, field: str) -> pl.DataFrame:
    """pandas makes floats of whole numbers as soon as one is missing."""
    number = pl.col(field).fill_nan(None)
    is_inexact = (number.abs() >= (2**24 if frame.schema[field] == pl.Float32 else 1e15)) | (number != number.floor())
    frame = refuse(frame, is_inexact, field, "a float that may have lost digits; keep it as text or a whole number")
    return frame.with_columns(number.cast(pl.Int64, strict=False))


def _tidy_id(frame: pl.DataFrame, field: str, is_one_way: bool) -> pl.DataFrame:
    text = pl.col(field)
    frame = frame.with_columns(text.str.replace(_GUARDED, "${1}${2}").replace("", None))
    advice = f"export the column again as text, or take another with --column {field}=NAME"
    frame = refuse(frame, text.str.contains(_ROUNDED), field, f"a number that a spreadsheet has rounded; {advice}")
    frame = refuse(frame, text.str.contains(_ERROR), field, "a spreadsheet's error")
    # A number's format belongs to its column, and would keep an id from matching the same id in another.
    # Points may also be part of an id, as in an address, so they go only if the whole column has them so.
    keeps_points = text.str.contains(_POINTED[field]) & (not is_one_way)
    return frame.with_columns(pl.when(keeps_points).then(text).otherwise(_digits(text)))


def _tidy_total(frame: pl.DataFrame, field: str, is_one_way: bool) -> pl.DataFrame:
    if is_one_way:
        cause = "whose point may mark thousands or decimals; write plain whole numbers"
        frame = refuse(frame, pl.col(field).str.contains(_POINTED[field]), field, cause)
    return frame.with_columns(_digits(pl.col(field)))


def _digits(text: pl.Expr) -> pl.Expr:
    """A whole number without its thousands marks or its decimal zeros."""
    grouped = pl.when(text.str.contains(THOUSANDS)).then(text.str.replace_all(r"\D", ""))
    return grouped.otherwise(text.str.replace(_WHOLE, "${1}"))
