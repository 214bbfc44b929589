"""Columns of text cross between kernels and Polars as Arrow's string views, without a copy.

A view is two words. The first has the length and the first four bytes. The second has the next eight, or, for a text
of over twelve, the number of its buffer and where it starts there.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, load_word, word_at
from competencerank.containers import Array
from competencerank.containers.keys import u64

if TYPE_CHECKING:
    import polars as pl

LONGEST_INLINE = 12
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_HALF, _LOW_HALF = u64(32), _LOW_BYTES[4]


class Column(NamedTuple):
    """Values where Polars keeps them."""

    words: Array  # A view or a 64-bit number for each row. This keeps the buffers alive too.
    is_there: Array  # 0 or -1. As a mask it takes no branch, which would make vector loops slow.
    buffers: Array  # The addresses of those that hold long texts.

    @property
    def has_numbers(self) -> bool:
        return len(self.words) == len(self.is_there)

    def lengths(self) -> Array:
        """Of the texts."""
        lengths: Array = self.words.view(np.int32)[::4].copy()
        lengths &= self.is_there
        return lengths


def chunks_of(series: "pl.Series") -> Iterator[Column]:
    """Of a column of texts or of 64-bit numbers."""
    import nanoarrow

    for array in filter(len, nanoarrow.c_array_stream(series)):
        view, start, end = array.view(), array.offset, array.offset + len(array)
        if array.null_count:
            bits = np.frombuffer(view.buffer(0), np.uint8)[start >> 3 : end + 7 >> 3]
            is_there = -np.unpackbits(bits, bitorder="little")[start & 7 :][: len(array)].view(np.int8)
        else:
            is_there = np.full(len(array), -1, np.int8)
        width = 1 if series.dtype.is_integer() else 2
        words = np.frombuffer(view.buffer(1), np.uint64)[width * start : width * end]
        yield Column(words, is_there, np.array(array.buffers[2:-1], np.int64))


def to_series(heap: Array, start: Array, length: Array) -> "pl.Series":
    """Spans of UTF-8 as a column, null where empty. The heap is under 2 GiB, and has twelve bytes after each start."""
    views = np.empty(2 * len(start), np.uint64)
    _write_views(heap, start, length, views)
    return from_views(heap, views, length)


def from_views(heap: Array, views: Array, length: Array) -> "pl.Series":
    import nanoarrow
    import polars as pl

    heaps = [heap] if length.max(initial=0) > LONGEST_INLINE else []
    buffers = [
        np.packbits(length != 0, bitorder="little"),
        views.view(np.uint8),
        *heaps,
        np.array([*map(len, heaps)], np.int64),
    ]
    return pl.Series(nanoarrow.c_array_from_buffers(nanoarrow.string_view(), len(length), buffers))


@inline
def view_of(heap: Array, at: int, size: int) -> tuple[Any, Any]:
    first = u64(size) | (load_word(heap, at) & _LOW_BYTES[u64(min(size, 4))]) << _HALF
    rest = load_word(heap, at + 4) & _LOW_BYTES[u64(min(max(size - 4, 0), 8))]
    return first, rest if size <= LONGEST_INLINE else u64(at) << _HALF


@kernel
def _write_views(heap: Array, start: Array, length: Array, views: Array) -> None:
    for row in range(len(start)):
        views[2 * row], views[2 * row + 1] = view_of(heap, int(np.int64(start[row])), int(np.int64(length[row])))


@inline
def view_at(column: Column, row: int) -> tuple[Any, Any]:
    """That of an empty text for a null."""
    return column.words[2 * row] & u64(np.int64(column.is_there[row])), column.words[2 * row + 1]


@inline
def view_length(first: Any) -> int:
    return int(np.int64(first & _LOW_HALF))


@inline
def inline_text(first: Any, second: Any) -> tuple[Any, Any]:
    """The text that is in a view itself, as two words."""
    return first >> _HALF | second << _HALF, second >> _HALF


@inline
def text_address(second: Any, buffers: Array) -> Any:
    return buffers[second & _LOW_HALF] + np.int64(second >> _HALF)


@inline
def copy_view(first: Any, second: Any, buffers: Array, words: Array, at: int) -> int:
    """Copy a text and a zero byte to whole words, of which two are always written. Returns their end."""
    length = view_length(first)
    if length <= LONGEST_INLINE:
        words[u64(at)], words[u64(at + 1)] = inline_text(first, second)
    else:
        text = text_address(second, buffers)
        for word in range(length >> 3):
            words[u64(at + word)] = word_at(text + 8 * word)
        # The last eight bytes, since there may be nothing to read after them.
        words[u64(at + (length >> 3))] = word_at(text + length - 8) >> u64(8) >> u64(56 - 8 * (length & 7))
    return at + (length >> 3) + 1
