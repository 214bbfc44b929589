"""Divides CSV and the like into cells.

Libraries that are as quick fail a whole block, or lose rows, on one stray quotation mark, and know no line numbers.
Well-formed text is divided as by Python's `csv`, with padding removed.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from competencerank.compiled import inline, kernel, matches, trailing_zeros
from competencerank.containers import Array
from competencerank.containers.keys import u64
from competencerank.events.faults import MAX_LINE
from competencerank.events.scanning.arrow import from_views, view_of
from competencerank.events.scanning.lines import count_lines
from competencerank.events.scanning.syntax import LINE_FEED, QUOTE_MARK, RETURN, SPACE, TAB, byte
from competencerank.events.tables.rows import ROW

_Stops = tuple[int, Any]  # Where 64 bytes start, and a bit for each stop among them that is still ahead.
_PADDING = 64
_OPEN_QUOTE, _TOO_LONG = -1, -2  # Any other fault is the number of cells in a row that has too many.
_CAUSES = {_OPEN_QUOTE: "a quotation mark opens a cell here, and none closes it", _TOO_LONG: "the row is over 1 MiB"}


class CsvBlock(NamedTuple):
    cells: pl.DataFrame  # `ROW`, which is a row's first line, and the chosen columns. An empty cell is null.
    faults: list[tuple[int, str]]
    next_line: int
    rest: bytes  # The start of a row that may go on in the next block.


class _Output(NamedTuple):
    views: Array  # By chosen column and row.
    lengths: Array  # Likewise, up to 255.
    lines: Array
    faults: Array  # A line and a fault each.


def divide(text: bytes, separator: str, width: int, chosen: Mapping[str, int], line: int, is_last: bool) -> CsvBlock:
    """`text` is whole lines of UTF-8 from `line` on, with rows of `width` cells. `chosen` names some by position."""
    text += b"" if text.endswith(b"\n") else b"\n"
    size = len(text)
    heap = np.empty(2 * (size + _PADDING), np.uint8)  # The second half is for cells that had doubled quotation marks.
    heap[:size], heap[size : size + _PADDING] = np.frombuffer(text, np.uint8), LINE_FEED
    slots = np.full(width + 1, -1)
    slots[list(chosen.values())] = range(len(chosen))
    most = count_lines(np.frombuffer(text, np.uint8))
    views, lengths = np.empty((len(chosen), 2 * most), np.uint64), np.empty((len(chosen), most), np.uint8)
    found = _Output(views, lengths, np.empty(most, np.int64), np.empty((most, 2), np.int64))
    rows, faults, used, line = _divide(heap, size, ord(separator), slots, line, is_last, found)
    columns = {name: from_views(heap, views[at, : 2 * rows], lengths[at, :rows]) for at, name in enumerate(chosen)}
    causes = [
        (at, _CAUSES.get(fault) or f"the row has {fault} cells, and the header {width}; quote its text")
        for at, fault in found.faults[:faults].tolist()
    ]
    return CsvBlock(pl.DataFrame({ROW: pl.Series(found.lines[:rows])} | columns), causes, line, text[used:])


@inline
def _is_space(data: Array, at: int) -> bool:
    return bool(byte(data, at) <= SPACE and (byte(data, at) == SPACE or TAB <= byte(data, at) <= RETURN))


@inline
def _trimmed(data: Array, start: int, end: int) -> tuple[int, int]:
    while start < end and _is_space(data, end - 1):
        end -= 1
    while start < end and _is_space(data, start):
        start += 1
    return start, end


@inline
def _stops_from(data: Array, at: int, separator: int) -> _Stops:
    """A stop is a separator, a line feed or a quotation mark. No other byte needs a look of its own."""
    return at, matches(data, at, separator) | matches(data, at, LINE_FEED) | matches(data, at, QUOTE_MARK)


@inline
def _next_stop(data: Array, stops: _Stops, separator: int) -> tuple[int, _Stops]:
    start, ahead = stops
    while not ahead:
        start, ahead = _stops_from(data, start + 64, separator)
    return start + int(np.int64(trailing_zeros(ahead))), (start, ahead & ahead - u64(1))


@inline
def _cell_end(data: Array, stops: _Stops, separator: int) -> tuple[int, _Stops]:
    while True:
        at, stops = _next_stop(data, stops, separator)
        if byte(data, at) != QUOTE_MARK:
            return at, stops


@inline
def _closing_mark(data: Array, size: int, stops: _Stops, separator: int) -> tuple[int, int, bool, _Stops]:
    """From before a cell's opening mark. Returns its place or `size`, the line feeds, and if any mark was doubled."""
    breaks, has_marks, (at, stops) = 0, False, _next_stop(data, stops, separator)
    while True:
        at, stops = _next_stop(data, stops, separator)
        if byte(data, at) == QUOTE_MARK:
            if byte(data, at + 1) != QUOTE_MARK:
                return at, breaks, has_marks, stops
            has_marks, (at, stops) = True, _next_stop(data, stops, separator)
        elif at >= size:
            return size, breaks, has_marks, _stops_from(data, size, separator)
        else:
            breaks += byte(data, at) == LINE_FEED


