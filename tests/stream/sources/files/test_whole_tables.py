"""A table means the same however its rows are ordered and cut into blocks."""

import zipfile

import psutil
import pytest
from openpyxl import Workbook

from competencerank import BadInput
from competencerank_stream import read
from competencerank_stream.sources.files import source
from tests.support.files import counters, read_noting, rows, write

FILLER = [f"post,{1_700_000_000 + number},f{number},u{number},,," for number in range(40)]


@pytest.fixture(params=["in order", "reversed"])
def table(request, tmp_path, monkeypatch):
    """Two rows, many blocks apart."""
    monkeypatch.setattr(source, "BLOCK", 256)

    def table(first, last, filler=FILLER):
        lines = [first, *filler, last][:: 1 if request.param == "in order" else -1]
        return write(tmp_path / "a", "\n".join(["kind,time,id,actor,target,ref,likes", *lines]))

    return table


def test_an_account_called_none_is_one_if_it_ever_acts(table):
    assert counters(table("reply,5,a,bo,None,,", "post,5,b,None,,,"))["None"] == (1, 1, 0, 0)


def test_a_word_is_no_account_if_any_row_shows_so(table):
    assert "NULL" not in counters(table("reply,5,a,bo,NULL,,", "post,5,b,cy,,NULL,"))
    assert "NULL" not in counters(table("reply,5,a,bo,NULL,,", "post,5,b,cy,,,"))


def test_points_in_ids_depend_on_the_whole_column(table):
    assert {"1.001", "1001"} & {*counters(table("reply,5,a,bo,1.001,,", "reply,5,b,cy,ann,,"))} == {"1.001"}
    assert {"1.001", "1001"} & {*counters(table("reply,5,a,bo,1.001,,", "reply,5,b,cy,12,,"))} == {"1001"}


def test_points_in_totals_depend_on_the_whole_column(table):
    assert counters(table("post,5,a,bo,,,2.000", "post,5,b,cy,,,17"))["bo"] == (1, 0, 2000, 0)


def test_one_plain_unix_time_settles_those_that_look_like_years(table):
    years = [f"post,2019,f{number},u,,," for number in range(40)]
    assert read(table("post,2020,a,bo,,,", "post,77,b,cy,,,", years)).height == 42


@pytest.mark.parametrize(
    ("time", "meaning", "pattern", "meant"),
    [("2019", "a year", "%Y", "2019-01-01"), ("202402", "a year and month", "%Y%m", "2024-02-01")],
)
def test_years_and_months_are_no_seconds(tmp_path, time, meaning, pattern, meant):
    path = write(tmp_path / "a", f"kind,time,actor\npost,{time},ann\n")
    with pytest.raises(BadInput, match=f"a:2: the time {time} looks like {meaning}; say so with --dates {pattern},"):
        read(path)
    assert rows(path, fields="time", dates=pattern) == [(f"{meant} 00:00:00",)]


def test_ids_that_were_rounded_and_written_out_are_refused(table):
    rounded = [f"post,5,1768200000123{number:02}0000,u,,," for number in range(40)]
    with pytest.raises(BadInput, match=r"`id` is 1768200000123\d\d0000, and every other ends in zeros"):
        read(table(rounded[0], rounded[1], rounded))
    assert read(table(rounded[0], "post,5,1768200000123456789,u,,,", rounded)).height == 42


def test_files_that_each_number_their_posts_from_one_are_refused(tmp_path):
    def chat(name, author, time, feed=""):
        return write(tmp_path / name, f"kind,id,time,actor,feed\npost,1,{time},{author},{feed}\n")

    with pytest.raises(BadInput, match=r"/a and .*/b give one id to posts of different authors"):
        read(chat("a", "ann", 5), chat("b", "bo", 6))
    assert read(chat("a", "ann", 5), chat("renamed", "anna", 5), chat("apart", "bo", 6, "other")).height == 3


def workbook(path, change):
    book = Workbook()
    for row in (["Title"], ["kind", "time", "actor", "target"], ["reply", 5, "bo", "ann"], *[["reply", 6, "cy"]] * 2):
        book.active.append([None, *row])
    book.active.merge_cells("B1:E1")
    book.active.merge_cells("E3:E4")
    change(book.active)
    book.save(path)
    return path


MERGED = [("bo", "ann"), ("cy", "ann"), ("cy", None)]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    assert rows(workbook(tmp_path / "a", lambda _: None), fields="actor target") == MERGED


def test_a_far_stray_cell_costs_nothing_and_rows_keep_their_numbers(tmp_path):
    def stray(sheet):
        sheet["XFD1048576"], sheet["D900000"] = "x", "di"

    path, before = workbook(tmp_path / "a", stray), psutil.Process().memory_info().rss
    frame, said = read_noting(path)
    assert frame.select("actor", "target").rows() == MERGED and "row 900000: `kind` is missing" in said
    assert psutil.Process().memory_info().rss - before < 400e6


def test_a_zip_file_is_read_as_its_folder(tmp_path):
    with zipfile.ZipFile(inner := tmp_path / "inner", "w") as bundle:
        bundle.write(workbook(tmp_path / "book", lambda _: None), "book.xlsx")
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("day/1.csv", "kind,time,actor\npost,5,ann\npost,5,\n")
        bundle.writestr("2.jsonl.zst", source.zstd.compress(b'{"kind":"post","time":5,"actor":"di"}'))
        bundle.write(inner, "inner.zip")
        for name in ("__MACOSX/._1.csv", "README.txt", "day/"):
            bundle.writestr(name, "")
    frame, said = read_noting(path)
    assert frame["actor"].to_list() == ["di", "ann", "bo", "cy", "cy"] and "all.zip/day/1.csv:3: `actor`" in said
    packed = path.read_bytes()
    with pytest.raises(BadInput, match="truncated"):
        read(write(path, packed[:-30]))
    with pytest.raises(BadInput, match=r"1.csv: the compressed file is damaged"):
        read(write(path, packed[:50] + bytes([packed[50] ^ 1]) + packed[51:]))


def test_a_block_that_is_read_in_parts_reports_each_bad_row_once(tmp_path, monkeypatch):
    monkeypatch.setattr("competencerank_stream.sources.files.tables.table._ROWS_AT_ONCE", 7)
    lines = ["kind,time,id,actor,target,ref,likes", *FILLER, "post,5,a,bo,,,,surplus", "post,5,b,,,,"]
    events, notes = read_noting(write(tmp_path / "a", "\n".join(lines) + "\n"), skip_bad=True)
    assert events.height == len(FILLER)
    *faults, summary = notes.splitlines()
    assert [fault.split(": ")[0][-3:] for fault in faults] == [":42", ":43"]
    assert summary == "Left out 2 bad of 42 rows."
