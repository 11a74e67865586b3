from pathlib import Path

import pandas as pd
import pytest

from evensplit.inputs.frames import as_partitions
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written

FRAME = pd.DataFrame({"id": list("abcd"), "kind": ["cat", "dog", "dog", "cat"]})
SUBSETS = {"train": [0, 2, 3], "dev": [1], "val": []}


@pytest.fixture(params=["file", "frame"])
def partition(request, saved):
    loaded = saved(FRAME.to_csv(index=False)) if request.param == "file" else FRAME
    (only,) = as_partitions({"data": loaded}).values()
    return only


def test_writing_says_which_files_it_made(partition, tmp_path):
    paths = partition.write(str(tmp_path), SUBSETS)
    assert {tmp_path / path for path in paths} == set(filter(Path.is_file, tmp_path.rglob("*")))


def test_each_subset_is_a_partition_with_its_own_rows(partition, tmp_path):
    partition.write(str(tmp_path), SUBSETS)
    for subset, rows in SUBSETS.items():
        written = find_written(Location(str(tmp_path / subset)))[partition.name]
        assert written.read().table["id"].to_pylist() == list(FRAME["id"][rows])
        assert written.stamp == written.current_stamp()
        assert written.verify(lambda table: len(table) == 1) == (subset == "dev")
