import hashlib
import pickle
from pathlib import Path

import fsspec
import pandas as pd
import pytest

from evensplit.errors import InputError
from evensplit.inputs.listing import find_partitions
from evensplit.inputs.tables.table_file import TableFile
from evensplit.options.reading import ReadOptions

CSV = b"id,kind\n1,a\n2,b\n"
COCO = b'{"images": [], "annotations": []}'


class Folder:
    def __init__(self, url, storage_options=None):
        self.url, self.options = url, storage_options or {}
        self.filesystem = fsspec.url_to_fs(url, **self.options)[0]

    def put(self, *names, content=CSV):
        for name in names:
            if "://" not in self.url:
                Path(self.url, name).parent.mkdir(parents=True, exist_ok=True)
            with self.filesystem.open(f"{self.url}/{name}", "wb") as stream:
                stream.write(content)

    def find(self, *exclude, **load_args):
        outputs = [f"{self.url}/{name}" for name in exclude]
        return find_partitions(self.url, self.options, ReadOptions.of(**load_args), outputs)

    def names(self, *exclude, **load_args):
        return [file.name for file in self.find(*exclude, **load_args).files]


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    if request.param == "local":
        return Folder(f"{tmp_path}/.in [a]*::${{b}}")
    bucket = request.getfixturevalue("s3")
    return Folder(f"{bucket.url}/.in [a]*", bucket.storage_options)


def test_tables_are_sorted_and_other_visible_files_are_named(folder):
    tables = ["B.CSV", "_classes.csv", "a/z.tsv.gz", "c.parquet", "d.jsonl", "e.xlsx"]
    others = ["README.txt", "checkpoints/log.csv", "notes.txt", "photo.jpg"]
    folder.put(*tables, *others, "._a.csv", ".ipynb_checkpoints/a.csv", "_SUCCESS", "~$e.xlsx")
    folder.put("_temporary/0/a.csv", "__MACOSX/a.csv")
    folder.put("f.json", content=COCO)
    folder.put("metadata.json", content=b'{"images": 12, "annotations": []}')
    assert folder.names() == [*tables, "f.json"]
    assert folder.find().skipped == sorted([*others, "metadata.json"])


def test_a_truncated_json_file_is_not_passed_over(folder):
    folder.put("a.json", content=COCO[:-3])
    assert folder.names() == ["a.json"]


def test_text_files_are_tables_when_nothing_else_is_or_when_told(folder):
    folder.put("a.txt", "README.txt")
    assert folder.names() == ["a.txt"]
    folder.put("b.csv", "000000_0")
    assert folder.names() == ["b.csv"]
    assert folder.names(format="csv") == ["000000_0", "a.txt", "b.csv"]


def test_outputs_are_never_input(folder):
    folder.put("a.csv", "out/train/a.csv", "out2/a.csv", "old/.evensplit", "old/runs/a.csv")
    folder.put(".evensplit", "CURRENT")
    assert folder.names("out", "CURRENT") == ["a.csv", "out2/a.csv"]
    assert folder.find("out", "CURRENT").skipped == []


def test_a_missing_empty_or_delta_input_is_refused(folder):
    with pytest.raises(InputError, match="does not exist"):
        folder.find()
    folder.put("film.mp4")
    with pytest.raises(InputError, match=r"holds no table, image or recording, only 'film\.mp4'"):
        folder.find()
    with pytest.raises(InputError, match="not a known kind"):
        find_partitions(f"{folder.url}/film.mp4", folder.options)
    folder.put("a.parquet", "_delta_log/0.json")
    with pytest.raises(InputError, match="Delta table"):
        folder.find()


def test_odd_names_are_literal_and_parents_are_made(folder):
    name = 'it\'s "a" [0-9]*? ${x} é.csv'
    folder.put(name)
    (file,) = pickle.loads(pickle.dumps(folder.find().files))
    target = f"{folder.url}/new [1]/train/{name}"
    assert file.write(f"{folder.url}/new [1]", {"train": [1]}, folder.options) == [f"train/{name}"]
    (written,) = find_partitions(target, folder.options).files
    assert (written.name, written.read().table.to_pylist()) == (name, [{"id": "2", "kind": "b"}])


def test_the_stamp_and_digest_follow_the_file(folder):
    folder.put("a.csv")
    (file,) = folder.find().files
    assert (file.size, file.checksum()) == (len(CSV), hashlib.sha256(CSV).hexdigest())
    assert file.current_stamp() == file.stamp
    folder.put("a.csv", content=CSV + b"3,c\n")
    assert folder.find().files[0].stamp == file.current_stamp() != file.stamp
    folder.filesystem.rm_file(file.url)
    assert file.current_stamp() == ""
    with pytest.raises(InputError, match=r"a\.csv: the file cannot be opened"):
        file.read()


def test_hive_folders_give_columns_but_are_not_written_into_files(folder):
    content = pd.DataFrame({"id": [1, 2]}).to_parquet()
    folder.put("year=2024/site=a%2Fb/0.parquet", content=content)
    folder.put("year=2025/site=__HIVE_DEFAULT_PARTITION__/0.parquet", content=content)
    first, second = folder.find().files
    assert first.read().table.to_pylist()[0] == {"id": 1, "year": "2024", "site": "a/b"}
    assert second.read().table.to_pylist()[0] == {"id": 1, "year": "2025", "site": None}
    first.write(folder.url, {"out": [1]}, folder.options)
    (written,) = find_partitions(f"{folder.url}/out", folder.options).files
    assert written().to_dict("records") == [{"id": 2, "year": 2024, "site": "a/b"}]
    assert TableFile.at(written.url, folder.options).read().table.column_names == ["id"]


def test_links_are_followed_once_and_never_into_the_output(tmp_path):
    Folder(str(tmp_path)).put("in/jan.csv", "elsewhere/feb.csv", "out/train/jan.csv")
    links = {"a.csv": "in/jan.csv", "more": "elsewhere", "loop": "in", "split": "out/train"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    (tmp_path / "alias").symlink_to(tmp_path / "out")
    listing = find_partitions(tmp_path / "in", exclude=[tmp_path / "alias"])
    assert [file.name for file in listing.files] == ["jan.csv", "more/feb.csv"]
    assert listing.skipped == ["a.csv"]


def test_a_broken_link_to_a_table_is_refused(tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "gone")
    with pytest.raises(InputError, match="cannot be opened"):
        find_partitions(tmp_path).files[0].read()
