"""The right to score a feed or to stand by for it, and what its holder does to the feed's blocks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from competencerank_stream.backends.kafka_redis.clients.redis_clients import redis_errors
from competencerank_stream.backends.kafka_redis.store.blocks import Block, Label
from competencerank_stream.backends.kafka_redis.store.membership import Membership
from competencerank_stream.backends.kafka_redis.store.packing import Damaged
from competencerank_stream.backends.kafka_redis.store.scripts import Database, new_token
from competencerank_stream.backends.kafka_redis.store.state import NamespaceState

LARGE = 2_000_000  # events, which take a new holder some seconds to read
_BYTES_AT_ONCE = 4 << 20  # Redis serves nobody else while it runs a script.
_BLOCKS_AT_ONCE = 1000
_PLACES = ("owner", "owner_ready", "standby", "standby_ready")


class Packed:
    """Bytes as a word of a command. The other words go as one JSON text, since redis-py takes long over each."""

    def __init__(self, data: bytes) -> None:
        self.data = data


Command = Sequence[str | float | Packed]


class Scrubbed(NamedTuple):
    """How far a feed's erasures are carried out in all that is stored: a block, and a place in the erasures topic."""

    block: int
    requests: str


class Places(NamedTuple):
    """The workers that hold a large feed and stand by for it, and whether each has read and scored it."""

    holder: str | None
    is_holder_ready: bool
    standby: str | None
    is_standby_ready: bool

    @classmethod
    def of(cls, database: Database, feed: str) -> "Places":
        with redis_errors(database.connection):
            found = database.client.hmget(database.keys.of(feed).scorer, _PLACES)
        return cls(found[0] and found[0].decode(), bool(found[1]), found[2] and found[2].decode(), bool(found[3]))


