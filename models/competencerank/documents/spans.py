"""Kernels on texts that are known by their spans.

A span is one number: the word of a heap at which a text starts, above its length in bytes. 0 is no text. Whatever fills
a text's last word means nothing. `SLACK` words follow the last text, so that short ones are handled without a loop.
"""

from typing import Any

import numpy as np

from competencerank.compiled import below, inline, kernel, load_word, matches, move
from competencerank.containers import Array
from competencerank.containers.keys import mix, u64
from competencerank.events.scanning.arrow import Column, copy_view, view_at, view_length, view_of

START_BITS, PART = 32, (1 << 31) - 1
SLACK = 9
_STEP = 32
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


@inline
def span_of(word: int, length: int) -> int:
    return word << START_BITS | length


@inline
def _parts(span: Any) -> tuple[int, int]:
    return span >> START_BITS & PART, span & PART


@inline
def put_bytes(target: Array, to: int, source: Array, start: int, length: int) -> None:
    """It writes a little more, and reads as much."""
    move(target, to, source, start, _STEP)
    done = _STEP
    while done < length:
        move(target, to + done, source, start + done, _STEP)
        done += _STEP


@inline
def _agree(words: Array, one: int, other: int, length: int) -> Any:
    return (words[u64(one)] ^ words[u64(other)]) & _LOW_BYTES[u64(min(length, 8))] == 0


@kernel
def mark_among(words: Array, spans: Array, texts: Array, as_starts: bool, found: Array) -> None:
    for text in texts:
        wanted, size = _parts(text)
        longest = PART if as_starts else size
        for row in range(len(spans)):
            start, length = _parts(spans[row])
            fits, word = (size <= length) & (length <= longest) & (start > 0) & _agree(words, start, wanted, size), 1
            while 8 * word < size and fits:
                fits, word = _agree(words, start + word, wanted + word, size - 8 * word), word + 1
            found[row] |= fits


@kernel
def mark_with(data: Array, spans: Array, first: int, last: int, is_inside: bool, found: Array) -> None:
    """The texts that have a byte inside a range of ASCII, or else one outside it."""
    for row in range(len(spans)):
        (start, left), hits = _parts(spans[row]), u64(0)
        at = 8 * start
        while True:
            inside = (below(data, at, last) | matches(data, at, last)) & ~below(data, at, first)
            hits |= (inside if is_inside else ~inside) & (~u64(0) if left >= 64 else (u64(1) << u64(left)) - u64(1))
            if left <= 64:
                break
            at, left = at + 64, left - 64
        found[row] = hits != 0


@kernel
def cut_texts(data: Array, spans: Array, characters: int, starts: Array) -> None:
    for row in range(len(spans)):
        (start, length), size, left = _parts(spans[row]), 0, characters
        while size < length and (left or data[u64(8 * start + size)] & 0xC0 == 0x80):
            size, left = size + 1, left - (data[u64(8 * start + size)] & 0xC0 != 0x80)
        starts[row] = span_of(start, size)


@kernel
def member_key(data: Array, start: int, length: int) -> Any:
    """A hash that takes a short name in one step. Eight more bytes must follow."""
    key, end = u64(length) << u64(59), start + length
    while end - start > 7:
        key, start = mix(key ^ load_word(data, start)), start + 8
    return key ^ load_word(data, start) & _LOW_BYTES[u64(end - start)]


def name_key(name: str) -> int:
    encoded = name.encode(errors="surrogatepass")
    return int(member_key(np.frombuffer(encoded + bytes(8), np.uint8), 0, len(encoded)))


@kernel
def write_keys(data: Array, spans: Array, skipped: int, keys: Array) -> None:
    for row in range(len(spans)):
        start, length = _parts(spans[row])
        keys[row] = mix(~member_key(data, 8 * start + skipped, length - skipped)) if start else u64(0)


@kernel
def words_needed(spans: Array) -> int:
    count = 0
    for row in range(len(spans)):
        count += ((spans[row] & PART) >> 3) + (spans[row] != 0)
    return count


@kernel
def copy_texts(source: Array, spans: Array, data: Array, used: int, copies: Array) -> int:
    """From one heap to another. Returns the new `used`."""
    for row in range(len(spans)):
        start, length = _parts(spans[row])
        put_bytes(data, 8 * used, source, 8 * start, length)
        copies[row], used = span_of(used, length) * (start > 0), used + ((length + 7) >> 3)
    return used


@kernel
def join_texts(data: Array, used: int, items: Array, firsts: Array, separator: int, spans: Array) -> int:
    """One text of the items from each of `firsts` to the next. A separator of 0 is none. Returns the new `used`."""
    for row in range(len(spans)):
        at = 8 * used
        for item in range(firsts[row], firsts[row + 1]):
            if separator and item > firsts[row]:
                data[u64(at)], at = separator, at + 1
            start, length = _parts(items[u64(item)])
            put_bytes(data, at, data, 8 * start, length)
            at += length
        spans[row], used = span_of(used, min(at - 8 * used, PART)), (at + 7) >> 3
    return used


@kernel
def read_views(column: Column, words: Array, used: int, spans: Array) -> int:
    """Copy a column of Polars onto the heap. Returns the new `used`."""
    for row in range(len(spans)):
        first, second = view_at(column, row)
        spans[row] = span_of(used, view_length(first)) & column.is_there[row]
        used = copy_view(first, second, column.buffers, words, used)
    return used


@kernel
def write_views(data: Array, spans: Array, views: Array) -> None:
    for row in range(len(spans)):
        start, length = _parts(spans[row])
        views[2 * row], views[2 * row + 1] = view_of(data, 8 * start, length)
