"""Events as Python programs hold them. They become JSON lines or a frame, so that one decoder judges every event."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np

from competencerank.containers import Array
from competencerank.errors import BadInput
from competencerank.events.columns import Events
from competencerank.events.decoding import Decoded, decode, is_bare_date
from competencerank.forking import claim_polars, has_lost_polars
from competencerank.messages import Event
from competencerank.settings import DEFAULT_FEED
from competencerank.threads import ahead
from competencerank.times import SECOND

_ROWS_AT_ONCE = 1 << 16


def decode_objects(
    events: Any, feed: str | None, now: int, serial: int, *, check_first: bool = False
) -> tuple[str | None, Iterable[Events]]:
    """From dicts or `Event`s, or from a Polars, pandas or Arrow table. Raises on the first bad event.

    Returns the events' one feed, which is `feed` if that is given, and their columns, to be gone through once.
    A large table is decoded meanwhile, so only with `check_first` is it sure to raise before any are taken.
    """
    if isinstance(events, Mapping | Event):
        events = [events]
    is_polars, is_table = hasattr(events, "collect_schema"), hasattr(events, "__arrow_c_stream__")
    if is_polars or (is_table and not has_lost_polars()):
        return _from_table(events, feed, now, serial, check_first)
    if not is_table and (not isinstance(events, Iterable) or isinstance(events, str | bytes)):
        raise BadInput(f"events must be dicts or a table, not {type(events).__name__}")
    return _from_objects(_records(events) if is_table else iter(events), feed, now, serial)


def _check_rows(decoded: Decoded, rows: Array | range) -> None:
    for reject in decoded.rejects():
        raise BadInput(f"event {rows[reject.line]} (counting from 0): {reject.message}")


def _one_feed(feed: str | None, names: Iterable[str]) -> str | None:
    for name in names:
        if name != (feed := feed or name):
            raise BadInput(f"events of feed {name!r} cannot join feed {feed!r}: use one Ranker for each feed")
    return feed


def _plain(value: object) -> object:
    if isinstance(value, datetime):  # Of pandas, whose missing time is not equal to itself.
        return value.isoformat() if value == value else None
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if type(value).__name__ == "NAType":
        return None
    return [type(value).__name__]  # Ignored in an unknown field, refused in a known one.


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def _from_objects(events: Iterator[object], feed: str | None, now: int, serial: int) -> tuple[str | None, list[Events]]:
    done, batches = 0, []
    while chunk := list(islice(events, _ROWS_AT_ONCE)):
        try:
            lines = _ENCODER.encode_lines(chunk)
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"an event cannot be written as JSON: {error}") from None
        decoded = decode(lines, now=now, serial=serial + done, keep_text=True)
        _check_digits(decoded.events.time, done + decoded.line)
        _check_rows(decoded, range(done, done := done + len(chunk)))
        feed = _one_feed(feed, decoded.feed_places(feed or DEFAULT_FEED))
        batches.append(decoded.events)
    return feed, batches


def _check_digits(times: Array, rows: Array) -> None:
    """A date such as 20240101 is also a second of August 1970, when nobody posted."""
    seconds = times / SECOND
    for at in np.flatnonzero((seconds >= 19_700_101) & (seconds <= 20_991_231))[:1]:
        if all(map(is_bare_date, np.char.mod("%.15g", np.unique(seconds)))):
            example = f"event {rows[at]} (counting from 0): the time {seconds[at]:.0f}"
            raise BadInput(f"{example} looks like year, month and day; convert the times to datetimes first")


def _records(table: Any) -> Iterator[object]:
    """A table's rows without the help of Polars, unless one of them needs the rules of tables."""
    import nanoarrow

    from competencerank.events.tables.frames import field_named
    from competencerank.events.tables.rules import may_rewrite

    for row in (
        table.convert_dtypes().to_dict("records") if hasattr(table, "iloc") else nanoarrow.Array(table).iter_py()
    ):
        record = {field: value for name, value in row.items() if (field := field_named(name))}
        if any(isinstance(value, str) and may_rewrite(field, value) for field, value in record.items()):
            claim_polars()
        yield record


def _from_table(
    table: Any, feed: str | None, now: int, serial: int, check_first: bool
) -> tuple[str | None, Iterable[Events]]:
    claim_polars()
    from competencerank.events.tables.frames import event_blocks, known_columns, polars_faults
    from competencerank.events.tables.rows import ROW

    def batches(first: int) -> Iterator[Events]:
        nonlocal feed
        with polars_faults():
            for block in event_blocks(frame, _ROWS_AT_ONCE):
                decoded = decode(block, now=now, serial=first, keep_text=True)
                _check_rows(decoded, block[ROW].to_numpy())
                names = block["feed"].unique(maintain_order=True).cast(str) if "feed" in block else [None]
                feed, first = _one_feed(feed, [name or feed or DEFAULT_FEED for name in names]), first + block.height
                yield decoded.events

    with polars_faults():
        frame = known_columns(table)
    is_large = frame.height > _ROWS_AT_ONCE
    if is_large and check_first:
        deque(batches(serial), maxlen=0)  # To keep them would take twice the table's memory.
    coming = ahead(batches(serial)) if is_large else batches(serial)
    firsts = list(islice(coming, 1 if is_large else None))
    return feed, chain(firsts, coming)
