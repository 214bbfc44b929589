"""Times as people spell them, read by dateutil in both orders of day and month.

Left alone, it would guess that order row by row, fill in missing parts from today, and take an unknown zone for UTC.
"""

import re
from datetime import datetime
from functools import lru_cache

import polars as pl
from dateutil import parser

from competencerank.events.tables.clocks import set_clocks_back
from competencerank.times import HOUR, SECOND, from_datetime

# Only names that mean one thing: CST, IST and BST do not.
_ZONES = {None: 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_NO_SECONDS = re.compile(r"(?<=\d:00):00(?:[.,]0+)?(?!\d)")  # A long fraction would pass for a date.
_YEAR_LAST = re.compile(r"(?:^|\s)(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\b")
_PLAIN_ORDER = re.compile(r"\b\d{4}(?:[-/.]|\d{4})|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=[+-]\d{4}) UTC")  # dateutil takes GMT+1 for west of London.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # What is read differently with each lacks a part.
_LONGEST = 64
_READINGS = pl.Schema({"day-first": pl.Int64(), "month-first": pl.Int64(), "has_points": pl.Boolean()})


class _Calendar(parser.parserinfo):  # type: ignore[misc]  # dateutil is untyped.
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As C does it. dateutil's own rule moves with today's date."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


_PARSER = parser.parser(_Calendar())


def read_spellings(times: pl.Series) -> pl.DataFrame:
    """Milliseconds under `day-first` and `month-first`, null where that makes no time, and `has_points`."""
    days, lost = set_clocks_back(times)  # dateutil is slow.
    texts = days.fill_null("").to_frame("text")
    distinct = texts.unique()
    found = distinct.hstack(pl.DataFrame(list(map(_read, distinct["text"])), _READINGS, orient="row"))
    readings = texts.join(found, "text", "left", maintain_order="left")
    return readings.select(pl.col("day-first", "month-first") + pl.Series(lost), "has_points")


@lru_cache(1 << 16)
def _read(text: str) -> tuple[int | None, int | None, bool]:
    text = _NAMED_OFFSET.sub(" ", _NO_SECONDS.sub("", text.upper().replace(".M.", "M", 1)))
    if numbers := _YEAR_LAST.search(text):
        return _parse(text, True, int(numbers[1])), _parse(text, False, int(numbers[3])), numbers[2] == "."
    moment = _parse(text, False, None) if _PLAIN_ORDER.search(text) else None
    return moment, moment, False


def _parse(text: str, day_first: bool, day: int | None) -> int | None:
    """dateutil turns to the other order if one does not fit, so `day` says which is meant."""
    try:
        one, other = (_PARSER.parse(text[:_LONGEST], given, tzinfos=_zone, dayfirst=day_first) for given in _DEFAULTS)
        return from_datetime(one) if len(text) <= _LONGEST and one == other and day in (None, one.day) else None
    except (ValueError, ArithmeticError, KeyError):
        return None


def _zone(name: str | None, offset: int | None) -> int:
    return _ZONES[name] * (HOUR // SECOND) if offset is None else offset
