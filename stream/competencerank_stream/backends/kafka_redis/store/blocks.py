"""Runs of one feed's events as they are stored, and the time buckets that they fall into.

A stored notice about an account (`erase`, `hide`, `show`) names nobody: the account's key is in `ref`.
An `erase` may also mark an erased post, whose key is its `id`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from competencerank.containers import NOBODY, Array, Texts
from competencerank.events import ERASE, HIDE, POST, PROFILE, QUOTE, Events, pack_events, unpack_events
from competencerank.times import NEVER
from competencerank.window import live_lookback, sliding_start
from competencerank_stream.backends.kafka_redis.store.packing import seal, unpack, unseal
from competencerank_stream.backends.retention import horizon

_FORMAT_1 = ("kind", "time", "id", "ref", "actor", "target", "likes", "reposts", "name", "lengths", "texts")
_BUCKETS = 16
LASTING = 10**15  # The `last` of a block that never expires. It is exact in Lua.
_FEW_ROWS = 2048  # So few go whole into the bucket of the newest: each block has a fixed cost.


class Label(NamedTuple):
    """What the catalogue says of a block. A compacted one has only what can matter before the window's start."""

    number: int
    rows: int
    is_compacted: bool
    last: int

    @classmethod
    def parse(cls, member: bytes, score: float) -> "Label":
        number, rows, is_compacted = map(int, member.split(b":"))
        return cls(number, rows, bool(is_compacted), int(score))

    @property
    def member(self) -> str:
        return f"{self.number}:{self.rows}:{self.is_compacted:d}"


class Block(NamedTuple):
    data: bytes
    rows: int
    is_compacted: bool
    last: int

    @classmethod
    def of(cls, events: Events, is_compacted: bool) -> "Block":
        return next(cls.cut(events, np.zeros(1, np.int64), is_compacted))

    @classmethod
    def cut(cls, events: Events, starts: Array, is_compacted: bool) -> Iterator["Block"]:
        """One from each start on."""
        lasts = np.maximum.reduceat(np.where(_lasts(events), NEVER, events.time), starts).tolist()
        sizes = np.diff(starts, append=len(events)).tolist()
        for data, rows, last in zip(pack_events(events, starts), sizes, lasts, strict=True):
            yield cls(seal(data), rows, is_compacted, LASTING if last == NEVER else last)


def read_block(*blocks: bytes) -> Events:
    """Several come as one, which costs little more than reading one of them if they are small."""
    return unpack_events([_from_format_1(data) if data.startswith(b"\1") else unseal(data) for data in blocks])


def _from_format_1(block: bytes) -> memoryview:
    columns = unpack(block, _FORMAT_1)
    texts = Texts.unpack(columns.pop("texts"), columns.pop("lengths"))
    return pack_events(Events.of(len(columns["kind"]), texts, **columns), np.zeros(1, np.int64))[0]


def as_stored(events: Events) -> Events:
    notices = _is_notice(events)
    if not notices.any():
        return events
    actor, target, name = (np.where(notices, NOBODY, column) for column in (events.actor, events.target, events.name))
    ref = np.where(notices, events.texts.key[events.actor], events.ref)
    return replace(events, actor=actor, target=target, ref=ref, name=name)


def as_ranked(events: Events) -> Events:
    """The inverse, as far as a ranker needs it: each notice gets an empty text with its account's key."""
    if not len(notices := _is_notice(events).nonzero()[0]):
        return events
    texts, actor = events.texts, events.actor.copy()
    nameless = Texts.blank(len(notices), texts.heap[:0])._replace(key=events.ref[notices])
    actor[notices] = texts.size + np.arange(len(notices))
    return replace(events, actor=actor, texts=texts.followed_by(nameless))


def _is_notice(events: Events) -> Array:
    is_notice: Array = (events.kind == ERASE) | (events.kind >= HIDE)
    return is_notice


def _lasts(events: Events) -> Array:
    """Notices that bear on every later window."""
    lasts: Array = ((events.kind == ERASE) & events.forever) | (events.kind >= HIDE)
    return lasts


def _outlives_window(events: Events) -> Array:
    is_named = (events.name != NOBODY) & (events.actor != NOBODY)
    outlives: Array = (events.kind <= QUOTE) | _is_notice(events) | is_named
    return outlives


def compacted(events: Events) -> Events:
    """Who wrote which post, and what has no place in time: names, erasures and notices of hidden accounts."""
    kept = events.take(_outlives_window(events))
    is_written = kept.kind <= QUOTE
    return Events.of(
        len(kept),
        kept.texts,
        kind=np.where(is_written, POST, np.where(kept.kind >= ERASE, kept.kind, PROFILE)),
        time=kept.time,
        id=kept.id * (is_written | (kept.kind == ERASE)),
        ref=kept.ref * _is_notice(kept),
        forever=kept.forever,
        actor=kept.actor,
        name=kept.name,
    )


@dataclass(frozen=True)
class Buckets:
    """Divides time for a window of some length (None is all), so that a block's events expire together."""

    length: int | None

    def start(self, clock: int) -> int:
        return NEVER if clock == NEVER else sliding_start(self.length, clock)

    def horizon(self, clock: int) -> int:
        """Nothing older can matter."""
        return horizon(self.length, clock)

    def width(self, is_compacted: bool) -> int:
        span = live_lookback(self.length) if is_compacted else self.length
        return max(span // _BUCKETS, 1) if span else LASTING


def new_blocks(
    events: Events, feeds: Array, buckets: Sequence[Buckets], clocks: Sequence[int]
) -> Iterator[tuple[int, Block]]:
    """What is worth keeping of stored-form events, each block with its feed. `feeds` index the other two."""

    def blocks(rows: Array, is_compacted: bool, by_time: bool) -> Iterator[tuple[int, Block]]:
        if not len(rows := np.flatnonzero(rows)):
            return
        feed, widths = feeds[rows], np.array([one.width(is_compacted) for one in buckets])
        bucket = events.time[rows] // widths[feed] * (by_time & (np.bincount(feed) > _FEW_ROWS))[feed]
        order = np.lexsort((bucket, feed.astype(np.min_scalar_type(len(buckets)))))
        starts = np.flatnonzero(np.diff(feed[order], prepend=-1) | np.diff(bucket[order], prepend=0))
        part = events.take(rows[order])
        made = Block.cut(compacted(part) if is_compacted else part, starts, is_compacted)
        yield from zip(feed[order[starts]].tolist(), made, strict=True)

    edges = np.array([(one.start(clock), one.horizon(clock)) for one, clock in zip(buckets, clocks, strict=True)])
    is_late, is_expired, lasts = events.time < edges[feeds, 0], events.time < edges[feeds, 1], _lasts(events)
    yield from blocks(lasts, is_compacted=True, by_time=False)
    # Stored boards and names may be older still, so a scorer must get to see these.
    for feed, block in blocks(~lasts & is_expired & (events.kind == ERASE), is_compacted=True, by_time=False):
        yield feed, block._replace(last=clocks[feed])
    yield from blocks(~lasts & is_late & ~is_expired & _outlives_window(events), is_compacted=True, by_time=True)
    yield from blocks(~lasts & ~is_late, is_compacted=False, by_time=True)
