"""The links, counters and responses that the window's rows add up to. Rows can be counted in and out again.

A row attests to facts, such as "a linked to b" or "a liked post p". A fact holds while at least one row attests
to it, which is what makes copies one event.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, prefetch
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY, number_of
from competencerank.containers.keys import ABSENT, mix, u64
from competencerank.containers.pool import Pool, draw, grown
from competencerank.containers.table import AHEAD, KEYS, NUMBERED, Table, claim, expect, find, remove
from competencerank.events.kinds import LIKE, POST, QUOTE
from competencerank.window.responses import LIKE_EVENTS, LIKE_TOTAL, REPOST_TOTAL, ResponseLists
from competencerank.window.segments import AIMED, ALIVE, KIND_BITS, Rows

_TOTALS = np.dtype([("key", "<u8"), ("number", "<i4"), ("likes", "<u4"), ("reposts", "<u4")])
_NODE = np.dtype(
    [
        ("like_totals", "<i8"),
        ("repost_totals", "<i8"),
        ("activity", "<i4"),
        ("likes", "<i4"),
        ("reposts", "<i4"),
        ("account", "<i4"),
    ]
)
_BLOCK = 1024
_RECENT = 1 << 14
_MOST_CHANGES_PER_ROW = 2
_LINKS, _CHANGES = range(2)


Batches = list[tuple[Rows, Array]]  # Each with the indices of the rows that are meant.


class _Counts(NamedTuple):
    facts: Table
    repeats: Table  # a fact -> how many more rows than one attest to it. Few have any, and this keeps `facts` small.
    totals: Table  # a written post -> how many of its copies have totals, and the highest
    nodes: Array  # Only accounts that are ranked have one, so that a board's cost follows its window.
    pool: Pool
    node_of: Array  # By account: its node plus one, or 0.
    unknown_targets: Array  # One number.


class _Output(NamedTuple):
    """What counting some rows changes."""

    changes: Array  # To the responses.
    sizes: Array  # How many links and changes there are.
    blocks: Array  # These four are room for the work on one block of rows.
    keys: Array
    changed: Array
    nodes: Array


class Counters(NamedTuple):
    """Of the ranked accounts, in the order of their nodes."""

    node: Array
    activity: Array
    likes: Array
    reposts: Array


class Tally:
    def __init__(self, link_kinds: int) -> None:
        """`link_kinds` has a bit for each kind that makes a link."""
        self._link_kinds = link_kinds
        self._counts = _Counts(
            facts=Table.empty(KEYS),
            repeats=Table.empty(NUMBERED),
            totals=Table.empty(_TOTALS),
            nodes=np.empty(0, _NODE),
            pool=Pool.empty(),
            node_of=np.empty(0, np.int32),
            unknown_targets=np.zeros(1, np.int64),
        )
        self.responses = ResponseLists()  # By node.

    @property
    def size(self) -> int:
        """The number of nodes, spare ones included."""
        return self._counts.pool.size

    @property
    def unknown_targets(self) -> int:
        return int(self._counts.unknown_targets[0])

    def accounts_of(self, nodes: Array) -> Array:
        accounts: Array = self._counts.nodes["account"][nodes]
        return accounts

    def make_room(self, batches: Batches, accounts: int, posts: int) -> None:
        """Call this before counting the rows in."""
        facts, _, totals, nodes, pool, node_of, _ = self._counts
        needs = np.zeros(3, np.int64)
        for rows, which in batches:
            _add_needs(rows, which, self._link_kinds, needs)
        more_facts, more_totals, more_nodes = needs.tolist()
        nodes = grown(nodes, min(pool.size + more_nodes, max(accounts, pool.size) + len(pool.spare)))
        facts, totals = facts.with_room(more_facts), totals.with_room(more_totals)
        self._counts = self._counts._replace(facts=facts, totals=totals, nodes=nodes, node_of=grown(node_of, accounts))
        self.responses.grow(len(nodes), posts)

    def count_links(self, batches: Batches, sign: int) -> Array:
        """Count rows in (1) or out (-1) as links. Returns those, as target << 32 | source, that came or went."""
        links = np.empty(sum(len(which) for _, which in batches), np.uint64)
        return links[: self._count(_count_links, batches, sign, self._link_kinds, links)]

    def count_posts(self, batches: Batches, sign: int, posts: Table) -> None:
        """The same for what was written, liked and reposted. A post's totals drop only with all of its copies."""
        self._count(_count_posts, batches, sign, posts, np.empty(_RECENT, np.uint32))

    def _count(self, count: Callable[..., None], batches: Batches, sign: int, *more: object) -> int:
        if not batches:
            return 0
        most = max(len(which) for _, which in batches)
        out = _Output(
            np.empty((_MOST_CHANGES_PER_ROW * most + 1, 4), np.int32),
            np.zeros(2, np.int64),
            np.empty((2, _BLOCK), np.uint64),
            np.empty(_BLOCK, np.uint64),
            np.empty(_BLOCK, bool),
            np.empty((2, _BLOCK), np.int32),
        )
        for rows, which in batches:
            if sign > 0 and (repeats := self._counts.repeats.with_room(len(which))) is not self._counts.repeats:
                self._counts = self._counts._replace(repeats=repeats)
            out.sizes[_CHANGES] = 0
            count(self._counts, rows, which, sign, out, *more)
            self.responses.change(out.changes[: out.sizes[_CHANGES]], sign)
        return int(out.sizes[_LINKS])

    def counters(self, in_degree: Array, out_degree: Array) -> Counters:
        """Also takes back the nodes of accounts that are no longer ranked."""
        counters = Counters(*np.empty((4, self.size), np.int64))
        if (ranked := _collect(self._counts, in_degree, out_degree, counters)) == len(counters.node):
            return counters
        self._counts = self._counts._replace(pool=self._counts.pool.with_spare(counters.node[ranked:][::-1]))
        return Counters(*(column[:ranked] for column in counters))


