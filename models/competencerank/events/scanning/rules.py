"""Holds an event's fields to the rules, wherever they were found, and writes its row or its reject."""

from typing import Any, NamedTuple

import numpy as np

from competencerank.compiled import inline, trailing_zeros
from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY
from competencerank.containers.keys import key_of, mix, u64
from competencerank.containers.texts import Texts
from competencerank.events import faults
from competencerank.events.columns import COLUMN_TYPES
from competencerank.events.faults import FIELDS, FINE, MAX_AHEAD, MAX_TEXT, MAX_TOTAL
from competencerank.events.kinds import DELETE, ERASE, KINDS, LIKE, MENTION, QUOTE, REPOST
from competencerank.events.scanning.values import excerpt_bytes, read_flag, read_kind, read_time, read_total
from competencerank.times import EARLIEST

KIND, TIME, ID, ACTOR, TARGET, REF, LIKES, REPOSTS, NAME, FEED, FOREVER, TEXT, FIELD_COUNT = range(len(FIELDS) + 1)
# Sets of fields are numbers, with a bit for each.
_TEXT_FIELDS = sum(1 << field for field in (ID, ACTOR, TARGET, REF, NAME, FEED))
_SUBJECT = 1 << TARGET | 1 << REF
_NEEDED = np.array(  # By kind.
    [
        1 << TIME | (kind < DELETE) << ID | (kind not in (LIKE, REPOST, DELETE)) << ACTOR | (kind == DELETE) << REF
        for kind in range(len(KINDS))
    ]
)


class Output(NamedTuple):
    """The columns of `Events`, and more."""

    kind: Array
    time: Array
    id: Array
    ref: Array
    likes: Array
    reposts: Array
    forever: Array
    actor: Array
    target: Array
    name: Array
    id_text: Array
    ref_text: Array
    text: Array
    feed: Array  # Like `name`, the index of a text or -1.
    line: Array  # Of each row, from 0.
    texts: Texts  # Spans of the scanned buffer.
    rejects: Array  # Per bad line its number, start, end, fault and field.
    spans: Array  # Scratch: the start and length of each field on the current line. Length 0 is absent.


def blank_output(heap: Array, lines: int, rows: int, texts: int, **filled: Array) -> Output:
    kinds = COLUMN_TYPES | {"feed": np.int32, "line": np.int32}
    return Output(
        **{name: filled[name] if name in filled else np.empty(rows, kind) for name, kind in kinds.items()},
        texts=Texts(heap, np.empty(texts, np.int64), np.empty(texts, np.uint16), np.empty(texts, np.uint64)),
        rejects=np.empty((lines, 5), np.int64),
        spans=np.empty(2 * len(FIELDS) + 2, np.int64),
    )


class Rules(NamedTuple):
    part_ends: Array  # The buffer is a run of parts, such as Kafka records...
    part_times: Array  # ...each received at a time of its own.
    needs_id: bool
    serial: int
    keep_text: bool


@inline
def put_value(out: Any, row: int, field: int, value: int) -> int:
    """Write a kind, time, total or flag as it was read. Returns the field's bit if the value is none."""
    if field == KIND:
        out.kind[u64(row)] = value
    elif field == TIME:
        out.time[u64(row)] = value
        return (value < EARLIEST) << field
    elif field == LIKES:
        out.likes[u64(row)] = value
    elif field == REPOSTS:
        out.reposts[u64(row)] = value
    else:
        out.forever[u64(row)] = value > 0
    return int(u64(value) > u64(MAX_TOTAL)) << field


@inline
def read_value(data: Array, field: int, start: int, length: int) -> Any:
    if field == KIND:
        return read_kind(data, start, length)
    if field == TIME:
        return read_time(data, start, length)
    return read_flag(data, start, length) if field == FOREVER else read_total(data, start, length)


@inline
def _first(fields: int) -> int:
    return int(np.int64(trailing_zeros(u64(fields))))


