"""A user's own mapping."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

from competencerank import BadInput
from competencerank_stream import read
from competencerank_stream.config.reading import MAPPED_FORMATS, ReadOptions
from competencerank_stream.sources.formats import catalogue
from tests.support.files import counters, read_noting, rows, write

CASES = Path(__file__).with_name("cases")
FORUM = """
rows = ["notes", "."]
nobody = ["ghost"]

[fields]
id = "n{key}"
time = "at"
actor = "by.login"
likes = { from = "votes", as = "count" }

[[event]]
when = { up = false }
kind = "post"

[[event]]
when = { up = true }
kind = "reply"
ref = "n{up}"
"""
NOTES = [
    {"key": 1, "at": "2024-03-14T10:00:00Z", "by": {"login": "ana"}, "votes": "1.2K", "up": 0},
    {"key": 2, "at": "14.03.2024 11:00", "by": {"login": "bo"}, "votes": "-3", "up": 1},
    {"key": 3, "at": "2024-03-14T12:00:00Z", "by": {"login": "ghost"}, "votes": "5", "up": 1},
]


def mapping(folder, text):
    return str(write(folder / "my.toml", text))


@pytest.mark.parametrize("shape", ["lines", "page", "csv", "parquet"])
def test_one_mapping_reads_json_and_tables(tmp_path, shape):
    path, table = tmp_path / "a", pl.json_normalize(NOTES).rename({"at": "At"})
    if shape in ("csv", "parquet"):
        getattr(table, f"write_{shape}")(path)
    else:
        write(path, NOTES if shape == "lines" else json.dumps({"notes": NOTES}, indent=1))
    assert counters(path, format=mapping(tmp_path, FORUM)) == {"ana": (1, 1, 1200, 0), "bo": (1, 0, 0, 0)}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('["gone", "who.names"]', "Ana"),
        ('"{^board}/{/site}"', "tea/example"),
        ("'a\\.b'", "dotted"),
        ("{ from = 'url', match = '/u/(\\w+)' }", "ana"),
        ("{ from = 'role', map = { m = 'moderator' } }", "moderator"),
        ("{ value = 7, unless = { role = ['m', 'x'] } }", None),
        ("{ value = 7, when = [{ gone = true }, { n = { below = 10 }, role = { same = 'also' } }] }", "7"),
        ("{ each = 'votes', from = 'n', when = { up = true }, keep = 'sum' }", "5"),
        ("{ each = 'who.names', keep = 'joined', as = 'lower' }", "anabel"),
        ("{ each = '/users', where = { id = 'n' }, from = 'nick' }", "nine"),
        ("{ from = 'body', as = 'html' }", "1 < 2 & so on"),
    ],
)
def test_values(tmp_path, value, expected):
    note = {"who": {"names": ["Ana", "Bel"]}, "a.b": "dotted", "url": "https://x.example/u/ana/1", "role": "m", "n": 9}
    note |= {"also": "m", "votes": [{"n": 2, "up": True}, {"n": 9, "up": False}, {"n": 3, "up": 1}]}
    note["body"] = "<p>1 &lt; 2</p><p><b>&amp;</b> so&#32;on</p>"
    users = [{"id": 8, "nick": "eight"}, {"id": 9, "nick": "nine"}]
    pages = [
        {"users": [{"id": 9, "nick": "another page's"}]},
        {"site": "example", "users": users, "in": {"board": "tea", "notes": [note]}},
    ]
    text = f"rows = 'in.notes'\n[[event]]\nkind = 'post'\ntime = {{ value = 5 }}\nactor = 'role'\nname = {value}"
    assert read_noting(write(tmp_path / "a", pages), format=mapping(tmp_path, text))[0]["name"].to_list() == [expected]


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ('actor = "by.login"', "actor = 5", 8, "a path is text"),
        ('ref = "n{up}"', 'parent = "up"', 18, "`parent` is unknown here"),
        ('ref = "n{up}"', 'ref = "n{up"', 18, "brace"),
        ('ref = "n{up}"', 'ref = "$parent"', 18, r"\[fields\] has no `parent`"),
        ('id = "n{key}"', 'id = "$id"', 6, "depends on itself"),
        ('kind = "reply"', 'kind = "type"', 17, "'type' is no kind"),
        ('as = "count"', 'as = "eval"', 9, "`as` must be one of"),
        ('as = "count"', "match = '(a'", 9, "no regular expression"),
        ('as = "count"', "match = 'a(?=b)'", 9, "look around"),
        ("{ up = true }", "{ by.login = true }", 16, "needs quotation marks"),
        ('as = "count"', "match = 'a\\Z'", 11, "cannot be worked out"),
        (
            '"n{key}"',
            "['none', { from = { each = 'by', from = 'login', keep = 'all' }, as = 'lower' }]",
            11,
            "worked out",
        ),
        ('time = "at"\n', "", 10, "needs `time`"),
        ('nobody = ["ghost"]', 'nobody = [\n"a",\n1]', 3, "list of texts"),
        ('nobody = ["ghost"]', 'extends = "../../pyproject"', 3, "no built-in mapping"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, old, new, line, says):
    with pytest.raises(BadInput, match=rf"my\.toml:{line}: .*{says}"):
        read(write(tmp_path / "a", NOTES), format=mapping(tmp_path, FORUM.replace(old, new)))


def test_a_file_that_is_no_mapping(tmp_path):
    path = write(tmp_path / "a", NOTES)
    with pytest.raises(BadInput, match=r"not valid TOML.*line 2"):
        read(path, format=mapping(tmp_path, "\nrows = notes"))
    with pytest.raises(BadInput, match="No such file"):
        read(path, format=str(tmp_path / "other.toml"))


def test_a_path_that_nothing_has_is_pointed_out(tmp_path):
    said = read_noting(write(tmp_path / "a", NOTES), format=mapping(tmp_path, FORUM.replace('"votes"', '"vote"')))[1]
    assert "has a value for `likes` (" in said
    misplaced = mapping(tmp_path, FORUM.replace('["notes", "."]', '"Notes"'))
    assert "no row gave an event" in read_noting(write(tmp_path / "a", [{"notes": NOTES}]), format=misplaced)[1]


def test_rows_without_the_mappings_time_are_bad_and_not_dated_1970(tmp_path):
    with pytest.raises(BadInput, match="2 of 3 rows"), pytest.warns(match="`time` is missing"):
        read(write(tmp_path / "a", NOTES), format=mapping(tmp_path, FORUM.replace('"at"', '"when"')))


def test_a_bad_row_inside_a_document_is_one_of_many(tmp_path):
    notes = [NOTES[0], NOTES[0] | {"by": None}, NOTES[1] | {"key": 1.2e18}]
    text = FORUM.replace('"n{key}"', '"key"')
    said = read_noting(write(tmp_path / "a", [{"notes": notes}]), format=mapping(tmp_path, text), skip_bad=True)[1]
    assert "a:1, row 2: `actor` is missing" in said and "a:1, row 3: `id` is 1.2e+18" in said and "2 bad of 3" in said


def test_column_and_fill_change_a_recognised_format(tmp_path):
    options = {"columns": {"actor": "author.name", "text": "author.id"}, "fill": {"feed": "chat"}}
    assert rows(CASES / "discord-export.json", fields="actor feed", **options) == [(f"n90{n}", "chat") for n in "123"]
    assert rows(CASES / "rtweet-retweets.csv", fields="likes", columns={"likes": ""}) == [(None,)] * 4
    with pytest.raises(BadInput, match=r"--column actor=author\.nmae"):
        read_noting(CASES / "discord-export.json", columns={"actor": "author.nmae"}, skip_bad=True)


def test_a_built_in_mapping_can_be_extended(tmp_path):
    text = 'extends = "discord"\n[fields]\nfeed = "/channel.name"'
    assert rows(CASES / "discord-export.json", fields="feed", format=mapping(tmp_path, text)) == [("c",)] * 3


def test_text_is_read_only_on_request():
    block = json.dumps(json.loads((CASES / "discord-export.json").read_text())).encode()
    plain, wordy = (catalogue.open_format("discord", ReadOptions(keep_text=wanted)) for wanted in (False, True))
    assert "text" not in plain.start(block)().events.columns
    assert wordy.start(block)().events.frame()["text"].to_list() == ["t"] * 3


def test_every_built_in_format_is_offered_and_documented():
    files = Path(catalogue.__file__).with_name("builtin").iterdir()
    documented = re.findall(
        r"^\| `([\w-]+)`", (Path(__file__).parents[4] / "docs/formats.md").read_text(), re.MULTILINE
    )
    assert {file.stem for file in files} == {"bluesky", "mastodon", *MAPPED_FORMATS} <= {*documented}