@inline
def _fact(tag: int, actor: Any, target: Any, subject: Any) -> Any:
    return max(mix(mix(u64(np.uint32(actor)) << u64(32) | u64(np.uint32(target))) + subject + u64(tag)), u64(1))


@inline
def _post(rows: Rows, row: Any) -> Any:
    """The post that a response belongs to. Without a `ref` that is a stand-in for its giver."""
    return rows.ref[row] if rows.ref[row] != NOBODY else np.int32(-2 - rows.actor[row])


@inline
def _given_fact(rows: Rows, row: Any) -> Any:
    """That a like or repost was given."""
    kind, actor, target = rows.kind[row] & KIND_BITS, rows.actor[row], rows.target[row]
    post = mix(u64(np.uint32(_post(rows, row))))
    if actor != NOBODY and rows.ref[row] != NOBODY:
        return _fact(kind, actor, target, post)
    return _fact(kind, NOBODY, target, post + rows.id[row])


@inline
def _link_fact(rows: Rows, row: Any) -> Any:
    """That there is a link, or that a response's target is unknown."""
    if rows.target[row] == NOBODY:
        return _fact(rows.kind[row] & KIND_BITS, NOBODY, NOBODY, rows.id[row])
    return _fact(0, rows.actor[row], rows.target[row], ABSENT)


@inline
def _tally(table: Table, key: Any, sign: int) -> Any:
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
def _attest(facts: Table, repeats: Table, keys: Array, sign: int, changed: Array) -> None:
    """Say of each fact whether it begins or ceases to hold. The tables are far larger than the cache."""
    for at in range(-AHEAD if len(keys) else 0, len(keys)):
        ahead, key = keys[u64(min(at + AHEAD, len(keys) - 1))], keys[u64(max(at, 0))]
        expect(facts, ahead)
        if at < 0:
            continue
        place = find(facts, key)
        if sign > 0:
            changed[u64(at)] = claim(facts, facts.records[place], key)
        else:
            expect(repeats, ahead)
            changed[u64(at)] = repeats.records[find(repeats, key)].key == ABSENT
            if changed[u64(at)]:
                remove(facts, place)
        if not changed[u64(at)]:
            _tally(repeats, key, sign)


