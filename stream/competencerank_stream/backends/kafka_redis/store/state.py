"""The one hash that says what a namespace holds: its settings, offsets, counts and feeds."""

from collections import defaultdict
from functools import cached_property

import msgspec

from competencerank.times import FOREVER, NEVER
from competencerank_stream.backends.kafka_redis.store.packing import FORMAT, NewerFormat
from competencerank_stream.backends.kafka_redis.store.settings import SharedSettings


class Member(msgspec.Struct):
    """A worker. It is dead unless it reports again before `until`, in milliseconds by Redis's clock."""

    roles: list[str]
    until: int


class NamespaceState:
    """As read at one moment.

    `stamp` changes when the hash is created or the settings change, and `epoch` also when offsets are moved back.
    A partition is refilling while its offset is below what had been `seen`; of those records only the feeds in
    `refill` take events, each up to a time. `ends` says where the partitions ended when the latest block was fetched.
    """

    def __init__(self, fields: dict[bytes, bytes]) -> None:
        if (found := int(fields.get(b"format", FORMAT))) > FORMAT:
            raise NewerFormat(found)
        groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for field, value in fields.items():
            group, _, name = field.decode().partition(":")
            if name:
                groups[group][name] = _whole(value)
        self.stamp, self.epoch, self.settings = (fields.get(name, b"") for name in (b"stamp", b"epoch", b"settings"))
        self.key_mark = fields.get(b"pseudonyms", b"").decode()
        self.version = _whole(fields.get(b"version", 0))
        self.events = int(fields.get(b"events", 0))
        self.topic_id = fields.get(b"topic", b"").decode()
        self.offsets, self.seen, self.ends, self.next_stamps = (
            {int(partition): number for partition, number in groups[name].items()}
            for name in ("offset", "seen", "end", "next")
        )
        # Those with records that ingest knows of and has not stored.
        self.lagging = {partition for partition, end in self.ends.items() if end > self.offsets.get(partition, 0)}
        self._newest = _whole(fields.get(b"newest", FOREVER))
        self.recent_lines, self.recent_rejected = (groups["recent"].get(name, 0) for name in ("lines", "rejected"))
        self.rejected, self.refill = groups["rejected"], groups["refill"]
        # By feed: the number of its latest block, its newest event time, and how many of its events came late.
        self.latest, self.clocks, self.late = groups["latest"], groups["clock"], groups["late"]
        self.large = groups["large"]  # Feeds that are worth a standby, with about how many events they have.
        self.bad = groups["bad"]  # By feed: how many of its lines were rejected.
        # By feed: when Kafka got its latest event, 1 if its newest was current then, and its first event's time.
        self.arrived, self.live, self.first = groups["arrived"], groups["live"], groups["first"]
        # Feeds that have a place and no events yet; and by feed, up to when Kafka got events that were removed.
        self.reserved, self.removed = groups["reserved"].keys(), groups["removed"]
        self.refilling = not self.has_reached(self.seen)
        self._gap, self._gaps = _whole(fields.get(b"gap", NEVER)), groups["gap"]
        noticed = _whole(fields.get(b"noticed", NEVER))
        self._spared = {feed for feed, loss in groups["spared"].items() if loss == noticed}

    @cached_property
    def shared_settings(self) -> SharedSettings | None:
        return msgspec.json.decode(self.settings, type=SharedSettings) if self.settings else None

    @property
    def skew(self) -> int:
        """The most milliseconds by which Kafka may have got a record that waits before one that is stored."""
        return max((self._newest - self.next_stamps.get(partition, 0) for partition in self.lagging), default=0)

    def known_end(self, partition: int) -> int:
        return max(self.seen.get(partition, 0), self.ends.get(partition, 0))

    def has_reached(self, offsets: dict[int, int]) -> bool:
        return all(self.offsets.get(partition, 0) >= offset for partition, offset in offsets.items())

    def clock(self, feed: str) -> int:
        return self.clocks.get(feed, NEVER)

    def lost_until(self, feed: str) -> int:
        """Kafka has dropped, unread, records that may have held its events up to this time. NEVER if none."""
        return max(NEVER if feed in self._spared else self._gap, self._gaps.get(feed, NEVER))


def _whole(value: bytes | int) -> int:
    """Under Redis 7.2, format 1 holds numbers such as 1.7e+12."""
    return int(float(value)) if isinstance(value, bytes) else value
