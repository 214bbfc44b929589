"""A network as just solved, seen by position among its ranked accounts."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from competencerank.compiled import kernel
from competencerank.containers import Array
from competencerank.containers.texts import Texts
from competencerank.ranking.blocs import Blocs
from competencerank.ranking.circles import find_groups
from competencerank.ranking.leaders import NO_CARRIER, is_carried
from competencerank.ranking.scores import Standings
from competencerank.ranking.signals import Span
from competencerank.ranking.snapshot import COUNTERS, Snapshot
from competencerank.settings import Settings
from competencerank.solver.graph import Graph
from competencerank.threads import WORK_PER_THREAD, in_background
from competencerank.times import NEVER, format_time
from competencerank.window.bounds import Bounds
from competencerank.window.network import Network
from competencerank.window.responses import ListsByPosition, Responses


class SolvedNetwork:
    """Copies nothing that it need not, so it is valid only until the network changes."""

    def __init__(self, feed: str, network: Network, bounds: Bounds, settings: Settings) -> None:
        self._network, self._registry = network, network.registry
        self._accounts = self._registry.accounts.texts
        counters = network.settle(partial(self._work_on, settings.tolerance))
        graph, self._nodes = network.graph, counters.node
        solution = graph.solve(settings.tolerance)  # The same, with the accounts that have no links.
        has_spare_nodes = len(self._nodes) < len(solution.x)
        self.standings = Standings(
            x=solution.x.take(self._nodes) if has_spare_nodes else solution.x,
            solver_bound=solution.error_bound,
            activity=counters.activity,
            responders=counters.responders,
            out_links=counters.out_links,
            likes=counters.likes,
            reposts=counters.reposts,
            responses=ListsByPosition(network.tally.responses, self._nodes),
            post_ids=self._registry.posts.texts,
            settings=settings,
            givers=self._nodes if has_spare_nodes else None,
        )
        self.blocs = Blocs(self._groups, *graph.adjacency(), graph.out_degree, self._nodes)
        self.feed, self.window, self.partial = feed, bounds.stated(), bounds.is_partial
        self.span = Span(*bounds.edges(), bounds.is_full)
        self.unknown_targets = network.tally.unknown_targets
        self.note = None if graph.links else self._why_no_links(bounds)

    def _work_on(self, tolerance: float, graph: Graph) -> None:
        search = in_background(
            partial(find_groups, *graph.adjacency(), graph.take_marked()), graph.links > WORK_PER_THREAD
        )
        graph.solve(tolerance)
        self._groups = search()
        graph.mark(self._groups.members)

    def keep_names(self) -> None:
        """Then it gives the same board, though not the same snapshot, while events are added without a sweep."""
        self._registry = self._registry.with_present_names()

    def accounts_of(self, positions: Array) -> Texts:
        return self._accounts.select(self._network.tally.accounts_of(self._nodes[positions]).astype(np.intp))

    def names_of(self, positions: Array) -> Texts:
        return self._registry.names_of(self.accounts_of(positions))

    def carriers_of(self, positions: Array) -> Array:
        nodes, handed_on = self._network.graph.strongest_responders(self._nodes[positions])
        carriers, carried = np.full(len(positions), NO_CARRIER), is_carried(self.standings.x[positions], handed_on)
        carriers[carried] = self._nodes.searchsorted(nodes[carried])
        return carriers

    def position(self, account: str) -> int | None:
        return self.accounts_of(np.arange(len(self._nodes))).index_of(account)

    def snapshot(self, seq: int) -> Snapshot:
        everyone, live = np.arange(len(self._nodes)), self.standings
        indptr, sources = self._network.graph.adjacency()
        position_of = np.empty(len(indptr), np.int32)
        position_of[self._nodes] = everyone
        responses = live.responses.select(everyone).copy()
        posts = np.empty((len(responses.records), 2), np.int32)
        numbers, authors = posts[: _renumber(responses, position_of, posts)].T
        ids = live.post_ids.select(numbers)  # Not copied: a dictionary never changes the bytes of its heap.
        times, texts = self._registry.describe_posts(ids.key, self._network.tally.accounts_of(self._nodes[authors]))
        counters = {name: getattr(live, name).astype(np.int64) for name in COUNTERS}
        return Snapshot(
            feed=self.feed,
            seq=seq,
            window=self.window,
            accounts=self.accounts_of(everyone).copy(),
            names=self.names_of(everyone).copy(),
            standings=replace(
                cast(Standings[Responses], live),
                x=live.x.copy(),
                responses=responses,
                post_ids=ids,
                givers=None,
                **counters,
            ),
            indptr=np.append(indptr[self._nodes], indptr[-1]).astype(np.int64),
            sources=position_of[sources[: indptr[-1]]],
            carriers=self.carriers_of(everyone).astype(np.int32),
            post_times=times,
            post_texts=texts,
            unknown_targets=self.unknown_targets,
            partial=self.partial,
            note=self.note,
        )

    def _why_no_links(self, bounds: Bounds) -> str:
        unknown = self.unknown_targets
        cause = f" Responses that name no target and no known post: {unknown:,}." if unknown else ""
        if len(self.standings):
            kinds = " or ".join(self.standings.settings.links)
            return f"No {kinds} links one account to another, so every LeaderRank is 1.{cause}"
        if self._network.row_count:
            return f"Nobody is ranked: the window's events are deleted, erased or credit no account.{cause}"
        if bounds.clock == NEVER:
            return "Nobody is ranked: there are no posts or responses."
        seen = f"{format_time(bounds.first)} to {format_time(bounds.clock)}"
        return f"Nobody is ranked: no post or response falls in this window. The events so far run from {seen}."


@kernel
def _renumber(lists: Responses, position_of: Array, posts: Array) -> int:
    """Make givers positions, and number the posts from 0. Lists each post's former number and its author."""
    listed = 0
    for author, count in enumerate(lists.length):
        previous = -1
        for record in lists.records[lists.start[author] : lists.start[author] + count]:
            if record.giver >= 0:
                record.giver = position_of[record.giver]
            if record.post >= 0:
                if record.post != previous:
                    posts[listed, 0], posts[listed, 1], previous = record.post, author, record.post
                    listed += 1
                record.post = listed - 1
    return listed