@kernel
def _find_nodes(counts: _Counts, accounts: Array, block: Array, nodes: Array) -> None:
    """Of those rows' accounts, in a loop that is short enough for many fetches to overlap."""
    for at, row in enumerate(block):
        nodes[at] = counts.node_of[u64(accounts[row])] - 1
        prefetch(counts.nodes, nodes[at])
    for at, row in enumerate(block):
        if nodes[at] < 0:
            if counts.node_of[accounts[row]] == 0:
                node = draw(counts.pool)
                counts.node_of[accounts[row]], counts.nodes[node].account = node + 1, accounts[row]
            nodes[at] = counts.node_of[accounts[row]] - 1


@inline
def _change(changes: Array, at: Any, author: Any, post: Any, giver: Any, amount: Any) -> None:
    change = changes[u64(at)]
    change[0], change[1], change[2], change[3] = author, post, giver, amount


@inline
def _count_totals(counts: _Counts, rows: Rows, row: Any, key: Any, sign: int, posts: Table, out: _Output) -> None:
    record = counts.totals.records[find(counts.totals, key)]
    likes, reposts = (np.int64(record.likes), np.int64(record.reposts)) if record.key == key else (0, 0)
    changed = _tally(counts.totals, key, sign)
    if sign > 0:
        record.likes, record.reposts = max(likes, rows.likes[row]), max(reposts, rows.reposts[row])
        likes, reposts = record.likes - likes, record.reposts - reposts
    else:
        likes, reposts = -likes * changed, -reposts * changed
    author, post = counts.node_of[rows.actor[row]] - 1, number_of(posts, rows.id[row])
    counts.nodes[author].like_totals += likes
    counts.nodes[author].repost_totals += reposts
    for total, amount in (LIKE_TOTAL, likes), (REPOST_TOTAL, reposts):
        _change(out.changes, out.sizes[_CHANGES], author, post, total, amount)
        out.sizes[_CHANGES] += amount != 0


@inline
def _count_written(counts: _Counts, rows: Rows, block: Array, sign: int, posts: Table, out: _Output) -> None:
    keys, changed, authors = out.keys[: len(block)], out.changed, out.nodes[0]
    for at, row in enumerate(block):
        keys[at] = _fact(POST, rows.actor[row], NOBODY, rows.id[row])
    _attest(counts.facts, counts.repeats, keys, sign, changed)
    _find_nodes(counts, rows.actor, block, authors)
    for at, row in enumerate(block):
        counts.nodes[u64(authors[at])].activity += sign * changed[at]
        if rows.likes[row] | rows.reposts[row]:
            _count_totals(counts, rows, row, keys[at], sign, posts, out)


@inline
def _count_given(counts: _Counts, rows: Rows, block: Array, sign: int, recent: Array, out: _Output) -> None:
    """A post's likes come close together, and adding them up here leaves far fewer changes to sort.

    By a post's number, `recent` has the place of the change that last counted them, or any number.
    """
    keys, changed, authors, changes, end = (
        out.keys[: len(block)],
        out.changed,
        out.nodes[0],
        out.changes,
        out.sizes[_CHANGES],
    )
    for at, row in enumerate(block):
        keys[at] = _given_fact(rows, row)
    _attest(counts.facts, counts.repeats, keys, sign, changed)
    _find_nodes(counts, rows.target, block, authors)
    for at, row in enumerate(block):
        if changed[at]:
            author, post, is_repost = authors[at], _post(rows, row), (rows.kind[row] & KIND_BITS) - LIKE
            counts.nodes[u64(author)].likes += sign * (1 - is_repost)
            counts.nodes[u64(author)].reposts += sign * is_repost
            slot, giver = u64(2 * post + is_repost & _RECENT - 1), LIKE_EVENTS + is_repost
            _change(changes, end, author, post, giver, 0)
            last = changes[u64(min(recent[slot], end))]
            is_new = ((last[0] ^ author) | (last[1] ^ post) | (last[2] ^ giver) != 0) | (recent[slot] >= end)
            recent[slot] += (end - recent[slot]) * is_new
            changes[recent[slot], 3] += sign
            end += is_new
    out.sizes[_CHANGES] = end


