"""Who is on a board, in which order and at which rank."""

from collections.abc import Callable

import numpy as np

from competencerank.compiled import inline, kernel
from competencerank.containers import Array
from competencerank.containers.texts import Texts, sorts_after
from competencerank.errors import BadInput

AccountsOf = Callable[[Array], Texts]


def best_first(values: Array, top: int, tolerance: float, accounts_of: AccountsOf) -> tuple[Array, Array]:
    """The positions of the `top` highest values (0 is all) and their ranks.

    A value within `tolerance` of the first of its group shares that one's rank, and a group is listed by account.
    """
    count = min(check_top(top) or len(values), len(values))
    if count == 0:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    candidates = highest(values, count, tolerance)
    ranks, listed = shared_ranks(values[candidates], tolerance), np.arange(len(candidates))
    _list_groups(ranks, accounts_of(candidates), count, listed)
    return candidates[listed[:count]], ranks[:count]


def check_top(top: object) -> int:
    if not isinstance(top, int | np.integer) or top < 0:
        raise BadInput(f"top must be a whole number of 0 or more, not {top!r}")
    return int(top)


def highest(values: Array, count: int, tolerance: float) -> Array:
    """The positions of so many of the highest values, and of all within the tolerance of them, highest first."""
    if len(values) <= count:
        return (-values).argsort(kind="stable")
    # The best of a sample bounds the cut from below, and leaves little to select from.
    stride = max(len(values) // (64 * count), 1)
    candidates = (values >= _kth_highest(values[::stride], count) * (1 - tolerance)).nonzero()[0]
    if stride > 1:
        candidates = candidates[values[candidates] >= _kth_highest(values[candidates], count) * (1 - tolerance)]
    return candidates[(-values[candidates]).argsort(kind="stable")]


def rank_of(values: Array, position: int, tolerance: float) -> int:
    return int(shared_ranks(-np.sort(-values[values >= values[position]]), tolerance)[-1])


def shared_ranks(descending: Array, tolerance: float) -> Array:
    ranks = np.empty(len(descending), np.int64)
    _fill_ranks(descending, tolerance, ranks)
    return ranks


def _kth_highest(values: Array, k: int) -> float:
    return float(np.partition(values, len(values) - k)[len(values) - k])


@inline
def _sift(heap: Array, size: int, place: int, accounts: Texts) -> None:
    """Restore a heap whose root is the account that sorts last."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and sorts_after(accounts, heap[child + 1], heap[child])
        if not sorts_after(accounts, heap[child], heap[place]):
            return
        heap[place], heap[child], place = heap[child], heap[place], child


@kernel
def _first_by_account(group: Array, wanted: int, accounts: Texts) -> None:
    """Put the group's first accounts in order at its front. A group can be most of a feed, so it is not sorted."""
    for place in range(wanted // 2 - 1, -1, -1):
        _sift(group, wanted, place, accounts)
    for other in group[wanted:]:
        if sorts_after(accounts, group[0], other):
            group[0] = other
            _sift(group, wanted, 0, accounts)
    for size in range(wanted - 1, 0, -1):
        group[0], group[size] = group[size], group[0]
        _sift(group, size, 0, accounts)


@kernel
def _fill_ranks(descending: Array, tolerance: float, ranks: Array) -> None:
    first = 0
    for place, value in enumerate(descending):
        if value < descending[first] * (1 - tolerance):
            first = place
        ranks[place] = first + 1


@kernel
def _list_groups(ranks: Array, accounts: Texts, count: int, listed: Array) -> None:
    for end in range(1, len(ranks) + 1):
        first = ranks[end - 1] - 1
        if first < count and (end == len(ranks) or ranks[end] == end + 1):
            _first_by_account(listed[first:end], min(end, count) - first, accounts)
