import datetime as dt
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.api.frame_tables import compact_frame
from evensplit.errors import InputError
from evensplit.options.columns import ColumnOptions
from tests.columns.tables import compact, feature_values, roles

MOMENTS = [dt.datetime(2024, 3, 4, tzinfo=dt.UTC), dt.datetime(1999, 12, 25, tzinfo=dt.UTC)]


def values_of(cells, separator=",", **options):
    table = pa.table({"x": cells}, metadata={"separator": separator})
    return feature_values(compact(table, features="x", **options), "x")


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["0.5", " 2 ", "NA", "-1e3", "inf", ".25"], ",", [0.5, 2, None, -1000, np.inf, 0.25]),
        (["0,5", "1,250", "3"], "\t", [0.5, 1.25, 3]),
        (["1,250", "3"], ";", [1.25, 3]),
        (["1,250", "3"], ",", [1250, 3]),
        (["1,250.5", "2,000"], ";", [1250.5, 2000]),
        (["1.250,5", "2.000"], ";", [1250.5, 2000]),
        (["1.001", "0.5"], ";", [1.001, 0.5]),
        ([decimal.Decimal("1.50"), decimal.Decimal("2.00")], ",", [1.5, 2]),
        (["007", "7", "7.0"], ",", ["007", "7", "7"]),
        (["Red", " red", "Red", "null", "blue"], ",", ["Red", "Red", "Red", None, "blue"]),
    ],
)
def test_spellings_of_numbers_and_categories(cells, separator, expected):
    assert values_of(cells, separator) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False) | st.floats(-99, 99).map(lambda x: round(x, 3))))
def test_numbers_written_as_text_are_read_exactly(numbers):
    numbers = [number for number in numbers if not 1e15 <= abs(number) < 1e16] + [2.5, 3.5]
    assert values_of([repr(number) for number in numbers]) == numbers


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d 02:00:00+02:00",
        "%d.%m.%Y",
        "%d.%m.%y",
        "%d/%m/%Y",
        "%m/%d/%Y %H:%M",
        "%m/%d/%y",
        "%d/%m/%Y %I:%M %p",
        "%d-%b-%Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
@pytest.mark.filterwarnings("error")
def test_spellings_of_dates(spelling):
    cells = [moment.strftime(spelling) for moment in MOMENTS]
    assert values_of([*cells, "NA"]) == [*(moment.timestamp() for moment in MOMENTS), None]


@pytest.mark.parametrize("spelling", ["${:,}", "{}%", "{:_} €"])
def test_units_and_grouping_marks_are_no_part_of_a_number(spelling):
    numbers = [7, 1234, 1234567]
    assert values_of([spelling.format(it).replace("_", "\u202f") for it in numbers]) == numbers


@pytest.mark.parametrize(
    ("partitions", "values"),
    [
        ([["1.250", "2.000"], ["3.100", "850"]], [1250, 2000, 3100, 850]),
        ([["1.250", "1.250.000"]], [1250, 1_250_000]),
        ([["1.250", "850.000", "0"]], [1.25, 850, 0]),
        ([["1.250", "850", "2.5"]], [1.25, 850, 2.5]),
    ],
)
def test_dots_in_a_file_with_semicolons_may_divide_thousands(partitions, values):
    tables = (pa.table({"x": cells}, metadata={"separator": ";"}) for cells in partitions)
    assert feature_values(compact(*tables), "x") == values


@pytest.mark.parametrize("n_rows", [30, 6000])
def test_a_stray_word_among_numbers_is_missing_and_named(n_rows, caplog):
    cells = ["approx. 5", *(f"{row}.5" for row in range(n_rows))]
    table = compact({"x": cells})
    assert roles(table) == {"x": ("feature", "number")}
    assert np.flatnonzero(table.variables.codes == 255).tolist() == [0]
    assert "'approx. 5'" in caplog.text
    with pytest.raises(InputError, match=r"holds 'approx\. 5'"):
        compact({"x": cells}, kinds={"x": "number"})
    with pytest.raises(InputError, match=r"'approx\. 5'.*--kind x=category"):
        compact({"x": [cell.removesuffix(".5") for cell in cells]}, labels="x")