@inline
def _count_linked(counts: _Counts, rows: Rows, block: Array, sign: int, links: Array, out: _Output) -> None:
    keys, changed, aimed = out.keys[: len(block)], out.changed, 0
    for at, row in enumerate(block):
        keys[at] = _link_fact(rows, row)
    _attest(counts.facts, counts.repeats, keys, sign, changed)
    for at, row in enumerate(block):
        counts.unknown_targets[0] += sign * (changed[at] & (rows.target[row] == NOBODY))
        block[aimed], changed[aimed] = row, changed[at]
        aimed += rows.target[row] != NOBODY
    authors, responders, first, linked = out.nodes[0], out.nodes[1], out.sizes[_CHANGES], out.sizes[_LINKS]
    _find_nodes(counts, rows.target, block[:aimed], authors)
    _find_nodes(counts, rows.actor, block[:aimed], responders)
    for at in range(aimed):
        _change(out.changes, first + at, authors[at], _post(rows, block[at]), responders[at], sign)
        links[u64(linked)] = u64(authors[at]) << u64(32) | u64(responders[at])
        linked += changed[at]
    out.sizes[_CHANGES], out.sizes[_LINKS] = first + aimed, linked


# Kinds come in no order, so these two first pick a block's rows, without a branch.
@kernel
def _count_links(
    counts: _Counts, rows: Rows, which: Array, sign: int, out: _Output, link_kinds: int, links: Array
) -> None:
    linked = out.blocks[0]
    for first in range(0, len(which), _BLOCK):
        count = 0
        for at in range(first, min(first + _BLOCK, len(which))):
            row = u64(which[at])
            linked[count], flags, kind = row, rows.kind[row], rows.kind[row] & KIND_BITS
            is_link = (flags & AIMED != 0) & (link_kinds >> kind & 1 != 0) & (rows.actor[row] != NOBODY)
            count += is_link | (flags & ALIVE != 0) & (kind != POST) & (rows.target[row] == NOBODY)
        _count_linked(counts, rows, linked[:count], sign, links, out)


@kernel
def _count_posts(
    counts: _Counts, rows: Rows, which: Array, sign: int, out: _Output, posts: Table, recent: Array
) -> None:
    written, given = out.blocks[0], out.blocks[1]
    for first in range(0, len(which), _BLOCK):
        writes = gives = 0
        for at in range(first, min(first + _BLOCK, len(which))):
            row = u64(which[at])
            written[writes], given[gives], flags = row, row, rows.kind[row]
            writes += (flags & ALIVE != 0) & (flags & KIND_BITS <= QUOTE)
            gives += (flags & AIMED != 0) & (flags & KIND_BITS >= LIKE)
        _count_written(counts, rows, written[:writes], sign, posts, out)
        _count_given(counts, rows, given[:gives], sign, recent, out)


@kernel
def _add_needs(rows: Rows, which: Array, link_kinds: int, needs: Array) -> None:
    """The most facts, totals and nodes that the rows could add."""
    facts = totals = 0
    for index in which:
        row = u64(index)
        kind = rows.kind[row] & KIND_BITS
        facts += 1 + (link_kinds >> kind & 1 | (kind != POST) & (rows.target[row] == NOBODY))
        totals += rows.likes[row] | rows.reposts[row] != 0
    needs[0] += facts
    needs[1] += totals
    needs[2] += 2 * len(which)


@kernel
def _collect(counts: _Counts, in_degree: Array, out_degree: Array, counters: Counters) -> int:
    """Fill in the ranked accounts from the front, and list the other nodes from the back."""
    ranked = 0
    for index in range(len(counters.node)):
        node = counts.nodes[index]
        likes, reposts = max(node.likes, node.like_totals), max(node.reposts, node.repost_totals)
        if node.activity | likes | reposts | np.int64(in_degree[index]) | np.int64(out_degree[index]):
            counters.node[ranked], counters.activity[ranked] = index, node.activity
            counters.likes[ranked], counters.reposts[ranked] = likes, reposts
            ranked += 1
        else:
            counters.node[len(counters.node) - 1 - (index - ranked)] = index
            if counts.node_of[node.account] == index + 1:
                counts.node_of[node.account] = 0
    return ranked
