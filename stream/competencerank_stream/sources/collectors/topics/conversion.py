"""Documents as checked events, by the rules that their format has in files."""

import logging
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec
import numpy as np
import polars as pl

from competencerank.containers import NOBODY, Array, text_key
from competencerank.events import DELETE, ERASE, Decoded, Events, decode
from competencerank.events.tables import ROW
from competencerank.messages import Event
from competencerank.settings import DEFAULT_FEED
from competencerank.times import now
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.collectors.router import EventGroup
from competencerank_stream.sources.collectors.topics.records import BadRecord, Unpacked
from competencerank_stream.sources.feeds import PostEvent
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.contents import posts_in
from competencerank_stream.sources.files.exclusion import Exclusion
from competencerank_stream.sources.files.handles import with_plain_handles
from competencerank_stream.sources.files.tables.writing import EventWriter
from competencerank_stream.sources.formats.catalogue import open_format
from competencerank_stream.sources.formats.protocol import LINE_BITS, UnknownFields, line_of

_log = logging.getLogger(__name__)
_WHOLE_ROW = "a deleted row gave no event; it needs all of its columns: in PostgreSQL, set REPLICA IDENTITY FULL"
_UNKNOWN = "it lacks the fields that --column names"
_QUOTATION = re.compile(r"""(?<!\w)(['"]).*\1""", re.DOTALL)
_EVENTS = msgspec.json.Decoder(Event)


@dataclass(frozen=True)
class TopicEvents:
    """The events of some documents. `origin` has the document of each, and `feed` is of those that name none."""

    chunk: Chunk
    decoded: Decoded
    origin: Array
    feed: str

    def lines(self) -> bytes:
        """Without text."""
        if self.feed == DEFAULT_FEED:
            return self.decoded.to_lines()
        lines = replace(self.decoded, feed=np.full_like(self.decoded.feed, NOBODY)).to_lines()
        return lines.replace(b"}\n", b',"feed":%b}\n' % msgspec.json.encode(self.feed))

    def groups(self) -> list[EventGroup]:
        """The events of each post, like or notice together. A post's first has what it says."""
        groups: list[EventGroup] = []
        posts, last = dict(posts_in(self.chunk, self.decoded)), None
        events = _EVENTS.decode_lines(self.lines())
        for row, (event, document) in enumerate(zip(events, self.origin.tolist(), strict=True)):
            if document == last and (event.kind == "profile" or (event.id and event.id == groups[-1][0].id)):
                groups[-1].append(event)
            elif event.kind != "repost" and (said := posts.get(row)):
                post = PostEvent(*msgspec.structs.astuple(event))
                post.text, post.hashtags, post.languages, post.tags = (
                    said.text or None,
                    said.hashtags,
                    said.languages,
                    said.tags,
                )
                groups.append([post])
            else:
                groups.append([event])
            last = document
        return groups


class Conversion:
    def __init__(self, options: ReadOptions, is_routed: bool) -> None:
        """If the events are routed, `--feed` names a filter's feed and selects nothing."""
        is_native = options.format == "jsonl" and not (options.columns or options.fill or options.dates)
        self.format = None if is_native else open_format(options.format or "", replace(options, feed=None))
        self._run = Run(options, lru_cache(100)(lambda note: _log.warning("%s", _unquoted(note))))
        self._feed = None if is_routed else options.feed
        self._exclusion = Exclusion(options.exclude, options.ignore_case)

    def convert(self, documents: Unpacked) -> tuple[list[TopicEvents], list[BadRecord]]:
        batches, faults = list[TopicEvents](), dict[int, tuple[str, str]]()
        unmatched = set(documents.deleted)
        for chunk in self._chunks(documents):
            decoded = decode(chunk.data if chunk.cells is None else chunk.cells, now=now())
            origin = np.asarray(chunk.origin, np.int64) % (1 << LINE_BITS)
            faults |= {int(origin[reject.line]): (reject.reason, reject.message) for reject in decoded.rejects()}
            faults |= {line_of(row): ("unreadable", _unquoted(cause)) for row, cause in chunk.faults}
            if unmatched:
                unmatched -= set(origin[decoded.line].tolist())
            decoded = self._exclusion.apply(with_plain_handles(decoded) if self._run.options.ignore_case else decoded)
            if self._feed:
                decoded = decoded.take(decoded.feed_places(self._feed).get(self._feed, slice(0)))
            decoded = _with_deletes(decoded, np.isin(origin[decoded.line], documents.deleted))
            _name_by_place(decoded.events, origin[decoded.line], documents)
            batches.append(TopicEvents(chunk, decoded, origin[decoded.line], self._feed or DEFAULT_FEED))
        faults |= dict.fromkeys(unmatched, ("unreadable", _WHOLE_ROW))
        return batches, documents.bad + [
            BadRecord.of(documents.records[line], *faults[line]) for line in sorted(faults)
        ]

    def times(self, documents: Unpacked) -> dict[int, int]:
        """By offset, the time of each record's last event."""
        times: dict[int, int] = {}
        for batch in self.convert(documents)[0]:
            timed = batch.decoded.events.kind < ERASE
            lines, found = batch.origin[timed].tolist(), batch.decoded.events.time[timed].tolist()
            times |= {documents.records[line].offset: time for line, time in zip(lines, found, strict=True)}
        return times

    def _chunks(self, documents: Unpacked) -> list[Chunk]:
        def place(row: int) -> str:
            return f"topic {documents.records[line_of(row)].topic}"

        if not self.format:
            return [Chunk(documents.block, place, range(len(documents.records)))]
        try:
            converted = self.format.start(documents.block)()
        except UnknownFields:
            return [Chunk(b"", place, (), faults=[(line, _UNKNOWN) for line in range(len(documents.records))])]
        events = converted.events.frame()
        if converted.is_exact:
            return [Chunk(b"", place, events[ROW].to_numpy(), faults=converted.faults, cells=events)]
        # A table without times is dated 1970, but here that may be one record that came alone.
        events = events if "time" in events else events.with_columns(time=pl.lit(None, pl.String))
        # A writer for each batch: a row that waited for later ones would be lost, as its offset is committed.
        writer = EventWriter(self._run, place)
        return [Chunk(b"", place, (), faults=converted.faults), *writer.write(events), *writer.finish()]


def _unquoted(message: str) -> str:
    """A message for files may quote a value, which might be text or an account."""
    return _QUOTATION.sub("…", re.sub("(?s)(?<=` is ).*", "not valid", message))


def _with_deletes(decoded: Decoded, is_deleted: Array) -> Decoded:
    """A deleted row's events become their own deletes. These keep the time, and so move no clock."""
    if not is_deleted.any():
        return decoded
    events = decoded.events
    deletes = Events.of(
        len(events), events.texts, kind=DELETE, time=events.time, ref=events.id, ref_text=events.id_text
    )
    columns = {name: np.where(is_deleted, getattr(deletes, name), kept) for name, kept in events.columns().items()}
    has_id = (events.id_text != NOBODY) & (events.kind < DELETE)
    return replace(decoded, events=Events(texts=events.texts, **columns)).take(~is_deleted | has_id)


def _name_by_place(events: Events, origin: Array, documents: Unpacked) -> None:
    """Give events without an id one that is the same whenever their record is read."""
    counts: dict[str, int] = {}
    for row in np.flatnonzero((events.id_text == NOBODY) & (events.kind < DELETE)).tolist():
        record = documents.records[origin[row]]
        place = f"{record.topic}/{record.partition}/{record.offset}"
        counts[place] = counts.get(place, 0) + 1
        events.id[row] = text_key(f"{place}/{counts[place]}")
