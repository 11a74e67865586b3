import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evensplit.report.spreadsheet import as_text_cells


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_a_formula_becomes_text_and_other_cells_stay(dtype):
    names = ["=SUM(A1)", "+cmd", "-1+2", "@sum", " =1", "a;=1", "-1", "-0.5", "a-b", "a=b", None]
    frame = pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "score": -0.5})
    before = frame.copy()

    safe = as_text_cells(frame)

    assert list(safe) == ["'=name", "score"]
    assert safe["'=name"].dropna().tolist() == [
        *["'=SUM(A1)", "'+cmd", "'-1+2", "'@sum", "' =1", "a;'=1"],
        *["-1", "-0.5", "a-b", "a=b"],
    ]
    pd.testing.assert_series_equal(safe["score"], frame["score"])
    pd.testing.assert_frame_equal(frame, before)


def test_a_table_without_rows_keeps_its_columns():
    empty = pd.DataFrame({"name": pd.Series([], dtype="str"), "rows": pd.Series([], dtype=int)})
    assert as_text_cells(empty).to_csv(index=False).splitlines() == ["name,rows"]


@given(st.lists(st.text("=+-@a ;,\"'\t\r\n", max_size=6), min_size=1), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_whichever_separator_is_assumed(names, separator):
    written = as_text_cells(pd.DataFrame({"first": names, "last": names})).to_csv(index=False)
    lines = csv.reader(io.StringIO(written, newline=""), delimiter=separator)
    assert not [
        cell for line in lines for cell in line if cell.lstrip(" ").startswith(tuple("=+-@"))
    ]
