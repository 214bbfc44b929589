"""Dicts and tables give one board."""

import random
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from competencerank import BadInput, Event, Ranker
from competencerank.containers import text_key
from competencerank.events import objects
from competencerank.events.decoding import decode
from competencerank.events.tables.frames import to_frame

EVENTS = [
    {"kind": "post", "time": 1_700_000_000, "id": "1", "actor": "7", "likes": 4},
    {"kind": "reply", "time": 1_700_000_060, "id": "2", "actor": "8", "ref": "1"},
    {"kind": "reply", "time": 1_700_000_120, "id": "3", "actor": "9", "target": "8", "name": "Zoë"},
    {"kind": "like", "time": 1_700_000_180, "id": "4", "ref": "2"},
]
FRAME = pl.DataFrame(EVENTS)
DATED = FRAME.with_columns(pl.from_epoch("time"))
NUMBERED = FRAME.with_columns(pl.col("id", "actor", "target", "ref").cast(pl.Int64))
FORMS = {
    "generator": lambda: iter(EVENTS),
    "structs": lambda: [Event(**event) for event in EVENTS],
    "datetimes": lambda: [event | {"time": datetime.fromtimestamp(event["time"], UTC)} for event in EVENTS],
    "numpy scalars": lambda: [event | {"time": np.int64(event["time"])} for event in EVENTS],
    "numpy times": lambda: [event | {"time": np.datetime64(event["time"] * 10**9, "ns")} for event in EVENTS],
    "unknown fields": lambda: [event | {"extra": object()} for event in EVENTS],
    "polars": lambda: FRAME,
    "polars, lazy": FRAME.lazy,
    "polars, dated": lambda: DATED,
    "polars, zoned": lambda: DATED.with_columns(pl.col("time").dt.convert_time_zone("Asia/Kolkata")),
    "polars, numbered": lambda: NUMBERED,
    "polars, categories": lambda: FRAME.with_columns(pl.col("kind", "actor").cast(pl.Categorical)),
    "polars, capitals": lambda: FRAME.rename(str.upper),
    "arrow": FRAME.to_arrow,
    "arrow, batch": lambda: pa.RecordBatch.from_pylist(FRAME.to_dicts()),
    "pandas": lambda: pd.DataFrame(EVENTS),
    "pandas, dated": DATED.to_pandas,
    "pandas, objects": lambda: DATED.to_pandas().astype(object),
    "pandas, categories": lambda: DATED.to_pandas().assign(text=None).astype("category"),
    "pandas, categories of numbers": lambda: NUMBERED.to_pandas().astype("category"),
    "pandas, decimals": lambda: pd.DataFrame(EVENTS).assign(id=[Decimal(event["id"]) for event in EVENTS]),
    "pandas, floats": NUMBERED.to_pandas,
    "polars, by R": lambda: FRAME.cast(pl.String).drop("name").fill_null("NA").with_columns(FRAME["name"]),
    "pandas, nullable": lambda: NUMBERED.to_pandas().convert_dtypes(),
    "pandas, records": lambda: pd.DataFrame(EVENTS).to_dict("records"),
}


def board(events):
    ranker = Ranker()
    ranker.add(events)
    return ranker.board()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_board(form):
    expected = board(EVENTS)
    assert (expected.accounts, expected.links) == (3, 2)
    assert board(FORMS[form]()) == expected


@pytest.mark.parametrize(("kind", "number"), [(pl.Float64, 1.2e18), (pl.Float64, 1.5), (pl.Float32, 2.0**24)])
def test_a_float_that_may_have_lost_digits_is_refused(kind, number):
    with pytest.raises(BadInput, match=r"event 2 .*`ref` is .*lost digits"):
        board(FRAME.with_columns(ref=pl.Series([None, 1, number, 2], dtype=kind)))


@pytest.mark.parametrize("form", [pl.DataFrame, pd.DataFrame, list])
@pytest.mark.parametrize("time", [20240101, "20240101"])
def test_a_date_in_digits_is_no_second_of_1970(form, time):
    with pytest.raises(BadInput, match=r"event 0 .*the time 20240101 looks like year, month and day"):
        board(form([event | {"time": time} for event in EVENTS]))


