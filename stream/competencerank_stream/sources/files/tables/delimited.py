"""The rows of CSV and the like, block by block."""

import csv
import re
from collections.abc import Iterable, Iterator

import polars as pl

from competencerank.errors import BadInput
from competencerank.events.tables import divide
from competencerank.threads import ahead
from competencerank_stream.sources.files.bad_rows import ENCODING_ADVICE
from competencerank_stream.sources.files.source import InputFile
from competencerank_stream.sources.files.tables.headers import Header
from competencerank_stream.sources.files.tables.table import TableBlock

csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def split_rows(text: Iterable[str], separator: str) -> Iterator[list[str]]:
    """For a look at the first lines."""
    return csv.reader(text, delimiter=separator, skipinitialspace=True)


class DelimitedRows:
    """Reads the rows below a header. They start on `line`, after as many lines have been skipped."""

    def __init__(self, source: InputFile, header: Header, separator: str, line: int) -> None:
        self._source, self._header, self._separator, self._line = source, header, separator, line

    def rows(self, blocks: Iterable[bytes]) -> Iterator[TableBlock]:
        """Each block is whole lines."""
        return self._rows(blocks) if self._source.is_pipe else ahead(self._rows(blocks))

    def _rows(self, blocks: Iterable[bytes]) -> Iterator[TableBlock]:
        rest, to_skip = b"", self._line - 1
        for block in blocks:
            if to_skip:
                *skipped, block = block.split(b"\n", to_skip)
                to_skip -= len(skipped)
            if block:
                rows, rest = self._divide(rest + block, is_last=False)
                yield rows
        if rest:
            yield self._divide(rest, is_last=True)[0]

    def _divide(self, text: bytes, is_last: bool) -> tuple[TableBlock, bytes]:
        width = len(self._header.cells)
        if not (is_ascii := text.isascii()):
            self._check_encoding(text)
        cells, faults, self._line, rest = divide(
            text, self._separator, width, self._header.positions, self._line, is_last
        )
        return TableBlock(cells, faults, is_ascii), rest

    def _check_encoding(self, text: bytes) -> None:
        try:
            pl.Series([text]).cast(pl.String)  # Ten times as quick as `decode` where there are emoji.
        except pl.exceptions.PolarsError:
            sound = _NOT_UTF8.split(text.decode(errors="surrogateescape"), 1)[0]
            place = self._source.place(self._line + sound.count("\n"))
            raise BadInput(f"{place}: the text is not UTF-8; {ENCODING_ADVICE}") from None
