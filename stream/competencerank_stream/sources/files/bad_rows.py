"""Reports bad rows by the source's own numbers, and applies the rule on how many may be bad."""

from collections import Counter
from collections.abc import Callable
from itertools import islice

from competencerank.errors import BadInput
from competencerank.events import Decoded, Reject
from competencerank_stream.sources.files.chunks import Chunk

CountRejects = Callable[[Counter[str], Counter[str]], None]  # By reason, and by feed.

_SHOWN = 10
ENCODING_ADVICE = "name the file's encoding with --encoding, such as cp1252 for Western Windows"
_ADVICE = {"not_utf8": f"; {ENCODING_ADVICE}", "bad_time": "; --dates reads other spellings"}


class BadRows:
    def __init__(self, warn: Callable[[str], None], rejected: CountRejects | None, unnamed: str) -> None:
        self._warn, self._rejected, self._unnamed = warn, rejected, unnamed
        self._rows = self._bad = 0
        self._file, self._line = "", 1

    def add(self, file: str, chunk: Chunk, batch: Decoded) -> None:
        if file != self._file:
            self._file, self._line = file, 1
        to_show = max(_SHOWN - self._bad, 0)
        if chunk.origin is None:
            faults = {self._line + reject.line: _cause(reject) for reject in islice(batch.rejects(), to_show)}
            self._bad += batch.reject_count
        else:
            faults = {int(chunk.origin[reject.line]): _cause(reject) for reject in batch.rejects()} | dict(chunk.faults)
            self._bad += len(faults)
        for row in sorted(faults)[:to_show]:
            self._warn(f"{chunk.place(row)}: {faults[row]}")
        self._rows += len(batch.events) + batch.reject_count if chunk.rows is None else chunk.rows
        self._line += batch.line_count
        if self._rejected and (batch.reject_count or chunk.faults):
            reasons = batch.reject_reasons() + Counter(unreadable=len(chunk.faults))
            data = chunk.data if (cells := chunk.frame()) is None else cells
            self._rejected(reasons, batch.rejects_by_feed(data, self._unnamed))

    def judge(self, skip_bad: bool) -> None:
        bad, rows = self._bad, max(self._rows, self._bad)
        if not skip_bad and bad and (bad == rows or (bad > 1 and 1000 * bad > rows)):
            raise BadInput(f"{bad:,} of {rows:,} rows are bad; mend them, or go on with --skip-bad")
        if bad:
            self._warn(f"Left out {bad:,} bad of {rows:,} rows.")


def _cause(reject: Reject) -> str:
    return reject.message + _ADVICE.get(reject.reason, "")
