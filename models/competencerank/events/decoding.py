"""JSON lines or cells in; columns and rejected lines out. Every event on every path comes through here."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.texts import Texts
from competencerank.errors import BadInput
from competencerank.events.columns import COLUMN_TYPES, TEXT_COLUMNS, Events
from competencerank.events.encoding import encode_lines
from competencerank.events.faults import FAULTS, FIELDS, LINE_TOO_LONG, MAX_TEXT
from competencerank.events.scanning.cells import TextColumns, scan_cells
from competencerank.events.scanning.lines import count_lines, scan_lines
from competencerank.events.scanning.rules import Output, Rules, blank_output
from competencerank.settings import DEFAULT_FEED
from competencerank.times import FOREVER

if TYPE_CHECKING:
    import polars as pl

_PADDING = 16
_YEAR_9999 = 253_370_764_800_000


class Reject(NamedTuple):
    line: int  # From 0.
    start: int
    end: int
    reason: str  # A short name, for counting.
    message: str


class _OfFeed(msgspec.Struct):
    feed: str | int | None = None


@dataclass(frozen=True)
class Decoded:
    """The good lines as `events`, whatever their feed, and the bad ones."""

    events: Events
    feed: Array  # Per event: the index of its feed's text, or -1.
    line: Array  # Per event: its line, from 0.
    line_count: int
    _rejects: Array

    @property
    def reject_count(self) -> int:
        return len(self._rejects)

    @property
    def reject_starts(self) -> Array:
        return self._rejects[:, 1]

    def reject_reasons(self) -> Counter[str]:
        counts = np.bincount(self._rejects[:, 3]).tolist()
        return sum((Counter({FAULTS[fault][0]: count}) for fault, count in enumerate(counts)), Counter())

    def rejects(self, which: slice = slice(None)) -> Iterator[Reject]:
        for line, start, end, fault, field in map(np.ndarray.tolist, self._rejects[which]):
            reason, message = FAULTS[fault]
            yield Reject(line, start, end, reason, message.format(FIELDS[field]))

    def rejects_by_feed(self, data: "bytes | memoryview | pl.DataFrame", unnamed: str = DEFAULT_FEED) -> Counter[str]:
        """How many bad lines each feed has, of those in which a feed can be read. `data` is what was decoded."""
        if not isinstance(data, bytes | bytearray | memoryview):
            cells = data["feed"].gather(self._rejects[:, 0]) if "feed" in data.columns else [None] * self.reject_count
            return Counter(str(cell or unnamed) for cell in cells)
        start, end, fault = self._rejects[:, 1:4].T
        # Tiny lines are passed over, as millions of them fit in one record.
        is_object = (fault > LINE_TOO_LONG) & (end - start > len('{"feed":"x"}'))
        counts = Counter[str]()
        for first, last in zip(start[is_object].tolist(), end[is_object].tolist(), strict=True):
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                feed = msgspec.json.decode(data[first:last], type=_OfFeed).feed
                counts[unnamed if feed in (None, "") else str(feed)[:MAX_TEXT]] += 1
        return counts

    def take(self, which: Array | slice) -> "Decoded":
        """Some of the events, with all of the rejects."""
        return Decoded(self.events.take(which), self.feed[which], self.line[which], self.line_count, self._rejects)

    def by_feed(self, unnamed: str = DEFAULT_FEED) -> dict[str, "Decoded"]:
        """Split by feed, in order of first appearance. Events that name none go to `unnamed`."""
        return {feed: self.take(which) for feed, which in self.feed_places(unnamed).items()}

    def feed_places(self, unnamed: str = DEFAULT_FEED) -> dict[str, Array | slice]:
        """Where each feed's events are."""
        if (self.feed == NOBODY).all():
            return {unnamed: slice(None)} if len(self.feed) else {}
        texts = self.events.texts
        keys = np.where(self.feed == NOBODY, Texts.of([unnamed]).key[0], texts.key[self.feed])
        order = np.argsort(keys, kind="stable")
        edges = np.concatenate([[0], np.flatnonzero(np.diff(keys[order])) + 1, [len(order)]])
        groups = np.argsort(order[edges[:-1]])
        names = self._strings(self.feed[order[edges[groups]]])
        spans = zip(names, edges[groups].tolist(), edges[groups + 1].tolist(), strict=True)
        return {name or unnamed: order[start:end] for name, start, end in spans}

    def to_lines(self) -> bytes:
        """The events as JSON lines, without `text` or unknown fields. One that had no id gets a stable one."""
        return encode_lines(self.events, self.feed)

    def _strings(self, indices: Array) -> list[str | None]:
        strings = np.full(len(indices), None)
        strings[indices != NOBODY] = self.events.texts.select(indices[indices != NOBODY]).to_list()
        listed: list[str | None] = strings.tolist()
        return listed


