"""The scanner against Python's own JSON."""

import json
import random

import numpy as np
import polars as pl
import pytest

from competencerank.documents import Documents, Heap, KeyTree

KEYS = ["a", "b", "é\n", "a" * 65]
PATHS = [("a",), ("b", "a"), ("b", "b", "é\n"), ("a" * 65, "b")]


def anything(chance, depth):
    shape = chance.randrange(5 if depth else 2)
    if shape < 2:
        return chance.choice([None, True, 0, -12, 1.5e30, "", "x", 'q"\\{[', "\U0001f600 longer than a view", [], {}])
    if shape == 2:
        return [anything(chance, depth - 1) for _ in range(chance.randrange(4))]
    return {key: anything(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(5))}


def at(value, path):
    if isinstance(value, list) and value:
        return [found for item in value for found in at(item, path)]
    if path:
        return at(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []
    return [
        None
        if value in (None, "", []) or isinstance(value, dict)
        else value
        if isinstance(value, str)
        else json.dumps(value)
    ]


def found(documents, path):
    hits = documents.hits(path)
    texts = documents.heap.series(documents.column(hits))
    return list(zip(documents.holders(hits, len(path) + 1).tolist(), texts, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_every_value_is_found_on_its_line_and_a_cut_line_spoils_only_itself(seed):
    chance = random.Random(seed)
    whole = [{key: anything(chance, 4) for key in KEYS} for _ in range(200)]
    styles = [{"ensure_ascii": False}, {"separators": (",", ":")}, {"separators": (" , ", "\t: ")}]
    lines = [json.dumps(document, **chance.choice(styles)).encode() for document in whole]
    cut = sorted(chance.sample(range(200), 40))
    for line in cut:
        lines[line] = lines[line][: chance.randrange(1, len(lines[line]))]
    documents = Documents([b"\n".join(lines[:99]) + b"\n", b"\n".join(lines[99:])], KeyTree(PATHS, {}))
    assert [line for line, _ in documents.faults] == cut
    for path in PATHS:
        expected = [(line, value) for line, one in enumerate(whole) if line not in cut for value in at(one, path)]
        assert expected and found(documents, path) == expected


def test_synonyms_and_wrappers():
    lines = b'{"post":{"result":{"id":1}}}\n{"result":{"tweet":{"id":2}}}\n{"result":[{"tweet":{"id":3}}]}'
    documents = Documents([lines], KeyTree([("tweet", "id")], {"tweet": ["post"]}, ["result"]))
    assert found(documents, ("tweet", "id")) == [(0, "1"), (1, "2")]


def test_any_depth_and_any_density():
    deep = b'{"z":%b,"a":%b}' % (b'{"z":' * 10**5 + b"0" + b"}" * 10**5, b"[" * 10**5 + b"]" * 10**5)
    assert not Documents([deep], KeyTree([("a",)], {})).faults
    for value in (7, "\n", 10**16):
        dense = json.dumps({"a": [value] * 10**4}, separators=(",", ":")).encode()
        assert found(Documents([dense], KeyTree([("a",)], {})), ("a",)) == [(0, str(value))] * 10**4
    assert len(Documents([b"x\n" * 10**4], KeyTree([("a",)], {})).faults) == 10**4


def test_what_programs_write_for_nothing_is_nothing():
    documents = Documents(
        [rb'{"a":NaN,"b":-Infinity}' + b"\n" + rb'{"a":"cut in half \ud83d"}' + b'\n{"a":"\xe9"}'],
        KeyTree([("a",)], {}),
    )
    assert found(documents, ("a",)) == [(0, None), (1, None)] and documents.faults == [(2, "not valid UTF-8")]


TEXTS = [("é" + "ab" * 40)[:size] + end for size in range(70) for end in ("", "x")]


def test_a_column_is_compared_as_python_does_at_every_length():
    heap = Heap()
    column = heap.add(pl.concat([pl.Series([None, *TEXTS[:9]]), pl.Series(TEXTS[9:])], rechunk=False))
    assert heap.series(column).to_list() == [None, *TEXTS]
    assert len({0, *heap.keys(column)}) == len(column)
    assert heap.series(heap.start_of(column, 1)).to_list() == [None, *(text[:1] for text in TEXTS)]
    other = Heap.fitting([column])
    assert other.series(copies := other.copy(heap, column)).to_list() == [None, *TEXTS]
    assert other.keys(copies).tolist() == heap.keys(column).tolist()
    assert heap.have_any(column, "x", "y").tolist() == [False] + ["x" in one for one in TEXTS]
    assert heap.have_any(column, "a", "x", is_inside=False).tolist() == [False] + ["é" in one for one in TEXTS]
    for text in TEXTS:
        assert heap.are_among(column, [text, "no"]).tolist() == [False] + [one == text for one in TEXTS]
        starting = heap.are_among(column, [text], as_starts=True)
        assert starting.tolist() == [False] + [one.startswith(text) for one in TEXTS]


@pytest.mark.parametrize("separator", ["", " "])
def test_texts_are_joined_and_listed_as_python_does(separator):
    chance, heap = random.Random(1), Heap()
    groups = [chance.choices(TEXTS, k=chance.randrange(5)) for _ in range(300)]
    items = heap.add(pl.Series([text for group in groups for text in group]))
    firsts = np.cumsum([0, *map(len, groups)])
    assert heap.series(heap.joined(items, firsts, separator)).to_list() == [*map(separator.join, groups)]
    texts, rows = heap.items(lists := heap.listed(items, firsts))
    assert [heap.series(texts[rows == row]).to_list() for row in range(300)] == groups
    with pytest.raises(TypeError, match="a list"):
        heap.keys(lists)
