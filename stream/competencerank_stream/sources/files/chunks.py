"""What readers produce, and what they share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from competencerank.containers import Array
from competencerank.documents import TextTable
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.formats.protocol import Description, column_key

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Chunk:
    """JSON lines or cells, and which of the source's rows they came from. A row may give any number of lines.

    Without `origin` and `rows`, the lines are the file's own.
    """

    data: bytes
    place: Callable[[int], str]  # Where a user finds the row with this number.
    origin: Sequence[int] | Array | None = None  # The row of each line.
    rows: int | None = None
    faults: Sequence[tuple[int, str]] = ()  # The rows that the reader itself refused, and why.
    cells: "pl.DataFrame | TextTable | None" = None  # A table's events, in place of `data`.

    def frame(self) -> "pl.DataFrame | None":
        return self.cells.frame() if isinstance(self.cells, TextTable) else self.cells


class CrossFileState(Protocol):
    """What is remembered from file to file."""

    def __init__(self, run: "Run", /) -> None: ...

    def finish(self) -> Iterable[Chunk]:
        """The events that had to wait for the last file."""


AnyState = TypeVar("AnyState", bound=CrossFileState)


@dataclass
class Run:
    """One reading of some files."""

    options: ReadOptions
    warn: Callable[[str], None]
    described: Callable[[str, Description], None] | None = None  # Hears how each file or sheet is read.
    columns_seen: set[str] = field(default_factory=set)
    site: str | None = None  # Where the posts can be seen, if the format knows: see `Settings.site`.
    _shared: dict[type, CrossFileState] = field(default_factory=dict)
    _notes: set[str] = field(default_factory=set)

    def shared(self, kind: type[AnyState]) -> AnyState:
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(AnyState, self._shared[kind])

    def describe(self, place: str, how: Description, header: Sequence[str] = (), used: Sequence[str] = ()) -> None:
        """A table also gives its header's cells, and the keys of those that it reads."""
        paths = [column_key(path).split(".") for paths in how.fields.values() for path in paths]
        self.columns_seen.update(".".join(keys[start:]) for keys in paths for start in range(len(keys)))
        self.columns_seen.update(map(column_key, [*header, *how.ignored]))
        for note in (note for note in how.notes if note not in self._notes):
            self._notes.add(note)
            self.warn(f"Note: {place}: {note}.")
        if self.described:
            spelt = {column_key(cell): cell.strip() for cell in header}
            fields = {name: [spelt.get(key, key) for key in keys] for name, keys in how.fields.items()}
            ignored = [cell for key, cell in spelt.items() if key and key not in used]
            self.described(place, replace(how, fields=fields, ignored=ignored or how.ignored))

    def finish(self) -> Iterator[Chunk]:
        for shared in list(self._shared.values()):
            yield from shared.finish()
