"""Accounts are exact text, but people type one handle in several ways."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from competencerank.containers import NOBODY
from competencerank.events import Decoded

_SAMPLE = 5000  # Enough for a hint, and too few to cost time.


def plain_handle(handle: str) -> str:
    return handle.lower().removeprefix("@") or handle


def with_plain_handles(batch: Decoded) -> Decoded:
    import polars as pl

    from competencerank_stream.sources.files.spill import from_keyed_frame, keyed_frame

    plain = pl.col("actor", "target").str.to_lowercase().str.replace("^@(.)", "${1}")
    changed = from_keyed_frame(keyed_frame(batch).with_columns(plain))
    return replace(batch, events=changed.events, feed=changed.feed, line=batch.line[changed.line])


class CaseHint:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._left = warn, _SAMPLE
        self._spellings: dict[str, str] = {}

    def look_at(self, batch: Decoded) -> None:
        if not self._left:
            return
        events = batch.events
        accounts = np.concatenate([events.actor[: self._left], events.target[: self._left]])
        self._left -= min(self._left, len(events))
        for account in events.texts.select(accounts[accounts != NOBODY]).to_list():
            if (other := self._spellings.setdefault(plain_handle(account), account)) != account:
                advice = "if letter case and a leading @ mean nothing here, add --ignore-case"
                self._warn(f"Note: {other!r} and {account!r} count as two accounts; {advice}.")
                self._left = 0
                return
