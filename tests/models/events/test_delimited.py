"""Text is divided as Python's csv divides it."""

import csv
import io
import random

import pytest

from competencerank.events.tables.delimited import divide

PIECES = ["a", "bc", "0123456789", "x" * 61, ",", ";", '"', "\n", " ", "\t", "é", "\0"]


def cells(text, separator=",", width=3, is_last=True):
    divided = divide(text.encode(), separator, width, {str(at): at for at in range(width)}, 1, is_last)
    return divided.cells.rows(), divided.faults, divided.rest


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_whatever_csv_writes_comes_back_trimmed_with_its_line(separator, quoting):
    rng, text, expected = random.Random(1), io.StringIO(), []
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    for _ in range(1000):
        row = ["".join(rng.choices(PIECES, k=rng.randrange(6))) for _ in range(rng.randint(1, 3))]
        if any(trimmed := [cell.strip(" \t\n") or None for cell in row]):
            expected.append((text.getvalue().count("\n") + 1, *trimmed, *[None] * (3 - len(row))))
        writer.writerow(row)
    assert cells(text.getvalue(), separator) == (expected, [], b"")


def test_a_stray_mark_never_costs_another_row():
    rng = random.Random(2)
    for _ in range(300):
        stray = "".join(rng.choices(['"', ",", "a", " "], k=rng.randrange(7)))
        rows, faults, _ = cells(f'1,"b",c\nx{stray}\n3,b,c\n4,"b",c\n')
        assert [row for row in rows if row[0] != 2] == [(line, str(line), "b", "c") for line in (1, 3, 4)], stray
        assert len(rows) + len(faults) == 4


def test_marks_inside_a_cell_are_text():
    assert cells('5" disk, "Hi" she said ,="7"\n')[0] == [(1, '5" disk', '"Hi" she said', '="7"')]


def test_a_row_that_may_go_on_waits_for_the_next_block():
    assert cells('a,b,c\nd,"e\nf\n', is_last=False) == ([(1, "a", "b", "c")], [], b'd,"e\nf\n')
    rows, faults, _ = cells('d,"e\nf\n')
    assert rows == [(2, "f", None, None)] and [line for line, _ in faults] == [1]


def test_a_long_row_is_a_fault_and_leaves_nothing_behind():
    assert cells(f"a,b,{'c' * 2**20}\nd\n")[:2] == ([(2, "d", None, None)], [(1, "the row is over 1 MiB")])
