"""A batch of one feed's events, as columns."""

from dataclasses import dataclass, replace

import numpy as np

from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.texts import Texts
from competencerank.events.kinds import DELETE, ERASE, POST, QUOTE

TEXT_COLUMNS = ("actor", "target", "name", "id_text", "ref_text", "text")
COLUMN_TYPES: dict[str, type] = {
    "kind": np.uint8,
    "time": np.int64,
    "id": np.uint64,
    "ref": np.uint64,
    "likes": np.uint32,
    "reposts": np.uint32,
    "forever": np.bool_,
    **dict.fromkeys(TEXT_COLUMNS, np.int32),
}


@dataclass(frozen=True, kw_only=True)
class Events:
    """Each of the `TEXT_COLUMNS` holds indices into `texts`, or -1. The texts may hold repeats and unused ones."""

    kind: Array
    time: Array  # milliseconds
    id: Array  # key
    ref: Array  # key, or 0
    likes: Array
    reposts: Array
    forever: Array
    actor: Array
    target: Array
    name: Array
    id_text: Array  # Ids are compared by key. Their texts are only shown, and may be absent.
    ref_text: Array
    text: Array  # The start of a post, if the decoder was asked for it.
    texts: Texts

    @classmethod
    def of(cls, count: int, texts: Texts, **columns: Array | int) -> "Events":
        """From some columns or constants. The other fields are absent."""
        absent = {name: NOBODY if name in TEXT_COLUMNS else 0 for name in COLUMN_TYPES}
        filled: dict[str, Array] = {
            name: np.full(count, values, COLUMN_TYPES[name]) for name, values in (absent | columns).items()
        }
        return cls(texts=texts, **filled)

    def __len__(self) -> int:
        return len(self.kind)

    def columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in COLUMN_TYPES}

    def take(self, which: Array | slice) -> "Events":
        """The events that a mask, indices or slice selects. They share these texts."""
        if isinstance(which, np.ndarray) and which.dtype == bool:
            which = np.flatnonzero(which)
        return Events(texts=self.texts, **{name: column[which] for name, column in self.columns().items()})

    def span(self) -> tuple[int, int] | None:
        """The first and last time among the events that set a window's bounds, if there are any."""
        times, timed = self.time, self.kind < ERASE
        if np.count_nonzero(timed) < len(times):
            times = times[timed]
        return (times.item(times.argmin()), times.item(times.argmax())) if len(times) else None

    def with_post_ids_only(self) -> "Events":
        """Without the texts of ids that no explanation can show: all but those of posts with responses or totals."""
        has_totals = (self.kind <= QUOTE) & ((self.likes | self.reposts) != 0)
        is_response = (self.kind != POST) & (self.kind < DELETE)
        id_text, ref_text = np.where(has_totals, self.id_text, NOBODY), np.where(is_response, self.ref_text, NOBODY)
        return replace(self, id_text=id_text, ref_text=ref_text)
