"""Changes to the responses, as rows of an int32 array: the author's post got an amount more from a giver."""

import numpy as np

from competencerank.compiled import kernel, prefetch
from competencerank.containers import Array
from competencerank.containers.keys import u64

AUTHOR, POST, GIVER, AMOUNT = range(4)  # Amounts wrap around, which keeps a total of 32 bits exact.
_AHEAD = 16


def added_up(changes: Array) -> Array:
    """One for each author, post and giver, in that order, unless they cancel."""
    combined = np.empty_like(changes)
    return combined[: _combine(changes, _sorting_order(changes), combined)]


def split(changes: Array, authors: Array) -> tuple[Array, Array]:
    """Those of the authors in a mask, and the others, which are moved to the array's front."""
    taken = np.empty_like(changes)
    count = _take_out(changes, authors, taken)
    return taken[:count].copy(), changes[: len(changes) - count]


@kernel
def _take_out(changes: Array, authors: Array, taken: Array) -> int:
    count = 0
    for row in range(len(changes)):
        is_taken = authors[u64(changes[row, AUTHOR])]
        for column in range(4):
            taken[u64(count), column] = changes[u64(row - count), column] = changes[row, column]
        count += is_taken
    return count


def _sorting_order(changes: Array) -> Array:
    """By author, post and giver. NumPy sorts 64 bits very fast, so each pass takes what fits beside a place."""
    place_bits, ranges = len(changes).bit_length(), np.empty((2, 3), np.int64)
    order, keys = np.arange(len(changes)), np.empty(len(changes), np.uint64)
    for shift in range(0, _lay_out(changes, ranges), 64 - place_bits):
        _pack(changes, order, ranges, shift, place_bits, keys)
        keys.sort()
        keys &= (1 << place_bits) - 1
        order = order.take(keys.view(np.int64))
    return order


@kernel
def _lay_out(changes: Array, ranges: Array) -> int:
    """Each column's lowest value, and the first bit that it takes in one number of all three. Returns its length."""
    bits = 0
    for column in range(3):
        ranges[0, column], ranges[1, column] = 2**31, -(2**31)
    for row in range(len(changes)):
        for column in range(3):
            ranges[0, column] = min(ranges[0, column], changes[row, column])
            ranges[1, column] = max(ranges[1, column], changes[row, column])
    for column in (GIVER, POST, AUTHOR):
        spread, ranges[1, column] = max(ranges[1, column] - ranges[0, column], 0), bits
        while spread >> bits - ranges[1, column]:
            bits += 1
    return bits


@kernel
def _pack(changes: Array, order: Array, ranges: Array, shift: int, place_bits: int, keys: Array) -> None:
    for place, row in enumerate(order):
        prefetch(changes, 4 * order[min(place + _AHEAD, len(order) - 1)])
        key = u64(0)
        for column in range(3):
            value, offset = u64(changes[row, column] - ranges[0, column]), ranges[1, column] - shift
            key |= value << u64(min(max(offset, 0), 63)) >> u64(min(max(-offset, 0), 63))
        keys[place] = key << u64(place_bits) | u64(place)


@kernel
def _combine(changes: Array, order: Array, combined: Array) -> int:
    """Add up the changes of each record, in order. Returns how many do not cancel."""
    kept = amount = 0
    for place, row in enumerate(order):
        prefetch(changes, 4 * order[min(place + _AHEAD, len(order) - 1)])
        after, differs = order[min(place + 1, len(order) - 1)], np.int64(place + 1 == len(order))
        for column in range(3):
            combined[kept, column] = changes[row, column]
            differs |= changes[row, column] ^ changes[after, column]
        amount = combined[kept, AMOUNT] = amount + changes[row, AMOUNT]
        kept, amount = kept + ((differs != 0) & (combined[kept, AMOUNT] != 0)), amount * (differs == 0)
    return kept