@kernel
def _with_single_marks(data: Array, at: int, closing: int, size: int) -> tuple[int, int]:
    """Copy a quoted cell's content to the heap's second half. Returns its span there."""
    start = end = at + size + _PADDING
    while at < closing:
        data[end] = data[at]
        at, end = at + 1 + (byte(data, at) == QUOTE_MARK), end + 1
    return start, end


@inline
def _put(data: Array, start: int, end: int, slot: int, out: _Output, row: int) -> None:
    if slot >= 0:
        out.views[u64(slot), u64(2 * row)], out.views[u64(slot), u64(2 * row + 1)] = view_of(data, start, end - start)
        out.lengths[u64(slot), u64(row)] = min(end - start, 255)


@inline
def _read_row(data: Array, at: int, size: int, separator: int, slots: Array, out: _Output, row: int) -> tuple[int, ...]:
    """Returns its end, its number of cells, that without the empty last ones, its line feeds, and if it is sound."""
    cells = filled = breaks = 0
    is_sound, at, stops = True, at - 1, _stops_from(data, at, separator)
    while not cells or byte(data, at) != LINE_FEED:
        start, slot = at + 1, slots[u64(min(cells, len(slots) - 1))]
        while byte(data, start) == SPACE:
            start += 1
            stops = _stops_from(data, start, separator)
        if byte(data, start) == QUOTE_MARK:
            closing, more, has_marks, stops = _closing_mark(data, size, stops, separator)
            at, stops = _cell_end(data, stops, separator)
            breaks, end = breaks + more, at
            if closing == size or _trimmed(data, closing, at)[1] > closing + 1:
                is_sound = False
            elif has_marks and slot >= 0:
                start, end = _with_single_marks(data, start + 1, closing, size)
            else:
                start, end = start + 1, closing
        else:
            at, stops = _cell_end(data, stops, separator)
            end = at
        start, end = _trimmed(data, start, end)
        _put(data, start, end, slot, out, row)
        cells += 1
        filled = cells if end > start else filled
    for missing in range(cells, len(slots) - 1):
        _put(data, at, at, slots[missing], out, row)
    return at, cells, filled, breaks, int(is_sound)


@kernel
def _divide(
    data: Array, size: int, separator: int, slots: Array, line: int, is_last: bool, out: _Output
) -> tuple[int, int, int, int]:
    """Returns the numbers of rows and faults, how many bytes they took, and the line after them."""
    rows = faults = at = 0
    while at < size:
        end, cells, filled, breaks, is_sound = _read_row(data, at, size, separator, slots, out, rows)
        if end == size and not is_last and size - at <= MAX_LINE:
            break
        fault = _TOO_LONG if end - at > MAX_LINE else cells if filled >= len(slots) else 0
        if breaks and not is_sound:  # A stray mark has swallowed the lines below, which are rows of their own.
            fault, end, breaks = _OPEN_QUOTE, _cell_end(data, _stops_from(data, at, LINE_FEED), LINE_FEED)[0], 0
        if fault:
            out.faults[faults, 0], out.faults[faults, 1] = line, fault
            faults += 1
        elif filled:
            out.lines[rows] = line
            rows += 1
        at, line = end + 1, line + breaks + 1
    return rows, faults, at, line