@inline
def judge(out: Any, row: int, present: int, bad: int, not_text: int, needs_id: bool, now: int) -> tuple[int, int]:
    """A row's fault and the field at fault, once its values are put.

    `bad` are the fields that could not be read or are too long, and `not_text` neither text nor whole numbers.
    """
    if not present >> KIND & 1:
        return faults.MISSING_FIELD, KIND
    if bad >> KIND & 1:
        return faults.UNKNOWN_KIND, KIND
    kind = out.kind[u64(row)]
    wrong = (bad | not_text) & _TEXT_FIELDS
    if wrong:
        return faults.BAD_TEXT if not_text >> _first(wrong) & 1 else faults.TEXT_TOO_LONG, _first(wrong)
    missing = _NEEDED[kind] & ~(present | (not needs_id) << ID)
    if missing:
        return faults.MISSING_FIELD, _first(missing)
    if (kind >= MENTION) & (kind <= REPOST) & (present & _SUBJECT == 0):
        return faults.MISSING_SUBJECT, TARGET
    if bad >> TIME & 1 or out.time[u64(row)] > now + MAX_AHEAD:
        return faults.BAD_TIME if bad >> TIME & 1 else faults.FUTURE_TIME, TIME
    wrong = bad & (1 << LIKES | 1 << REPOSTS)
    if wrong:
        return faults.BAD_TOTAL, _first(wrong)
    if bad >> FOREVER & 1 and kind == ERASE:
        return faults.BAD_FLAG, FOREVER
    return FINE, 0


@inline
def _key(out: Output, text: int) -> Any:
    return out.texts.key[u64(max(text, 0))] * u64(text != NOBODY)


@inline
def finish(out: Output, line: int, row: Any, serial: int) -> None:
    """Once a good row has its texts: drop what its kind cannot have, and key its ids."""
    kind = out.kind[row]
    out.likes[row] *= kind <= QUOTE
    out.reposts[row] *= kind <= QUOTE
    out.forever[row] &= kind == ERASE
    if out.text[row] != NOBODY and kind > QUOTE and kind != REPOST:  # A repost's may be all that is known of a post.
        out.text[row] = NOBODY
    out.id[row], out.ref[row], out.line[row] = _key(out, out.id_text[row]), _key(out, out.ref_text[row]), line
    if out.id_text[row] == NOBODY:
        made_up = mix(u64(out.time[row]) << u64(4) | u64(kind))
        for text in (out.actor[row], out.target[row], out.ref_text[row], out.feed[row]):
            made_up = mix(made_up + _key(out, text))
        out.id[row] = mix(made_up + u64(serial + line)) | u64(1)


@inline
def _put_span(out: Output, row: int, field: int) -> int:
    start, length = out.spans[2 * field], out.spans[2 * field + 1]
    return put_value(out, row, field, read_value(out.texts.heap, field, start, length) if length > 0 else 0)


@inline
def read_values(out: Output, row: int, not_text: int, needs_id: bool, now: int) -> tuple[int, int]:
    """Put and judge the values in `spans`."""
    present = bad = 0
    for field in range(FIELD_COUNT):
        present |= (out.spans[2 * field + 1] > 0) << field
        bad |= (out.spans[2 * field + 1] > MAX_TEXT) << field & _TEXT_FIELDS
    bad |= _put_span(out, row, KIND) | _put_span(out, row, TIME) | _put_span(out, row, FOREVER)
    bad |= _put_span(out, row, LIKES) | _put_span(out, row, REPOSTS)
    return judge(out, row, present, bad, not_text, needs_id, now)


@inline
def _add_span(out: Output, count: int, field: int, column: Array, row: int) -> int:
    start, length = out.spans[2 * field], out.spans[2 * field + 1]
    if length <= 0:
        column[u64(row)] = NOBODY
        return count
    out.texts.start[u64(count)], out.texts.length[u64(count)] = start, length
    out.texts.key[u64(count)], column[u64(row)] = key_of(out.texts.heap, start, length), count
    return count + 1


@inline
def accept(out: Output, row: int, texts: int, line: int, rules: Rules) -> int:
    """Add the texts in `spans` to a good row. Returns the new number of texts."""
    data, spans = out.texts.heap, out.spans
    spans[2 * TEXT + 1] = excerpt_bytes(data, spans[2 * TEXT], spans[2 * TEXT + 1]) if rules.keep_text else 0
    texts = _add_span(out, texts, ID, out.id_text, row)
    texts = _add_span(out, texts, REF, out.ref_text, row)
    texts = _add_span(out, texts, ACTOR, out.actor, row)
    texts = _add_span(out, texts, TARGET, out.target, row)
    texts = _add_span(out, texts, NAME, out.name, row)
    texts = _add_span(out, texts, FEED, out.feed, row)
    texts = _add_span(out, texts, TEXT, out.text, row)
    finish(out, line, u64(row), rules.serial)
    return texts


@inline
def refuse(out: Output, rejects: int, facts: tuple[int, int, int, int, int]) -> int:
    for column, value in enumerate(facts):
        out.rejects[rejects, column] = value
    return rejects + 1
