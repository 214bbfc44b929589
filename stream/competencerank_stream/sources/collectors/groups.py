"""A format's columns as objects, for the router."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np

from competencerank.containers import Array
from competencerank.documents import TextTable
from competencerank.messages import Event
from competencerank_stream.sources.collectors.router import EventGroup, Router
from competencerank_stream.sources.feeds import PostEvent

_WRITTEN = ("post", "reply", "quote")
_FOLLOWING = ("like", "repost", "delete")  # They are in a feed only through what they refer to.


def routed(router: Router, events: TextTable, times: Array) -> list[Event]:
    """Most events are likes that no filter takes, so objects are made only of those whose post is in a feed."""

    def route(some: TextTable) -> list[Event]:
        return router.route([*event_groups(some, times, router.needs_text).values()])

    if router.takes_everything:
        return route(events)
    heap = events.heap
    is_later = heap.are_among(events.column("kind"), _FOLLOWING)
    taken, later = route(events.where(~is_later)), events.where(is_later)
    _, firsts, copies = np.unique(heap.keys(later.column("ref")), return_index=True, return_inverse=True)
    refs, targets = (heap.series(later.column(name)[firsts]).to_list() for name in ("ref", "target"))
    is_wanted = np.array(router.would_take(refs, targets), np.bool_)[copies]
    is_wanted |= heap.are_among(later.column("kind"), ["delete"])  # It may take back one of these likes.
    return sorted(taken + route(later.where(is_wanted)), key=attrgetter("time"))


def event_groups(events: TextTable, times: Array, needs_text: bool) -> dict[int, EventGroup]:
    """By the number of their row, whose time they get. With `needs_text`, a post's first event has what it says."""
    if not events:
        return {}
    made = _objects(events, times, Event, Event.__struct_fields__[: Event.__struct_fields__.index("text")])
    firsts = np.flatnonzero(np.diff(events.numbers, prepend=-1))
    if needs_text:
        places = firsts[events.heap.are_among(events.column("kind")[firsts], _WRITTEN)]
        posts = _objects(events.take(places), times, PostEvent, PostEvent.__struct_fields__)
        for place, post in zip(places.tolist(), posts, strict=True):
            made[place] = post
    groups = map(made.__getitem__, map(slice, firsts.tolist(), [*firsts[1:].tolist(), None]))
    return dict(zip(events.numbers[firsts].tolist(), groups, strict=True))


def _objects(events: TextTable, times: Array, kind: type[Event], fields: Sequence[str]) -> list[Event]:
    columns = (times[events.numbers].tolist() if name == "time" else _values(events, name) for name in fields)
    return list(map(kind, *columns))


def _values(events: TextTable, name: str) -> Iterable[Any]:
    if not (column := events.column(name)).any():
        return repeat(None)
    texts = events.heap.series(column)
    if name in ("likes", "reposts"):
        return texts.cast(int, strict=False).to_list()
    return (texts == "true" if name == "forever" else texts).to_list()
