"""Reads a Jetstream server of either version."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

import aiohttp
import numpy as np
import polars as pl
from yarl import URL

from competencerank.events.tables import ROW
from competencerank.messages import Board, Event
from competencerank.times import NEVER, SECOND
from competencerank_stream.config.platforms import PlatformOptions
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.collectors.bluesky.handles import Handles
from competencerank_stream.sources.collectors.groups import event_groups, routed
from competencerank_stream.sources.collectors.network import Dropped, Refused, connect
from competencerank_stream.sources.collectors.reader import PlatformReader, as_lines
from competencerank_stream.sources.collectors.router import Router
from competencerank_stream.sources.collectors.state import CollectorState
from competencerank_stream.sources.feeds import Feed
from competencerank_stream.sources.formats.bluesky import JetstreamFormat, envelopes, timed
from competencerank_stream.sources.formats.catalogue import builtin
from competencerank_stream.sources.formats.resyncs import KEPT, Resyncs, Sync

_V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_COLLECTIONS = ("app.bsky.feed.post", "app.bsky.feed.like", "app.bsky.feed.repost")
_NO_FRAME = "not a Jetstream frame"
_SAMPLE = b"""{"did":"did:plc:a","time_us":1,"operation":"create","collection":"app.bsky.feed.post","rkey":"1",\
"record":{"langs":["en"],"tags":["a"],"reply":{"parent":{"uri":"at://did:plc:b/app.bsky.feed.post/1"}}}}"""
# Frames are not quite in time order, and servers see the same record at slightly different times.
_REWIND = 5 * SECOND


class StoredResyncs(Resyncs):
    """A restart may fall in the middle of a resync."""

    def __init__(self, state: CollectorState) -> None:
        self._execute = state.database.execute
        self._execute("CREATE TABLE IF NOT EXISTS syncs (revision TEXT UNIQUE, account INT, time INT)")
        super().__init__(self._execute("SELECT * FROM syncs ORDER BY rowid"))

    def remember(self, sync: Sync) -> None:
        super().remember(sync)
        self._execute("REPLACE INTO syncs VALUES (?, ?, ?)", sync)
        self._execute("DELETE FROM syncs WHERE rowid <= last_insert_rowid() - ?", (KEPT,))


class Jetstream(PlatformReader):
    """Resumes by `seq` where the same version 2 server can, and otherwise by time."""

    def __init__(self, feeds: Sequence[Feed], state: CollectorState, options: PlatformOptions, keep_text: bool) -> None:
        super().__init__(feeds, state, options, keep_text)
        url = URL(options.jetstream)
        self._is_v1 = url.path.rstrip("/").endswith("/subscribe")
        self._url = url.with_path(_V2_PATH) if url.path == "/" else url
        self._handles = Handles(URL(options.bluesky_api), {feed.name for feed in feeds})
        self._router: Router | None = None
        reading = ReadOptions(keep_text=keep_text or not all(feed.takes_everything for feed in feeds), endless=True)
        self._format = JetstreamFormat(builtin("bluesky", reading), reading)
        self._format.resyncs = StoredResyncs(state)
        # Kernels load, or even compile, at first use, and a server hangs up on a reader that falls behind.
        self._format.convert(sample := self._format.scan(_SAMPLE))
        timed(envelopes(sample))
        self._resuming = False

    def notice(self, board: Board) -> None:
        self._handles.notice(board)

    async def batches(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes, None]:
        if self._router is None:
            dids = await self._handles.resolve(session, {account for feed in self.feeds for account in feed.accounts})
            feeds = [replace(feed, accounts=frozenset(map(dids.__getitem__, feed.accounts))) for feed in self.feeds]
            self._router = Router(feeds, self.state, self.keep_text)
        self._resuming = self.state.cursor.time > 0
        naming = asyncio.create_task(self._handles.keep_looking_up(session))
        try:
            async with connect(session, self._address(), protocols=() if self._is_v1 else ["xrpc.v1.json"]) as socket:
                while socket.quiet < self.silence:
                    events, failure = self._read(await socket.frames(), self._router)
                    yield as_lines(events + self._handles.take_profiles())
                    if failure:
                        raise Dropped(f"{self._url.host} {failure}")
                if self._resuming:
                    self._forget_seq()  # A server that was rebuilt may not have counted that far.
                raise Dropped(f"{self._url.host} has been silent for {self.silence:g} s")
        except Refused as error:
            if error.status == 400 and self._forget_seq():
                raise Dropped(f"{self._url.host} no longer holds the saved cursor") from None
            if error.status == 404 and not self._is_v1:
                error.args = (f"{error}; the address of a version 1 server ends in /subscribe",)
            raise
        finally:
            naming.cancel()

    def _address(self) -> URL:
        cursor = self.state.cursor
        query = [("wantedCollections" if self._is_v1 else "collections", name) for name in _COLLECTIONS]
        if cursor.time:
            query.append(("cursor", cursor.marks.get(str(self._url)) or str((cursor.time - _REWIND) * 1000)))
        return self._url.with_query(query)

    def _forget_seq(self) -> bool:
        return self.state.cursor.marks.pop(str(self._url), None) is not None

    def _read(self, raw: list[bytes], router: Router) -> tuple[list[Event], str | None]:
        """Move the cursor past the frames. Returns the feeds' events, and why to hang up, if there is a reason."""
        if not raw:
            return [], None
        documents = self._format.scan(b"\n".join([frame.replace(b"\n", b"\t") for frame in raw]))
        frames, failure, cursor = envelopes(documents), None, self.state.cursor
        for row, error in frames.filter(pl.col("did").is_null()).select(ROW, "error").drop_nulls().head(1).rows():
            frames, failure = frames.filter(pl.col(ROW) < row), f"reported {error[:100]!r}"
        done, dated = self._format.convert(documents), timed(frames)
        undated = np.setdiff1d(frames.drop_nulls("did")[ROW], dated[ROW], assume_unique=True).tolist()
        for cause in (dict.fromkeys(undated, "its time is not valid") | dict(done.faults)).values():
            self.report_unreadable(cause if cause.startswith(_NO_FRAME) else f"{_NO_FRAME}: {cause}")
        self.frames += len(raw)
        if dated.is_empty():
            return [], failure
        if self._resuming and (lapse := self._check_resumption(dated["time"][0])):
            return [], lapse
        cursor.time = max(cursor.time, int(dated["time"].to_numpy().max()))
        if (seq := dated["seq"][-1]) and not self._is_v1:
            cursor.marks = {str(self._url): seq}
        times = np.full(len(raw), NEVER)
        times[dated[ROW].to_numpy()] = dated["time"].to_numpy()
        events = self._format.news(done, frames).events
        events = events.where(times[events.numbers] != NEVER)
        notices = events.where(events.heap.are_among(events.column("kind"), ["profile", "erase"]))
        for first, *_ in event_groups(notices, times, needs_text=False).values():
            self._handles.renamed(str(first.actor), first.name)
        return routed(router, events, times), failure

    def _check_resumption(self, first: int) -> str | None:
        """Cursors are inclusive, so a server that still has ours starts at or before it."""
        self._resuming = False
        if first > self.state.cursor.time:
            if self._forget_seq():
                return "did not resume at the saved sequence number"
            self.report_gap(self.state.cursor.time, first, f"{self._url.host} does not hold them any more")
        return None