def decode(
    data: "bytes | memoryview | pl.DataFrame | TextColumns", *, now: int, serial: int = 0, keep_text: bool = False
) -> Decoded:
    """Decode whole lines or a frame's rows, as of the wall clock `now` in milliseconds. Threads can do so at once.

    A line without an id is an event of its own: `serial` plus its line's number must not recur in the same feed.
    """
    if isinstance(data, bytes | bytearray | memoryview):
        return _decode(data, _rules(now, serial, keep_text))
    out = scan_cells(data, _rules(now, serial, keep_text))
    decoded = _filled(out, len(data), out.texts.size, len(data), out.rejects)
    return decoded.take(np.delete(np.arange(len(data)), out.rejects[:, 0])) if len(out.rejects) else decoded


def decode_records(data: bytes, sizes: Array, times: Array) -> tuple[Decoded, Array]:
    """Decode records that are joined by line feeds, arrived at the given times, and need ids.

    Also returns where each record starts.
    """
    ends = np.cumsum(sizes + 1)
    return _decode(data, Rules(ends, np.array(times, np.int64), True, 0, False)), ends - sizes - 1


def is_bare_date(text: str) -> bool:
    """Such as 2024 or 20240314, which nobody means as seconds."""
    return bool(re.fullmatch(r"\s*(19|20)\d\d([01]\d([0-3]\d)?)?\s*", text))


def parse_time(text: str) -> int:
    """Milliseconds since 1970, from anything that an event's `time` may be, or the start of a month such as 2024-03."""
    text += "-01" * bool(re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", text))
    decoded = decode(b'{"kind":"post","actor":"-","time":"%b"}' % text.encode("unicode_escape"), now=_YEAR_9999)
    if '"' in text or is_bare_date(text) or len(decoded.events) != 1:
        raise BadInput(f"{text!r} is not a time; write it like 2024-01-31 or 2024-01-31T12:00:00Z, or as a Unix number")
    return int(decoded.events.time[0])


def _rules(now: int, serial: int, keep_text: bool) -> Rules:
    return Rules(np.array([FOREVER]), np.array([now]), False, serial, keep_text)


def _decode(data: bytes | memoryview, rules: Rules) -> Decoded:
    original = np.frombuffer(memoryview(data).toreadonly(), np.uint8)
    lines = count_lines(original) + int(len(original) > 0 and original[-1] != ord("\n"))
    most = min(lines, len(original) // 24 + 1)  # No event is shorter, so blank or bad lines take no room here.
    heap = np.empty(len(original) + _PADDING, np.uint8)
    heap[: len(original)], heap[len(original) :] = original, ord("\n")
    out = blank_output(heap, lines, most, (len(TEXT_COLUMNS) + 1) * most)
    rows, texts, rejects = scan_lines(original, rules, out) if lines else (0, 0, 0)
    return _filled(out, rows, texts, lines, out.rejects[:rejects].copy())


def _filled(out: Output, rows: int, texts: int, lines: int, rejects: Array) -> Decoded:
    events = Events(texts=out.texts.select(slice(texts)), **{name: getattr(out, name)[:rows] for name in COLUMN_TYPES})
    return Decoded(events, out.feed[:rows], out.line[:rows], lines, rejects)
