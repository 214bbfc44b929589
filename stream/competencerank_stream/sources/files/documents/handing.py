"""Hands on what a format has made of one file."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.formats.protocol import Converted

if TYPE_CHECKING:
    from competencerank_stream.sources.files.tables.writing import EventWriter


class Handover:
    """Exact events go straight to the decoder, and others through the rules of tables."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._writer: EventWriter | None = None

    def chunks(self, place: Callable[[int], str], done: Converted, first: int = 0) -> Iterator[Chunk]:
        """`first` is the line of the file from which the rows count."""
        events = replace(done.events, numbers=done.events.numbers + first)
        faults = [(first + row, cause) for row, cause in done.faults]
        if done.is_exact and len(events):
            yield Chunk(b"", place, events.numbers, done.rows, faults, events)
            return
        yield Chunk(b"", place, (), done.rows, faults)
        if len(events):
            from competencerank_stream.sources.files.tables.writing import EventWriter

            self._writer = self._writer or EventWriter(self._run, place)
            yield from self._writer.write(events.frame())

    def finish(self) -> Iterator[Chunk]:
        return self._writer.finish() if self._writer else iter(())