def test_a_frame_has_the_spellings_of_tables_and_their_doubts():
    frame = pl.DataFrame({"kind": "post", "actor": "a", "time": ["03/04/2024", "13/04/2024"]})
    assert board(frame).window.start == "2024-04-03T00:00:00Z"
    with pytest.raises(BadInput, match="day or the month first"):
        board(frame.head(1))


def test_cells_of_any_length_are_read_from_any_slice_of_any_chunks():
    names = [None if size % 7 == 3 else "é" * (size // 2) + "x" * (size % 2) for size in range(1, 200)]
    parts = [pl.DataFrame({"kind": "like", "time": 5, "ref": "1", "actor": names[at::3]}) for at in range(3)]
    frame = pl.concat(parts, rechunk=False).sort("actor", descending=True).slice(11)
    assert to_frame(decode(frame, now=10_000))["actor"].to_list() == frame["actor"].to_list()


@pytest.mark.parametrize(("kind", "extremes"), [(pl.Int64, [2**63 - 1]), (pl.Int64, [-5]), (pl.UInt64, [2**64 - 1])])
def test_whole_numbers_are_the_ids_that_their_digits_are(kind, extremes):
    rng = random.Random(1)
    numbers = [None, *extremes, *(10**power + step for power in range(19) for step in (-1, 0, 1))]
    numbers += [rng.getrandbits(rng.randrange(64)) for _ in range(3000)]
    frame = pl.DataFrame({"kind": "post", "time": 5, "actor": "a", "ref": pl.Series(numbers, dtype=kind)})
    decoded = decode(frame, now=10_000)
    assert to_frame(decoded)["ref"].to_list() == [None, *map(str, numbers[1:])]
    assert decoded.events.ref.tolist() == [0, *(text_key(str(number)) for number in numbers[1:])]


@pytest.mark.parametrize(
    ("last", "cause"), [({"time": None}, r"event 11 .*`time` is missing"), ({"feed": "dogs"}, "one Ranker for each")]
)
@pytest.mark.parametrize("earlier", [[], EVENTS[:1]])
def test_a_frame_adds_nothing_if_its_last_block_is_bad(monkeypatch, earlier, last, cause):
    monkeypatch.setattr(objects, "_ROWS_AT_ONCE", 3)
    ranker = Ranker("1h")
    ranker.add(earlier)
    before = ranker.query(), ranker.window
    later = [event | {"time": event["time"] + 86_400} for event in EVENTS * 3]
    with pytest.raises(BadInput, match=cause):
        ranker.add(pl.DataFrame([*later[:-1], later[-1] | last]))
    assert (ranker.query(), ranker.window) == before
    ranker.add(pl.concat([FRAME] * 3))
    assert ranker.board().leaders == board(EVENTS).leaders


def test_a_refused_frame_does_not_decide_the_feed(monkeypatch):
    monkeypatch.setattr(objects, "_ROWS_AT_ONCE", 3)
    ranker = Ranker()
    with pytest.raises(BadInput, match="one Ranker for each"):
        ranker.add(FRAME.with_columns(feed=pl.Series(["cats", "cats", "cats", "dogs"])))
    ranker.add(FRAME.with_columns(feed=pl.lit("dogs")))
    assert ranker.board().feed == "dogs"


def test_a_batch_with_a_bad_event_adds_nothing():
    ranker = Ranker()
    with pytest.raises(BadInput, match=r"event 4 .*`time` is missing"):
        ranker.add([*EVENTS, {"kind": "post", "actor": "7"}])
    assert ranker.board().accounts == 0


def test_feeds_never_mix():
    with pytest.raises(BadInput, match="one Ranker for each feed"):
        board([EVENTS[0] | {"feed": "cats"}, EVENTS[1] | {"feed": "dogs"}])


@pytest.mark.parametrize("events", ["events.jsonl", 3, pl.DataFrame({"author": ["7"]})])
def test_other_things_are_refused(events):
    with pytest.raises(BadInput):
        board(events)


@pytest.mark.parametrize("year", [1900, 1969, 1971, 2024])
def test_a_column_of_times_is_never_taken_for_another_unit(year):
    frame = pl.DataFrame({"kind": ["post"], "actor": ["a"], "time": [datetime(year, 5, 1, 0, 0, 0, 7000)]})
    assert board(frame).window.start == f"{year}-05-01T00:00:00.007Z"
