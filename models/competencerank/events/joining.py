"""Batches of events made into one, for ranking. It keeps nothing of their buffers, and only the ids of posts."""

from dataclasses import replace

import numpy as np

from competencerank.compiled import kernel
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import u64
from competencerank.containers.texts import Texts
from competencerank.events.columns import COLUMN_TYPES, TEXT_COLUMNS, Events

_MOST_SLOT_BITS = 15  # A table that fits the processor's cache finds most repeats, at a fraction of a full one's cost.


class Joiner:
    def __init__(self, *batches: Events) -> None:
        self._parts: list[Events] = []
        self._texts = 0
        for events in batches:
            self.add(events)

    def add(self, events: Events) -> None:
        events = events.with_post_ids_only()
        used = {name: column for name in TEXT_COLUMNS if (column := getattr(events, name)).max(initial=NOBODY) >= 0}
        slots = 1 << min((len(used) * len(events)).bit_length(), _MOST_SLOT_BITS)
        seen, count = np.full((slots, 2), NOBODY, np.int64), 0
        chosen, numbers = np.empty(len(used) * len(events) + 1, np.int64), {}
        for name, indices in used.items():
            numbers[name] = np.empty(len(events), np.int32)
            count = _choose(events.texts, indices, seen, chosen, count, self._texts, numbers[name])
        self._parts.append(replace(events, texts=events.texts.select(chosen[:count]).copy(), **numbers))
        self._texts += count

    def events(self) -> Events:
        parts = [Events.of(0, Texts.of([])), *self._parts]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMN_TYPES}
        heap, _, length, key = zip(*(part.texts for part in self._parts or parts), strict=True)
        return Events(texts=Texts.end_to_end(*map(np.concatenate, (heap, length, key))), **columns)


@kernel
def _choose(texts: Texts, indices: Array, seen: Array, chosen: Array, count: int, first: int, numbers: Array) -> int:
    """List the texts that were not seen lately after `count` others, and number them all from `first`."""
    for row in range(len(indices)):
        index = indices[row]
        if index == NOBODY:
            numbers[row] = NOBODY
            continue
        key = np.int64(texts.key[u64(index)]) ^ texts.length[u64(index)]  # An empty text may stand for its key.
        slot = u64(key & len(seen) - 1)
        is_new = seen[slot, 0] != key
        number = first + count if is_new else seen[slot, 1]
        seen[slot, 0], seen[slot, 1], numbers[row], chosen[u64(count)] = key, number, number, index
        count += is_new
    return count
