"""Reads the user's own topics as one of the platforms."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from functools import partial
from typing import Any

import aiohttp
from aiokafka import ConsumerRecord, TopicPartition

from competencerank.errors import BadInput
from competencerank.times import now
from competencerank_stream.config.platforms import PlatformOptions
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.config.topics import TopicOptions
from competencerank_stream.sources.collectors.reader import PlatformReader, as_lines
from competencerank_stream.sources.collectors.router import Router
from competencerank_stream.sources.collectors.state import CollectorState
from competencerank_stream.sources.collectors.topics.authors import RecentAuthors
from competencerank_stream.sources.collectors.topics.conversion import Conversion, TopicEvents
from competencerank_stream.sources.collectors.topics.merging import Merge
from competencerank_stream.sources.collectors.topics.partitions import Offsets, Partitions, open_consumer
from competencerank_stream.sources.collectors.topics.records import BadRecord, unpack
from competencerank_stream.sources.collectors.topics.registry import SchemaRegistry
from competencerank_stream.sources.feeds import Feed

_log = logging.getLogger(__name__)
# In these formats a record's meaning depends on earlier ones, so many of which are read again after a restart.
_REWIND = {"bluesky": 250_000, "mastodon": 50_000}
_MOST_BAD_AT_FIRST = 1000


class TopicReader(PlatformReader):
    """Without a `group` the state has the offsets.

    `reach` returns the client's arguments once the cluster answers, and `reject` returns once Kafka has the records.
    """

    def __init__(
        self,
        feeds: Sequence[Feed],
        state: CollectorState,
        options: PlatformOptions,
        *,
        topics: TopicOptions,
        reading: ReadOptions,
        group: str | None,
        reach: Callable[[], Mapping[str, Any]],
        reject: Callable[[Sequence[BadRecord]], None] | None,
    ) -> None:
        super().__init__(feeds, state, options, reading.keep_text)
        self._topics, self._group, self._reach, self._reject = topics.topics, group, reach, reject
        self._registry = SchemaRegistry(topics)
        self._rewind = _REWIND.get(reading.format or "", 0)
        self._router = Router(feeds, state, self.keep_text) if reading.has_filters else None
        self._authors = RecentAuthors(state)
        self._conversion = Conversion(reading, bool(self._router))
        self.site = self._conversion.format.site if self._conversion.format else None
        # Kafka's timestamps say only when a record was loaded, which for an archive may be long after its responses.
        self._by_event_time = reading.has_filters and not self._rewind
        self._format_fits, self._has_worked = reading.skip_bad, False

    @property
    def start(self) -> str:
        if self._group:
            return f"the offsets of the group {self._group}"
        return "the saved offsets" if self.state.cursor.marks else "the earliest record"

    async def batches(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes, None]:
        arguments = await asyncio.to_thread(self._reach)
        async with open_consumer(arguments, self._topics, self._group, self._has_worked) as consumer:
            self._has_worked = True
            partitions = Partitions(consumer, self._group, self.state.cursor.marks, self._rewind, self.silence)
            read = partial(self._read, session, partitions, Merge())
            ahead = None
            try:
                while True:
                    lines, offsets = await (ahead or read())
                    # The next batch is read during the delivery, unless routing it would get into the saved state.
                    ahead = None if self._router else asyncio.create_task(read())
                    partitions.mark(offsets)
                    yield lines
                    await partitions.commit(offsets)
            finally:
                if ahead:
                    ahead.cancel()
                    await asyncio.gather(ahead, return_exceptions=True)

    async def _read(
        self, session: aiohttp.ClientSession, partitions: Partitions, merge: Merge
    ) -> tuple[bytes, Offsets]:
        async with partitions.in_time():
            await partitions.take_over(self._report_expired)
            fetched = await partitions.fetch(but=merge.full())
            behind = await partitions.behind()
        for partition, records in fetched.items():
            await self._registry.learn(session, (record.value for record in records))
            if self._by_event_time:
                await asyncio.to_thread(self._date_by_events, records)
            merge.add(partition, records)
        records, offsets = merge.take(behind)
        lines = await self._lines(records, partitions)
        return lines, offsets if self._format_fits else {}  # A wrong --format must not use the topics up.

    async def _lines(self, records: list[ConsumerRecord], partitions: Partitions) -> bytes:
        seen, new = partitions.split(records)
        if seen:
            await asyncio.to_thread(self._convert, seen)
        if not new:
            return b""
        batches, bad = await asyncio.to_thread(self._convert, new)
        self.frames += len(new)
        self._format_fits |= any(len(batch.decoded.events) for batch in batches)
        if bad:
            await self._report_bad(bad)
        self.state.cursor.time = now()
        if not (self._router or self.keep_text):
            return await asyncio.to_thread(b"".join, map(TopicEvents.lines, batches))
        groups = [group for batch in batches for group in batch.groups()]
        if not self._router:
            return as_lines([event for group in groups for event in group])
        self._authors.remember(groups)
        self._authors.name_targets(routed := self._router.route(groups))
        return as_lines(routed)

    def _convert(self, records: Sequence[ConsumerRecord]) -> tuple[list[TopicEvents], list[BadRecord]]:
        return self._conversion.convert(unpack(records, self._registry))

    def _date_by_events(self, records: Sequence[ConsumerRecord]) -> None:
        """A record without an event takes the time of the one before."""
        times, time = self._conversion.times(unpack(records, self._registry)), 0
        for record in records:
            record.timestamp = time = times.get(record.offset, time)

    async def _report_bad(self, bad: Sequence[BadRecord]) -> None:
        count = self.unreadable + len(bad)
        if not self._format_fits and count >= _MOST_BAD_AT_FIRST and 2 * count > self.frames:
            advice = "check --format, or pass --skip-bad to go on"
            raise BadInput(f"{count:,} records are bad and none has given an event, as in {bad[0]}; {advice}")
        for record in bad:
            self.report_unreadable(record)
        if self._reject:
            await asyncio.to_thread(self._reject, bad)

    def _report_expired(self, partition: TopicPartition, offsets: range) -> None:
        self.gaps += 1
        place = f"{len(offsets):,} records of topic {partition.topic}, partition {partition.partition}"
        _log.warning("gap: %s are missing, because Kafka does not hold them any more", place)
