"""Takes the time of day out of times in any spelling, so that few distinct texts are left to parse."""

import numpy as np
import polars as pl

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.events.scanning.arrow import Column, chunks_of, copy_view, to_series, view_at, view_length
from competencerank.events.scanning.syntax import COLON, COMMA, LOWER_CASE, POINT, SPACE, ZERO, byte, is_digit
from competencerank.times import HOUR, MINUTE, SECOND

_LETTER_T, _ASCII = ord("t"), 0x80


def set_clocks_back(times: pl.Series) -> tuple[pl.Series, Array]:
    """Each with its clock at 0, 1, 12 or 13 o'clock, where AM and PM still mean the same, and the milliseconds lost."""
    (column,) = chunks_of(times.rechunk())
    lengths = column.lengths()
    words = np.zeros(int(lengths.sum()) // 8 + len(times) + 2, np.uint64)
    starts, lost = np.zeros((2, len(times)), np.int64)
    _set_all_back(column, words, words.view(np.uint8), starts, lost)
    return to_series(words.view(np.uint8), starts, lengths), lost


@kernel
def _set_all_back(column: Column, words: Array, data: Array, starts: Array, lost: Array) -> None:
    """`words` and `data` are the same memory."""
    used = 0
    for row in range(len(starts)):
        first, second = view_at(column, row)
        start = starts[row] = 8 * used
        used = copy_view(first, second, column.buffers, words, used)
        data[start + view_length(first)] = 0
        for at in range(start + 1, start + view_length(first)):
            if _is_part(data, at, 5) and is_digit(data, at - 1):
                hour = at - 2 if at - 2 >= start and is_digit(data, at - 2) else at - 1
                before = byte(data, hour - 1) if hour > start else SPACE
                if not SPACE < before < _ASCII or before | LOWER_CASE == _LETTER_T:
                    lost[row] = _set_back(data, hour, at)
                    break


@inline
def _is_part(data: Array, at: int, most_tens: int) -> bool:
    """A colon and just two digits."""
    has_tens = byte(data, at) == COLON and 0 <= byte(data, at + 1) - ZERO <= most_tens
    return bool(has_tens and is_digit(data, at + 2) and not is_digit(data, at + 3))


@inline
def _take_digits(data: Array, start: int, end: int) -> int:
    """Their value. Zeros stay behind."""
    value = 0
    for at in range(start, end):
        value, data[at] = 10 * value + byte(data, at) - ZERO, ZERO
    return value


@inline
def _set_back(data: Array, start: int, colon: int) -> int:
    hour = _take_digits(data, start, colon)
    past = max(hour % 12 - 1, 0)
    data[start], data[colon - 1] = ZERO + (hour - past) // 10, ZERO + (hour - past) % 10
    lost = past * HOUR + _take_digits(data, colon + 1, colon + 3) * MINUTE
    if _is_part(data, colon + 3, 6):
        lost += _take_digits(data, colon + 4, colon + 6) * SECOND
        if byte(data, colon + 6) in (POINT, COMMA) and is_digit(data, colon + 7):
            at, worth = colon + 7, SECOND // 10
            while is_digit(data, at):
                lost, at, worth = lost + _take_digits(data, at, at + 1) * worth, at + 1, worth // 10
    return lost
