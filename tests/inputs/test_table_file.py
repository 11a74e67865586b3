import gzip
import io
import os
import subprocess
import sys

import pandas as pd
import pytest

from evensplit.errors import EvensplitError, InputError
from evensplit.inputs.tables.table_file import joint_frame
from evensplit.model.compact import ColumnRole, Schema

FRAME = pd.DataFrame({"id": ["a", "b"], "x": [1, 2]})


def xlsx():
    stream = io.BytesIO()
    FRAME.to_excel(stream, index=False)
    return stream.getvalue()


SAMPLES = {
    "a.csv": FRAME.to_csv(index=False),
    "a.csv.gz": gzip.compress(FRAME.to_csv(index=False).encode()),
    "a.parquet": FRAME.to_parquet(),
    "a.jsonl": FRAME.to_json(lines=True, orient="records"),
    "a.xlsx": xlsx(),
    "a.json": '{"images": [{"id": 1}, {"id": 2}], "annotations": []}',
}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_full_disk_raises(saved, tmp_path, name):
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / name).symlink_to("/dev/full")
    with pytest.raises(EvensplitError, match=f"Cannot write .*{name}: No space.*Free some space"):
        saved(SAMPLES[name], name).write(str(tmp_path), {"train": [0]})


@pytest.mark.parametrize("name", SAMPLES)
def test_rows_that_the_file_lacks_are_not_passed_over(saved, subset, name):
    file = saved(SAMPLES[name], name)
    with pytest.raises(InputError, match="lost rows"):
        subset(file, [0, 2])


@pytest.mark.parametrize(
    ("cells", "dtype", "values"),
    [
        ("1 -2", "int64", [1, -2]),
        ("9007199254740993 NA", "Int64", [2**53 + 1, None]),
        ("0.950 1e-05 3. .5 NA", "float64", [0.95, 1e-5, 3, 0.5, None]),
        ("0,5 12", "float64", [0.5, 12]),
        ("TRUE false", "bool", [True, False]),
        ("007 7 NA", "str", None),
        ("NA EU", "str", None),
        ("NA NA", "str", None),
        ("12345678901234567890 1", "str", None),
        ("9007199254740993 0.5", "str", None),
        ("12e3 5", "str", None),
        ("1.234 0,5", "str", None),
    ],
)
def test_a_frame_has_numbers_where_nothing_is_lost(saved, cells, dtype, values):
    file = saved("id;x\n" + "".join(f"1;{cell}\n" for cell in cells.split()))
    column = file()["x"]
    assert column.dtype == dtype
    assert [None if pd.isna(cell) else cell for cell in column] == (values or cells.split())
    as_key = Schema([ColumnRole("X", "key", "id")], False)
    assert joint_frame([file], as_key)["x"].tolist() == cells.split()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1.250 850 NA", [1250, 850]),
        ("1.250,5 2", [1250.5, 2]),
        ("1e3 0.5 #DIV/0!", [1000, 0.5]),
        ("$5 €5", ["$5", "€5"]),
        ("007 8", ["007", "8"]),
        ("1.5 about", ["1.5", "about"]),
    ],
)
def test_what_the_split_read_as_numbers_is_loaded_as_the_same_numbers(saved, cells, values):
    file = saved("id;x\n" + "".join(f"1;{cell}\n" for cell in cells.split()))
    schema = Schema([ColumnRole("x", "feature", "number")], False)
    assert joint_frame([file], schema)["x"].dropna().tolist() == values


def test_a_joint_frame_gives_each_column_one_type(saved):
    files = [saved(text) for text in ("zip,x\n007,\n", "zip,x\n", "x,zip\n2,7\n")]
    expected = pd.DataFrame({"zip": ["007", "7"], "x": pd.array([None, 2], "Int64")})
    pd.testing.assert_frame_equal(joint_frame(files), expected)


def test_a_joint_frame_keeps_a_named_index_and_renumbers_a_default_one(saved):
    named = [saved(FRAME[at : at + 1].set_index("id").to_parquet(), "a.pq") for at in (0, 1)]
    pd.testing.assert_frame_equal(joint_frame(named), FRAME.set_index("id"))
    mixed = [saved(SAMPLES[name], name) for name in ("a.csv", "a.parquet", "a.jsonl", "a.xlsx")]
    pd.testing.assert_frame_equal(joint_frame(mixed), pd.concat([FRAME] * 4, ignore_index=True))


def test_a_csv_loads_no_other_formats_library(saved):
    script = (
        "import sys; from evensplit.inputs.listing import find_partitions;"
        "find_partitions(sys.argv[1]).files[0].read().table; print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, saved(SAMPLES["a.csv"]).url]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert not loaded & {"clevercsv", "python_calamine", "xlsxwriter", "pyarrow.parquet"}
