"""A table's times, rewritten for the decoder. What could mean two things is never guessed."""

import re
from collections.abc import Callable

import polars as pl

from competencerank.errors import BadInput
from competencerank.events.tables.numbers import THOUSANDS
from competencerank.events.tables.rows import ROW, refuse, split
from competencerank.events.tables.screening import Traits, as_calendar_times, traits_of
from competencerank.times import DAY, SECOND

_TIME = pl.col("time")
_STANDARD = r"^(?:-?[0-9]+(?:\.[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[Tt ][0-9]{2}:[0-9][0-9:.,+-]*[Zz]?)?)$"
_NUMBER = r"^[0-9]+(?:[.,][0-9]+)?(?:[eE]\+?[0-9]+)?$"
_COUNT = r"^0*[1-9][0-9]*(?:[.,][0-9]+)?$"
_ROUNDED = r"^\d(?:[.,]\d{0,5})?[eE]\+?\d+$"
_ORDERS = ("day-first", "month-first")
_SERIAL_1970 = 25_569  # Spreadsheets count days from the end of 1899.
_PACKED = r"(?:19|20)\d\d(?:(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d(?:[0-5]\d){1,2})?)?)?"
# As Unix times these would be decades out: a spreadsheet's days from 1982 to 2064, and digits such as 20240314.
_MISLEADING = rf"^(?:[345]\d{{4}}|{_PACKED})(?:[.,]\d+)?$"
_PARTS = {4: "a year", 6: "a year and month"}


