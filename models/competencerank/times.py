"""Times and durations. Inside the engine both are whole milliseconds; times count from 1970 in UTC."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from time import time_ns

from competencerank.errors import BadInput

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

# Beyond every real time, yet safe to add to one in 64 bits.
FOREVER = 1 << 60
NEVER = -FOREVER
EARLIEST = -62_135_596_800_000  # 0001-01-01

_UNITS = {"w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_LONGEST = 36_525 * DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLAIN_EPOCH = _EPOCH.replace(tzinfo=None)  # A zone takes as long to write as all the rest.
_MILLISECOND = timedelta(milliseconds=1)


def now() -> int:
    return time_ns() // 1_000_000


def parse_duration(text: str) -> int:
    """Read a length of time such as `90s`, `1.5h` or `30d`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|[smhdw])", str(text).strip())
    length = int(Decimal(match[1]) * _UNITS[match[2]]) if match else 0
    if not 0 < length <= _LONGEST:
        raise BadInput(f"{text!r} is not a duration from 1ms to 100 years; write it like 90s, 15m, 24h, 30d or 2w")
    return length


def format_duration(length: int) -> str:
    unit = next(unit for unit, size in _UNITS.items() if length % size == 0 and unit != "w")
    return f"{length // _UNITS[unit]}{unit}"


def roughly(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"


def to_datetime(time: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=max(time, EARLIEST))


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def format_time(time: int) -> str:
    """RFC 3339, with milliseconds only where there are some."""
    moment = _PLAIN_EPOCH + _MILLISECOND * max(time, EARLIEST)
    return moment.isoformat("T", "milliseconds" if time % SECOND else "seconds") + "Z"
