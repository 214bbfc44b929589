"""Bluesky's Jetstream. `builtin/bluesky.toml` says what a frame means, and this leaves out those of a resync."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from competencerank.documents import Documents
from competencerank.events import decode
from competencerank.times import FOREVER
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.formats.mappings.format import MappedFormat
from competencerank_stream.sources.formats.mappings.model import Mapping
from competencerank_stream.sources.formats.mappings.recognition import lines_with
from competencerank_stream.sources.formats.mappings.records import JsonRecords
from competencerank_stream.sources.formats.protocol import Converted
from competencerank_stream.sources.formats.resyncs import Resyncs

_ENVELOPE = [
    tuple(path.split("."))
    for path in ("did", "time_us", "time", "seq", "error", "sync.rev", "rev", "rkey", "operation")
]


class JetstreamFormat(MappedFormat):
    def __init__(self, mappings: Sequence[Mapping], options: ReadOptions) -> None:
        super().__init__("bluesky", mappings, options, is_builtin=True, also_read=_ENVELOPE)
        self.resyncs = Resyncs()
        self._may_begin_in_resync = not options.endless  # A collector remembers, or reads back, what came before.

    def start(self, *blocks: bytes) -> Callable[[], Converted]:
        documents = self.scan(*blocks)
        done = self.convert(documents)
        # Version 1 has no resyncs.
        return partial(self.news, done, envelopes(documents)) if documents.has(("seq",)) else lambda: done

    def news(self, done: Converted, frames: pl.DataFrame) -> Converted:
        """Takes every block, in order."""
        if self._may_begin_in_resync and frames.height:
            self._may_begin_in_resync = False
            self.resyncs.find_begun(timed(frames))
        if (suspects := self.resyncs.suspects(frames)).is_empty():
            return done
        return replace(
            done, events=done.events.where(~np.isin(done.events.numbers, self.resyncs.repeats(timed(suspects))))
        )


def envelopes(documents: Documents) -> pl.DataFrame:
    """What each frame says beside its record, as text."""
    return JsonRecords.at(documents, (), lines_with(documents, ())).frame({path[0]: path for path in _ENVELOPE})


def timed(frames: pl.DataFrame) -> pl.DataFrame:
    """Those that have an account and a time, which becomes milliseconds."""
    cells = frames.select(kind=pl.lit("post"), actor="did", time=pl.coalesce("time_us", "time"))
    decoded = decode(cells, now=FOREVER // 2)
    return frames[decoded.line].with_columns(time=decoded.events.time)
