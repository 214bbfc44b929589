"""Snapshots built from arrays: a window in a fixed order of accounts, or one that somebody has tampered with."""

from dataclasses import replace

import numpy as np

from competencerank.containers import Array
from competencerank.containers.texts import Texts
from competencerank.ranking.editing import rescored
from competencerank.ranking.snapshot import Snapshot
from competencerank.window.changes import AMOUNT, AUTHOR, GIVER, POST
from competencerank.window.responses import LIKE_EVENTS, REPOST_EVENTS, Responses

_SCRAMBLE = 0x2545F4914F6CDD1D


def targets_of(snapshot: Snapshot) -> Array:
    """The other end of each link in `sources`."""
    return np.repeat(np.arange(len(snapshot.standings)), snapshot.standings.responders)


def in_fixed_order(snapshot: Snapshot) -> Snapshot:
    """Solved afresh in the order of the keys, so that no draw or last digit depends on anything else."""
    order, old = np.argsort(snapshot.accounts.key), snapshot.standings
    place, changes = np.argsort(order), old.responses.changes()
    changes[:, AUTHOR] = place[changes[:, AUTHOR]]
    is_link = changes[:, GIVER] >= 0
    changes[is_link, GIVER] = place[changes[is_link, GIVER]]
    posts = _renumber_posts(changes, old.post_ids.key)
    moved = replace(
        snapshot,
        accounts=snapshot.accounts.select(order).copy(),
        names=snapshot.names.select(order).copy(),
        standings=replace(old, post_ids=old.post_ids.select(posts).copy()),
        post_times=snapshot.post_times[posts],
        post_texts=snapshot.post_texts.select(posts).copy(),
        partial=False,  # It tells whether events follow.
    )
    return rescored(moved, changes, old.activity[order], old.likes[order], old.reposts[order])


def _renumber_posts(changes: Array, id_keys: Array) -> Array:
    """By author and id, and stand-ins by what they drew. Returns the former number of each post that is no stand-in."""
    is_first = np.ones(len(changes), bool)
    is_first[1:] = (changes[1:, AUTHOR] != changes[:-1, AUTHOR]) | (changes[1:, POST] != changes[:-1, POST])
    authors, posts = changes[is_first, AUTHOR], changes[is_first, POST]
    drawn = (changes[:, GIVER].astype(np.int64) << 32 | changes[:, AMOUNT]) * _SCRAMBLE
    keys = np.add.reduceat(drawn ^ drawn >> 32, np.flatnonzero(is_first))
    keys[posts >= 0] = id_keys[posts[posts >= 0]].view(np.int64)
    order, numbers = np.argsort(keys * _SCRAMBLE + authors), np.empty_like(posts)
    named, stand_ins = order[posts[order] >= 0], order[posts[order] < 0]
    numbers[named], numbers[stand_ins] = np.arange(len(named)), -1 - np.arange(len(stand_ins))
    changes[:, POST] = numbers[is_first.cumsum() - 1]
    former: Array = posts[named]
    return former


def with_replies(
    snapshot: Snapshot, actors: Array, targets: Array, *, posts: Array | int = 0, writers: Array | None = None
) -> Snapshot:
    """With one more reply for each pair, and one more post for each of `writers`.

    Positions past the last account are new accounts. `posts` numbers the target's posts that the replies go to, from 0:
    they have drawn nothing so far.
    """
    old = snapshot.standings
    new = max(int(actors.max()) + 1 - len(old), 0)
    activity, likes, reposts = (np.append(part, np.zeros(new, int)) for part in (old.activity, old.likes, old.reposts))
    activity += np.bincount(actors if writers is None else np.append(actors, writers), minlength=len(activity))
    accounts = snapshot.accounts.followed_by(Texts.of(f"\0fake {number}" for number in range(new)))
    grown = replace(snapshot, accounts=accounts, names=snapshot.names.followed_by(Texts.of([""] * new)))
    changes = old.responses.changes()
    replies = np.column_stack(np.broadcast_arrays(targets, _unused_post(changes) - posts, actors, 1)).astype(np.int32)
    return rescored(grown, np.vstack((changes, replies[actors != targets])), activity, likes, reposts)


def with_approval(snapshot: Snapshot, likes: Array | int, reposts: Array | int) -> Snapshot:
    """With more likes and reposts, from givers unknown, on one post of each account."""
    old, changes = snapshot.standings, snapshot.standings.responses.changes()
    everyone, post = np.arange(len(old)), _unused_post(changes)
    given = [
        np.column_stack(np.broadcast_arrays(everyone, post, *part))
        for part in ((LIKE_EVENTS, likes), (REPOST_EVENTS, reposts))
    ]
    responses = Responses.of(len(old), np.vstack((changes, *given))).copy()
    return replace(
        snapshot, standings=replace(old, likes=old.likes + likes, reposts=old.reposts + reposts, responses=responses)
    )


def shared_positions(one: Snapshot, other: Snapshot) -> tuple[Array, Array]:
    """Where the accounts that both have stand in each."""
    _, here, there = np.intersect1d(one.accounts.key, other.accounts.key, assume_unique=True, return_indices=True)
    return here, there


def _unused_post(changes: Array) -> int:
    """From this number down, none is in use."""
    return int(changes[:, POST].min(initial=0)) - 1
