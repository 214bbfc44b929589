"""Runs of events as bytes that compress well, and take microseconds to make and read however few the events are.

This is part of the storage format, which docs/storage.md describes.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from competencerank.compiled import kernel, load_word
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY, Dictionary
from competencerank.containers.keys import key_of, u64
from competencerank.containers.texts import Texts, copy_text
from competencerank.events.columns import COLUMN_TYPES, Events

_PLACES = ("id_text", "ref_text", "actor", "target", "name", "text")
_COLUMNS = ("id", "ref", "time", *_PLACES, "likes", "reposts", "kind", "forever")
_TYPES = [np.dtype(COLUMN_TYPES[name]) for name in _COLUMNS]
*_OFFSETS, _ROW_BYTES = accumulate((kind.itemsize for kind in _TYPES), initial=0)
# For each byte of a row: its column's offset and width, and its place in the item.
_PLANES = np.array(
    [(at, kind.itemsize, byte) for at, kind in zip(_OFFSETS, _TYPES, strict=True) for byte in range(kind.itemsize)]
)
_COUNTS, _HEADING_BYTES = struct.Struct("<II"), 16
_SALT = np.uint64(0x9E3779B97F4A7C15)  # Odd, so that its multiples differ.


def pack_events(events: Events, starts: Array) -> list[memoryview]:
    """A run from each start on. It holds each account, name and post id that it uses once, and no post's text."""
    given, edges = events.with_post_ids_only().columns(), np.append(starts, len(events))
    for key in "id", "ref":
        given[key] = given[key] * (given[f"{key}_text"] == NOBODY)
    used = [name for name in ("actor", "target", "name", "id_text", "ref_text") if given[name].max() >= 0] or ["actor"]
    places, texts, text_edges = _number_texts(events.texts, np.column_stack([given[name] for name in used]), edges)
    given |= dict.fromkeys(_PLACES, np.zeros(1, np.int32)) | dict(zip(used, places.T, strict=True))
    table, columns = _blank(len(events))
    for name, column in columns.items():
        column[:] = given[name]
    size = len(table) + _HEADING_BYTES * len(starts) + 2 * texts.size + int(texts.length.sum())
    data, ends = np.empty(size, np.uint8), np.zeros(len(edges), np.int64)
    in_use = np.concatenate([np.bitwise_or.reduce(one, keepdims=True).view(np.uint8) for one in columns.values()])
    _write(table, _PLANES, in_use, edges, texts, text_edges, data, ends)
    return [data.data[start:end] for start, end in pairwise(ends.tolist())]


def unpack_events(runs: Sequence[bytes | memoryview]) -> Events:
    """Several come as one."""
    count, text_count = map(sum, zip((0, 0), *map(_COUNTS.unpack_from, runs), strict=True))
    texts = Texts.blank(text_count, np.frombuffer(bytearray().join([*runs, bytes(8)]), np.uint8))
    table, columns = _blank(count)
    keys = np.ndarray((2, count), np.uint64, table)
    places = np.ndarray((len(_PLACES), count), np.int32, table, _OFFSETS[_COLUMNS.index(_PLACES[0])] * count)
    _read(len(runs), texts, _PLANES, table, keys, places)
    return Events(texts=texts, **columns)


def _blank(count: int) -> tuple[Array, dict[str, Array]]:
    """Columns of zeros, end to end in one table."""
    table = np.zeros(count * _ROW_BYTES, np.uint8)
    layout = zip(_COLUMNS, _TYPES, _OFFSETS, strict=True)
    return table, {name: np.ndarray(count, kind, table, offset * count) for name, kind, offset in layout}


def _number_texts(texts: Texts, indices: Array, edges: Array) -> tuple[Array, Texts, Array]:
    """For rows of indices: places from 1 among their own run's texts, all runs' texts, and the edges between those."""
    # Row by row, so that an id which spells out its author lies near that account, and compresses against it.
    run = np.repeat(np.arange(len(edges) - 1), np.diff(edges) * indices.shape[1])
    run = run[cells := np.flatnonzero(indices != NOBODY)]
    # With a key of its own in each run, a text gets a number in each, and a run's numbers follow each other.
    salted, dictionary = texts.select(indices.ravel()[cells]), Dictionary()
    salted = salted._replace(key=salted.key + run.astype(np.uint64) * _SALT)
    numbers = dictionary.number(salted, np.arange(len(cells), dtype=np.int32))
    text_edges = np.maximum.accumulate(np.append(NOBODY, numbers))[run.searchsorted(np.arange(len(edges)))] + 1
    places = np.zeros(indices.size, np.int32)
    places[cells] = numbers - text_edges[run] + 1
    return places.reshape(indices.shape), dictionary.texts, text_edges


@kernel
def _write(
    table: Array, planes: Array, in_use: Array, edges: Array, texts: Texts, text_edges: Array, data: Array, ends: Array
) -> None:
    for run in range(len(edges) - 1):
        first, rows, first_text = edges[run], edges[run + 1] - edges[run], text_edges[run]
        at, count, present = ends[run] + _HEADING_BYTES, text_edges[run + 1] - first_text, 0
        for plane in range(len(planes)):
            width, bits = planes[plane, 1], 0
            start = planes[plane, 0] * edges[-1] + first * width + planes[plane, 2]
            for row in range(rows if in_use[plane] else 0):
                data[u64(at + row)] = byte = table[u64(start + row * width)]
                bits |= byte
            if bits:
                at, present = at + rows, present | 1 << plane
        for byte in range(8):
            data[ends[run] + byte] = (rows | count << 32) >> 8 * byte
            data[ends[run] + 8 + byte] = present >> 8 * byte
        end = at + 2 * count
        for text in range(count):
            length = texts.length[first_text + text]
            data[at + text], data[at + count + text] = length, length >> 8
            end = copy_text(texts, first_text + text, data, end)
        ends[run + 1] = end


@kernel
def _read(runs: int, texts: Texts, planes: Array, table: Array, keys: Array, places: Array) -> None:
    """The runs lie end to end in the texts' heap. `keys` and `places` are parts of the table."""
    data, at, first, first_text = texts.heap, 0, 0, 0
    for _ in range(runs):
        counts, present = np.int64(load_word(data, at)), np.int64(load_word(data, at + 8))
        rows, count, at = int(counts & 0xFFFFFFFF), int(counts >> 32), at + _HEADING_BYTES
        for plane in range(len(planes)):
            if present >> plane & 1:
                width = planes[plane, 1]
                start = planes[plane, 0] * keys.shape[1] + first * width + planes[plane, 2]
                for row in range(rows):
                    table[u64(start + row * width)] = data[u64(at + row)]
                at += rows
        lengths, at = at, at + 2 * count
        for text in range(count):
            length = int(np.int64(data[lengths + text]) | np.int64(data[lengths + count + text]) << 8)
            texts.start[first_text + text], texts.length[first_text + text] = at, length
            texts.key[first_text + text], at = key_of(data, at, length), at + length
        for column in range(len(places)):
            its_places = places[column, first : first + rows]
            for row in range(rows):
                its_places[row] += first_text * (its_places[row] != 0) - 1
        for column in range(len(keys)):
            for row in range(first, first + rows):
                if places[column, row] != NOBODY:
                    keys[column, row] = texts.key[places[column, row]]
        first, first_text = first + rows, first_text + count
