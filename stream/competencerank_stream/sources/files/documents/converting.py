"""Runs a format over a file's documents."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from competencerank.threads import in_order
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.documents.handing import Handover
from competencerank_stream.sources.files.exports import Exports, Held
from competencerank_stream.sources.files.source import LONGEST_LINE, InputFile
from competencerank_stream.sources.formats.protocol import LINE_BITS, Converted, Format, UnknownFields, line_of

_Started = tuple[Callable[[int], str], Callable[[], Converted]]  # Where a user finds a line, and the result.
BLOCKS_AT_ONCE = 2  # A mapping's steps have a fixed cost, and more blocks would take more memory.


def converted(chunks: Iterator[Chunk], format: Format, source: InputFile, run: Run) -> Iterator[Chunk]:
    first, handover = 1, Handover(run)
    run.site = format.site or run.site
    if source.is_pipe or run.options.endless:  # A block must not wait for later ones, and needs all before it.
        started: Iterator[_Started] = (_start([chunk], format) for chunk in chunks)
    else:
        started = in_order(partial(_start, some, format) for some in _grouped(chunks))
    try:
        for of_line, result in started:
            place, done = partial(_place, of_line), result()
            for description in done.descriptions:
                run.describe(source.name, description)
            yield from handover.chunks(place, done, first)
            if done.waiting:
                run.shared(Exports).hold(format, Held(done.waiting, place, first, done.is_exact))
            first += done.lines
    except UnknownFields as error:
        raise UnknownFields(f"{source.name}, {error.cause}", error.advice, error.paths, error.rows) from None
    yield from handover.finish()


def _place(of_line: Callable[[int], str], row: int) -> str:
    return of_line(line_of(row)) + (f", row {row >> LINE_BITS}" if row >> LINE_BITS else "")


def _grouped(chunks: Iterator[Chunk]) -> Iterator[list[Chunk]]:
    """A huge block stays alone, as it may start with a line that is too long."""
    for is_huge, alike in groupby(chunks, lambda chunk: len(chunk.data) > LONGEST_LINE):
        while some := list(islice(alike, 1 if is_huge else BLOCKS_AT_ONCE)):
            yield some


def _start(chunks: list[Chunk], format: Format) -> _Started:
    """Only a block's first line can be too long, and an item of an array or an indented object has its own limit."""
    data, place = chunks[0].data, chunks[0].place
    first_end = data.find(b"\n") % (len(data) + 1)
    if chunks[0].origin is not None or first_end <= LONGEST_LINE:
        return place, format.start(*(chunk.data for chunk in chunks))
    rest = format.start(b"\n" + data[first_end + 1 :])
    return place, lambda: replace(
        done := rest(), faults=[(0, "the line is over 64 MiB"), *done.faults], rows=done.rows + 1
    )
