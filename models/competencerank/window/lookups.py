"""What decides the fate of other events: who wrote which post, deletes and erasures; and accounts' names."""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import ABSENT
from competencerank.containers.table import AHEAD, DATED, Table, claim, expect, find
from competencerank.times import DAY, FOREVER, NEVER

HIDDEN = 1
_LATEST_HIDE = 90 * DAY  # A `show` is kept this much longer, in case the `hide` before it is still to come.


class Lookups(NamedTuple):
    """Each table keeps the latest time per key, so the order of arrival does not matter."""

    posts: Table  # id -> author's number
    deletes: Table  # id
    erasures: Table  # account
    names: Table  # account -> name's number
    excerpts: Table  # id -> text's number, or NOBODY once it is deleted
    reposted: Table  # id -> number of the text that a repost shows of it
    visibility: Table  # account -> HIDDEN or 0

    @classmethod
    def empty(cls) -> "Lookups":
        return cls(*(Table.empty(DATED) for _ in cls._fields))

    def since(self, start: int, horizon: int, accounts_in_use: Array) -> "Lookups":
        """Without what can no longer affect a window from `start` on."""
        posts, deletes, erasures, names, excerpts, reposted, visibility = (table.records for table in self)
        erased_names = names["time"] <= look_up(self.erasures, names["key"].copy())[0]
        is_named = names["time"] >= horizon
        if self.names.size:
            is_named |= np.isin(names["key"], accounts_in_use)
        return Lookups(
            self.posts.only(posts["time"] >= horizon) if horizon > NEVER else self.posts,
            self.deletes.only(deletes["time"] >= start),
            self.erasures.only(erasures["time"] >= horizon),
            self.names.only(is_named & ~erased_names),
            self.excerpts.only(excerpts["time"] >= horizon),
            self.reposted.only(reposted["time"] >= horizon),
            self.visibility.only((visibility["time"] >= horizon - _LATEST_HIDE) | (visibility["number"] == HIDDEN)),
        )


def numbers_since(table: Table, time: int) -> Array:
    records = table.records
    numbers: Array = records["number"][(records["key"] != ABSENT) & (records["time"] >= time)]
    return numbers


def note(table: Table, keys: Array, times: Array, numbers: Array, tie_breaks: Array) -> Table:
    """Keep each key's latest time and number. Of equally late numbers, the one with the higher tie-break wins."""
    table = table.with_room(len(keys))
    note_in_place(table, keys, times, numbers, tie_breaks)
    return table


def look_up(table: Table, keys: Array) -> tuple[Array, Array]:
    """Each key's time and number, or NEVER and NOBODY."""
    times, numbers = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    _look_up(table, keys, times, numbers)
    return times, numbers


def erased_until(lookups: Lookups, accounts: Array) -> Array:
    """By key. A hidden account counts as erased for as long as it is hidden."""
    until = np.empty(len(accounts), np.int64)
    _fill_erased_until(lookups, accounts, until)
    return until


@inline
def erased_time(lookups: Lookups, account: Any) -> Any:
    return FOREVER if latest(lookups.visibility, account)[1] == HIDDEN else latest(lookups.erasures, account)[0]


@inline
def latest(table: Table, key: Any) -> tuple[Any, Any]:
    if table.used[0]:
        record = table.records[find(table, key)]
        if record.key != ABSENT:
            return record.time, record.number
    return NEVER, np.int32(NOBODY)


@kernel
def note_in_place(table: Table, keys: Array, times: Array, numbers: Array, tie_breaks: Array) -> None:
    for i in range(len(keys)):
        expect(table, keys[min(i + AHEAD, len(keys) - 1)])
        record = table.records[find(table, keys[i])]
        is_later = claim(table, record, keys[i]) or times[i] > record.time
        if not is_later and times[i] == record.time and numbers[i] != record.number:
            is_later = tie_breaks[numbers[i]] > tie_breaks[record.number]
        if is_later:
            record.time, record.number = times[i], numbers[i]


@kernel
def _fill_erased_until(lookups: Lookups, accounts: Array, until: Array) -> None:
    for i in range(len(accounts)):
        until[i] = erased_time(lookups, accounts[i])


@kernel
def _look_up(table: Table, keys: Array, times: Array, numbers: Array) -> None:
    for i in range(len(keys)):
        expect(table, keys[min(i + AHEAD, len(keys) - 1)])
        times[i], numbers[i] = latest(table, keys[i])
