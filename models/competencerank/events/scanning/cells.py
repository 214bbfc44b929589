"""From a frame's cells to rows, a column at a time. They are read where Polars keeps them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from competencerank.compiled import kernel
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import key_of, short_key, u64
from competencerank.containers.texts import Texts
from competencerank.events.columns import COLUMN_TYPES
from competencerank.events.faults import FIELDS, FINE, MAX_TEXT
from competencerank.events.scanning.arrow import (
    LONGEST_INLINE,
    Column,
    chunks_of,
    copy_view,
    inline_text,
    view_at,
    view_length,
)
from competencerank.events.scanning.rules import Output, Rules, blank_output, finish, judge, put_value, read_value
from competencerank.events.scanning.values import spell_digits, unix_time
from competencerank.settings import EXCERPT_LENGTH

if TYPE_CHECKING:
    import polars as pl

_Sort = Literal["text", "whole", "other"]  # What a column held at first.
_VALUES = ("kind", "time", "likes", "reposts", "forever")
_SPARE_WORDS = 4
_TEXTS = {"id": "id_text", "ref": "ref_text"} | {name: name for name in ("actor", "target", "name", "feed", "text")}


class TextColumns(ABC):
    """Rows of text that are not in Polars."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def views(self, names: Collection[str]) -> dict[str, Column]:
        """Of those that have values, with `text` cut to its excerpt."""


class _Values(NamedTuple):
    """The part of an `Output` by which rows are judged."""

    kind: Array
    time: Array
    likes: Array
    reposts: Array
    forever: Array
    present: Array  # For each row, a bit for each field; once it is judged, its fault...
    bad: Array  # ...and the field at fault.


