"""A feed's part of the erasures topic, through which an erasure outlasts the events topic and Redis."""

from collections.abc import Iterator, Mapping

from competencerank_stream.backends.erasures import Erasures, beyond
from competencerank_stream.backends.kafka_redis.clients.erasure_log import Erasure, Place
from competencerank_stream.backends.kafka_redis.scoring.topics import OutputTopics


class LastingErasures:
    def __init__(self, feed: str, topics: OutputTopics) -> None:
        self.mark = ""
        """The place of the last request for this feed that was read. Empty before the first `read`."""
        self._feed, self._topics = feed, topics
        self._requests_read = 0
        self._unsaved: Erasures = {}

    @property
    def is_loaded(self) -> bool:
        return bool(self.mark)

    @property
    def has_news(self) -> bool:
        return not self.is_loaded or len(self._topics.erasure_log.requests) > self._requests_read

    def read(self, done: str) -> Iterator[tuple[Erasures, bool]]:
        """Those not read before, each time with whether a holder that got as far as mark `done` has seen them."""
        if not self.has_news:
            return
        log = self._topics.erasure_log
        if not self.is_loaded and (copies := log.copies.get(self._feed)):
            yield copies.copy(), bool(done)
        requests, mark = log.requests[self._requests_read :], self.mark or str(Place(log.topic_id, -1))
        found: dict[bool, Erasures] = {True: {}, False: {}}
        for place, request in requests:
            if request.feed in (None, self._feed):
                erasures, mark = found[place.is_reached_by(done)], str(place)
                erasures |= beyond({request.account: request.until}, erasures)
        yield from ((erasures, is_repeat) for is_repeat, erasures in found.items() if erasures)
        self._requests_read, self.mark = self._requests_read + len(requests), mark

    def keep(self, erasures: Mapping[int, int]) -> None:
        """Of `erase` events. `save` copies them to the topic."""
        self._unsaved |= beyond(erasures, self._unsaved)

    def save(self) -> None:
        if new := beyond(self._unsaved, self._topics.erasure_log.copies.get(self._feed, {})):
            self._topics.append(Erasure(key, until, self._feed, is_request=False) for key, until in new.items())
        self._unsaved = {}
