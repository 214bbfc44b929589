"""A feed's resolved adjacency, counters, scores and posts as bytes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from itertools import takewhile
from typing import Any

import numpy as np

from competencerank.containers import Array, Texts
from competencerank.errors import CompetenceRankError
from competencerank.ranking import Snapshot, Standings
from competencerank_stream.backends.kafka_redis.store.packing import pack, unpack

_COUNTERS = ("activity", "responders", "out_links", "likes", "reposts")
_NAMING = ("accounts", "accounts_length", "names", "names_length")
_FORMAT_1 = ("heading", *_NAMING, "x", *_COUNTERS, "sources", "carriers")
_ROWS_IN_A_PIECE = 1 << 16  # Redis serves nobody else while it takes one.
_POSTS = ("response_post", "response_giver", "response_amount", "post_ids", "post_ids_length", "post_times")


def pack_snapshot(snapshot: Snapshot) -> list[bytes]:
    """Piece by piece, so that no more than one is ever held uncompressed. Those with accounts and names come first."""
    parts = 1 + (len(snapshot.standings) + len(snapshot.standings.responses.records)) // _ROWS_IN_A_PIECE
    if parts == 1:
        return [pack(snapshot.to_columns())]
    first, rest = [], []
    for columns in (snapshot.to_columns(part, parts) for part in range(parts)):
        first.append(pack({name: columns.pop(name) for name in _NAMING}))
        rest.append(pack(columns))
    return first + rest


def unpack_names(pieces: Iterable[bytes]) -> Iterator[tuple[Texts, Texts]]:
    """Accounts with their names. It takes no more pieces than it needs."""
    for columns in takewhile(lambda part: "names" in part, _parts(iter(pieces))):
        accounts, names = (Texts.unpack(columns[one], columns[f"{one}_length"]) for one in _NAMING[::2])
        yield accounts, names


def unpack_snapshot(pieces: Iterable[bytes]) -> Snapshot:
    parts = defaultdict[str, list[Array]](list)
    for name, column in (item for part in _parts(iter(pieces)) for item in part.items()):
        parts[name].append(column)
    columns = {name: np.concatenate(parts.pop(name)) for name in [*parts]}
    if "response_count" in columns:
        return Snapshot.from_columns(columns)
    none = dict.fromkeys(_POSTS, np.empty(0, np.uint8)) | {"response_count": np.zeros(len(columns["x"]), np.int32)}
    snapshot = Snapshot.from_columns(columns | none)
    standings = {field.name: getattr(snapshot.standings, field.name) for field in fields(Standings)}
    return replace(snapshot, standings=_WithoutPosts(**standings))


def _parts(pieces: Iterator[bytes]) -> Iterator[dict[str, Array]]:
    for piece in pieces:
        # In format 1 they are one value that was cut up.
        yield unpack(b"".join([piece, *pieces]) if piece.startswith(b"\1") else piece, _FORMAT_1)


class _WithoutPosts(Standings[Any]):
    """Format 1 has the network, its names, its counters and two of its scores. The third would come out as 0."""

    def competence_plus_at(self, positions: Array) -> Array:
        raise CompetenceRankError(
            "this network was stored by an earlier release, without the posts that competence_plus needs. "
            "Start a worker of this release, which scores it again from the stored events"
        )
