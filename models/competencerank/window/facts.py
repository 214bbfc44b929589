"""What makes copies one event.

A row attests to facts, such as "a linked to b" or "a liked post p". A fact holds while at least one row attests to it.
"""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import ABSENT, mix, u64
from competencerank.containers.table import AHEAD, KEYS, NUMBERED, Table, claim, expect, find, remove
from competencerank.events.kinds import LIKE, POST, QUOTE
from competencerank.window.segments import AIMED, ALIVE, KIND_BITS, Rows

LINKED, WRITTEN, GIVEN = range(3)  # The kinds of fact.
_BLOCK = 1024


class Picks(NamedTuple):
    """Some rows of a segment, listed by what they count for."""

    rows: Rows
    linked: Array  # Also the responses whose target is unknown.
    written: Array
    given: Array  # Likes and reposts.
    with_totals: Array

    @classmethod
    def of(cls, rows: Rows, which: Array, link_kinds: int) -> "Picks":
        """`link_kinds` has a bit for each kind that makes a link."""
        lists = np.empty((4, len(which)), np.uint16)
        linked, written, given, with_totals = _pick(rows, which, link_kinds, lists)
        return cls(rows, lists[0, :linked], lists[1, :written], lists[2, :given], lists[3, :with_totals])


class Facts:
    def __init__(self) -> None:
        # `_repeats` says how many more rows than one attest to a fact. Few have any, and this keeps `_held` small.
        self._held, self._repeats = Table.empty(KEYS), Table.empty(NUMBERED)

    def make_room(self, rows: int) -> None:
        """Call this before counting so many rows in."""
        self._held = self._held.with_room(rows)

    def attest(self, kind: int, rows: Rows, which: Array, sign: int) -> Array:
        """Count rows in (1) or out (-1). Returns those whose fact of that kind began or ceased to hold."""
        if not len(which):
            return which
        if sign > 0:
            self._repeats = self._repeats.with_room(len(which))
        changed, keys = np.empty_like(which), np.empty(_BLOCK, np.uint64)
        return changed[: _attest(self._held, self._repeats, kind, rows, which, sign, keys, changed)]


@kernel
def _pick(rows: Rows, which: Array, link_kinds: int, lists: Array) -> tuple[int, int, int, int]:
    """Kinds come in no order, so this does not branch, and the loops over its lists need not."""
    linked = written = given = with_totals = 0
    for index in which:
        row = u64(index)
        kind, is_alive, is_aimed = rows.kind[row] & KIND_BITS, rows.kind[row] & ALIVE != 0, rows.kind[row] & AIMED != 0
        is_link = is_aimed & (link_kinds >> kind & 1 != 0) & (rows.actor[row] != NOBODY)
        is_unknown, is_written = is_alive & (kind != POST) & (rows.target[row] == NOBODY), is_alive & (kind <= QUOTE)
        has_totals = rows.likes[row] | rows.reposts[row] != 0
        lists[0, u64(linked)] = lists[1, u64(written)] = lists[2, u64(given)] = lists[3, u64(with_totals)] = row
        linked, written = linked + (is_link | is_unknown), written + is_written
        given, with_totals = given + (is_aimed & (kind >= LIKE)), with_totals + (is_written & has_totals)
    return linked, written, given, with_totals


@inline
def _fact(tag: int, actor: Any, target: Any, subject: Any) -> Any:
    return max(mix(mix(u64(np.uint32(actor)) << u64(32) | u64(np.uint32(target))) + subject + u64(tag)), u64(1))


@inline
def post_of(rows: Rows, row: Any) -> Any:
    """The post that a response belongs to. Without a `ref` that is a stand-in for its giver."""
    return rows.ref[row] if rows.ref[row] != NOBODY else np.int32(-2 - rows.actor[row])


@inline
def written_fact(rows: Rows, row: Any) -> Any:
    return _fact(POST, rows.actor[row], NOBODY, rows.id[row])


@inline
def _given_fact(rows: Rows, row: Any) -> Any:
    kind, actor, target = rows.kind[row] & KIND_BITS, rows.actor[row], rows.target[row]
    post = mix(u64(np.uint32(post_of(rows, row))))
    if actor != NOBODY and rows.ref[row] != NOBODY:
        return _fact(kind, actor, target, post)
    return _fact(kind, NOBODY, target, post + rows.id[row])


@inline
def _link_fact(rows: Rows, row: Any) -> Any:
    if rows.target[row] == NOBODY:
        return _fact(rows.kind[row] & KIND_BITS, NOBODY, NOBODY, rows.id[row])
    return _fact(0, rows.actor[row], rows.target[row], ABSENT)


@inline
def count_key(table: Table, key: Any, sign: int) -> Any:
    """True if the key comes or goes."""
    place = find(table, key)
    record = table.records[place]
    if claim(table, record, key):
        record.number = 1
        return True
    record.number += sign
    if record.number:
        return False
    remove(table, place)
    return True


@kernel
def _attest(
    held: Table, repeats: Table, kind: int, rows: Rows, which: Array, sign: int, keys: Array, changed: Array
) -> int:
    count = 0
    for first in range(0, len(which), _BLOCK):
        block = which[first : first + _BLOCK]
        for at, row in enumerate(block):
            if kind == LINKED:
                keys[at] = _link_fact(rows, row)
            else:
                keys[at] = written_fact(rows, row) if kind == WRITTEN else _given_fact(rows, row)
        for at in range(min(AHEAD, len(block))):
            expect(held, keys[at])
        for at, row in enumerate(block):
            key, ahead = keys[at], keys[u64(min(at + AHEAD, len(block) - 1))]
            expect(held, ahead)
            place = find(held, key)
            if sign > 0:
                is_changed = claim(held, held.records[place], key)
            else:
                expect(repeats, ahead)
                is_changed = repeats.records[find(repeats, key)].key == ABSENT
                if is_changed:
                    remove(held, place)
            if is_changed:
                changed[u64(count)], count = row, count + 1
            else:
                count_key(repeats, key, sign)
    return count
