"""Takes the leases of the feeds that this worker should score or stand by for."""

import logging
import time
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress

from competencerank.times import SECOND
from competencerank_stream.backends.kafka_redis.scoring.feed import LeasedFeed
from competencerank_stream.backends.kafka_redis.scoring.gate import Gate
from competencerank_stream.backends.kafka_redis.scoring.sharing import (
    BYTES_PER_EVENT,
    free_memory,
    holder_and_standby,
    holder_of,
)
from competencerank_stream.backends.kafka_redis.scoring.topics import OutputTopics
from competencerank_stream.backends.kafka_redis.store.lease import Lease, Places
from competencerank_stream.backends.kafka_redis.store.membership import Membership, living_workers
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.kafka_redis.store.scripts import Outdated
from competencerank_stream.backends.kafka_redis.store.state import NamespaceState
from competencerank_stream.config.connection import ServiceError
from competencerank_stream.monitoring import metrics
from competencerank_stream.monitoring.steps import reached

_log = logging.getLogger(__name__)
_SHARING_SECONDS = 0.5
_LEASES_BETWEEN_STANDBYS = 20
_SPARE = 0.25  # A standby gives up once less than this share of what its feed needs is free.


class KafkaRedisBackend:
    """A `Backend`, provided that a thread runs `topics.follow`."""

    snapshot_seconds = 5

    def __init__(self, member: Membership) -> None:
        self.topics = OutputTopics(member.database.connection, member.shared_settings.interval)
        self._member, self._gate = member, Gate(self.topics)
        self._store = Store(member.database.connection, member.database)
        self._feeds: dict[str, LeasedFeed] = {}
        self._leases: dict[str, Lease] = {}
        self._topic_ids: dict[str, Mapping[str, str]] = {}  # By feed, as they were when it was claimed.
        self._scorers, self._holders = frozenset[str](), dict[str, str | None]()
        self._wanted_since: dict[tuple[str, bool], float] = {}  # By feed, and whether as its standby.
        self._standby_due: dict[str, float] = {}
        self._cramped = set[str]()  # Feeds that were reported to have no room.
        self._sharing_due = 0.0

    def assignments(self, busy: Set[str]) -> Mapping[str, LeasedFeed]:
        try:
            state = self._member.state()
        except Outdated:
            # The next report to Redis mends that.
            for feed in self._feeds.keys() - busy:
                self.release(feed)
            return self._feeds
        self._gate.observe(state)
        for feed in self._feeds.keys() - busy:
            held = self._feeds[feed]
            if held.is_removed or held.lease.stamp != state.stamp or self._topic_ids[feed] is not self.topics.ids:
                self.release(feed)
        if self.topics.ids and (time.monotonic() >= self._sharing_due or state.latest.keys() - self._holders.keys()):
            with suppress(Outdated):
                self._share(state, busy)
        return self._feeds

    def release(self, feed: str) -> None:
        """Its lease stays with this worker until the feed falls to another."""
        del self._topic_ids[feed]
        for view in self._feeds.pop(feed).views:
            metrics.released(view.name)

    def _share(self, state: NamespaceState, busy: Set[str]) -> None:
        held, followed = self._due(state)
        moving = {feed for feed, lease in self._leases.items() if feed not in (followed if lease.is_standby else held)}
        # A worker that is late to report keeps its feeds until someone takes them.
        for feed in moving - held - busy if self._member.id in self._scorers else ():
            if feed in self._feeds:
                self.release(feed)
            with suppress(Outdated):
                self._leases.pop(feed).release()
        now = time.monotonic()
        wanted = [(feed, False) for feed in held - (self._feeds.keys() - moving) - busy]
        wanted += [(feed, True) for feed in followed - self._feeds.keys() - busy]
        self._wanted_since = {place: self._wanted_since.get(place, now) for place in wanted}
        for (feed, is_standby), since in self._wanted_since.items():
            # A holder that has lost its fence cannot hand the lease over. The fence makes it safe to take.
            waits = now < since + self._member.lease / SECOND
            (self._stand_by if is_standby else self._claim)(state, feed, waits)
        # A large feed is seldom free, so no such moment is missed.
        self._sharing_due = now + _SHARING_SECONDS * (not moving & busy & state.large.keys())

    def _due(self, state: NamespaceState) -> tuple[set[str], set[str]]:
        """The feeds that this worker should hold, and those that it should stand by for."""
        database, me = self._member.database, self._member.id
        scorers = frozenset(name for name, worker in living_workers(database).items() if "score" in worker.roles)
        known = self._holders if scorers == self._scorers else {}
        self._scorers = scorers
        self._holders = {feed: known.get(feed) or holder_of(feed, scorers) for feed in state.latest}
        large = {feed: holder_and_standby(feed, scorers, Places.of(database, feed)) for feed in state.large}
        holders = self._holders | {feed: holder for feed, (holder, _) in large.items()}
        followed = self._with_room(state, [feed for feed, (_, standby) in large.items() if standby == me])
        return {feed for feed, holder in holders.items() if holder == me}, followed

    def _with_room(self, state: NamespaceState, feeds: Sequence[str]) -> set[str]:
        """Standing by must not take the memory that held feeds need, nor all the time if it fails again and again."""
        fitting, free, promised = set[str](), free_memory() if feeds else 0, 0
        for feed in sorted(feeds, key=lambda feed: feed not in self._feeds):
            needed = BYTES_PER_EVENT * state.large[feed] * len(self._member.shared_settings.boards.views_of(feed))
            if feed not in self._feeds and time.monotonic() < self._standby_due.get(feed, 0):
                continue
            if free >= (needed * _SPARE if feed in self._feeds else needed + promised):
                fitting.add(feed)
                promised += 0 if feed in self._feeds and self._leases[feed].is_ready else needed
            elif feed not in self._cramped:
                _log.warning("too little free memory to stand by for a feed", extra={"feed": feed, "needed": needed})
                self._cramped.add(feed)
        self._cramped -= fitting
        return fitting

    def _claim(self, state: NamespaceState, feed: str, waits: bool) -> None:
        if feed in self._feeds:
            try:
                is_claimed = self._feeds[feed].take_over(state, waits)
            except (Outdated, ServiceError):
                self.release(feed)
                raise
        else:
            is_claimed = self._assign(Lease.claim(self._member, state, feed, waits))
        if is_claimed:
            reached("claimed")
            self._standby_due.pop(feed, None)
            _log.info("scoring a feed", extra={"feed": feed})

    def _stand_by(self, state: NamespaceState, feed: str, waits: bool) -> None:
        if self._assign(Lease.stand_by(self._member, state, feed, waits)):
            self._standby_due[feed] = time.monotonic() + _LEASES_BETWEEN_STANDBYS * self._member.lease / SECOND
            _log.info("standing by for a feed", extra={"feed": feed})

    def _assign(self, lease: Lease | None) -> bool:
        if lease:
            self._leases[lease.feed], self._topic_ids[lease.feed] = lease, self.topics.ids
            self._feeds[lease.feed] = LeasedFeed(lease, self._member, self._store, self.topics, self._gate)
        return bool(lease)
