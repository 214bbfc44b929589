"""Decides which feeds a record belongs to: those that it matches, and those of whatever it refers to."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from competencerank.messages import Event
from competencerank_stream.sources.collectors.state import CollectorState
from competencerank_stream.sources.feeds import Feed, PostEvent

# The events that one post, like or notice makes. The first is a `PostEvent` if the feeds need to know what it says.
EventGroup = list[Event]

_NONE: frozenset[str] = frozenset()
_FOR_EVERY_FEED = ("erase", "hide", "show")  # They must hold even where the account was last seen long ago.


class Router:
    """What a post says ends here, but for its text if `keep_text` is set."""

    def __init__(self, feeds: Sequence[Feed], state: CollectorState, keep_text: bool = False) -> None:
        self._state = state
        self._keep_text = keep_text
        self.needs_text = keep_text or not all(feed.takes_everything for feed in feeds)
        self._unfiltered = [feed.name for feed in feeds if feed.takes_everything]
        self.takes_everything = bool(self._unfiltered)
        self._filtered = [feed for feed in feeds if not feed.takes_everything]
        # Every post of these accounts matches, so a response to one needs no memory of it.
        self._followed: dict[str, frozenset[str]] = {}
        for feed in self._filtered:
            for account in () if feed.languages else feed.accounts:
                self._followed[account] = self._followed.get(account, _NONE) | {feed.name}

    def route(self, groups: Sequence[EventGroup]) -> list[Event]:
        """Each event once for each of its feeds. Groups come in the order they were made, and none is empty."""
        routed = self._select(groups) if self._filtered and groups else []
        for name in self._unfiltered:
            routed += [replace(event, feed=name) for events in groups for event in events]
        for event in routed if self.needs_text else ():
            if type(event) is PostEvent:
                event.text = event.text if self._keep_text else None
                event.hashtags = event.languages = event.tags = None
        return routed

    def would_take(self, refs: Sequence[str], targets: Sequence[str | None]) -> list[bool]:
        """Whether a filter takes a response to each of these posts, by each of these authors."""
        known, followed = self._state.feeds_of(refs), self._followed
        return [ref in known or (target or "").lower() in followed for ref, target in zip(refs, targets, strict=True)]

    def _select(self, groups: Sequence[EventGroup]) -> list[Event]:
        # A post's own id too: one that is read again stays in its feeds, whatever an edit did to it.
        ids = {event.ref for events in groups for event in events if event.ref}
        known = self._state.feeds_of(
            ids.union([events[0].id or "" for events in groups if type(events[0]) is PostEvent])
        )
        followed = self._followed
        joined: defaultdict[str, list[str]] = defaultdict(list)
        routed: list[Event] = []
        for events in groups:
            first, feeds = events[0], _NONE
            for event in events:
                if event.ref in known:
                    feeds |= known[event.ref]
                if followed and event.target and event.kind != "mention":
                    feeds |= followed.get(event.target.lower(), _NONE)
            if type(first) is PostEvent:
                matched = [feed.name for feed in self._filtered if feed.matches(first)]
                feeds = feeds.union(matched, known.get(first.id or "", _NONE))
            elif not first.id:
                feeds |= self._concerned(first)
            if not feeds:
                continue
            if first.id:
                known[first.id] = feeds
            for name in feeds:
                for event in events:
                    routed.append(replace(event, feed=name))
                if first.id:
                    joined[name].append(first.id)
        for name, members in joined.items():
            self._state.add_members(name, members)
        return routed

    def _concerned(self, event: Event) -> frozenset[str]:
        if event.kind in _FOR_EVERY_FEED:
            return frozenset(feed.name for feed in self._filtered)
        return self._followed.get(event.actor or "", _NONE)
