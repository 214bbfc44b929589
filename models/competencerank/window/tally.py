"""The links, counters and responses that the window's rows add up to. Rows can be counted in and out again."""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel, prefetch
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY, number_of
from competencerank.containers.keys import u64
from competencerank.containers.pool import Pool, draw, grown
from competencerank.containers.table import AHEAD, Table, expect, find
from competencerank.events.kinds import LIKE
from competencerank.window.facts import GIVEN, LINKED, WRITTEN, Facts, Picks, count_key, post_of, written_fact
from competencerank.window.responses import LIKE_EVENTS, LIKE_TOTAL, REPOST_TOTAL, ResponseLists
from competencerank.window.segments import KIND_BITS, Rows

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
_RECENT = 1 << 14


class _Counts(NamedTuple):
    totals: Table  # a written post -> how many of its copies have totals, and the highest
    nodes: Array  # Only accounts that are ranked have one, so that a board's cost follows its window.
    pool: Pool
    node_of: Array  # By account: its node plus one, or 0.
    unknown_targets: Array  # One number.


class Counters(NamedTuple):
    """Of the ranked accounts, in the order of their nodes."""

    node: Array
    likes: Array
    reposts: Array
    activity: Array  # These three are int32.
    responders: Array
    out_links: Array


class Tally:
    """Rows are counted in with a sign of 1 and out with -1. `attest_posts` may run beside `count_links`."""

    def __init__(self) -> None:
        self._link_facts, self._post_facts = Facts(), Facts()
        self._counts = _Counts(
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

    def make_room(self, rows: int, accounts: int, posts: int) -> None:
        """Call this before counting so many rows in."""
        _, nodes, pool, node_of, _ = self._counts
        nodes = grown(nodes, min(pool.size + 2 * rows, max(accounts, pool.size) + len(pool.spare)))
        self._counts = self._counts._replace(nodes=nodes, node_of=grown(node_of, accounts))
        self.responses.grow(len(nodes), posts)

    def count_links(self, batches: list[Picks], sign: int) -> Array:
        """Returns the links, as target << 32 | source, that came or went."""
        most = sum(len(picks.linked) for picks in batches)
        links, count = np.empty(most, np.uint64), 0
        if sign > 0:
            self._link_facts.make_room(most)
        for picks in (picks for picks in batches if len(picks.linked)):
            changed = self._link_facts.attest(LINKED, picks.rows, picks.linked, sign)
            changes = np.empty((len(picks.linked), 4), np.int32)
            aimed, more = _count_links(self._counts, picks, changed, sign, changes, links[count:])
            self.responses.change(changes[:aimed], sign)
            count += more
        return links[:count]

    def attest_posts(self, batches: list[Picks], sign: int) -> list[Picks]:
        """Returns them without the rows that are only copies of what was written or given."""
        facts = self._post_facts
        if sign > 0:
            facts.make_room(sum(len(picks.written) + len(picks.given) for picks in batches))
        return [
            Picks(
                rows, linked, facts.attest(WRITTEN, rows, written, sign), facts.attest(GIVEN, rows, given, sign), more
            )
            for rows, linked, written, given, more in batches
        ]

    def count_posts(self, batches: list[Picks], sign: int, posts: Table) -> None:
        """Of what `attest_posts` returned. A post's totals drop only with all of its copies."""
        if sign > 0 and (more := sum(len(picks.with_totals) for picks in batches)):
            self._counts = self._counts._replace(totals=self._counts.totals.with_room(more))
        for picks in batches:
            changes = np.empty((len(picks.given) + 2 * len(picks.with_totals) + 1, 4), np.int32)
            if count := _count_posts(self._counts, picks, sign, posts, np.empty(_RECENT, np.uint32), changes):
                self.responses.change(changes[:count], sign)

    def counters(self, in_degree: Array, out_degree: Array) -> Counters:
        """Also takes back the nodes of accounts that are no longer ranked."""
        counters = Counters(*np.empty((3, self.size), np.int64), *np.empty((3, self.size), np.int32))
        if (ranked := _collect(self._counts, in_degree, out_degree, counters)) == len(counters.node):
            return counters
        self._counts = self._counts._replace(pool=self._counts.pool.with_spare(counters.node[ranked:][::-1]))
        return Counters(*(column[:ranked] for column in counters))


@inline
def _node(counts: _Counts, account: Any) -> Any:
    if counts.node_of[u64(account)] == 0:
        node = draw(counts.pool)
        counts.node_of[account], counts.nodes[node].account = node + 1, account
    return counts.node_of[u64(account)] - 1


@inline
def _expect_node(counts: _Counts, accounts: Array, listed: Array, at: int) -> None:
    prefetch(counts.node_of, accounts[listed[u64(min(at + AHEAD, len(listed) - 1))]])
    prefetch(counts.nodes, counts.node_of[u64(accounts[listed[u64(min(at + AHEAD // 2, len(listed) - 1))]])] - 1)


@inline
def _change(changes: Array, at: Any, author: Any, post: Any, giver: Any, amount: Any) -> None:
    change = changes[u64(at)]
    change[0], change[1], change[2], change[3] = author, post, giver, amount


@kernel
def _count_links(
    counts: _Counts, picks: Picks, changed: Array, sign: int, changes: Array, links: Array
) -> tuple[int, int]:
    """Returns how many changes and links it listed."""
    rows, listed, aimed, linked = picks.rows, picks.linked, 0, 0
    for at, row in enumerate(listed):
        for accounts in rows.target, rows.actor:
            prefetch(counts.node_of, accounts[listed[u64(min(at + AHEAD, len(listed) - 1))]])
        if rows.target[row] != NOBODY:
            author = _node(counts, rows.target[row])
            _change(changes, aimed, author, post_of(rows, row), _node(counts, rows.actor[row]), sign)
            aimed += 1
    for row in changed:
        if rows.target[row] == NOBODY:
            counts.unknown_targets[0] += sign
        else:
            author, responder = counts.node_of[u64(rows.target[row])] - 1, counts.node_of[u64(rows.actor[row])] - 1
            links[u64(linked)], linked = u64(author) << u64(32) | u64(responder), linked + 1
    return aimed, linked


@kernel
def _count_posts(counts: _Counts, picks: Picks, sign: int, posts: Table, recent: Array, changes: Array) -> int:
    """Returns how many changes it listed."""
    rows, written, with_totals = picks.rows, picks.written, picks.with_totals
    for at, row in enumerate(written):
        _expect_node(counts, rows.actor, written, at)
        counts.nodes[u64(_node(counts, rows.actor[row]))].activity += sign
    count = _count_given(counts, rows, picks.given, sign, recent, changes)
    for at, row in enumerate(with_totals):
        ahead = with_totals[min(at + AHEAD // 2, len(with_totals) - 1)]
        expect(counts.totals, written_fact(rows, ahead))
        expect(posts, rows.id[ahead])
        author, post = _node(counts, rows.actor[row]), number_of(posts, rows.id[row])
        likes, reposts = _count_totals(counts.totals, rows, row, sign)
        counts.nodes[author].like_totals += likes
        counts.nodes[author].repost_totals += reposts
        for total, amount in (LIKE_TOTAL, likes), (REPOST_TOTAL, reposts):
            _change(changes, count, author, post, total, amount)
            count += amount != 0
    return count


@inline
def _count_given(counts: _Counts, rows: Rows, given: Array, sign: int, recent: Array, changes: Array) -> int:
    """A post's likes come close together, and adding them up here leaves far fewer changes to sort.

    By a post's number, `recent` has the place of the change that last counted them, or any number.
    """
    end = 0
    for at, row in enumerate(given):
        _expect_node(counts, rows.target, given, at)
        author, post, is_repost = (
            _node(counts, rows.target[row]),
            post_of(rows, row),
            (rows.kind[row] & KIND_BITS) - LIKE,
        )
        counts.nodes[u64(author)].likes += sign * (1 - is_repost)
        counts.nodes[u64(author)].reposts += sign * is_repost
        slot, giver = u64(2 * post + is_repost & _RECENT - 1), LIKE_EVENTS + is_repost
        _change(changes, end, author, post, giver, 0)
        last = changes[u64(min(recent[slot], end))]
        is_new = ((last[0] ^ author) | (last[1] ^ post) | (last[2] ^ giver) != 0) | (recent[slot] >= end)
        recent[slot] += (end - recent[slot]) * is_new
        changes[recent[slot], 3] += sign
        end += is_new
    return end


@inline
def _count_totals(totals: Table, rows: Rows, row: Any, sign: int) -> tuple[Any, Any]:
    """By how much the post's likes and reposts change."""
    key = written_fact(rows, row)
    record = totals.records[find(totals, key)]
    likes, reposts = (np.int64(record.likes), np.int64(record.reposts)) if record.key == key else (0, 0)
    is_changed = count_key(totals, key, sign)
    if sign < 0:
        return -likes * is_changed, -reposts * is_changed
    record.likes, record.reposts = max(likes, rows.likes[row]), max(reposts, rows.reposts[row])
    return record.likes - likes, record.reposts - reposts


@kernel
def _collect(counts: _Counts, in_degree: Array, out_degree: Array, counters: Counters) -> int:
    """Fill in the ranked accounts from the front, and list the other nodes from the back."""
    ranked = 0
    for index in range(len(counters.node)):
        node = counts.nodes[index]
        likes, reposts = max(node.likes, node.like_totals), max(node.reposts, node.repost_totals)
        if node.activity | likes | reposts | np.int64(in_degree[index]) | np.int64(out_degree[index]):
            at = u64(ranked)
            counters.node[at], counters.activity[at] = index, node.activity
            counters.likes[at], counters.reposts[at] = likes, reposts
            counters.responders[at], counters.out_links[at] = in_degree[index], out_degree[index]
            ranked += 1
        else:
            counters.node[len(counters.node) - 1 - (index - ranked)] = index
            if counts.node_of[node.account] == index + 1:
                counts.node_of[node.account] = 0
    return ranked
