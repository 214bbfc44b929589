"""Which accounts are erased, and up to when. An account is known here only by its key."""

from collections.abc import Mapping

import numpy as np

from competencerank.containers import NOBODY, Texts
from competencerank.events import ERASE, Events
from competencerank.times import FOREVER, NEVER

Erasures = dict[int, int]
"""By an account's key, the time of its latest erasure or FOREVER."""


def erasures_in(events: Events) -> Erasures:
    if not len(found := (events.kind == ERASE).nonzero()[0]):
        return {}
    found = found[events.actor[found] != NOBODY]
    until = np.where(events.forever[found], FOREVER, events.time[found])
    order = np.argsort(until)
    return dict(zip(events.texts.key[events.actor[found[order]]].tolist(), until[order].tolist(), strict=True))


def beyond(erasures: Mapping[int, int], known: Mapping[int, int]) -> Erasures:
    """Those that erase more than the known ones do."""
    return {key: until for key, until in erasures.items() if until > known.get(key, NEVER)}


def as_events(erasures: Mapping[int, int]) -> Events:
    """Each with an empty text that has its account's key, which is all that a ranker needs."""
    count = len(erasures)
    until = np.fromiter(erasures.values(), np.int64, count)
    nameless = Texts.blank(count, np.zeros(8, np.uint8))._replace(key=np.fromiter(erasures, np.uint64, count))
    return Events.of(count, nameless, kind=ERASE, time=until, forever=until == FOREVER, actor=np.arange(count))
