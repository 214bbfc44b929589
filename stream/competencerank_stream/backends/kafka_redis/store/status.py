"""What Redis says about the state of a deployment."""

import msgspec

from competencerank.messages import Board
from competencerank_stream.backends.kafka_redis.store.settings import SharedSettings


class BoardSummary(msgspec.Struct, kw_only=True):
    """A feed's latest board. `time` is when it was made, in Unix seconds; `block` is the last one that it counts."""

    seq: int
    time: float
    refresh_seconds: float
    block: int
    error_bound: float
    accounts: int
    links: int
    star: bool

    @classmethod
    def of(cls, board: Board, time: float, refresh_seconds: float, block: int) -> "BoardSummary":
        shared = {name: getattr(board, name) for name in ("seq", "error_bound", "accounts", "links", "star")}
        return cls(time=time, refresh_seconds=refresh_seconds, block=block, **shared)

    @classmethod
    def parse(cls, stored: bytes) -> "BoardSummary":
        return msgspec.json.decode(stored, type=cls)


class FeedStatus(msgspec.Struct, kw_only=True):
    """Of a feed, or of a view of one. `owner` is null while no living worker has its lease.

    `standby` is the worker that has read a large feed and is ready to take it over.
    `waiting_blocks` are not on a board yet, and `failure` says why its scorer has failed since the latest.
    `arrived` is when Kafka got its last post or response, and `first_event` the time of its oldest, in Unix seconds.
    `revision` changes when stored boards or alerts are rewritten.
    """

    name: str
    view_of: str | None = None
    owner: str | None
    standby: str | None = None
    board: BoardSummary | None
    late: int
    rejected: int = 0
    incomplete: bool
    waiting_blocks: int
    failure: str | None = None
    arrived: float | None = None
    first_event: float | None = None
    revision: int = 0


class StoreStatus(msgspec.Struct, kw_only=True):
    """`settings` is null until a worker has run. `offsets` holds each partition's next one; `workers` their roles."""

    settings: SharedSettings | None
    offsets: dict[int, int]
    refilling: bool
    events: int
    rejected: dict[str, int]
    workers: dict[str, list[str]]
    feeds: list[FeedStatus]
