"""Decides whether each row counts and at whom it is aimed, and finds the rows for which that may have changed.

There is no index from a post to its responses. One pass over a column against a small filter finds them, which
costs less than one sweep of the solver and no memory.
"""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import u64
from competencerank.containers.table import AHEAD, expect
from competencerank.events.kinds import POST
from competencerank.times import NEVER
from competencerank.window.lookups import Lookups, erased_time, latest
from competencerank.window.segments import AIMED, ALIVE, BY_REF, KIND_BITS, Rows, Segment


class Changes(NamedTuple):
    """Filters of the keys about which something new is known. A false match only costs a needless recheck."""

    ids: Array
    parents: Array  # Not a filter: a mask by the post's number, or empty.
    accounts: Array

    @classmethod
    def of(cls, ids: list[Array], parents: Array, accounts: list[Array]) -> "Changes":
        return cls(_filter(ids), parents, _filter(accounts))


def _filter(parts: list[Array]) -> Array:
    count = sum(map(len, parts))
    words = np.zeros(1 << max(count.bit_length(), 8) if count else 0, np.uint64)
    for keys in parts:
        _mark(words, keys)
    return words


def rows_to_recheck(segment: Segment, changes: Changes, account_keys: Array, start: int) -> Array:
    if len(changes.parents) and not segment.has_by_ref:
        changes = changes._replace(parents=changes.parents[:0])
    if segment.first >= start and not any(map(len, changes)):
        return np.empty(0, np.int64)
    stale = segment.rows.time < start if segment.first < start else np.zeros(segment.rows.size, bool)
    _match(segment.rows, changes, account_keys, stale)
    return np.flatnonzero(stale)


@inline
def _bits(key: Any) -> Any:
    return u64(1) << (key >> u64(58)) | u64(1) << (key >> u64(52) & u64(63)) | u64(1) << (key >> u64(46) & u64(63))


@inline
def _may_hold(words: Array, key: Any) -> Any:
    return words[key & u64(len(words) - 1)] & _bits(key) == _bits(key)


@kernel
def _mark(words: Array, keys: Array) -> None:
    for key in keys:
        words[key & u64(len(words) - 1)] |= _bits(key)


@kernel
def _match(rows: Rows, changes: Changes, account_keys: Array, stale: Array) -> None:
    for row in range(len(stale) if len(changes.ids) else 0):
        if _may_hold(changes.ids, rows.id[row]):
            stale[row] = True
    for row in range(len(stale) if len(changes.parents) else 0):
        if rows.kind[row] & BY_REF and changes.parents[rows.ref[row]]:
            stale[row] = True
    for row in range(len(stale) if len(changes.accounts) else 0):
        for account in (rows.actor[row], rows.target[row]):
            if account != NOBODY and _may_hold(changes.accounts, account_keys[account]):
                stale[row] = True


@inline
def _erased_until(lookups: Lookups, account_keys: Array, account: int) -> Any:
    if lookups.erasures.used[0] + lookups.visibility.used[0] == 0 or account == NOBODY:
        return NEVER
    return erased_time(lookups, account_keys[account])


@kernel
def resolve(
    rows: Rows, which: Array, lookups: Lookups, account_keys: Array, post_keys: Array, start: int, lookback: int
) -> None:
    """Set the rows' flags, and the target of those that name none."""
    for i in range(len(which)):
        row, ahead = u64(which[i]), u64(which[u64(min(i + AHEAD, len(which) - 1))])
        kind, time, actor = rows.kind[row] & (KIND_BITS | BY_REF), rows.time[row], rows.actor[row]
        if rows.kind[ahead] & BY_REF and rows.ref[ahead] != NOBODY:
            expect(lookups.posts, post_keys[rows.ref[ahead]])
        if kind & BY_REF and rows.ref[row] != NOBODY:
            posted, author = latest(lookups.posts, post_keys[rows.ref[row]])
            is_parent = posted >= time - lookback and posted > _erased_until(lookups, account_keys, author)
            rows.target[row] = author if is_parent else NOBODY
        target = rows.target[row]
        removed_until = max(latest(lookups.deletes, rows.id[row])[0], _erased_until(lookups, account_keys, actor))
        # Kinds come in no order, so these do not branch.
        is_alive = (time >= start) & (time > removed_until)
        is_response = (kind & KIND_BITS != POST) & (target != NOBODY) & (target != actor)
        is_aimed = is_alive & is_response & (time > _erased_until(lookups, account_keys, target))
        rows.kind[row] = kind | ALIVE * is_alive | AIMED * is_aimed
