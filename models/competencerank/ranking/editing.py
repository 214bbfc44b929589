"""Snapshots scored again after their responses were changed."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from competencerank.containers import Array
from competencerank.ranking.leaders import NO_CARRIER, is_carried
from competencerank.ranking.snapshot import Snapshot
from competencerank.solver.graph import Graph
from competencerank.window.changes import AUTHOR, GIVER
from competencerank.window.responses import Responses

_WITHOUT_BLOCS = WeakKeyDictionary[Snapshot, Snapshot]()  # One solve serves every explanation of a snapshot.


def without_blocs(snapshot: Snapshot) -> Snapshot:
    """The same accounts at the same positions, as if those in blocs were nobody's responders.

    Counts of likes and reposts stay, because a snapshot does not know who gave them.
    """
    if not snapshot.blocs.members:
        return snapshot
    if snapshot not in _WITHOUT_BLOCS:
        old, changes = snapshot.standings, snapshot.standings.responses.changes()
        kept = changes[~np.isin(changes[:, GIVER], np.concatenate(snapshot.blocs.members))]
        _WITHOUT_BLOCS[snapshot] = rescored(snapshot, kept, old.activity, old.likes, old.reposts)
    return _WITHOUT_BLOCS[snapshot]


def rescored(frame: Snapshot, changes: Array, activity: Array, likes: Array, reposts: Array) -> Snapshot:
    """The accounts of `frame` with other counters, and with the responses and links in `changes`."""
    targets, sources = changes[changes[:, GIVER] >= 0][:, [AUTHOR, GIVER]].astype(np.int64).T
    links = np.sort((targets << 32 | sources)[sources != targets]).view(np.uint64)
    is_first = np.append(True, links[1:] != links[:-1])[: len(links)]
    graph, settings = Graph(), frame.standings.settings
    graph.update(len(activity), links[is_first], links[:0])
    solution = graph.solve(settings.tolerance)
    responders, out_links = graph.in_degree.astype(np.int64), graph.out_degree.astype(np.int64)
    strongest, handed_on = graph.strongest_responders(np.arange(len(activity)))
    indptr, sources = graph.adjacency()
    return replace(
        frame,
        standings=replace(
            frame.standings,
            x=solution.x,
            solver_bound=solution.error_bound,
            activity=activity,
            responders=responders,
            out_links=out_links,
            likes=likes,
            reposts=reposts,
            responses=Responses.of(len(activity), changes).copy(),
        ),
        indptr=indptr.astype(np.int64),
        sources=sources.astype(np.int32),
        carriers=np.where(is_carried(solution.x, handed_on), strongest, NO_CARRIER).astype(np.int32),
    )
