"""What each account's posts drew, as one sorted list for each account.

A record says that a post got an `amount` from a `giver`. Amounts only ever add up, so counting a row out is adding its
negative, and the lists do not depend on the order of events.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from competencerank.compiled import inline, kernel, move
from competencerank.containers import Array
from competencerank.containers.keys import u64
from competencerank.containers.pool import grown
from competencerank.window.changes import AMOUNT, AUTHOR, GIVER, POST, added_up, split

# A `post` below 0 is a stand-in. A `giver` is a responder's node, or one of the four counts below.
RECORD = np.dtype([("post", "<i4"), ("giver", "<i4"), ("amount", "<u4")])
LIKE_EVENTS, REPOST_EVENTS, LIKE_TOTAL, REPOST_TOTAL = range(-4, 0)
_FEW_CHANGES, _MANY_CHANGES, _CHANGES_AT_ONCE = 1 << 12, 1 << 16, 1 << 18


class ResponsesByAccount(Protocol):
    @property
    def most_posts(self) -> Array: ...
    def select(self, accounts: Array) -> "Responses": ...


class Responses(NamedTuple):
    """Account i has `length[i]` records from `start[i]` on, in order of post and giver."""

    start: Array  # int64
    length: Array  # int32
    records: Array
    most_posts: Array  # int32: no more than so many posts are among an account's records.

    @classmethod
    def of(cls, size: int, changes: Array) -> "Responses":
        lists = ResponseLists()
        lists.grow(size, 0)
        lists.merge([changes.astype(np.int32)])
        return lists.select(np.arange(size))

    def select(self, accounts: Array | slice) -> "Responses":
        return Responses(self.start[accounts], self.length[accounts], self.records, self.most_posts[accounts])

    def copy(self) -> "Responses":
        """The same lists, end to end."""
        return _spread(self, self.length, 0)

    def changes(self) -> Array:
        """The inverse of `of`."""
        records, authors = self.copy().records, np.repeat(np.arange(len(self.length), dtype=np.int32), self.length)
        return np.column_stack((authors, records["post"], records["giver"], records["amount"].view(np.int32)))


class ResponseLists:
    """Each list has a little spare room. One that outgrows it moves to the end, and gaps are closed now and then.

    Changes wait until their author's list is asked for, since a board needs few lists, or until there are many.
    """

    def __init__(self) -> None:
        numbers = np.empty(0, np.int32)
        self._lists = Responses(np.empty(0, np.int64), numbers, np.empty(0, RECORD), numbers)
        self._room, self._end = numbers, 0
        self._waiting: list[Array] = []
        self._counted_for = numbers  # By post: one more than an account whose `most_posts` includes it, or 0.
        self.is_whole = True  # Not after an interruption.

    @property
    def most_posts(self) -> Array:
        return self._lists.most_posts

    @property
    def has_many_waiting(self) -> bool:
        return sum(map(len, self._waiting)) >= _MANY_CHANGES

    def grow(self, accounts: int, posts: int) -> None:
        start, length, records, most_posts = self._lists
        self._lists = Responses(grown(start, accounts), grown(length, accounts), records, grown(most_posts, accounts))
        self._room, self._counted_for = grown(self._room, accounts), grown(self._counted_for, posts + 1)

    def change(self, changes: Array, sign: int) -> None:
        """From rows that were counted in (1) or out (-1)."""
        _bound_posts(changes, sign, self._counted_for, self.most_posts)
        before = [self._waiting.pop()] if self._waiting and len(self._waiting[-1]) < _FEW_CHANGES else []
        self._waiting.append(np.concatenate([*before, changes]))

    def select(self, accounts: Array) -> Responses:
        """Valid until the next call of any method."""
        self.is_whole = False
        if 4 * len(accounts) < len(self._room) and sum(map(len, self._waiting)) > _FEW_CHANGES:
            is_wanted = np.zeros(len(self._room), bool)
            is_wanted[accounts] = True
            due, self._waiting = map(list, zip(*(split(part, is_wanted) for part in self._waiting), strict=True))
            self.merge(due)
        else:
            self.merge_all()
        self.is_whole = True
        return self._lists.select(accounts)

    def merge_all(self) -> None:
        self.merge(self._waiting)

    def merge(self, parts: list[Array]) -> None:
        """Empties `parts` as it goes, because sorting them all at once would take three times their memory."""
        while parts:
            some, count = [], 0
            while parts and count < max(_CHANGES_AT_ONCE, self._end // 8):
                some.append(parts.pop(0))
                count += len(some[-1])
            self._apply(added_up(np.concatenate(some)))

    def _apply(self, changes: Array) -> None:
        done, self._end = _merge_lists(self._lists, self._room, self._end, changes)
        while done < len(changes) and self._end < len(self._room) // 2:  # Closing gaps visits every account.
            records, changes = self._lists.records, changes[done:]
            self._lists = self._lists._replace(records=grown(records, len(records) + 2 * len(changes)))
            done, self._end = _merge_lists(self._lists, self._room, self._end, changes)
        if done < len(changes):
            length, coming = self._lists.length, np.bincount(changes[done:, AUTHOR], minlength=len(self._room))
            self._room = (length + (length >> 4) + coming).astype(np.int32)
            self._end = int(self._room.sum(dtype=np.int64))
            self._lists = _spread(self._lists, self._room, self._end // 8 + 1024)
            _, self._end = _merge_lists(self._lists, self._room, self._end, changes[done:])


class ListsByPosition(NamedTuple):
    """Changing lists, seen by position among some of their accounts."""

    lists: ResponseLists
    accounts: Array

    @property
    def most_posts(self) -> Array:
        return self.lists.most_posts[self.accounts]

    def select(self, accounts: Array) -> Responses:
        return self.lists.select(self.accounts[accounts])


@kernel
def _bound_posts(changes: Array, sign: int, counted_for: Array, most_posts: Array) -> None:
    """Keep `most_posts` a bound while changes wait. A post that loses a response may be gone, so it counts anew."""
    for row in range(len(changes)):
        author, post = changes[row, AUTHOR], u64(max(changes[row, POST], -1) + 1)
        most_posts[u64(author)] += (sign > 0) & ((counted_for[post] != author + 1) | (post == 0))
        counted_for[post] = (author + 1) * (sign > 0)


def _spread(responses: Responses, room: Array, spare: int) -> Responses:
    records = np.empty(int(room.sum(dtype=np.int64)) + spare, RECORD)
    spread = Responses(
        np.cumsum(room, dtype=np.int64) - room, responses.length.copy(), records, responses.most_posts.copy()
    )
    _copy_lists(responses, spread)
    return spread


@kernel
def _copy_lists(source: Responses, target: Responses) -> None:
    for account, count in enumerate(source.length):
        move(target.records, target.start[account], source.records, source.start[account], count)


@inline
def _order(post: Any, giver: Any) -> Any:
    return (np.int64(post) << 32) + giver


@kernel
def _merge_lists(lists: Responses, room: Array, end: int, changes: Array) -> tuple[int, int]:
    """Returns how many changes were made before the records ran out of room, and their new end."""
    first, records = 0, lists.records
    while first < len(changes):
        author, last = changes[first, AUTHOR], first
        count = needed = np.int64(lists.length[author])
        while last < len(changes) and changes[last, AUTHOR] == author:
            # What is taken away is there already. Only a total can be so large that it looks negative.
            needed += changes[last, AMOUNT] > 0 or LIKE_TOTAL <= changes[last, GIVER] <= REPOST_TOTAL
            last += 1
        if needed > room[author]:
            if end + needed + (count >> 3) > len(records):
                break
            move(records, end, records, lists.start[author], count)
            lists.start[author], room[author] = end, needed + (count >> 3)
            end += room[author]
        start = lists.start[author]
        count = _merge_list(records, start, count, needed, changes[first:last])
        posts = min(count, 1)
        for at in range(start + 1, start + count):
            posts += records[u64(at)].post != records[u64(at - 1)].post
        lists.length[author], lists.most_posts[author] = count, posts
        first = last
    return first, end


@inline
def _merge_list(records: Array, start: Any, count: Any, needed: Any, changes: Array) -> Any:
    """From the back, where new posts are, so that most of a long list is not touched. Returns the new count."""
    unread, end = start + count, start + needed
    written = end
    for row in range(len(changes) - 1, -1, -1):
        post, giver, amount = changes[row, POST], changes[row, GIVER], np.uint32(changes[row, AMOUNT])
        while unread > start and _order(records[unread - 1].post, records[unread - 1].giver) > _order(post, giver):
            unread, written = unread - 1, written - 1
            move(records, written, records, unread, 1)
        if unread > start and records[unread - 1].post == post and records[unread - 1].giver == giver:
            unread -= 1
            amount = np.uint32(amount + records[unread].amount)
        if amount:
            written -= 1
            records[written].post, records[written].giver, records[written].amount = post, giver, amount
    if written > unread:
        move(records, unread, records, written, end - written)
    return unread - start + end - written