def scan_cells(frame: "pl.DataFrame | TextColumns", rules: Rules) -> Output:
    """With a row for each of the frame's, good or bad."""
    rows, not_text, texts, heap_words = len(frame), 0, dict[str, Column](), _SPARE_WORDS
    columns: dict[str, Array] = {name: np.zeros(rows, COLUMN_TYPES[name]) for name in _VALUES}
    present, bad = np.zeros((2, rows), np.uint16)
    values = _Values(**columns, present=present, bad=bad)
    for name, column, sort in _columns(frame, rules.keep_text):
        field = FIELDS.index(name)
        not_text |= (sort == "other") << field
        if name in _TEXTS and column.has_numbers:
            texts[name], heap_words = column, heap_words + _mark_digits(column, field, values)
        elif name in _TEXTS:
            texts[name], heap_words = column, heap_words + _mark_texts(column.lengths(), field, values)
        elif column.has_numbers:  # Only a whole number has its unit still to be found.
            _put_numbers(column, field, name == "time" and sort == "whole", values)
        else:
            longest = int(column.lengths().max()) if len(column.buffers) else 0
            scratch = np.empty(longest // 8 + _SPARE_WORDS, np.uint64)
            _put_values(column, field, scratch, scratch.view(np.uint8), values)
    rejects = _judge_rows(values, not_text, rules.needs_id, int(rules.part_times[0]))
    out = blank_output(np.empty(heap_words, np.uint64).view(np.uint8), rejects, rows, rows * len(texts), **columns)
    if rejects:
        refused = np.flatnonzero(present)
        out.rejects[:] = np.column_stack([refused, 0 * refused, 0 * refused, present[refused], bad[refused]])
    _copy_texts(texts, out)
    _finish_rows(out, rules.serial)
    return out


def _copy_texts(columns: dict[str, Column], out: Output) -> None:
    first, at, rows, words = 0, 0, len(out.line), out.texts.heap.view(np.uint64)
    for name, output in _TEXTS.items():
        if column := columns.get(name):
            texts = out.texts.select(slice(first, first + rows))
            at = (_put_digits if column.has_numbers else _put_texts)(column, words, at, texts)
            _index_texts(texts.length, first, getattr(out, output))
            first += rows
        else:
            getattr(out, output).fill(NOBODY)


def _columns(frame: "pl.DataFrame | TextColumns", keep_text: bool) -> Iterator[tuple[str, Column, _Sort]]:
    """The fields that have values."""
    wanted = {*FIELDS} if keep_text else {*FIELDS} - {"text"}
    if isinstance(frame, TextColumns):
        yield from ((name, column, "text") for name, column in frame.views(wanted).items())
        return
    import polars as pl

    for series in frame.get_columns():
        if series.name in wanted and series.null_count() < len(series):
            kind, (column,) = series.dtype, chunks_of(_readable(series).rechunk())
            is_other = kind.is_float() or kind.is_temporal() or kind == pl.Boolean
            yield series.name, column, "other" if is_other else "whole" if kind.is_integer() else "text"


def _readable(values: "pl.Series") -> "pl.Series":
    """As text, or as 64-bit numbers."""
    import polars as pl

    kind = values.dtype
    if values.name == "time" and kind in (pl.Datetime, pl.Date):
        return values.dt.epoch("ms")
    if values.name not in ("kind", "forever") and kind.is_integer():
        whole = values.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count() and (values.name not in _TEXTS or cast(int, whole.min()) >= 0):
            return whole
    values = (values.fill_nan(None) if kind.is_float() else values).cast(pl.String)
    return values.str.head(EXCERPT_LENGTH) if values.name == "text" else values


@kernel
def _put_numbers(column: Column, field: int, is_unix: bool, out: _Values) -> None:
    for row in range(len(column.is_there)):
        value = int(np.int64(column.words[row])) & column.is_there[row]
        out.present[row] |= column.is_there[row] & 1 << field
        out.bad[row] |= put_value(out, row, field, unix_time(abs(value), 0, value < 0) if is_unix else value)


@kernel
def _put_values(column: Column, field: int, words: Array, data: Array, out: _Values) -> None:
    """`words` and `data` are the same memory, with room for the longest cell."""
    for row in range(len(column.is_there)):
        first, second = view_at(column, row)
        if view_length(first):
            copy_view(first, second, column.buffers, words, 0)
            out.present[row] |= 1 << field
            out.bad[row] |= put_value(out, row, field, read_value(data, field, 0, view_length(first)))


@kernel
def _mark_texts(lengths: Array, field: int, out: _Values) -> int:
    """Returns how many words of heap they need."""
    words = 0
    for row in range(len(lengths)):
        length = lengths[row]
        out.present[row] |= (length > 0) << field
        out.bad[row] |= (length > MAX_TEXT) << field
        words += 2 + ((length >> 3) + 1) * (length > LONGEST_INLINE)
    return words


@kernel
def _mark_digits(column: Column, field: int, out: _Values) -> int:
    for row in range(len(column.is_there)):
        out.present[row] |= column.is_there[row] & 1 << field
    return 3 * len(column.is_there)


@kernel
def _judge_rows(out: _Values, not_text: int, needs_id: bool, now: int) -> int:
    rejects = 0
    for row in range(len(out.present)):
        present, bad = int(np.int64(out.present[row])), int(np.int64(out.bad[row]))
        out.present[row], out.bad[row] = judge(out, row, present, bad, not_text & present, needs_id, now)
        rejects += out.present[row] != FINE
    return rejects


@kernel
def _put_texts(column: Column, words: Array, at: int, texts: Texts) -> int:
    """A text for each row, on the heap's words from `at` on. Returns their end.

    All are first taken to be short, in a loop that is plain enough for vector instructions.
    """
    rows, short = len(column.is_there), words[at:]
    for row in range(rows):
        first, second = view_at(column, row)
        length, (head, tail) = view_length(first), inline_text(first, second)
        short[2 * row], short[2 * row + 1], texts.key[row] = head, tail, short_key(head, tail, length)
        texts.start[row], texts.length[row] = 8 * at + 16 * row, min(length, 0xFFFF)
    at += 2 * rows
    for row in range(rows if len(column.buffers) else 0):
        if texts.length[row] > LONGEST_INLINE:
            texts.start[row] = 8 * at
            at = copy_view(column.words[2 * row], column.words[2 * row + 1], column.buffers, words, at)
            texts.key[row] = key_of(texts.heap, texts.start[row], int(np.int64(texts.length[row])))
    return at


@kernel
def _put_digits(column: Column, words: Array, at: int, texts: Texts) -> int:
    """The same for numbers that are not negative. Each takes three words, with zeros in front."""
    rows, eight, own = len(column.is_there), u64(10**8), words[at:]
    for row in range(rows):  # Alone, since only this step has no vector instructions.
        value = column.words[row] & u64(np.int64(column.is_there[row]))
        own[3 * row], own[3 * row + 1], own[3 * row + 2] = value // u64(10**16), value // eight % eight, value % eight
    for row in range(rows):
        own[3 * row], in_top = spell_digits(own[3 * row])
        own[3 * row + 1], in_middle = spell_digits(own[3 * row + 1])
        own[3 * row + 2], in_low = spell_digits(own[3 * row + 2])
        length = 16 + in_top if in_top else 8 + in_middle if in_middle else max(in_low, 1)
        texts.start[row], texts.length[row] = 8 * (at + 3 * row + 3) - length, length & column.is_there[row]
    for row in range(rows):
        length, middle, low = int(np.int64(texts.length[row])), own[3 * row + 1], own[3 * row + 2]
        zeros = u64(-8 * length & 63)
        head = middle >> zeros | low << (u64(64) - zeros & u64(63)) if length > 8 else low >> zeros
        texts.key[row] = short_key(head, low >> zeros, length)
    for row in range(rows):
        if texts.length[row] >= 16:
            texts.key[row] = key_of(texts.heap, texts.start[row], int(np.int64(texts.length[row])))
    return at + 3 * rows


@kernel
def _index_texts(lengths: Array, first: int, indices: Array) -> None:
    for row in range(len(lengths)):
        indices[row] = first + row if lengths[row] else NOBODY


@kernel
def _finish_rows(out: Output, serial: int) -> None:
    for row in range(len(out.line)):
        finish(out, row, u64(row), serial)