class DateRule:
    """`how` is the value of --dates. A frame in memory has no such option, and gets other advice."""

    def __init__(self, how: str | None, place: Callable[[int], str], is_file: bool) -> None:
        self._how, self._place, self._is_file = how, place, is_file
        self._is_unix = how == "unix"  # Also once a number can be nothing else.
        self._proofs: dict[str, str] = {}  # For each order, a row that can only have it.
        self._doubts: dict[str, str] = {}  # What to say if no row settles the "numbers", or the "order".

    @property
    def evidence(self) -> int:
        return self._is_unix + len(self._proofs)

    def sift(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        kind = frame.schema.get("time", pl.Null())
        if kind == pl.Null or kind.is_temporal():
            return frame, None
        if self._how == "serial" or "%" in (self._how or ""):
            return self._as_told(frame), None
        if kind == pl.String and (times := as_calendar_times(frame["time"])) is not None:
            return frame.with_columns(times), None
        frame, numbers = self._sift_numbers(frame.with_columns(_TIME.fill_nan(None)) if kind.is_float() else frame)
        if kind != pl.String or Traits.NOT_DIGITS not in traits_of(frame["time"]):
            return frame, numbers
        if (is_odd := ~frame["time"].str.contains(_STANDARD)).any():
            frame, dates = self._sift_spellings(frame, is_odd)
            return frame, dates if numbers is None else pl.concat([numbers, dates])
        return frame, numbers

    def conclude(self) -> None:
        for doubt, is_settled in (("numbers", self._is_unix), ("order", self._proofs)):
            if doubt in self._doubts and not is_settled:
                raise BadInput(self._doubts[doubt])

    def _as_told(self, frame: pl.DataFrame) -> pl.DataFrame:
        text = frame["time"].cast(pl.String)
        if self._how == "serial":
            days = text.str.replace(",", ".").cast(pl.Float64, strict=False)
            seconds = ((days - _SERIAL_1970) * (DAY // SECOND)).round().cast(pl.Int64, strict=False)
            return frame.with_columns(time=seconds.cast(pl.String).fill_null(text))
        try:
            moments = text.str.to_datetime(str(self._how).replace(".%f", "%.f"), time_unit="ms", strict=False)
        except pl.exceptions.PolarsError as error:
            raise BadInput(f"--dates {self._how}: {str(error).splitlines()[0]}") from None
        frame = refuse(frame, pl.lit(moments).is_null(), "time", "which does not fit the pattern of --dates")
        return frame.with_columns(time=moments)

    def _sift_numbers(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        """A zero stands for a time that is not known, and proves nothing."""
        firsts = map(str, frame["time"].head(16).to_list())  # They nearly always settle it.
        self._is_unix = self._is_unix or any(re.match(_COUNT, t) and not re.match(_MISLEADING, t) for t in firsts)
        if not self._is_unix:
            text = frame["time"].cast(pl.String)
            is_number = text.str.contains(_COUNT)
            self._is_unix = not text.filter(is_number).str.contains(_MISLEADING).all()
        if self._is_unix or not is_number.any():
            return frame, None
        frame, waiting = split(frame, is_number)
        digits = len(waiting["time"].cast(pl.String).str.extract(r"\d+", 0)[0])
        meaning, how = _PARTS.get(digits, "year, month and day"), "%Y%m%d%H%M%S"[: digits - 2]
        if digits == 5:
            meaning, how = "a spreadsheet's count of days", "serial"
        advice = self._advice(f"say so with --dates {how}, or else use --dates unix")
        self._doubts.setdefault("numbers", f"{self._example(waiting)} looks like {meaning}; {advice}")
        return frame, waiting

    def _sift_spellings(self, frame: pl.DataFrame, is_odd: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
        from competencerank.events.tables.spellings import read_spellings

        is_spelt = is_odd & ~frame["time"].str.contains(_NUMBER)
        day_first, month_first, has_points = read_spellings(frame["time"].set(~is_spelt.fill_null(False), None))
        if self._how not in _ORDERS:
            month_first = day_first.zip_with(has_points, month_first)  # Where points divide a date, the day is first.
            self._study_order(frame, day_first, month_first)
        order = self._how if self._how in _ORDERS else next(iter(self._proofs), None)
        moments = month_first if order == "month-first" else day_first
        is_open = (day_first != month_first).fill_null(False) & (order is None)
        if (waiting := frame.filter(is_open)).height:
            advice = self._advice("say which with --dates day-first or --dates month-first")
            doubt = f"{self._example(waiting)} may have the day or the month first, and no other row tells; {advice}"
            self._doubts.setdefault("order", doubt)
        return self._respelt(frame, moments).remove(is_open), waiting

    def _study_order(self, frame: pl.DataFrame, day_first: pl.Series, month_first: pl.Series) -> None:
        for order, fits, other in (("day-first", day_first, month_first), ("month-first", month_first, day_first)):
            if (proofs := frame.filter(fits.is_not_null() & other.is_null())).height:
                self._proofs.setdefault(order, self._example(proofs))
        if len(self._proofs) > 1:
            advice = self._advice("mend them, or choose with --dates day-first or --dates month-first")
            day, month = (self._proofs[order] for order in _ORDERS)
            raise BadInput(f"{day} has the day first, but {month} the month; {advice}")

    def _respelt(self, frame: pl.DataFrame, moments: pl.Series) -> pl.DataFrame:
        if not moments.has_nulls():
            return frame.with_columns(time=moments.cast(pl.Datetime("ms")))
        time = pl.coalesce(
            pl.when(_TIME.str.contains(_STANDARD)).then(_TIME),
            pl.when(_TIME.str.contains(THOUSANDS)).then(_TIME.str.replace_all(r"\D", "")),
            pl.when(_TIME.str.contains(_NUMBER)).then(_TIME.str.replace(",", ".")),
            pl.lit(moments).cast(pl.String) + "e-3",  # In seconds, whose unit is never in doubt.
        )
        if self._how != "unix":
            advice = self._advice("export it again in full, or accept it with --dates unix")
            frame = refuse(frame, _TIME.str.contains(_ROUNDED), "time", f"which a spreadsheet has rounded; {advice}")
        advice = self._advice("describe it with --dates, as in --dates '%d.%m.%Y %H.%M'")
        frame = refuse(frame, time.is_null(), "time", f"which is no time that we know; {advice}")
        return frame.with_columns(time=time)

    def _example(self, rows: pl.DataFrame) -> str:
        return f"{self._place(rows[ROW][0])}: the time {rows['time'][0]}"

    def _advice(self, for_file: str) -> str:
        return for_file if self._is_file else "convert the times to datetimes first"