def test_ambiguous_dates_are_not_guessed(caplog):
    cells = ["03/04/2024", "05/04/2024"]
    assert values_of(cells) == cells
    assert "day_first" in caplog.text
    assert values_of(cells, day_first=False)[0] == MOMENTS[0].timestamp()
    with pytest.raises(InputError, match="day_first"):
        values_of(cells, kinds={"x": "date"})


@pytest.mark.parametrize("cells", [["13/04/2024", "04/13/2024"], ["2024-02-30", "2024-01-01"]])
def test_impossible_dates_are_text(cells):
    assert values_of(cells) == cells


def test_partitions_may_hold_a_column_in_different_types():
    table = compact(
        {"x": [0.5], "day": [MOMENTS[0].date()], "ok": [True], "size": [7]},
        {"x": ["0,25"], "day": ["25.12.1999"], "ok": ["no"], "size": ["XL"]},
        dict.fromkeys(["x", "day", "ok", "size"], pa.nulls(1)),
        features="*",
    )
    assert feature_values(table, "x") == [0.5, 0.25, None]
    assert feature_values(table, "day") == [*(moment.timestamp() for moment in MOMENTS), None]
    assert feature_values(table, "ok") == ["yes", "no", None]


@pytest.mark.parametrize("n_rows", [60, 6000])
def test_what_is_balanced_by_default(n_rows):
    rng, rows = np.random.default_rng(0), np.arange(n_rows)
    carried = {
        "position": (rows + 1, "id"),
        "userId": (rows // 3, "id"),
        "Patient No": (rows // 3, "id"),
        "page": ([f"www.example.org/{row // 20}" for row in rows], "id"),
        "tweet": (rng.integers(10**17, 10**18, n_rows), "id"),
        "code": ([f"A{row}" for row in rows], "id"),
        "link": ([f"s3://bucket/{row // 20}" for row in rows], "id"),
        "note": (["Seen it twice.", "Not enough light."] * (n_rows // 2), "text"),
        "body": (["x" * 300, "y"] * (n_rows // 2), "text"),
        "box": ([[1, 2]] * n_rows, "nested"),
        "source": (["web"] * n_rows, "constant"),
        "blank": (["NA"] * n_rows, "empty"),
    }
    balanced = {
        "price": (rng.choice(10**7, n_rows, replace=False), "number"),
        "width": (rows % 7, "number"),
        "weight": ([f"{value:.5f}".replace(".", ",") for value in rng.random(n_rows)], "number"),
        "taken": (np.datetime_as_string(rows.astype("datetime64[D]")), "date"),
        "sent": (pd.to_datetime(rows, unit="D").strftime("%d/%m/%Y"), "date"),
        "site": (["north", None] * (n_rows // 2), "category"),
    }
    table = compact({name: cells for name, (cells, _) in (carried | balanced).items()}, groups=[])
    assert roles(table) == {
        name: ("carried" if name in carried else "feature", kind)
        for name, (_, kind) in (carried | balanced).items()
    }


def test_naming_a_feature_overrules_the_default():
    table = compact(
        {"row": range(2000), "name": list(map("n{}".format, range(2000)))}, features="row,name"
    )
    assert roles(table) == {"row": ("feature", "number"), "name": ("feature", "category")}


@pytest.mark.filterwarnings("error")
def test_a_frame_may_hold_anything():
    frame = pd.DataFrame(
        {
            0: [1, 0, 1],
            "mixed": [1, "a", None],
            "images": [np.zeros((2, 2)), np.ones((2, 2)), np.eye(2)],
            "objects": [object(), {"a": 1}, 2j],
            "huge": [2**70, 1, 2],
            "bytes": [b"\xff", b"a", None],
            "broken": pd.Series(["\ud800", "a", "a"], dtype=object),
            "period": pd.period_range("2024-01", periods=3, freq="M"),
            "wait": pd.to_timedelta([1, 2, None], unit="s"),
            "clock": [dt.time(1), dt.time(1), dt.time(2)],
            "zoned": pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
            "complex": np.array([1j, 2j, 1j]),
            "nothing": pd.Categorical([None] * 3),
        }
    )
    table = compact_frame(frame, ColumnOptions(labels=0))
    assert roles(table)["0"] == ("label", "flag")
    assert feature_values(table, "wait") == [1, 2, None]
    assert roles(table)["period"] == roles(table)["zoned"] == ("feature", "date")
