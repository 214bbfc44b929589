import csv
import io
import random
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from openpyxl import Workbook

from competencerank import BadInput
from competencerank_stream import read
from competencerank_stream.sources.files import source
from competencerank_stream.sources.files.tables import parquet
from tests.support.files import counters, read_noting, rows, write
from tests.support.in_process import run_here

FIELDS = "kind time id actor target ref likes name"
HEADER = FIELDS.split()
EXPECTED = [
    ("like", "2024-03-15 00:00:00", "1003", "cy", None, "1002", None, None),
    ("post", "2024-03-14 10:00:00", "1001", "007", None, None, 1200, 'Zoë, "Z"'),
    ("reply", "2024-03-14 13:00:30", "1002", "bö", "007", "1001", 2, None),
]


def saved(table=(HEADER, *EXPECTED), **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(table)
    return text.getvalue()


def changed(change):
    return saved([HEADER, *([change(name, cell) for name, cell in zip(HEADER, row, strict=True)] for row in EXPECTED)])


def number_as(form, *names):
    return changed(lambda name, cell: form(int(cell)) if cell and name in names else cell)


SAVINGS = {
    "clean": saved(),
    "semicolons and CRLF": "\ufeff" + saved(delimiter=";", lineterminator="\r\n"),
    "tabs in UTF-16": saved(delimiter="\t").encode("utf-16"),
    "pipes and old line ends": saved(delimiter="|", lineterminator="\r"),
    "doubled returns": saved(lineterminator="\r\r\n"),
    "all quoted, no last line end": saved(quoting=csv.QUOTE_ALL).rstrip(),
    "padded": saved(delimiter=";").replace(";", " ; "),
    "title": "sep=,\nExport of our page\nFrom,2024-03-01,To,2024-04-01\n,,\n" + saved(),
    "empty rows": saved().replace("\npost", "\n\n  \n,,,,,,,\npost") + ",,,\n\n",
    "capitals, reversed, more columns": saved(
        [["#", *map(str.upper, HEADER[::-1])], *([1, *r[::-1]] for r in EXPECTED)]
    ),
    "trailing separators": saved().replace("\n", ",\n").replace("name,", "name"),
    "short rows": saved().replace(",,\n", "\n"),
    "joined files": saved([HEADER, EXPECTED[0], HEADER, *EXPECTED[1:]]),
    "date and hour apart": saved(
        [["kind", "Date", "Time*", *HEADER[2:]], *([k, *t.split(), *r] for k, t, *r in EXPECTED)]
    ),
    "by R": changed(lambda _, cell: "NA" if cell is None else cell),
    "by pandas": number_as(float, "ref", "likes"),
    "thousands commas": number_as("{:,}".format, "ref", "likes"),
    "thousands points": number_as(lambda number: f"{number:,}".replace(",", "."), "id", "likes"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_events(tmp_path, saving):
    assert rows(write(tmp_path / "a", SAVINGS[saving]), fields=FIELDS) == EXPECTED


@pytest.mark.parametrize("seed", range(6))
def test_rows_and_their_lines_survive_any_text_and_any_cut(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(source, "BLOCK", rng.choice([64, 300, 1 << 20]))
    text, expected, bad_lines = "id,text,time,actor,kind\n", [], []
    for number in range(40):
        words = "".join(rng.choices(["a", ",", '"', "\n", "\r\n", " ", "é", '{"a": 1}'], k=rng.randrange(12)))
        is_bad = rng.random() < 0.15
        (bad_lines if is_bad else expected).append(text.count("\n") + 1 if is_bad else (str(number),))
        text += saved([[number, words, 5, "" if is_bad else "ana", "post"]]) + "\n" * (seed % 2 and rng.random() < 0.1)
    frame, said = read_noting(write(tmp_path / "a", text), skip_bad=True)
    assert frame.select("id").rows() == expected
    assert said.splitlines()[:-1] == [f"{tmp_path}/a:{line}: `actor` is missing" for line in bad_lines[:10]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("post,5,1.2E+18,bo,", "`id` is 1.2E+18, a number that a spreadsheet has rounded; export"),
        ('post,5,2,"1,23457E+17",', "--column actor=NAME"),
        ("post,5,1234567890123456768.0,bo,", "rounded"),
        ("post,5,2,#REF!,", "a spreadsheet's error"),
        ("post,5,2,bo,1.2K", "`likes` must be a whole number"),
        ("post,5,2,bo,1.000", "thousands or decimals"),
        ("post,5,2,Smith, Bo,3", "the row has 6 cells, and the header 5"),
        ('post,5,2,"bo,', "none closes it"),
    ],
)
def test_a_spoilt_row_is_reported_and_its_neighbours_are_kept(tmp_path, row, cause):
    frame, said = read_noting(
        write(tmp_path / "a", f'kind,time,id,actor,likes\npost,5,1,ana,\n{row}\npost,5,3,"cy",\n')
    )
    assert frame["actor"].to_list() == ["ana", "cy"]
    assert said.startswith(f"{tmp_path}/a:3: ") and cause in said


@pytest.mark.parametrize("other", ["7", "7.0", "ann.0", ".0", "1.0.0"])
def test_whole_numbers_that_were_saved_as_floats_lose_their_point(tmp_path, other):
    path = write(tmp_path / "a", f"kind,time,actor,target\nreply,5,a,12.0\nreply,5,b,{other}\npost,5,c,\n")
    assert read(path)["target"].to_list() == ["12", "7" if other == "7.0" else other, None]


def test_accounts_that_look_like_something_else_stay_text(tmp_path):
    names = ["NA", "null", "None", "12e45", "1.10", "192.168.100.200", "#tag", "=1+1", '5" disk', "TRUE"]
    text = "kind,time,actor,target\n" + "".join(f"reply,5,{name},{name}\n" for name in names)
    assert rows(write(tmp_path / "a", text), fields="actor target") == sorted(zip(names, names, strict=True), key=str)


def test_another_encoding_is_asked_for_and_then_read(tmp_path):
    path = write(tmp_path / "a", saved().encode("cp1252"))
    with pytest.raises(BadInput, match=r"a:3: the text is not UTF-8.*--encoding"):
        read(path)
    assert rows(path, fields=FIELDS, encoding="cp1252") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("author;date;text\nana;2024-01-01;hi\n", "it has author, date, text. Choose with --column time=NAME --column"),
        ("kind,actor,when\npost,ana,5\n", "no header names a column `time`;"),
        ("kind,time,actor,Actor\npost,5,a,b\n", "two columns are named 'actor'"),
    ],
)
def test_a_header_that_will_not_do_is_explained(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(write(tmp_path / "a", text))


def test_a_page_as_two_tables_with_names_of_their_own(tmp_path, capsys):
    write(tmp_path / "posts.csv", "Post ID,Published,Reactions,Shares\np1,2024-03-01 09:00,40,3\n")
    comments = "c1,p1,,ana,2024-03-01 10:00,2\nc2,p1,c1,bo,2024-03-01 11:00,0\n"
    write(tmp_path / "comments.csv", f"comment_id,post_id,parent_id,author,published,reactions\n{comments}")
    named = "id=comment_id id=post_id ref=parent_id ref=post_id actor=author time=published likes=reactions"
    options = [f"--column={pair}" for pair in [*named.split(), "reposts=shares"]]
    result = run_here(capsys, "rank", tmp_path, *options, "--fill", "actor=page", "--json")
    leaders = {
        row["account"]: (row["responders"], row["likes"], row["reposts"]) for row in result.json_lines()[0]["leaders"]
    }
    assert leaders == {"page": (1, 40, 3), "ana": (1, 2, 0), "bo": (0, 0, 0)}
    assert "no column holds `kind`" in result.stderr


def test_netvizz_totals_reach_the_page_whichever_file_comes_first(tmp_path):
    when = "2017-09-25T18:29:06+0000"
    posts = [["type", "by", "post_id", "post_published", "likes_count_fb", "shares_count_fb"]]
    posts += [["video", "post_page_77", "77_1", when, 100, 5], ["photo", "post_page_77", "77_2", when, 20, 1]]
    comments = [["post_id", "post_by", "post_published", "comment_id", "comment_by", "comment_published"]]
    comments[0].append("comment_like_count")
    comments += [["77_1", "f00d", when, f"1_{at}", who, when, at] for at, who in enumerate(["ab", "cd", "cd"])]
    files = [write(tmp_path / name, saved(t, delimiter="\t")) for name, t in (("p.tab", posts), ("c.tab", comments))]
    expected = {"f00d": (2, 2, 120, 6), "ab": (1, 0, 0, 0), "cd": (2, 0, 3, 0)}
    assert counters(files) == counters(files[::-1]) == expected
    assert counters(files[0]) == {"post_page_77": (2, 0, 120, 6)}


def test_parquet_columns_of_any_type(tmp_path):
    frame = pl.DataFrame(EXPECTED, HEADER, orient="row").with_columns(
        pl.col("kind").cast(pl.Categorical),
        pl.col("time").str.to_datetime(time_zone="UTC").dt.convert_time_zone("Asia/Kolkata"),
        pl.col("id").cast(pl.UInt64),
        pl.col("ref", "likes").cast(pl.Float64).fill_null(float("nan")),
        tags=[1, 2],
    )
    frame.rename(str.title).write_parquet(path := tmp_path / "a [1]")
    assert rows(path, fields=FIELDS) == EXPECTED
    frame.with_columns(id=pl.Series([1.0, 1.2e18, 3.0])).write_parquet(path)
    assert ", row 2: `id` is 1.2e+18" in read_noting(path)[1]
    for spoilt in (pl.struct("actor"), pl.lit(16_777_217, pl.Float32)):
        frame.with_columns(actor=spoilt).write_parquet(path)
        with pytest.raises(BadInput, match="column 'actor' is"):
            read(path)
    with pytest.raises(BadInput, match="cannot be read as Parquet"):
        read(write(path, path.read_bytes()[:-20]))


def test_a_workbook_as_people_keep_it(tmp_path):
    book = Workbook()
    book.active.append(["Notes on this export"])
    typed = [[kind, datetime.fromisoformat(time), int(number), *rest] for kind, time, number, *rest in EXPECTED]
    for name, part in (("Posts", typed[:2]), ("Comments", typed[2:]), ("Old", typed)):
        sheet = book.create_sheet(name)
        for row in ([], [None, "Title"], *([None, *row] for row in (HEADER, [], *part))):
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.create_sheet("Empty")
    book.save(path := tmp_path / "a.xlsx")
    assert rows(path, fields=FIELDS) == EXPECTED
    assert "left out sheet 'Sheet'," in read_noting(path)[1]
    assert read(path, sheet="Comments")["time"].to_list() == [datetime(2024, 3, 14, 13, 0, 30, tzinfo=UTC)]
    book["Posts"]["D6"] = 1234567890123456789
    book.save(path)
    assert "sheet 'Posts', row 6: `id` is 1.23456789012346e+18" in read_noting(path)[1]
    with pytest.raises(BadInput, match="no sheet 'Likes'; it has Sheet, Posts"):
        read(path, sheet="Likes")
    with pytest.raises(BadInput, match="workbook is truncated"):
        read(write(path, path.read_bytes()[:-200]))


def test_parquet_rows_keep_their_numbers_from_slice_to_slice(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_SLICE", 4)
    actors = [None if number == 9 else str(number) for number in range(1, 11)]
    pl.DataFrame({"kind": "post", "time": 5, "actor": actors}).write_parquet(tmp_path / "a", row_group_size=3)
    frame, said = read_noting(tmp_path / "a")
    assert frame["actor"].to_list() == list(filter(None, actors)) and "row 9: `actor` is missing" in said


@pytest.mark.parametrize("name", ["events.xls", "events.ods"])
def test_other_workbooks(name, tmp_path):
    """Written by xlwt and odfpy: a title, the header, and the expected rows with typed times and numbers."""
    path = Path(__file__).with_name("workbooks") / name
    assert rows(path, fields=FIELDS) == EXPECTED
    with pytest.raises(BadInput, match=r"cannot be read as a workbook|workbook is truncated"):
        read(write(tmp_path / name, path.read_bytes()[:1000]))
