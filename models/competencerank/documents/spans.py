"""Kernels on texts that are known by their spans.

A span is one number: the word of a heap at which a text starts, above its length in bytes. 0 is no text. Two more words
must follow the last text, and whatever fills a text's last word means nothing.
"""

from typing import Any

import numpy as np

from competencerank.compiled import inline, kernel, load_word
from competencerank.containers import Array
from competencerank.containers.keys import mix, u64
from competencerank.events.scanning.arrow import Column, copy_view, view_at, view_length, view_of

START_BITS, PART = 32, (1 << 31) - 1
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


@inline
def span_of(word: int, length: int) -> int:
    return word << START_BITS | length


@inline
def _parts(span: Any) -> tuple[int, int]:
    return span >> START_BITS & PART, span & PART


@inline
def _agree(words: Array, one: int, other: int, length: int) -> Any:
    differs = u64(0)
    while length > 8 and not differs:
        differs, one, other, length = words[u64(one)] ^ words[u64(other)], one + 1, other + 1, length - 8
    return differs == 0 and (words[u64(one)] ^ words[u64(other)]) & _LOW_BYTES[u64(length)] == 0


@kernel
def mark_among(words: Array, spans: Array, texts: Array, as_starts: bool, found: Array) -> None:
    for text in texts:
        wanted, size = _parts(text)
        for row in range(len(spans)):
            start, length = _parts(spans[row])
            if length == size or (as_starts and length > size):
                found[row] |= _agree(words, start, wanted, size) & (start > 0)


@kernel
def mark_with(data: Array, spans: Array, is_wanted: Array, found: Array) -> None:
    """The texts that have any of some bytes."""
    for row in range(len(spans)):
        start, length = _parts(spans[row])
        has_one = False
        for at in range(8 * start, 8 * start + length):
            has_one |= is_wanted[data[u64(at)]]
        found[row] = has_one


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
def copy_texts(source: Array, spans: Array, words: Array, used: int, copies: Array) -> int:
    """From one heap to another. Returns the new `used`."""
    for row in range(len(spans)):
        start, length = _parts(spans[row])
        copies[row], words[u64(used)] = span_of(used, length) if start else 0, source[u64(start)]
        for word in range(1, (length + 7) >> 3):
            words[u64(used + word)] = source[u64(start + word)]
        used += (length + 7) >> 3
    return used


@inline
def _append(words: Array, at: int, word: Any) -> None:
    """Write eight bytes from any byte on."""
    place, kept = u64(at >> 3), u64(at & 7)
    words[place] = words[place] & _LOW_BYTES[kept] | word << u64(8) * kept
    words[place + u64(1)] = word >> u64(1) >> u64(63) - u64(8) * kept


@kernel
def join_texts(words: Array, used: int, items: Array, firsts: Array, separator: int, spans: Array) -> int:
    """One text of the items from each of `firsts` to the next. A separator of 0 is none. Returns the new `used`."""
    for row in range(len(spans)):
        at = 8 * used
        for item in range(firsts[row], firsts[row + 1]):
            if separator and item > firsts[row]:
                _append(words, at, u64(separator))
                at += 1
            start, length = _parts(items[u64(item)])
            for word in range((length + 7) >> 3):
                _append(words, at + 8 * word, words[u64(start + word)])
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
