"""A reply that matches a filter links to its parent's author even if the parent does not match, as in files."""

from collections.abc import Sequence

from competencerank.messages import Event
from competencerank_stream.sources.collectors.router import EventGroup
from competencerank_stream.sources.collectors.state import CollectorState
from competencerank_stream.sources.feeds import PostEvent

KEPT = 500_000


class RecentAuthors:
    """Of at least the last `KEPT` posts. They stay in memory, since the state's file is to name no outsider."""

    def __init__(self, state: CollectorState) -> None:
        self._state = state
        self._newer: dict[int, str | None] = {}
        self._older: dict[int, str | None] = {}

    def remember(self, groups: Sequence[EventGroup]) -> None:
        if len(self._newer) >= KEPT:
            self._newer, self._older = {}, self._newer
        self._newer.update((hash(post.id), post.actor) for post, *_ in groups if type(post) is PostEvent)

    def name_targets(self, routed: Sequence[Event]) -> None:
        """A feed's own posts are left for its scorer to find."""
        lacking = [(event, event.ref) for event in routed if event.ref and not event.target and event.kind != "delete"]
        feeds = self._state.feeds_of({ref for _, ref in lacking})
        for event, ref in lacking:
            if event.feed not in feeds.get(ref, ()):
                event.target = self._newer.get(hash(ref)) or self._older.get(hash(ref))
