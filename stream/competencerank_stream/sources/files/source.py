"""A file's bytes in blocks: decompressed, as UTF-8, and with line feeds for line ends."""

import bz2
import codecs
import lzma
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from io import BufferedIOBase, BufferedReader, IncrementalNewlineDecoder
from itertools import chain
from typing import IO, Any

from isal import igzip, isal_zlib

from competencerank_stream.sources.files.pipes import arriving

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 4 << 20
LONGEST_LINE = 64 << 20
DAMAGE: Any = (OSError, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
_WIDE_WINDOW = {zstd.DecompressionParameter.window_log_max.value: 31}  # Reddit's dumps need it.
_COMPRESSIONS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9]": bz2.BZ2File,
    rb"\xfd7zXZ": lzma.LZMAFile,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: zstd.ZstdFile(file, options=_WIDE_WINDOW),
}
_SHORTEST_COMPRESSED = 9
_MARKS = {codecs.BOM_UTF8: None, codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class InputFile(ExitStack):
    """`head` is the start of the content, to recognise it by. Read the whole once, by `blocks` or by `seekable`."""

    def __init__(
        self, name: str, file: BufferedReader, encoding: str | None, *, in_folder: bool, in_zip: bool = False
    ) -> None:
        super().__init__()
        self.name = name
        self.in_folder = in_folder
        """Whether it was found in a folder or a zip file, and not named by the user."""
        self.is_pipe = not file.seekable()
        self.is_waiting = False
        """Whether the next block may be long in coming."""
        start = file.peek(_SHORTEST_COMPRESSED)
        opener = next((opener for magic, opener in _COMPRESSIONS.items() if re.match(magic, start)), None)
        if len(start) < _SHORTEST_COMPRESSED and name.lower().endswith((".gz", ".bz2", ".xz", ".zst")):
            raise EOFError
        self._on_disk: IO[bytes] | None = None if opener or self.is_pipe or in_zip else file
        stream = opener(file) if opener else file
        read = partial(_read_lines, file) if self._on_disk else partial(stream.read, BLOCK)
        self._rest = self._arriving(file) if self.is_pipe and not opener else iter(read, b"")
        self.first_block = next(self._rest, b"")
        while self.is_waiting and b"\n" not in self.first_block.lstrip() and (more := next(self._rest, b"")):
            self.first_block += more
        self._encoding = next((name for mark, name in _MARKS.items() if self.first_block.startswith(mark)), encoding)
        head = self.first_block[: 1 << 18].decode(self._encoding or "utf-8-sig", "replace")
        self.head = IncrementalNewlineDecoder(None, translate=True).decode(head, final=True)

    def place(self, line: int) -> str:
        return f"{self.name}:{line}"

    def blocks(self) -> Iterator[bytes]:
        blocks: Iterator[bytes] = chain([self.first_block.removeprefix(codecs.BOM_UTF8)], self._rest)
        if self._encoding:
            blocks = (text.encode() for text in codecs.iterdecode(blocks, self._encoding))
        # Latin-1 passes every byte, so that a line that is not UTF-8 spoils only itself. `TextIOWrapper` would take
        # longer over text with emoji than all the rest of reading.
        line_ends = IncrementalNewlineDecoder(None, translate=True)
        for block in blocks:
            is_plain = b"\r" not in block and not line_ends.getstate()[1]
            yield block if is_plain else line_ends.decode(block.decode("latin-1")).encode("latin-1")

    def seekable(self) -> IO[bytes]:
        """The content as a file on disk, for the formats whose index is at the end."""
        if not self._on_disk:
            self._on_disk = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (closed with this)
            self._on_disk.writelines(chain([self.first_block], self._rest))
        self._on_disk.seek(0)
        return self._on_disk

    def _arriving(self, pipe: BufferedReader) -> Iterator[bytes]:
        for block, self.is_waiting in arriving(pipe, BLOCK):
            yield block


def _read_lines(file: BufferedReader) -> bytes:
    """A block that ends with a line, if one ends near enough, spares `whole_lines` a copy."""
    start = file.tell()
    file.seek(start + BLOCK)
    size = BLOCK + len(file.readline(BLOCK))
    file.seek(start)
    return file.read(size)


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut at line ends. Of a line far over the limit, only enough is kept to refuse it."""
    start = bytearray()
    for block in blocks:
        if cut := block.rfind(b"\n") + 1:
            yield b"".join((start, memoryview(block)[:cut])) if start else block[:cut]
            start.clear()
        if len(start) <= LONGEST_LINE:
            start += memoryview(block)[cut:]
    if start:
        yield bytes(start)
