"""Arrays and messages as compressed bytes that carry a format version and a checksum."""

import struct
import sys
import threading
import zlib
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from competencerank.containers import Array
from competencerank.errors import CompetenceRankError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT = 2
_FRAME = struct.Struct("<BI")
_ZSTD = b"\x28\xb5\x2f\xfd"  # No value that is stored begins as a zstd frame does.
_FEW_BYTES = 512  # Compressing so few saves next to nothing, and costs more than all else that is done with them.
_UNSHUFFLED = ("|u1", "<u8")  # Hashes have no bytes that compress.
_Column = tuple[str, memoryview]
_COLUMNS = msgspec.msgpack.Decoder(dict[str, _Column] | list[_Column])


class NewerFormat(CompetenceRankError):
    def __init__(self, found: int) -> None:
        super().__init__(
            f"Redis holds this namespace in format {found}, and this release reads up to {FORMAT}. "
            "Nothing was changed; upgrade, or choose another --namespace"
        )


class Damaged(CompetenceRankError):
    """Redis has lost or garbled something that was written to it."""


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.compressor = zstd.ZstdCompressor(1)  # Making one takes longer than compressing a small block.


_per_thread = _PerThread()


def seal(data: bytes | memoryview) -> bytes:
    body = _per_thread.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME) if len(data) > _FEW_BYTES else data
    return _FRAME.pack(FORMAT, zlib.crc32(body)) + body


def unseal(sealed: bytes) -> bytes:
    body = memoryview(sealed)[_FRAME.size :]
    if not body or _FRAME.unpack_from(sealed)[1] != zlib.crc32(body):
        raise Damaged("a value in Redis does not match its checksum")
    if sealed[0] > FORMAT:
        raise NewerFormat(sealed[0])
    return zstd.ZstdDecompressor().decompress(body) if body[: len(_ZSTD)] == _ZSTD else bytes(body)


def pack(columns: Mapping[str, Array]) -> bytes:
    return seal(msgspec.msgpack.encode({name: _planes(column) for name, column in columns.items()}))


def unpack(packed: bytes, format_1: Sequence[str]) -> dict[str, Array]:
    """Format 1 stored no names, so `format_1` gives them in its order."""
    stored = _COLUMNS.decode(unseal(packed))
    named = stored if isinstance(stored, dict) else dict(zip(format_1, stored, strict=True))
    return {name: _column(kind, data) for name, (kind, data) in named.items()}


def _column(kind: str, data: memoryview) -> Array:
    planes, dtype = np.frombuffer(data, np.uint8), np.dtype(kind)
    items = planes if kind in _UNSHUFFLED else planes.reshape(dtype.itemsize, -1).T
    return items.ravel().view(dtype)


def _planes(column: Array) -> _Column:
    """Every item's first byte, then every second and so on: high bytes then compress away."""
    kind, items = column.dtype.str, column[:, None].view(np.uint8)
    return kind, (items if kind in _UNSHUFFLED else items.T).ravel().data
