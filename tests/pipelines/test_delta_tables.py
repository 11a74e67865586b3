"""Delta tables as input: the live rows of the current version, as deltalake itself reads them."""

import base64
import json
import struct
import sys

import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from evensplit import InputError, load
from evensplit.inputs.delta import DeltaFile
from evensplit.inputs.listing import find_partitions
from tests.pipelines.host_support import typed_rows
from tests.pipelines.support import Project, rows

B85 = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
Z85 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def records(url, storage_options=None):
    files = find_partitions(url, storage_options).files
    return by_id(row for file in files for row in file.read().table.to_pylist())


def by_id(found):
    return sorted(found, key=lambda row: row["id"])


def scanned(folder):
    return by_id(pa.table(DeltaTable(folder).scan()).to_pylist())


def delete_by_vector(folder, positions):
    """A commit as Databricks makes it, with an inline deletion vector: a small Roaring bitmap."""
    log = sorted((folder / "_delta_log").glob("*.json"))
    actions = [json.loads(line) for line in log[0].read_text().splitlines()]
    added = next(action["add"] for action in actions if "add" in action)
    bitmap = struct.pack("<iqiiiHHi", 1681511377, 1, 0, 12346, 1, 0, len(positions) - 1, 16)
    bitmap += struct.pack(f"<{len(positions)}H", *positions)
    inline = base64.b85encode(bitmap, pad=True).translate(bytes.maketrans(B85, Z85)).decode()
    vector = {"storageType": "i", "pathOrInlineDv": inline, "sizeInBytes": len(bitmap)}
    features = dict.fromkeys(("readerFeatures", "writerFeatures"), ("deletionVectors",))
    commit = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | features},
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector | {"cardinality": len(positions)}}},
    ]
    (folder / f"_delta_log/{len(log):020}.json").write_text("\n".join(map(json.dumps, commit)))


def test_reruns_follow_the_table_and_read_only_what_changed(tmp_path, monkeypatch):
    project, read, usual = Project(tmp_path), set(), DeltaFile.read
    monkeypatch.setattr(DeltaFile, "read", lambda file: read.add(file.name) or usual(file))

    def subsets_after_run():
        read.clear()
        project.run()
        subsets = {key: name for name, it in load(project.out).items() for key in it["id"]}
        assert sorted(subsets) == [row["id"] for row in scanned(project.input)]
        return subsets

    write_deltalake(project.input, typed_rows(400), partition_by="grade")
    first = subsets_after_run()
    assert len(read) == 2
    assert "Nothing new" in project.run()

    write_deltalake(project.input, typed_rows(600)[400:].take([0, 2, 4]), mode="append")
    second = subsets_after_run()
    assert len(read) == 1
    assert first.items() < second.items()

    DeltaTable(project.input).delete("id in ('r1', 'r2')")
    DeltaTable(project.input).optimize.compact()
    assert subsets_after_run() == {it: second[it] for it in second.keys() - {"r1", "r2"}}
    assert pd.read_parquet(project.out / "current/train")["grade"].nunique() == 2


def test_odd_partition_values_and_a_later_column(tmp_path):
    table = typed_rows(200).append_column("site", [["a b/ü", "50%20", None, "x=y"] * 50])
    write_deltalake(tmp_path / "my table", table[:100], partition_by=["site", "a"])
    later = table[100:].append_column("note", [["new"] * 100])
    write_deltalake(tmp_path / "my table", later, mode="append", schema_mode="merge")
    assert records(tmp_path / "my table") == by_id(
        {"note": None} | row for row in table[:100].to_pylist() + later.to_pylist()
    )


def test_deletion_vectors(tmp_path):
    folder = tmp_path / "my table"
    write_deltalake(folder, rows(0, 50).assign(site="a b%"), partition_by="site")
    (before,) = find_partitions(folder).files
    delete_by_vector(folder, [3, 4, 29])
    assert records(folder) == scanned(folder)
    assert {row["id"] for row in records(folder)} == set(rows(0, 50)["id"].drop([3, 4, 29]))
    assert find_partitions(folder).files[0].checksum() != before.checksum()


def test_column_mapping(tmp_path):
    table = pa.table({"id": [1, 2], "site": ["a", "b"], "boxes": [[{"x": 1.0, "y": 2.0}], []]})
    mapped = {"delta.columnMapping.mode": "name"}
    write_deltalake(tmp_path, table, partition_by="site", configuration=mapped)
    assert records(tmp_path) == table.to_pylist()


def test_a_table_on_s3(s3, tmp_path):
    write_deltalake(tmp_path / "table", rows(0, 50))
    s3.filesystem.put(str(tmp_path / "table"), f"{s3.url}/table", recursive=True)
    options = s3.storage_options | {"client_kwargs": {"region_name": "us-east-1"}}
    assert records(f"{s3.url}/table", options) == scanned(tmp_path / "table")


def test_refusals_name_the_cause(tmp_path, monkeypatch):
    write_deltalake(tmp_path / "table", rows(0, 50))
    with pytest.raises(InputError, match="holds a Delta table"):
        find_partitions(tmp_path)
    DeltaTable(tmp_path / "table").delete()
    with pytest.raises(InputError, match="has no rows"):
        find_partitions(tmp_path / "table")
    (tmp_path / f"table/_delta_log/{2:020}.json").write_text("{")
    with pytest.raises(InputError, match="cannot be read"):
        find_partitions(tmp_path / "table")
    monkeypatch.setitem(sys.modules, "deltalake.exceptions", None)
    with pytest.raises(InputError, match=r"evensplit\[delta\]"):
        find_partitions(tmp_path / "table")
