"""What the collector keeps track of in a status, and its events by the mapping that reads files."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import numpy as np

from competencerank.times import from_datetime
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.collectors.groups import event_groups
from competencerank_stream.sources.collectors.router import EventGroup
from competencerank_stream.sources.formats.catalogue import builtin
from competencerank_stream.sources.formats.documents import decode
from competencerank_stream.sources.formats.mastodon import MastodonFormat


class _Fields(msgspec.Struct, gc=False):
    id: str | int
    uri: str
    created_at: datetime
    account: msgspec.Raw
    in_reply_to_id: str | int | None = None
    replies_count: int | None = None


class Status(NamedTuple):
    id: str  # The server's own, as is its parent's.
    parent: str
    uri: str
    time: int
    replies: int
    line: bytes


_FIELDS = msgspec.json.Decoder(_Fields, strict=False)


def read_status(raw: bytes | msgspec.Raw) -> Status:
    own = decode(_FIELDS, raw, "a Mastodon status")
    time = from_datetime(own.created_at.replace(tzinfo=own.created_at.tzinfo or UTC))
    line = bytes(raw).replace(b"\n", b"\t")
    return Status(str(own.id), str(own.in_reply_to_id), own.uri, time, own.replies_count or 0, line)


class StatusEvents:
    """For the server with this domain. It remembers nothing, so a reply does not have its parent's uri yet."""

    def __init__(self, domain: str, needs_text: bool) -> None:
        options, self._needs_text = ReadOptions(keep_text=needs_text, endless=True), needs_text
        (mapping,) = builtin("mastodon", options, f"fields.domain.value = {json.dumps(domain, ensure_ascii=False)}")
        rules = tuple(rule for rule in mapping.rules if rule.role != "known")
        self._format = MastodonFormat([replace(mapping, rules=rules)], options)

    def of(self, statuses: Sequence[Status]) -> Iterator[tuple[Status, EventGroup]]:
        """Those that have any."""
        if statuses:
            done = self._format.start(b"\n".join(status.line for status in statuses))()
            times = np.array([status.time for status in statuses])
            for row, events in event_groups(done.events, times, self._needs_text).items():
                yield statuses[row], events
