from datetime import UTC, datetime, timedelta

import pytest

from competencerank import BadInput
from competencerank_stream import read
from competencerank_stream.sources.files import source
from tests.support.files import read_noting, rows, write


def table(folder, *times):
    lines = (f'post;{number:03};ana;"{time}"\n' for number, time in enumerate(times))
    return write(folder / "a", "kind;id;actor;time\n" + "".join(lines))


def times(path, **options):
    return [time for _, time in rows(path, fields="id time", **options)]


SPELLINGS = {
    "2024-03-14 13:05:00": [
        "2024-03-14T18:35:00+05:30",
        "2024-03-14 13:05:00 UTC",
        "2024-03-14 14:05:00 +0100",
        "2024/3/14 13:05",
        "14.03.2024 13:05",
        "14.3.24, 13:05",
        "3/14/2024 1:05:00\u202fPM",
        "March 14th, 2024 at 1:05 p.m.",
        "14-Mar-24 13:05",
        "Thu, 14 Mar 2024 13:05:00 GMT",
        "Thu Mar 14 14:05:00 +0100 2024",
        "1710421500000",
        "1,710,421,500",
        "1710421500,0",
    ],
    "2024-09-01 00:30:00": ["Sept. 1, 2024 12:30 AM", "2024-09-01 0:30", "01.09.2024 00:30"],
    "2024-05-02 00:00:00": ["2 May 2024", "2024.05.02", "Thursday, May 2, 2024"],
}


@pytest.mark.parametrize("moment", SPELLINGS)
def test_spellings(tmp_path, moment):
    assert times(table(tmp_path, *SPELLINGS[moment])) == [moment] * len(SPELLINGS[moment])


@pytest.mark.parametrize("pattern", ["%d.%m.%Y %H:%M:%S.%f", "%b %d, %Y %-I:%M:%S,%f %p", "%H:%M:%S.%f +0000 %d %b %Y"])
def test_every_time_of_day_is_read_to_the_millisecond(tmp_path, pattern):
    moments = [datetime(2024, 3, 14, tzinfo=UTC) + timedelta(milliseconds=step * 432_101) for step in range(200)]
    assert read(table(tmp_path, *(moment.strftime(pattern) for moment in moments)))["time"].to_list() == moments


@pytest.mark.parametrize(("last", "first"), [("13/04/2024", "2024-04-03"), ("04/13/2024", "2024-03-04")])
def test_the_last_row_settles_the_order_for_all_before_it(tmp_path, monkeypatch, last, first):
    monkeypatch.setattr(source, "BLOCK", 256)
    assert times(table(tmp_path, *["03/04/2024"] * 30, last)) == [f"{first} 00:00:00"] * 30 + ["2024-04-13 00:00:00"]


@pytest.mark.parametrize(
    ("written", "cause", "how", "meant"),
    [
        (["03/04/2024"], "a:2: the time 03/04/2024 may have.*--dates day-first", "day-first", "2024-04-03 00:00:00"),
        (["3-4-24 9:00"], "--dates month-first", "month-first", "2024-03-04 09:00:00"),
        (["3-4-24 9:00:07,000000000"], "--dates month-first", "month-first", "2024-03-04 09:00:07"),
        (["45365,75"], "--dates serial", "serial", "2024-03-14 18:00:00"),
        (["45365"], "--dates unix", "unix", "1970-01-01 12:36:05"),
        (["20240314"], "--dates %Y%m%d", "%Y%m%d", "2024-03-14 00:00:00"),
        (["1.71042E+12"], "1 of 1 rows are bad", "unix", "2024-03-14 12:40:00"),
        (["14.03.2024 13.05"], "1 of 1 rows are bad", "%d.%m.%Y %H.%M", "2024-03-14 13:05:00"),
    ],
)
def test_what_is_open_stops_until_an_option_settles_it(tmp_path, written, cause, how, meant):
    with pytest.raises(BadInput, match=cause):
        read_noting(table(tmp_path, *written))
    assert times(table(tmp_path, *written), dates=how) == [meant]


def test_rows_that_contradict_each_other_are_both_named(tmp_path):
    with pytest.raises(BadInput, match=r"a:2: the time 13/04/2024 has the day first, but .*a:3"):
        read(table(tmp_path, "13/04/2024", "04/13/2024"))


@pytest.mark.parametrize(
    "time", ["yesterday", "2024-03-14 13:05 CST", "31.02.2024", "March 2024", "March 14", "13:05", "14.03.2024 25:00"]
)
def test_what_is_no_time_is_a_bad_row(tmp_path, time):
    frame, said = read_noting(table(tmp_path, "2024-03-14", time))
    assert frame.height == 1 and "a:3: `time` is" in said and "--dates" in said
