"""The names of the keys."""

from functools import lru_cache
from typing import NamedTuple


class FeedKeys(NamedTuple):
    blocks: str
    catalogue: str
    scorer: str
    boards: str
    alerts: str
    leaders: str
    snapshot: str
    staging: str
    signals: str


class Keys:
    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self.state = f"{namespace}:state"
        self.workers = f"{namespace}:workers"

    def of(self, feed: str) -> FeedKeys:
        return _keys_of(self._namespace, feed)


@lru_cache(1 << 14)
def _keys_of(namespace: str, feed: str) -> FeedKeys:
    return FeedKeys(*(f"{namespace}:{{{feed}}}:{name}" for name in FeedKeys._fields))
