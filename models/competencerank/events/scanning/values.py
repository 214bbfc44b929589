"""The meaning of a field's bytes: a kind, a time or a total. Numbers are read in decimal, never through a float."""

from typing import Any

import numpy as np

from competencerank.compiled import inline, kernel, load_word, trailing_zeros
from competencerank.containers import Array
from competencerank.containers.keys import u64
from competencerank.events.kinds import SPELLINGS
from competencerank.events.scanning.syntax import (
    COLON,
    COMMA,
    LOWER_CASE,
    MINUS,
    PLUS,
    POINT,
    SPACE,
    ZERO,
    byte,
    first_bytes,
    is_digit,
    skip_digits,
    skip_fraction,
    word_of,
)
from competencerank.settings import EXCERPT_LENGTH
from competencerank.times import DAY, EARLIEST, FOREVER, HOUR, MINUTE, NEVER, SECOND

_LETTER_T, _LETTER_Z = b"tz"
_ALL_LOWER_CASE = word_of(b" " * 8)
_KIND_WORDS = [word_of(name.encode()) | _ALL_LOWER_CASE for name in SPELLINGS]
_SLOTS = u64(next(size for size in range(1, 999) if len({word % u64(size) for word in _KIND_WORDS}) == len(SPELLINGS)))
_KINDS = np.zeros((int(_SLOTS), 3), np.uint64)  # Each spelling has a slot to itself: its start, its end and its kind.
_KINDS[np.array(_KIND_WORDS) % _SLOTS] = [
    (word, len(name) << 8 | ord(name[-1]), SPELLINGS[name]) for word, name in zip(_KIND_WORDS, SPELLINGS, strict=True)
]
_FLAGS = {b"true": 1, b"1": 1, b"false": 0, b"0": 0}
_FLAG_WORDS = np.array([word_of(word) | _ALL_LOWER_CASE for word in _FLAGS])
_FLAG_VALUES = np.array(list(_FLAGS.values()))
_POWERS = 10 ** np.arange(19)
_DAYS_BEFORE = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_ZEROS, _PAST_NINE, _TOPS, _LOW_SEVEN = (word_of(bytes([value]) * 8) for value in (ZERO, 0x80 - 10, 0x80, 0x7F))


@inline
def non_digits(word: Any) -> Any:
    """The top bit of each of its bytes that is no digit."""
    return ((((word ^ _ZEROS) & _LOW_SEVEN) + _PAST_NINE) | word) & _TOPS


@inline
def _eight_digits(word: Any) -> int:
    """Their value: neighbours are joined into pairs, then fours, then all."""
    word = (word ^ _ZEROS) * u64(10 << 8 | 1) >> u64(8) & u64(0x00FF00FF00FF00FF)
    word = word * u64(100 << 16 | 1) >> u64(16) & u64(0x0000FFFF0000FFFF)
    return int(np.int64(word * u64(10_000 << 32 | 1) >> u64(32)))


@inline
def spell_digits(value: Any) -> Any:
    """A number below 10**8 as a word of eight digits, and how many follow the leading zeros."""
    upper = value * u64(109_951_163) >> u64(40)  # Divided by 10,000.
    fours = upper | (value - upper * u64(10_000)) << u64(32)
    hundreds = fours * u64(10_486) >> u64(20) & u64(0x0000007F0000007F)
    pairs = hundreds | (fours - hundreds * u64(100)) << u64(16)
    tens = pairs * u64(103) >> u64(10) & u64(0x000F000F000F000F)
    digits = tens | (pairs - tens * u64(10)) << u64(8)
    return digits | _ZEROS, 8 - np.int64(trailing_zeros(digits) >> u64(3))


@inline
def read_kind(data: Array, start: int, length: int) -> Any:
    """Its number, or -1."""
    word = first_bytes(data, start, min(length, 8)) | _ALL_LOWER_CASE
    ending = length << 8 | byte(data, start + length - 1) | LOWER_CASE
    slot = word % _SLOTS
    return np.int64(_KINDS[slot, 2]) if _KINDS[slot, 0] == word and _KINDS[slot, 1] == u64(ending) else -1


@kernel
def read_flag(data: Array, start: int, length: int) -> Any:
    """1, 0, or -1 if it is neither true nor false."""
    word = first_bytes(data, start, min(length, 8)) | _ALL_LOWER_CASE
    for spelling in range(len(_FLAG_WORDS)):
        if _FLAG_WORDS[spelling] == word:
            return _FLAG_VALUES[spelling]
    return -1


@kernel
def excerpt_bytes(data: Array, start: int, length: int) -> int:
    """How many bytes the first characters of a post's text take."""
    characters = 0
    for offset in range(length):
        characters += byte(data, start + offset) & 0xC0 != 0x80
        if characters > EXCERPT_LENGTH:
            return offset
    return length


