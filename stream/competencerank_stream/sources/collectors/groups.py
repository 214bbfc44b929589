"""A format's columns as objects, for the router."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from competencerank.events.tables import ROW
from competencerank.messages import Event
from competencerank_stream.sources.collectors.router import EventGroup
from competencerank_stream.sources.feeds import PostEvent

_WRITTEN = ("post", "reply", "quote")
_TYPED = {"forever": pl.col("forever") == "true"}
_TYPED |= {name: pl.col(name).cast(pl.Int64, strict=False) for name in ("likes", "reposts")}


def event_groups(events: pl.DataFrame, needs_text: bool) -> dict[int, EventGroup]:
    """By `ROW`. With `needs_text`, a post's first event has what it says."""
    if events.is_empty():
        return {}
    events = events.with_columns(typed for name, typed in _TYPED.items() if name in events)
    made = _objects(events, Event, Event.__struct_fields__[: Event.__struct_fields__.index("text")])
    rows = events[ROW].to_numpy()
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    if needs_text:
        places = firsts[events["kind"].is_in(_WRITTEN).to_numpy()[firsts]]
        for place, post in zip(
            places.tolist(), _objects(events[places], PostEvent, PostEvent.__struct_fields__), strict=True
        ):
            made[place] = post
    groups = map(made.__getitem__, map(slice, firsts.tolist(), [*firsts[1:].tolist(), None]))
    return dict(zip(rows[firsts].tolist(), groups, strict=True))


def _objects(events: pl.DataFrame, kind: type[Event], fields: Sequence[str]) -> list[Event]:
    columns: list[Iterable[Any]] = [events[name].to_list() if name in events else repeat(None) for name in fields]
    return list(map(kind, *columns))
