"""What is left of stored events once a feed's erasures are applied."""

from collections.abc import Mapping

import numpy as np

from competencerank.containers import NOBODY, Array, Texts
from competencerank.events import DELETE, ERASE, POST, QUOTE, TEXT_COLUMNS, Events
from competencerank.times import NEVER
from competencerank_stream.backends.erasures import Erasures, beyond

_AT_URI = "at://"


class Scrubber:
    def __init__(self) -> None:
        self._erasures: Erasures = {}
        self._sorted: tuple[Array, Array] | None = None
        self._posts: dict[int, int] = {}  # The keys of erased posts, with their times.

    def __bool__(self) -> bool:
        return bool(self._erasures)

    def add(self, erasures: Mapping[int, int]) -> None:
        if more := beyond(erasures, self._erasures):
            self._erasures |= more
            self._sorted = None

    def expire(self, horizon: int) -> None:
        """Ingest stores no events from before the horizon."""
        self._erasures = {key: until for key, until in self._erasures.items() if until >= horizon}
        self._posts = {key: time for key, time in self._posts.items() if time >= horizon}
        self._sorted = None

    def learn_posts(self, events: Events) -> bool:
        """Note the erased posts among these, whose ids others' responses may spell out. True if any is new."""
        known = len(self._posts)
        erased = np.flatnonzero((events.kind <= QUOTE) & (events.time <= self._until(events.texts)[events.actor]))
        self._posts.update(zip(events.id[erased].tolist(), events.time[erased].tolist(), strict=True))
        return len(self._posts) > known

    def recall_posts(self, events: Events) -> bool:
        """From the markers that `apply` has left, perhaps in another process. True if any is new."""
        known = len(self._posts)
        if self and len(markers := np.flatnonzero(events.kind == ERASE)):
            self._posts.update(zip(events.id[markers].tolist(), events.time[markers].tolist(), strict=True))
        return len(self._posts) > known

    def touches(self, events: Events) -> bool:
        return bool(self) and any(mask.any() for mask in self._erased(events))

    def apply(self, events: Events) -> Events:
        """Events that give every window the same board, and hold no erased account's id, name or post id."""
        if not self.touches(events):
            return events
        self.learn_posts(events)
        by_erased, at_erased, at_erased_post = self._erased(events)
        left, posts = events.take(np.arange(len(events))), events.take(by_erased & (events.kind <= QUOTE))
        left.ref_text[at_erased | at_erased_post] = NOBODY
        # A reply still counts as activity, and like one to oneself it has no tie and no unknown target.
        left.target[at_erased] = np.where(left.kind == POST, NOBODY, left.actor)[at_erased]
        is_response = (left.kind > QUOTE) & (left.kind < DELETE)
        is_idle = at_erased & is_response & ((left.name == NOBODY) | (left.actor == NOBODY))
        for name in TEXT_COLUMNS:
            getattr(left, name)[by_erased | is_idle] = NOBODY
        is_gone = is_idle | (by_erased & (left.kind != DELETE))
        # Erased events still bound the window. The outermost stay as deletes of nothing.
        for time in set(events.span() or ()):
            edge = np.flatnonzero((events.time == time) & (events.kind < ERASE))[0]
            if is_gone[edge]:
                is_gone[edge], left.kind[edge] = False, DELETE
                left.id[edge] = left.ref[edge] = 1
                left.likes[edge] = left.reposts[edge] = 0
        # Each post leaves a marker with its key: an erasure of its author that the real one covers.
        authors = events.texts.key[posts.actor]
        markers = Events.of(len(posts), events.texts, kind=ERASE, time=posts.time, id=posts.id, ref=authors).columns()
        kept = left.take(~is_gone).columns()
        return Events(texts=events.texts, **{name: np.append(kept[name], markers[name]) for name in kept})

    def _erased(self, events: Events) -> tuple[Array, Array, Array]:
        """Which events are by an erased account, name one as their target, or name one of its posts."""
        until = self._until(events.texts)
        spelled_out = np.flatnonzero((events.ref_text != NOBODY) & (events.target == NOBODY))
        at_erased_post = np.zeros(len(events), bool)
        if len(spelled_out):
            is_known = np.isin(events.ref[spelled_out], np.fromiter(self._posts, np.uint64))
            authors = _authors_in(events.texts.select(events.ref_text[spelled_out]))
            at_erased_post[spelled_out] = is_known | (events.time[spelled_out] <= self._until(authors)[:-1])
        return events.time <= until[events.actor], events.time <= until[events.target], at_erased_post

    def _until(self, accounts: Texts) -> Array:
        """Up to when each is erased. One more place, at the end, takes NOBODY."""
        if self._sorted is None:
            keys = sorted(self._erasures)
            times = [self._erasures[key] for key in keys]
            self._sorted = np.array([*keys, 2**64 - 1], np.uint64), np.array([*times, NEVER], np.int64)
        known, until = self._sorted
        places = known.searchsorted(accounts.key)
        return np.append(np.where(known[places] == accounts.key, until[places], NEVER), NEVER)


def _authors_in(ids: Texts) -> Texts:
    """A Bluesky id spells out its author, even that of a post which was never seen. Other ids give empty texts."""
    authors = Texts.blank(ids.size, ids.heap)
    if len(likely := np.flatnonzero(ids.heap.take(ids.start + _AT_URI.index(":"), mode="clip") == ord(":"))):
        uris = ids.select(likely).to_list()
        authors.key[likely] = Texts.of(uri.removeprefix(_AT_URI).partition("/")[0] for uri in uris).key
    return authors
