"""What every format does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from competencerank.documents import TextTable
from competencerank.errors import BadInput

# A row's number is its document's line. If that holds several rows, its place among them stands above these bits.
LINE_BITS = 32
TEXT_FIELDS = ("text", "hashtags", "languages", "tags")  # Read only for excerpts and filters.


def column_key(name: str) -> str:
    """Column names match whatever their letter case and padding, and with spaces for underscores."""
    return "_".join(name.casefold().replace("*", "").lstrip("^").split())  # To Polars, * and ^ would make a pattern.


def line_of(row: int) -> int:
    return row & (1 << LINE_BITS) - 1


@dataclass(frozen=True)
class Description:
    """How something is read, for a person."""

    about: str
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The columns or paths that feed each.
    ignored: Sequence[str] = ()  # A table's other columns.
    notes: Sequence[str] = ()  # What its reader is to be told unasked.
    eventless_rows: int = 0  # Known only when the format has finished.


class UnknownFields(BadInput):
    """Nothing says what these columns or paths mean."""

    def __init__(self, cause: str, advice: str, paths: Sequence[tuple[str, ...]], rows: tuple[str, ...] = ()) -> None:
        super().__init__(f"{cause}. {advice}. `competencerank inspect` suggests a mapping")
        self.cause, self.advice, self.paths, self.rows = cause, advice, paths, rows


class Waiting(NamedTuple):
    """Events that lack what another file may tell."""

    events: TextTable
    file: int  # The number of their own.


@dataclass(frozen=True)
class Converted:
    """A block's events, not yet checked. Lines count from the block's start, at 0."""

    events: TextTable  # A column for each field.
    faults: Sequence[tuple[int, str]]  # The rows that the format refused, and why.
    rows: int
    lines: int  # Blank ones too.
    descriptions: Sequence[Description] = ()
    is_exact: bool = True  # If not, the events are for the rules of tables.
    waiting: Waiting | None = None  # Never if `endless`.


class Format(Protocol):
    """One object serves one run, over any number of files or records."""

    site: str | None

    def start(self, *blocks: bytes) -> Callable[[], Converted]:
        """Takes one JSON document a line. Threads may call it at once, and the results are then asked for in order."""
