"""Reads a feed's blocks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby

import numpy as np

from competencerank.containers import Texts
from competencerank.events import PROFILE, Events
from competencerank.times import NEVER
from competencerank_stream.backends.erasures import Erasures, erasures_in
from competencerank_stream.backends.kafka_redis.scoring.compaction import Compactor
from competencerank_stream.backends.kafka_redis.store.blocks import LASTING, as_ranked, read_block
from competencerank_stream.backends.kafka_redis.store.lease import Lease
from competencerank_stream.backends.kafka_redis.store.packing import Damaged
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.protocol import Delivery

_LARGE_BYTES, _RUNS_AHEAD = 256 << 10, 2
_unpacker = ThreadPoolExecutor(thread_name_prefix="unpack")


class Follower:
    """Unread blocks stay in Redis, where they expire, so a scorer that falls behind holds no backlog.

    A standby reads while the holder merges. Merging moves events only to a higher number, so it misses none by reading
    in the order of numbers, and a ranker drops those that come twice.
    """

    def __init__(self, lease: Lease, compactor: Compactor, store: Store, views: Sequence[str]) -> None:
        self.position = 0
        """Once `read` has ended, the blocks up to this number were read."""
        self._lease, self._compactor, self._store, self._views = lease, compactor, store, views
        self._passed_over: list[tuple[int, Erasures]] = []  # By block: the erasures that a standby left to the holder.

    def read(self, latest: int) -> Iterator[Delivery]:
        """The new blocks, as far as number `latest` at least."""
        if self.position:
            return self._read([*range(self.position + 1, latest + 1)], latest)
        return self._load(latest) if latest else iter(())

    def prune(self) -> None:
        """A standby forgets the erasures that are done. `undone` brings back to the compactor any that it needs."""
        done = self._store.scrubbed([self._lease.feed])[self._lease.feed].block
        self._passed_over = [(number, erasures) for number, erasures in self._passed_over if number > done]
        self._compactor.expire_erasures()

    def undone(self) -> Iterator[tuple[Erasures, bool]]:
        """After a takeover, the erasures that the former holder had not carried out. None is a repeat."""
        passed_over, self._passed_over = self._passed_over, []
        return ((erasures, False) for number, erasures in passed_over if number > self._lease.scrubbed.block)

    def _read(self, numbers: list[int], latest: int) -> Iterator[Delivery]:
        """Not a generator itself, so that it asks at once."""
        blocks, self.position = self._lease.blocks(numbers), max([self.position, latest, *numbers])
        return self._deliver(blocks, missing=len(numbers))

    def _deliver(self, blocks: Iterator[tuple[int, bytes]], missing: int) -> Iterator[Delivery]:
        for run, unpacked in _unpacking(_runs(blocks, self._lease.scrubbed.block)):
            events, is_repeat = as_ranked(unpacked()), self._lease.is_standby or max(run) <= self._lease.scrubbed.block
            if self._lease.is_standby and (erasures := erasures_in(events)):
                self._passed_over.append((max(run), erasures))
            self._compactor.notice(run, events, is_repeat)
            yield Delivery(events, is_repeat)
            missing -= len(run)
        if missing:
            # A block expired because of a later one or was merged into it, without which this window would lack events.
            yield from self.read(self._lease.latest())

    def _load(self, latest: int) -> Iterator[Delivery]:
        # Newest first, so that a ranker knows the window at once and keeps no more than it needs.
        labels = self._lease.catalogue()[::-1]
        numbers = [label.number for label in labels]
        if self._lease.is_standby:
            numbers = [label.number for label in labels if label.last != LASTING][:1] + sorted(numbers)
        yield from self._read(numbers, latest)
        if (horizon := self._compactor.horizon) > NEVER:
            for view in self._views:
                with suppress(Damaged):
                    yield from (Delivery(_profiles(*part, horizon)) for part in self._store.names(view))


def _runs(blocks: Iterable[tuple[int, bytes]], scrubbed: int) -> Iterator[dict[int, bytes]]:
    """Small blocks together, as each delivery has a fixed cost. Those up to number `scrubbed` stay among themselves."""
    for _, alike in groupby(blocks, key=lambda block: block[0] <= scrubbed):
        run, size = dict[int, bytes](), 0
        for number, data in alike:
            run[number], size = data, size + len(data)
            if size > _LARGE_BYTES:
                yield run
                run, size = {}, 0
        yield from filter(None, [run])


def _unpacking(runs: Iterable[dict[int, bytes]]) -> Iterator[tuple[list[int], Callable[[], Events]]]:
    """Large ones are unpacked by other threads, while the rankers take those before."""
    ahead: deque[tuple[list[int], Callable[[], Events]]] = deque()
    for run in runs:
        read, is_large = partial(read_block, *run.values()), sum(map(len, run.values())) > _LARGE_BYTES
        ahead.append(([*run], _unpacker.submit(read).result if is_large else read))
        if len(ahead) > _RUNS_AHEAD:
            yield ahead.popleft()
    yield from ahead


def _profiles(accounts: Texts, names: Texts, time: int) -> Events:
    """An account keeps its name while it is ranked, even after the block that gave it has expired."""
    named = np.flatnonzero(names.length)
    texts = accounts.select(named).followed_by(names.select(named))
    actor = np.arange(len(named))
    return Events.of(len(named), texts, kind=PROFILE, time=time, actor=actor, name=actor + len(named))
