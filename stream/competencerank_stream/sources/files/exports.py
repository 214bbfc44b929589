"""What the files of one export have to do with each other."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from competencerank.errors import BadInput
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.documents.handing import Handover
from competencerank_stream.sources.formats.catalogue import formats_beside, open_mapped
from competencerank_stream.sources.formats.protocol import Converted, Description, Format, Waiting

if TYPE_CHECKING:
    from competencerank_stream.sources.formats.mappings.format import MappedFormat


class Held(NamedTuple):
    waiting: Waiting
    place: Callable[[int], str]
    first: int  # The line from which its rows count.
    is_exact: bool


class Exports:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._formats: dict[str, MappedFormat] = {}
        self._held: dict[Format, list[Held]] = {}
        self._unread: list[tuple[str, BadInput]] = []

    def mapped(self, name: str) -> "MappedFormat":
        """For the next file. It is the same for all, since a format may remember."""
        if name not in self._formats:
            self._formats[name] = open_mapped(name, self._run.options)
        self._formats[name].begin_file()
        return self._formats[name]

    def hold(self, format: Format, events: Held) -> None:
        self._held.setdefault(format, []).append(events)

    def pass_over(self, file: str, error: BadInput) -> None:
        """A file that could not be read is forgiven if the folder turns out to be an export that has such files."""
        if not formats_beside(file):
            raise error
        self._unread.append((file, error))

    def finish(self) -> Iterator[Chunk]:
        for file, error in self._unread:
            if not self._formats.keys() & {*formats_beside(file)}:
                raise error
            self._run.describe(file, Description("passed over, as a part of the export that holds no events"))
        for name, format in self._formats.items():
            if format in self._held:
                yield from self._resolved(format)
            self._run.describe(name, format.summary())

    def _resolved(self, format: "MappedFormat") -> Iterator[Chunk]:
        held = self._held.pop(format)
        for part, (events, faults) in zip(held, format.resolve([part.waiting for part in held]), strict=True):
            handover = Handover(self._run)
            yield from handover.chunks(part.place, Converted(events, faults, 0, 0, is_exact=part.is_exact), part.first)
            yield from handover.finish()
