"""Mastodon. `builtin/mastodon.toml` says what a status means, and this takes statuses out of a stream's frames."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO

import msgspec
import numpy as np

from competencerank.documents import TextTable
from competencerank.errors import BadInput
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.formats.documents import decode
from competencerank_stream.sources.formats.mappings.format import MappedFormat
from competencerank_stream.sources.formats.mappings.known import UNKNOWN, Filled
from competencerank_stream.sources.formats.mappings.model import Mapping
from competencerank_stream.sources.formats.protocol import Converted

STATUS_FRAMES = ("update", "status.update")
_SEVERAL = "several statuses have the id that this deletes; keep each server's stream in a file of its own"


class MastodonFrame(msgspec.Struct, gc=False):
    """A payload is JSON inside a string, or a delete's bare id."""

    event: str | None = None
    payload: str | int | None = None
    stream: tuple[str, ...] = ()
    error: str | None = None
    status: int | None = None


_FRAME = msgspec.json.Decoder(MastodonFrame, strict=False)


def read_frame(raw: bytes) -> MastodonFrame:
    return decode(_FRAME, raw, "a Mastodon stream frame")


class MastodonFormat(MappedFormat):
    def __init__(self, mappings: Sequence[Mapping], options: ReadOptions) -> None:
        super().__init__("mastodon", mappings, options, is_builtin=True)
        self._event = ""  # Server-sent events name it on one line, and give its payload on the next.

    def start(self, *blocks: bytes) -> Callable[[], Converted]:
        documents = self.scan(*blocks)
        if documents.faults or documents.has(("event",)):
            return lambda: self.convert(self.scan(b"".join(map(self._unwrapped, BytesIO(b"".join(blocks))))))
        done = self.convert(documents)
        return lambda: done

    def _unwrapped(self, line: bytes) -> bytes:
        """One line for one: the status in a frame, or else the document itself."""
        if line.startswith((b"event:", b"data:", b":")):
            field, _, value = line.decode(errors="replace").partition(":")
            self._event = value.strip() if field == "event" else self._event
            if field != "data":
                return b"\n"
            line = msgspec.json.encode({"event": self._event, "payload": value.strip()}) + b"\n"
        with suppress(BadInput):
            if (frame := read_frame(line)).event in STATUS_FRAMES:
                return str(frame.payload).replace("\n", "\t").encode() + b"\n"
        return line

    def _settled(self, waiting: TextTable, filled: Filled) -> tuple[TextTable, list[tuple[int, str]]]:
        """A parent that was not seen gets an id, or each of its replies would count as a post of its own."""
        events, heap = filled.events, waiting.heap
        targets, refs = events.column("target"), events.column("ref")
        if len(unseen := np.flatnonzero((refs == 0) & (waiting.column("ref") != 0) & (targets != 0))):
            local = heap.series(waiting.column("ref")[unseen]).str.strip_prefix(f"{UNKNOWN}uri ")
            refs[unseen] = heap.add(heap.series(targets[unseen]) + "/" + local)
        is_lost = heap.are_among(events.column("kind"), ["delete"]) & ((refs == 0) | (events.column("time") == 0))
        # It is no fault that a deleted status was never seen.
        faults = [(row, _SEVERAL) for row in events.numbers[is_lost & filled.is_disputed].tolist()]
        return events.where(~is_lost), faults