class Lease:
    """Once it has passed to another worker, or Redis has gone back in time, every call raises `Outdated`.

    So does every call after one whose answer was lost, and every write of a standby. One thread at a time may use it.
    """

    def __init__(self, member: Membership, feed: str, state: NamespaceState, is_standby: bool) -> None:
        self.database, self.feed, self.stamp = member.database, feed, state.stamp
        self.keys, self.is_standby, self.is_ready = self.database.keys.of(feed), is_standby, False
        self.scrubbed = Scrubbed(0, "")
        self.views: list[str] = []
        """Those that may have something stored."""
        self._worker, self._fence, self._size = member.id, "", state.large.get(feed, 0)
        self._pending: tuple[Callable[[], Any], str] | None = None  # A deferred script, and the fence that it sets.

    @classmethod
    def claim(cls, member: Membership, state: NamespaceState, feed: str, waits: bool = True) -> "Lease | None":
        """None while a living worker has it, if this one `waits` for that."""
        lease = cls(member, feed, state, is_standby=False)
        return lease if lease.take_over(state, waits) else None

    @classmethod
    def stand_by(cls, member: Membership, state: NamespaceState, feed: str, waits: bool = True) -> "Lease | None":
        """One that only reads. None until the holder is ready, and while a standby lives if this one `waits`."""
        lease = cls(member, feed, state, is_standby=True)
        return lease if lease._enter(lease._place("standby", "take", fence := new_token(), int(waits)), fence) else None

    def take_over(self, state: NamespaceState, waits: bool) -> bool:
        """As `claim`. All that a standby has read is still what Redis holds, or this raises."""
        if self._pending:
            self._answer(self._pending[0])
        if not self._enter(self._place("claim", fence := new_token(), self.feed, int(waits), self._fence), fence):
            return False
        self.is_standby, self._size = False, state.large.get(self.feed, 0)
        return True

    def mark_ready(self) -> None:
        if self.is_ready:
            return
        if self.is_standby:
            self._place("standby", "ready")
        else:
            self.write(("HSET", self.keys.scorer, "owner_ready", 1))
        self.is_ready = True

    def release(self) -> None:
        if self.is_standby:
            self._place("standby", "leave")
        else:
            self.write(("HDEL", self.keys.scorer, "owner", "fence"))

    @property
    def is_large(self) -> bool:
        return bool(self._size)

    def mark_size(self, events: int) -> None:
        """Only a change by a quarter is written, so a feed near the limit keeps its standby."""
        if abs(events - self._size) > self._size / 4 and (size := events * (events >= LARGE)) != self._size:
            self._run("size", [size])
            self._size = size

    def check(self) -> None:
        """Raises if the lease or a block is lost."""
        _whole(self._defer("read", [0], moves_fence=False)())

    def latest(self) -> int:
        """The number of the feed's latest block."""
        return self.database.state().latest.get(self.feed, 0)

    def catalogue(self) -> list[Label]:
        """Oldest events first."""
        with redis_errors(self.database.connection):
            members = self.database.client.zrange(self.keys.catalogue, 0, -1, withscores=True)
        self.check()  # An evicted catalogue looks like that of an empty feed.
        return [Label.parse(*member) for member in members]

    def blocks(self, numbers: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """Each number with its block, unless that has expired or been merged. The first request is deferred."""

        def ask(done: int) -> Callable[[], Any]:
            return self._defer("read", [_BYTES_AT_ONCE, *numbers[done : done + _BLOCKS_AT_ONCE]])

        def answers(first: Callable[[], Any]) -> Iterator[tuple[int, bytes]]:
            done = 0
            while done < len(numbers):
                found = _whole((ask(done) if done else first)())
                yield from ((number, data) for number, data in zip(numbers[done:], found, strict=False) if data)
                done += len(found)

        return answers(ask(0)) if numbers else iter(())

    def replace(self, old: Sequence[Label], block: Block | None, is_lossy: bool = False) -> bool:
        """The new block takes the highest of the old numbers. False if one of the old has expired.

        If it `is_lossy`, it cannot stand in for the rest of them, so a standby that has not read them all starts over.
        """
        number = max(label.number for label in old)
        new: list[Any] = []
        if block:
            label = Label(number, block.rows, block.is_compacted, block.last)
            new = [label.member, block.last, block.data]
        return bool(
            self._run("replace", [msgspec.json.encode([label.member for label in old]), number * is_lossy, *new])
        )

    def refill(self, removed_until: int | None = None) -> None:
        """Drop the blocks and have them made again, without the events that Kafka got up to a time."""
        self._run("refill", [new_token(), removed_until or ""])

    def remove(self, removed_until: int | None, latest: int | None) -> None:
        """Drop all of the feed. With `latest`, it raises `Outdated` if another block has come since that one."""
        self._run("remove", [new_token(), removed_until or "", "" if latest is None else latest], views=self.views)

    def set_views(self, views: Sequence[str]) -> None:
        """Drops what is stored for any other."""
        dropped = [view for view in self.views if view not in views]
        commands = [("UNLINK", *self.database.keys.of(view)) for view in dropped]
        self.write(*commands, ("HSET", self.keys.scorer, "views", Packed(msgspec.json.encode(views))), views=dropped)
        self.views = [*views]

    def mark_failed(self, why: str) -> None:
        """`status` shows it until the next board."""
        self.write(("HSET", self.keys.scorer, "failure", why))

    def mark_scrubbed(self, scrubbed: Scrubbed) -> None:
        self.write(("HSET", self.keys.scorer, "scrubbed", scrubbed.block, "requests", scrubbed.requests))
        self.scrubbed = scrubbed

    def write(self, *commands: Command, views: Sequence[str] = ()) -> None:
        """All or none. They may use the keys of the feed and of those views."""
        self.write_soon(*commands, views=views)()

    def write_soon(self, *commands: Command, views: Sequence[str] = ()) -> Callable[[], None]:
        """Returns what waits until they are written."""
        values: list[bytes] = []

        def set_aside(value: Packed) -> None:
            values.append(value.data)

        return self._defer("write", [msgspec.json.encode(commands, enc_hook=set_aside), *values], views=views)

    def _place(self, script: str, *arguments: Any) -> Any:
        keys = [self.database.keys.workers, self.keys.scorer]
        return self.database.run(script, keys, [self.stamp, self._worker, *arguments])

    def _enter(self, scorer: list[bytes] | None, fence: str) -> bool:
        if scorer:
            found, self._fence = dict(zip(scorer[::2], scorer[1::2], strict=True)), fence
            self.scrubbed = Scrubbed(int(found.get(b"scrubbed", 0)), found.get(b"requests", b"").decode())
            self.views = msgspec.json.decode(found.get(b"views", b"[]"))
        return bool(scorer)

    def _run(self, script: str, arguments: Sequence[Any], views: Sequence[str] = ()) -> Any:
        return self._defer(script, arguments, views=views)()

    def _defer(
        self, script: str, arguments: Sequence[Any], moves_fence: bool = True, views: Sequence[str] = ()
    ) -> Callable[[], Any]:
        """One at a time, so that they run in order."""
        if self._pending:
            self._answer(self._pending[0])
        fence = new_token() if moves_fence else self._fence
        keys = [*self.keys, *(key for view in views if view != self.feed for key in self.database.keys.of(view))]
        deferred = self.database.defer(script, keys, [self.stamp, self._fence, fence, self.feed, *arguments])
        self._pending = deferred, fence
        return partial(self._answer, deferred)

    def _answer(self, deferred: Callable[[], Any]) -> Any:
        if self._pending and self._pending[0] is deferred:
            (_, fence), self._pending = self._pending, None
            deferred()
            self._fence = fence
        return deferred()


def _whole(found: list[bytes] | None) -> list[bytes]:
    if found is None:
        raise Damaged("Redis has lost some of the feed's blocks, as it may unless maxmemory-policy is noeviction")
    return found