@kernel
def _read_decimal(data: Array, start: int, end: int) -> tuple[int, int]:
    """An unsigned number as its first 18 digits and a power of ten. The digits are -1 if it is not one."""
    digits, power, at = 0, 0, start
    if at + 8 <= end and not non_digits(load_word(data, at)):
        digits, at = _eight_digits(load_word(data, at)), at + 8
    while is_digit(data, at) and at < end:
        if digits < 10**17:
            digits = digits * 10 + byte(data, at) - ZERO
        else:
            power += 1
        at += 1
    if at == end and at > start:
        return digits, power
    if at == start or skip_fraction(data, at) != end:
        return -1, 0
    if byte(data, at) == POINT:
        at += 1
        while is_digit(data, at):
            if digits < 10**17:
                digits, power = digits * 10 + byte(data, at) - ZERO, power - 1
            at += 1
    exponent = 0
    for place in range(at + 1, end):
        if is_digit(data, place):
            exponent = min(exponent * 10 + byte(data, place) - ZERO, 10**7)
    return digits, power + (-exponent if byte(data, at + 1) == MINUS else exponent)


@inline
def _scale(digits: int, power: int) -> tuple[Any, Any]:
    """The whole part of digits times a power of ten, at most FOREVER, and whether nothing was cut off."""
    if power < 0:
        divisor = _POWERS[min(-power, 18)]
        return digits // divisor, digits % divisor == 0
    factor = _POWERS[min(power, 18)]
    return (digits * factor if float(digits) * factor < FOREVER else FOREVER), True


@kernel
def read_total(data: Array, start: int, length: int) -> Any:
    """Its value, or -1."""
    digits, power = _read_decimal(data, start, start + length)
    value, is_whole = _scale(digits, power)
    return value if digits >= 0 and is_whole else -1


@inline
def unix_time(digits: int, power: int, is_negative: bool) -> Any:
    """Milliseconds, from a number whose size gives its unit."""
    if digits < 0:
        return NEVER
    if power == 0 and digits <= 10**14:  # Whole seconds or milliseconds, which nearly all are.
        return (-digits if is_negative else digits) * (1 if digits > 10**11 else SECOND)
    size = _scale(digits, power)[0]
    time, is_whole = _scale(digits, power + 3 - 3 * ((size > 10**11) + (size > 10**14) + (size > 10**17)))
    return -time - (not is_whole) if is_negative else time


@inline
def _two_digits(data: Array, at: int) -> Any:
    """Their value, or one that fails every range check."""
    is_number = is_digit(data, at) and is_digit(data, at + 1)
    return (byte(data, at) - ZERO) * 10 + byte(data, at + 1) - ZERO if is_number else 10**5


@inline
def _read_date(data: Array, at: int) -> Any:
    year = _two_digits(data, at) * 100 + _two_digits(data, at + 2)
    month, day = _two_digits(data, at + 5), _two_digits(data, at + 8)
    if not (1 <= year <= 9999 and 1 <= month <= 12 and byte(data, at + 7) == MINUS):
        return NEVER
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= _DAYS_BEFORE[month] - _DAYS_BEFORE[month - 1] + (is_leap and month == 2):
        return NEVER
    past = year - 1
    days = past * 365 + past // 4 - past // 100 + past // 400 + _DAYS_BEFORE[month - 1] + (is_leap and month > 2)
    return EARLIEST + (days + day - 1) * DAY


@inline
def _read_zone(data: Array, at: int, end: int) -> Any:
    """How far the zone is ahead of UTC, or NEVER."""
    sign, length = byte(data, at), end - at
    if length == 0 or (length == 1 and sign | LOWER_CASE == _LETTER_Z):
        return 0
    if sign not in (PLUS, MINUS) or not (length in (3, 5) or (length == 6 and byte(data, at + 3) == COLON)):
        return NEVER
    hours, minutes = _two_digits(data, at + 1), _two_digits(data, end - 2) if length > 3 else 0
    if hours > 23 or minutes > 59:
        return NEVER
    return (hours * HOUR + minutes * MINUTE) * (1 if sign == PLUS else -1)


@kernel
def _read_calendar_time(data: Array, start: int, end: int) -> Any:
    date = _read_date(data, start)
    if date == NEVER or end == start + 10:
        return date
    divider = byte(data, start + 10)
    if end < start + 16 or not (divider == SPACE or divider | LOWER_CASE == _LETTER_T):
        return NEVER
    hour, minute, second, millisecond, at = (
        _two_digits(data, start + 11),
        _two_digits(data, start + 14),
        0,
        0,
        start + 16,
    )
    if at + 3 <= end and byte(data, at) == COLON:
        second, at = _two_digits(data, at + 1), at + 3
        if at + 1 < end and byte(data, at) in (POINT, COMMA) and is_digit(data, at + 1):
            first, at = at + 1, skip_digits(data, at + 1)
            for place in range(first, first + 3):
                millisecond = millisecond * 10 + (byte(data, place) - ZERO if place < at else 0)
    zone = _read_zone(data, at, end)
    if hour > 23 or minute > 59 or second > 60 or zone == NEVER or byte(data, start + 13) != COLON:
        return NEVER
    return date + hour * HOUR + minute * MINUTE + second * SECOND + millisecond - zone


@inline
def read_time(data: Array, start: int, length: int) -> Any:
    """Milliseconds since 1970; below EARLIEST if it is not a time."""
    if length >= 10 and byte(data, start + 4) == MINUS and is_digit(data, start + 3):
        return _read_calendar_time(data, start, start + length)
    is_negative = byte(data, start) == MINUS
    digits, power = _read_decimal(data, start + is_negative, start + length)
    return unix_time(digits, power, is_negative)
