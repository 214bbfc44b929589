"""Many short texts as spans of one byte array."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, move
from competencerank.containers import Array
from competencerank.containers.keys import key_of, text_key

_DIVIDER = 0xFF  # No UTF-8 holds it.


class Texts(NamedTuple):
    heap: Array  # UTF-8
    start: Array  # int64
    length: Array  # uint16
    key: Array  # uint64

    @classmethod
    def blank(cls, count: int, heap: Array) -> "Texts":
        return cls(heap, np.zeros(count, np.int64), np.zeros(count, np.uint16), np.zeros(count, np.uint64))

    @classmethod
    def end_to_end(cls, heap: Array, length: Array, key: Array) -> "Texts":
        start = np.zeros(len(length), np.int64)
        np.cumsum(length[:-1], dtype=np.int64, out=start[1:])
        return cls(heap, start, length, key)

    @classmethod
    def unpack(cls, data: bytes | Array, length: Array) -> "Texts":
        """The inverse of `pack`."""
        heap = np.concatenate([np.frombuffer(data, np.uint8), np.zeros(8, np.uint8)])
        texts = cls.end_to_end(heap, length.astype(np.uint16), np.empty(len(length), np.uint64))
        if int(texts.length.sum()) != len(data):
            raise ValueError("the lengths do not add up to the texts")
        _fill_keys(texts)
        return texts

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        encoded = [string.encode() for string in strings]
        return cls.unpack(b"".join(encoded), np.array([len(text) for text in encoded], np.uint16))

    @property
    def size(self) -> int:
        return len(self.key)

    def select(self, indices: Array | slice) -> "Texts":
        """Some of the texts, still on the same heap."""
        return Texts(self.heap, self.start[indices], self.length[indices], self.key[indices])

    def select_or_blank(self, indices: Array, is_known: Array) -> "Texts":
        """Empty texts stand where the mask is false."""
        texts = Texts.blank(len(indices), self.heap)
        for column, known in zip(texts[1:], self.select(indices[is_known])[1:], strict=True):
            column[is_known] = known
        return texts

    def followed_by(self, more: "Texts") -> "Texts":
        return Texts(*map(np.concatenate, zip(self, more._replace(start=more.start + len(self.heap)), strict=True)))

    def index_of(self, text: str) -> int | None:
        found = np.flatnonzero(self.key == np.uint64(text_key(text)))
        return int(found[0]) if len(found) else None

    def copy(self) -> "Texts":
        """The same texts, end to end on a heap that holds nothing else."""
        heap = np.empty(int(self.length.sum()), np.uint8)
        copied = Texts(heap, np.empty(self.size, np.int64), self.length.copy(), self.key.copy())
        _gather(self, copied)
        return copied

    def pack(self) -> tuple[bytes, Array]:
        """The texts end to end, and their lengths."""
        return self.copy().heap.tobytes(), self.length

    def to_list(self) -> list[str]:
        joined = np.empty(int(self.length.sum()) + self.size, np.uint8)
        _join(self, joined)
        return str(joined.data, errors="surrogateescape").split("\udcff")[:-1]

    def to_optional_list(self) -> list[str | None]:
        return [text or None for text in self.to_list()] if np.count_nonzero(self.length) else [None] * self.size


@inline
def copy_text(source: Texts, index: int, heap: Array, at: int) -> int:
    move(heap, at, source.heap, source.start[index], source.length[index])
    end: int = at + source.length[index]
    return end


@inline
def sorts_after(texts: Texts, a: int, b: int) -> bool:
    """Byte order, which for UTF-8 is the order of code points."""
    for offset in range(min(texts.length[a], texts.length[b])):
        left, right = texts.heap[texts.start[a] + offset], texts.heap[texts.start[b] + offset]
        if left != right:
            return bool(left > right)
    return bool(texts.length[a] > texts.length[b])


@kernel
def _gather(source: Texts, target: Texts) -> None:
    at = 0
    for index in range(len(source.key)):
        target.start[index] = at
        at = copy_text(source, index, target.heap, at)


@kernel
def _join(texts: Texts, joined: Array) -> None:
    at = 0
    for index in range(len(texts.key)):
        at = copy_text(texts, index, joined, at) + 1
        joined[at - 1] = _DIVIDER


@kernel
def _fill_keys(texts: Texts) -> None:
    for index in range(len(texts.key)):
        texts.key[index] = key_of(texts.heap, texts.start[index], int(np.int64(texts.length[index])))
