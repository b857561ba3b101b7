import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.errors import InputError
from road_context_ros.io.tables import read_rows


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def rows_of(path, text=None):
    if text is not None:
        path.write_text(text)
    return list(read_rows(path, {"x", "y"}.issubset, "x and y"))


@pytest.mark.parametrize(
    "rows",
    [
        '3,4,"big truck\n5,6,\n7,8,\n',
        '3,4,"big truck\n5,6,12" wheels\n7,8,\n',
        '3,4,"big truck\n5,6\n7,8,"bus"\n',
        '3,"4,\n5,6,\n',
        '3,4,"big truck',
    ],
)
def test_an_unclosed_quote_is_named_and_swallows_no_row(path, rows):
    with pytest.raises(InputError, match=r"table\.csv: line 3 opens a quote"):
        rows_of(path, f"x,y,note\n1,2,\n{rows}")


def test_a_closed_quote_may_hold_line_breaks(path):
    rows = rows_of(path, 'x,y,note\n1,2,"a van,\nthen a bus, slowly"\n3,4,12" wheels\n')
    assert [(row.line, row.cells["note"]) for row in rows] == [
        (2, "a van,\nthen a bus, slowly"),
        (4, '12" wheels'),
    ]


@pytest.mark.parametrize("units", ["m,km/h", "[m],[km/h]", "(m),(km/h)"])
@pytest.mark.parametrize("end", ["Total,6", "TOTAL:,", "Grand total,6", "Sum,6", "(2 rows)"])
def test_units_and_totals_are_not_data(path, units, end):
    rows = rows_of(path, f"x,y\n{units}\n1,2\n3,4\n\n{end}\n")
    assert [row.number("y") for row in rows] == [2, 4]
    assert rows[0].units == {"x": "m", "y": "km/h"}


@pytest.mark.parametrize("row", ["total.png,city", "m,3", "a.png,m", "sum,1"])
def test_data_that_looks_like_units_or_a_total_is_kept(path, row):
    path.write_text(f"path,label\n{row}\nb.png,city\n")
    assert len(list(read_rows(path, {"path"}.issubset, "path"))) == 2


def test_a_file_may_be_named_like_a_total(path):
    assert len(rows_of(path, "x,y\n-,-\na.png,city\ntotal darkness,highway\nTotal,2\n")) == 2


@pytest.mark.parametrize("text", ["1008.5", "1008,5", "1,008.5", "1.008,5", "1\xa0008,5"])
def test_spellings_of_one_number(path, text):
    assert rows_of(path, f"x;y\n{text};1\n")[0].number("x") == 1008.5


@given(st.lists(st.text('a ,;"', max_size=8).map(str.strip), max_size=5), st.sampled_from(",;\t"))
def test_any_note_that_is_quoted_properly_reads_back(path, notes, separator):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("x", "y", "note"), *((1, 2, note) for note in notes)]
        )
    assert [row.cells["note"] for row in rows_of(path)] == notes
