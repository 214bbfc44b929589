"""Which values belong together."""

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.containers.keys import ABSENT, Key, mix, u64
from competencerank.containers.table import AHEAD, NUMBERED, Table, claim, expect, find


@kernel
def group_by_node(node: Array, firsts: Array, order: Array) -> None:
    """A counting sort. `firsts` has zeros for each node and two more, and gets where each starts in `order`."""
    for hit in range(len(node)):
        firsts[u64(node[hit] + 2)] += 1
    for at in range(1, len(firsts)):
        firsts[at] += firsts[at - 1]
    for hit in range(len(node)):
        place = firsts[u64(node[hit] + 1)]
        order[u64(place)], firsts[u64(node[hit] + 1)] = hit, place + 1


@inline
def _holder(holder: Array, hit: int, levels: int) -> int:
    for _ in range(levels):
        hit = holder[u64(hit)]
    return hit


@kernel
def first_beside(
    holder: Array, opener: Array, items: Array, item_levels: int, records: Array, record_levels: int, found: Array
) -> None:
    """For each record, the first item with a value in the same object, or -1. Both are in the order of the text."""
    at = 0
    for row in range(len(records)):
        owner, found[row] = _holder(holder, records[row], record_levels), -1
        while at < len(items):
            other = _holder(holder, items[u64(at)], item_levels)
            if other > owner:
                break
            if other == owner and opener[u64(items[u64(at)])]:
                found[row] = items[u64(at)]
                break
            at += 1


def first_places(given: Array, asked: Array) -> Array:
    """Where each 64-bit number that is asked for first stands among those given, or -1."""
    places = np.empty(len(asked), np.int64)
    _find_places(Table.empty(NUMBERED, 2 * len(given) + 1), given, asked, places)
    return places


@inline
def _key(numbers: Array, place: int) -> Key:
    return mix(numbers[u64(min(place, len(numbers) - 1))]) | u64(1)


@kernel
def _find_places(table: Table, given: Array, asked: Array, places: Array) -> None:
    for place in range(len(given)):
        expect(table, _key(given, place + AHEAD))
        key = _key(given, place)
        record = table.records[find(table, key)]
        if claim(table, record, key):
            record.number = place
    for row in range(len(asked)):
        expect(table, _key(asked, row + AHEAD))
        record = table.records[find(table, _key(asked, row))]
        places[row] = -1 if record.key == ABSENT else record.number
