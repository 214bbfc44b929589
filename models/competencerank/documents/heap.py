"""The texts of one batch. A column of them is an array of spans, so choosing and moving texts is NumPy's work."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from competencerank.containers import Array
from competencerank.documents.spans import (
    PART,
    SLACK,
    START_BITS,
    copy_texts,
    cut_texts,
    join_texts,
    mark_among,
    mark_with,
    read_views,
    words_needed,
    write_keys,
    write_views,
)
from competencerank.events.scanning.arrow import Column, chunks_of, from_views

if TYPE_CHECKING:
    import polars as pl

_LIST = np.int64(-1 << 63)  # The mark of a span whose words are the spans of its items.
_MOST_WORDS = 1 << 29  # As far as a view of Arrow's can point.


class Heap:
    """It only grows, so a span stays good. 0 is no value, and a span below 0 is a list of texts."""

    def __init__(self, words: Array | None = None, used: int = 1) -> None:
        self._words, self._used = np.empty(1 << 8, np.uint64) if words is None else words, used
        self._constants: dict[str, int] = {}
        self._has_lists = False
        self._room(0)

    @classmethod
    def fitting(cls, columns: Iterable[Array]) -> "Heap":
        """An empty one with just the room to copy these columns to."""
        return cls(np.empty(1 + sum(map(words_needed, columns)) + SLACK, np.uint64))

    def constant(self, text: str) -> int:
        if text not in self._constants:
            size = len(encoded := text.encode())
            self._constants[text] = self._put(np.frombuffer(encoded + bytes(-size % 8), np.uint64)) << START_BITS | size
        return self._constants[text]

    def add(self, series: "pl.Series") -> Array:
        """A column of text."""
        spans, at = np.empty(len(series), np.int64), 0
        for chunk in chunks_of(series):
            rows = spans[at : (at := at + len(chunk.is_there))]
            words = self._room(int(chunk.lengths().sum()) // 8 + len(rows))
            self._used = read_views(chunk, words, self._used, rows)
        return spans

    def copy(self, source: "Heap", spans: Array) -> Array:
        """A column from another heap."""
        copies, words = np.empty(len(spans), np.int64), self._room(words_needed(source._texts(spans)))
        self._used = copy_texts(source._data, spans, words.view(np.uint8), self._used, copies)
        return copies

    def views(self, spans: Array) -> Column:
        """They hold until the heap next grows."""
        views = np.empty(2 * len(spans), np.uint64)
        write_views(self._data, self._texts(spans), views)
        return Column(views, -(spans != 0).view(np.int8), np.array([self._words.ctypes.data]))

    def series(self, spans: Array) -> "pl.Series":
        lengths = np.maximum(self.lengths(spans), spans != 0)  # An empty text is there too.
        return from_views(self._words[: self._used].view(np.uint8), self.views(spans).words, lengths)

    def lengths(self, spans: Array) -> Array:
        return self._texts(spans) & PART

    def start_of(self, spans: Array, characters: int) -> Array:
        starts = np.empty_like(spans)
        cut_texts(self._data, self._texts(spans), characters, starts)
        return starts

    def keys(self, spans: Array, skipped: int = 0) -> Array:
        """A hash of each text after so many bytes, by which it is compared. It is 0 where there is none."""
        keys = np.empty(len(spans), np.uint64)
        write_keys(self._data, self._texts(spans), skipped, keys)
        return keys

    def are_among(self, spans: Array, texts: Sequence[str], *, as_starts: bool = False) -> Array:
        """Which are one of the texts, or start with one."""
        found, wanted = np.zeros(len(spans), np.bool_), np.array([*map(self.constant, texts)], np.int64)
        mark_among(self._words, self._texts(spans), wanted, as_starts, found)
        return found

    def have_any(self, spans: Array, first: str, last: str, *, is_inside: bool = True) -> Array:
        """Which have a character in a range of ASCII, or else one outside it."""
        found = np.empty(len(spans), np.bool_)
        mark_with(self._data, self._texts(spans), ord(first), ord(last), is_inside, found)
        return found

    def joined(self, items: Array, firsts: Array, separator: str = "") -> Array:
        """One text of the items from each of `firsts` to the next."""
        spans, words = np.empty(len(firsts) - 1, np.int64), self._room(words_needed(self._texts(items)))
        self._used = join_texts(words.view(np.uint8), self._used, items, firsts, ord(separator or "\0"), spans)
        return spans

    def listed(self, items: Array, firsts: Array) -> Array:
        """One list of the items from each of `firsts` to the next."""
        start, self._has_lists = self._put(self._texts(items).view(np.uint64)), True
        spans: Array = _LIST | (start + firsts[:-1]) << START_BITS | 8 * np.diff(firsts)
        return spans

    def has_lists(self, spans: Array) -> bool:
        return self._has_lists and bool(spans.min(initial=0) < 0)

    def items(self, spans: Array) -> tuple[Array, Array]:
        """The texts in some lists, and the row of each. A text is a list of one."""
        counts = np.where(spans < 0, (spans & PART) // 8, 1)
        rows = np.repeat(np.arange(len(spans)), counts)
        owners = spans[rows]
        places = (owners >> START_BITS & PART) + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        items = np.where(owners < 0, self._words.view(np.int64)[places], owners)
        return items[items != 0], rows[items != 0]

    @property
    def _data(self) -> Array:
        return self._words.view(np.uint8)

    def _texts(self, spans: Array) -> Array:
        if self.has_lists(spans):
            raise TypeError("it is a list, where one text is needed")
        return spans

    def _put(self, words: Array) -> int:
        start = self._used
        self._room(len(words))[start : start + len(words)] = words
        self._used += len(words)
        return start

    def _room(self, more: int) -> Array:
        if (needed := self._used + more + SLACK) > len(self._words):
            if needed > _MOST_WORDS:
                raise MemoryError
            self._words, full = np.empty(needed + self._used // 2, np.uint64), self._words
            self._words[: self._used] = full[: self._used]
        return self._words
