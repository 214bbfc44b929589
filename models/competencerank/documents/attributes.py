"""The attributes of each <row .../> in some XML, as columns. References such as &amp; are left as they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.documents.heap import Heap
from competencerank.documents.scanning import PADDING, skip_long_plain
from competencerank.documents.spans import SLACK, member_key, name_key, put_bytes, span_of
from competencerank.events.scanning.syntax import (
    LINE_FEED,
    QUOTE_MARK,
    SPACE,
    byte,
    first_bytes,
    skip_multibyte,
    word_of,
)

_LESS, _GREATER, _SLASH, _EQUALS, _APOSTROPHE = b"<>/='"
_ROW = word_of(b"<row")
_BROKEN, _NOT_UTF8, _FULL = -1, -2, -3
_USUAL_ROW, _SHORTEST_ROW = 64, len("<row ")


class XmlRows(NamedTuple):
    heap: Heap
    columns: Array  # Of spans.
    lines: Array  # Where each starts, from 0.
    is_whole: Array
    line_feeds: int


class _Found(NamedTuple):
    heap: Array
    spans: Array
    lines: Array
    is_whole: Array


def read_xml_rows(texts: Sequence[bytes], names: Sequence[str]) -> XmlRows:
    """Each text has whole rows, and then `PADDING` zeros. Anything between the rows is passed over.

    Raises `UnicodeError` if a value is not UTF-8.
    """
    size, keys = sum(map(len, texts)), np.array([*map(name_key, names)], np.uint64)
    # A value and its name take five bytes at least.
    for most, words in (size // _USUAL_ROW, size // 32), (size // _SHORTEST_ROW, size // 4):
        spans = np.empty((len(names), most), np.int64)
        heap = np.empty(words + 2 * SLACK, np.uint64)
        found = _Found(heap.view(np.uint8), spans, np.empty(most, np.int64), np.empty(most, np.bool_))
        totals = (0, 1, 0)
        for text in texts:
            totals = _scan_rows(np.frombuffer(text, np.uint8), keys, found, totals)
        if totals[0] != _FULL:
            break
    rows, used, line_feeds = totals
    if rows == _NOT_UTF8:
        raise UnicodeError("the text is not UTF-8")
    return XmlRows(Heap(heap, used), spans[:, :rows], found.lines[:rows], found.is_whole[:rows], line_feeds)


@inline
def _skip_value(data: Array, at: int, quote: int) -> tuple[int, int]:
    """Where it ends, and how many line feeds it has."""
    breaks = 0
    while 0 <= at < len(data) - PADDING:
        at = skip_long_plain(data, at) if quote == QUOTE_MARK else at
        if byte(data, at) == quote:
            return at, breaks
        breaks += byte(data, at) == LINE_FEED
        at = at + 1 if byte(data, at) < 0x80 else skip_multibyte(data, at)
    return _NOT_UTF8 if at < 0 else _BROKEN, 0


@inline
def _scan_row(data: Array, at: int, keys: Array, found: _Found, row: int, used: int) -> tuple[int, int, int]:
    """From after the tag's name. Returns its end or a fault, how many line feeds it has, and the new `used`."""
    breaks = 0
    while at < len(data) - PADDING:
        mark = byte(data, at)
        if mark == _GREATER:
            return at, breaks, used
        if mark <= SPACE or mark == _SLASH:
            at, breaks = at + 1, breaks + (mark == LINE_FEED)
            continue
        name = at
        while byte(data, at) > SPACE and byte(data, at) not in (_EQUALS, _LESS):
            at += 1
        key, quote, start = member_key(data, name, at - name), byte(data, at + 1), at + 2
        if byte(data, at) != _EQUALS or quote not in (QUOTE_MARK, _APOSTROPHE):
            break
        at, more = _skip_value(data, start, quote)
        if at < 0:
            return at, 0, used
        for column in range(len(keys)):
            if keys[column] == key:
                if 8 * (used + SLACK) + at - start > len(found.heap):
                    return _FULL, 0, used
                found.spans[column, row] = span_of(used, at - start) if at > start else 0
                put_bytes(found.heap, 8 * used, data, start, at - start)
                used += (at - start + 7) >> 3
        at, breaks = at + 1, breaks + more
        if byte(data, at) > SPACE and byte(data, at) not in (_SLASH, _GREATER):
            break
    return _BROKEN, 0, used


@kernel
def _scan_rows(data: Array, keys: Array, found: _Found, totals: tuple[int, int, int]) -> tuple[int, int, int]:
    """Adds to the totals of rows, words of the heap and lines. The first becomes a fault if all must stop."""
    (row, used, line), at = totals, 0
    while at < len(data) - PADDING and row >= 0:
        if first_bytes(data, at, 4) == _ROW and byte(data, at + 4) <= SPACE:
            if row == len(found.lines):
                return _FULL, 0, 0
            for column in range(len(keys)):
                found.spans[column, row] = 0
            end, breaks, filled = _scan_row(data, at + 4, keys, found, row, used)
            found.lines[row], found.is_whole[row] = line, end >= 0
            if end >= 0:
                at, line, used = end, line + breaks, filled
            row = row + 1 if end >= _BROKEN else end
        line += byte(data, at) == LINE_FEED
        at += 1
    return row, used, line
