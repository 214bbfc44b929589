"""A feed's events inside a window, kept as a graph, counters and the responses to each post."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.events.columns import Events
from competencerank.events.kinds import DELETE, KINDS, POST
from competencerank.solver.graph import Graph
from competencerank.threads import in_background
from competencerank.times import FOREVER
from competencerank.window import segments
from competencerank.window.bounds import Bounds
from competencerank.window.facts import Picks
from competencerank.window.registry import Pending, Registry
from competencerank.window.resolution import Changes, resolve, rows_to_recheck
from competencerank.window.segments import BY_REF, SEGMENT_ROWS, Rows, Segment
from competencerank.window.tally import Counters, Tally

_FEW = 1024  # Below this many, tidying up costs more than it saves.
_MANY, _WORTH_A_THREAD = 1 << 22, 1 << 13


class Network:
    """`add` only files events away. `settle` then counts out the rows whose fate changed, and counts in the new.

    Rows and the registry are whole at every moment. All else follows from them, and `discard_counts` starts it anew.
    """

    def __init__(self, bounds: Bounds, link_kinds: tuple[str, ...]) -> None:
        self.registry = Registry(bounds)
        self._bounds = bounds
        self._link_kinds = sum(1 << number for number, kind in enumerate(KINDS) if kind in link_kinds)
        self._counted: list[Segment] = []
        self._fresh: list[Segment] = []
        self._added = self._added_at_sweep = self._added_at_post_sweep = 0
        self._swept_at = bounds.start
        self.discard_counts()

    @property
    def row_count(self) -> int:
        return sum(segment.rows.size for segment in self._counted + self._fresh)

    @property
    def _forgets(self) -> bool:
        return bool(self._bounds.slides or self._bounds.lookback)

    def discard_counts(self) -> None:
        # Copies, since a thread that an interruption left behind may still be counting these.
        self._counted, self._fresh = [], [segment.unshared() for segment in self._counted + self._fresh]
        self.graph, self.tally, self._ranked = Graph(), Tally(), 0

    def add(self, events: Events) -> None:
        self.add_without_sweep(events)
        self.sweep_if_due()

    def add_without_sweep(self, events: Events) -> None:
        """Changes no count, nor what any number stands for."""
        for first in range(0, len(events), SEGMENT_ROWS):
            self._file(events if len(events) <= SEGMENT_ROWS else events.take(slice(first, first + SEGMENT_ROWS)))
        self._added += len(events)

    def sweep_if_due(self) -> None:
        # A replay is short, so it tidies up only where that saves much memory.
        due = _FEW + self.row_count // 8 if self._forgets else _MANY + self.row_count // 4
        # Loading a whole window adds much, and lets nothing expire.
        least_move = (self._bounds.length or 0) // 16 if self._bounds.slides else 0
        if self._bounds.start > self._swept_at + least_move and self._added - self._added_at_post_sweep > due:
            self._sweep()

    def settle(self, meanwhile: Callable[[Graph], object] = lambda _: None) -> Counters:
        """Bring the graph and the tally up to date with the events and the bounds.

        Links are counted first, so that `meanwhile` can work on the graph while another thread counts the rest.
        """
        start, registry = self._bounds.start, self.registry
        if self._is_mostly_gone(start) or not self.tally.responses.is_whole:
            self.discard_counts()
        tally, fresh = self.tally, segments.since(self._fresh, start)
        gone, coming, rows = self._resolve(fresh)
        tally.make_room(rows, registry.accounts.size, registry.posts.size)
        is_merge_due = tally.responses.has_many_waiting  # Not for its own changes: a first board is often the only one.
        is_much, numbers = rows + sum(picks.rows.size for picks in gone) > _WORTH_A_THREAD, registry.posts.table

        def count_posts() -> None:
            for batches, sign in attested():
                tally.count_posts(batches, sign, numbers)
            if is_merge_due:
                tally.responses.merge_all()

        attested = in_background(
            lambda: [(tally.attest_posts(gone, -1), -1), (tally.attest_posts(coming, 1), 1)], is_much
        )
        lost, gained, linked = tally.count_links(gone, -1), tally.count_links(coming, 1), tally.size
        finish = in_background(count_posts, is_much or is_merge_due)
        self.graph.update(linked, *_net_changes(gained, lost))
        kept: list[Segment] = []
        for segment in segments.since(self._counted, start) + fresh:
            segments.append(kept, segment)
        self._counted, self._fresh = kept, []
        meanwhile(self.graph)
        finish()
        self.graph.grow(tally.size)
        counters = tally.counters(self.graph.in_degree, self.graph.out_degree)
        self._ranked = len(counters.node)
        return counters

    def _resolve(self, fresh: list[Segment]) -> tuple[list[Picks], list[Picks], int]:
        """The rows to count out, as they were, and those to count in, with their number."""
        start, registry = self._bounds.start, self.registry
        accounts, posts = registry.accounts.texts.key, registry.posts.texts.key
        if any(segment.has_by_ref for segment in self._counted + self._fresh):
            registry.index_posts()
        changes = self._take_changes(start)
        stale = [(segment.rows, rows_to_recheck(segment, changes, accounts, start)) for segment in self._counted]
        stale = [(rows, which) for rows, which in stale if len(which)]
        gone = [Picks.of(rows.take(which), np.arange(len(which)), self._link_kinds) for rows, which in stale]

        everything = np.arange(max((segment.rows.size for segment in fresh), default=0))
        due = [(rows, staying) for rows, which in stale if len(staying := which[rows.time[which] >= start])]
        due += [(segment.rows, everything[: segment.rows.size]) for segment in fresh]
        coming = []
        for rows, which in due:
            resolve(rows, which, registry.lookups, accounts, posts, start, self._bounds.lookback or FOREVER // 2)
            coming.append(Picks.of(rows, which, self._link_kinds))
        return gone, coming, sum(len(which) for _, which in due)

    def _file(self, events: Events) -> None:
        registry, bounds = self.registry, self._bounds
        # Rows are copies, so that the caller's batch is neither changed nor kept alive.
        events = replace(events, time=events.time.copy(), id=events.id.copy())
        actors = registry.add(events)
        is_row = (events.time >= bounds.start) & (events.time < bounds.limit) & (events.kind < DELETE)
        if not (count := np.count_nonzero(is_row)):
            return
        if count < len(events):
            events, actors = events.take(is_row), actors[is_row]
        if len(counted := (events.likes | events.reposts).nonzero()[0]):
            registry.number_posts(events.texts, events.id_text[counted], events.id[counted])
        responds = events.kind != POST
        ref_text = events.ref_text | responds.view(np.int8) - 1  # NOBODY for a post, and far faster than `np.where`.
        rows = Rows(
            kind=events.kind | (responds & (events.target == NOBODY)) * np.uint8(BY_REF),
            time=events.time,
            id=events.id,
            ref=registry.number_posts(events.texts, ref_text, events.ref * responds),
            actor=actors,
            target=registry.accounts.number(events.texts, events.target),
            likes=events.likes.copy(),
            reposts=events.reposts.copy(),
        )
        segments.append(self._fresh, Segment.of(rows))

    def _is_mostly_gone(self, start: int) -> bool:
        """Whether counting the remaining rows afresh is less work, now or for the boards to come."""
        expired = sum(segment.rows.size * (1 if segment.last < start else -1) for segment in self._counted)
        return expired > 0 or self.tally.size > 4 * self._ranked + _FEW

    def _take_changes(self, start: int) -> Changes:
        pending, self.registry.pending = self.registry.pending if self._counted else Pending.none(), Pending.none()
        for rows in (segment.rows for segment in self._counted if segment.first < start):
            # A post's highest totals may be on a copy that expires, so all of its copies are counted again.
            pending.deleted.append(rows.id[(rows.time < start) & ((rows.likes | rows.reposts) != 0)])
        parents = np.empty(0, bool)
        if (pending.written or pending.shown_again) and any(segment.has_by_ref for segment in self._counted):
            # Responses to a hidden account's posts have lost their target, so they cannot be found by it.
            parents = np.full(self.registry.posts.size + 1, bool(pending.shown_again))
            for ids in pending.written:
                parents[self.registry.posts.find(ids)] = True
            parents[NOBODY] = False
        return Changes.of(pending.deleted, parents, pending.accounts)

    def _sweep(self) -> None:
        """Posts' ids expire soonest and cost little, so they go more often."""
        self.settle()  # Frees the nodes of the accounts that go.
        registry, counted = self.registry, [segment.rows for segment in self._counted]
        posts = np.zeros(registry.posts.size + 1, bool)  # The last place takes NOBODY.
        for rows in counted:
            posts[rows.ref] = posts[registry.posts.find(rows.id[(rows.likes | rows.reposts) != 0])] = True
        registry.posts.keep_only(posts[:-1])
        self._added_at_post_sweep, self._swept_at = self._added, self._bounds.start
        if self._forgets and self._added - self._added_at_sweep > _FEW + (self.row_count + registry.size) // 4:
            accounts = np.zeros(registry.accounts.size + 1, bool)
            for rows in counted:
                accounts[rows.actor] = accounts[rows.target] = True
            registry.sweep(accounts[:-1])
            self._added_at_sweep = self._added


def _net_changes(added: Array, removed: Array) -> tuple[Array, Array]:
    """Sorted links to add and to remove, without those that went and came back."""
    added.sort()
    removed.sort()
    if not (len(added) and len(removed)):
        return added, removed
    places = np.searchsorted(removed, added).clip(max=len(removed) - 1)
    came_back = removed[places] == added
    return added[~came_back], np.delete(removed, places[came_back])
