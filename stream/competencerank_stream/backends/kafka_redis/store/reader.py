"""Reads what the workers have stored. It changes nothing."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any, Self

from competencerank.containers import Texts
from competencerank.errors import CompetenceRankError
from competencerank.messages import Alert, Board, Signal
from competencerank.ranking import Snapshot
from competencerank.settings import DEFAULT_FEED
from competencerank.times import NEVER, SECOND
from competencerank.window import window_length
from competencerank_stream.backends.kafka_redis.clients.redis_clients import redis_errors
from competencerank_stream.backends.kafka_redis.store.blocks import LASTING
from competencerank_stream.backends.kafka_redis.store.lease import Scrubbed
from competencerank_stream.backends.kafka_redis.store.membership import living_workers
from competencerank_stream.backends.kafka_redis.store.messages import Stored, open_messages
from competencerank_stream.backends.kafka_redis.store.scripts import Database
from competencerank_stream.backends.kafka_redis.store.snapshots import unpack_names, unpack_snapshot
from competencerank_stream.backends.kafka_redis.store.state import NamespaceState
from competencerank_stream.backends.kafka_redis.store.status import BoardSummary, FeedStatus, StoreStatus
from competencerank_stream.backends.retention import lacks_events
from competencerank_stream.config.boards import LiveBoards
from competencerank_stream.config.connection import Connection
from competencerank_stream.config.views import View


def load_network(feed: str = DEFAULT_FEED, connection: Connection | None = None, **settings: Any) -> Snapshot:
    """A live feed's network from Redis. Give a `Connection`, or its fields as keywords.

    `.matrix()` is the adjacency as a SciPy array, `.accounts.to_list()` names its rows, and `.standings` has the
    arrays `activity`, `responders`, `likes`, `reposts`, `leaderrank`, `competence` and `competence_plus`.
    It is that of the board numbered `.seq`, which on a busy feed is some seconds old.
    """
    if connection and settings:
        raise TypeError("load_network() takes a connection or its fields, not both")
    with Store(connection or Connection(**settings)) as store:
        return store.network(feed)


class Store:
    """Threads may share it. Each call raises `ServiceError` while Redis is away, and works again afterwards."""

    def __init__(self, connection: Connection, database: Database | None = None) -> None:
        self._database = database or Database(connection)
        self._keys, self._client = self._database.keys, self._database.client
        self._database.state()

    def feeds(self) -> list[str]:
        return sorted(self._database.state().latest)

    def seqs(self) -> dict[str, int]:
        """The latest `seq` of each view that has a board."""
        return {view.name: view.board.seq for view in self.status().feeds if view.board}

    def views(self) -> list[View]:
        """Of every feed, each feed's own first."""
        return _views_in(self._database.state())

    def board(self, feed: str) -> Board | None:
        return next(iter(self.history(feed, most=1)), None)

    def history(self, feed: str, after: int = 0, most: int = 0) -> list[Board]:
        """The kept boards with a `seq` above `after`, oldest first; with `most`, only that many of the latest."""
        return self._messages(self._keys.of(feed).boards, Board, after, most)

    def alerts(self, feed: str, after: int = 0, most: int = 0) -> list[Alert]:
        return self._messages(self._keys.of(feed).alerts, Alert, after, most)

    def signals(self, feed: str, after: int = 0) -> list[Signal]:
        return self._messages(self._keys.of(feed).signals, Signal, after, most=0)

    def snapshot(self, feed: str) -> Snapshot | None:
        with redis_errors(self._database.connection):
            pieces = self._client.lrange(self._keys.of(feed).snapshot, 0, -1)
        return unpack_snapshot(pieces) if pieces else None

    def names(self, feed: str) -> Iterator[tuple[Texts, Texts]]:
        """The accounts of its snapshot, with their names. If it is replaced meanwhile, the next one's follow."""
        read: int | None = -1
        while (seq := self.snapshot_seq(feed)) != read:
            pieces = (self._client.lindex(self._keys.of(feed).snapshot, number) for number in count())
            with redis_errors(self._database.connection):
                yield from unpack_names(takewhile(bool, pieces))
            read = seq

    def network(self, feed: str) -> Snapshot:
        """Its snapshot, or an error that says why there is none."""
        if snapshot := self.snapshot(feed):
            return snapshot
        names = [view.name for view in self.views()]
        others = ", ".join(map(repr, names[:10]))
        hint = f"its feeds are {others}" if others and feed not in names else "is a worker scoring it?"
        raise CompetenceRankError(f"Redis holds no network of feed {feed!r}; {hint}")

    def snapshot_seq(self, feed: str) -> int | None:
        ((seq,),) = self._scorer_fields([feed], "snapshot")
        return int(seq) if seq else None

    def scrubbed(self, feeds: list[str]) -> dict[str, Scrubbed]:
        current, stored = self._database.state().stamp, self._scorer_fields(feeds, "scrubbed", "requests", "stamp")
        return {
            feed: Scrubbed(int(block) if block and stamp == current else 0, (requests or b"").decode())
            for feed, (block, requests, stamp) in zip(feeds, stored, strict=True)
        }

    def newest_time(self, feed: str) -> int:
        """Of all its stored events. Unlike its clock, this counts profiles and erasures."""
        with redis_errors(self._database.connection):
            newest = self._client.zrevrangebyscore(self._keys.of(feed).catalogue, f"({LASTING}", "-inf", 0, 1, True)
        return int(newest[0][1]) if newest else NEVER

    def status(self) -> StoreStatus:
        state, workers = self._database.state(), living_workers(self._database)
        views, feeds = _views_in(state), []
        names = [view.name for view in views]
        fields = "owner", "standby", "standby_ready", "failure", "board", "scored", "revision"
        stored = dict(zip(names, self._scorer_fields(names, *fields), strict=True))
        for view in views:
            feed = view.feed
            (owner, standby, is_ready, failure, *_), (*_, summary, mark, revision) = stored[feed], stored[view.name]
            board = BoardSummary.parse(summary) if summary else None
            # Block numbers start again with each stamp.
            counted = board.block if board and mark and mark.startswith(state.stamp) else 0
            status = FeedStatus(
                name=view.name,
                view_of=view.view_of,
                owner=owner.decode() if owner and owner.decode() in workers else None,
                standby=standby.decode() if standby and is_ready and standby.decode() in workers else None,
                board=board,
                late=state.late.get(feed, 0),
                rejected=state.bad.get(feed, 0),
                incomplete=lacks_events(state.lost_until(feed), window_length(view.window), state.clock(feed)),
                waiting_blocks=max(state.latest[feed] - counted, 0),
                failure=failure.decode() if failure else None,
                arrived=state.arrived[feed] / SECOND if feed in state.arrived else None,
                first_event=state.first[feed] / SECOND if feed in state.first else None,
                revision=int(revision or 0),
            )
            feeds.append(status)
        return StoreStatus(
            settings=state.shared_settings,
            offsets=state.offsets,
            refilling=state.refilling,
            events=state.events,
            rejected=state.rejected,
            workers={name: member.roles for name, member in sorted(workers.items())},
            feeds=feeds,
        )

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _messages(self, key: str, kind: type[Stored], after: int, most: int) -> list[Stored]:
        with redis_errors(self._database.connection):
            found = self._client.zrevrangebyscore(key, "+inf", f"({after}", 0, most or -1)
        return open_messages(reversed(found), kind)

    def _scorer_fields(self, feeds: list[str], *fields: str) -> list[list[bytes | None]]:
        asked = self._client.pipeline(False)
        for feed in feeds:
            asked.hmget(self._keys.of(feed).scorer, fields)
        with redis_errors(self._database.connection):
            answers: list[list[bytes | None]] = asked.execute()
        return answers


def _views_in(state: NamespaceState) -> list[View]:
    boards = state.shared_settings.boards if state.shared_settings else LiveBoards()
    return [view for feed in sorted(state.latest) for view in boards.views_of(feed)]
