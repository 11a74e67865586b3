"""Inputs behind a web server, in an archive, or under a table format's log."""

import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest

from evensplit import load
from evensplit.errors import InputError
from evensplit.inputs.listing import find_partitions
from tests.pipelines.support import QUICK, contents, evensplit, rows

SIGNATURE = "s3cr3t"
QUERY = f"?Credential=key%2F2027/s3&Signature={SIGNATURE}%3D"


class Handler(SimpleHTTPRequestHandler):
    """Sends no ETag, and one Last-Modified for ever."""

    def date_time_string(self, timestamp=None):
        return super().date_time_string(0)

    def send_head(self):
        if self.command == "GET" and SIGNATURE in self.path:
            return super().send_head()
        return self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run(source, out, status=0):
    return evensplit("run", source, "--out", out, "--key", "id", *QUICK, status=status)


def table(first_id="r0"):
    return rows(0, 400).replace({"id": {"r0": first_id}})


def ids(out):
    return {key for frame in load(out).values() for key in frame["id"]}


@pytest.mark.thorough
def test_a_signed_url_is_read_again_after_an_edit_and_its_signature_is_told_to_no_one(
    site, tmp_path, caplog
):
    url, out, said = f"{site}/a.csv{QUERY}", tmp_path / "out", ""
    for first_id in ("r0", "x0"):
        table(first_id).to_csv(tmp_path / "a.csv", index=False)
        said += run(url, out)
        assert ids(out) == set(table(first_id)["id"])
    assert "Nothing new" in run(url + "&Expires=2", out)
    assert (out / "current/train/a.csv").exists()
    (tmp_path / "bad.parquet").write_text("not Parquet")
    for name in ("gone.csv", "bad.parquet", "bad.parquet/x.doc"):
        said += run(f"{site}/{name}{QUERY}", tmp_path / "other", status=2)
    assert SIGNATURE not in said + caplog.text
    assert not any(SIGNATURE.encode() in content for content in contents(out).values())


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet"])
def test_a_signed_url_has_the_format_of_its_path(site, tmp_path, name):
    """The file is larger than one of fsspec's blocks, and the server takes no ranges."""
    large = table().assign(noise=[Random(row).randbytes(16_000).hex() for row in range(400)])
    getattr(large, f"to_{name.split('.')[1]}")(tmp_path / name, index=False)
    (file,) = find_partitions(f"{site}/{name}{QUERY}").files
    assert (file.name, file.read().table["id"].to_pylist()) == (name, list(table()["id"]))
    with pytest.raises(InputError, match=r"download failed.*403") as refusal:
        replace(file, url=f"{site}/{name}?Signature=expired").read()
    assert "expired" not in str(refusal.value)


@pytest.mark.parametrize("place", ["", "data", "data/", "data/a.csv"])
@pytest.mark.first_case_is_enough
def test_a_zip_is_read_again_after_an_edit(tmp_path, place):
    for first_id in ("r0", "x0"):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr(zipfile.ZipInfo("data/a.csv"), table(first_id).to_csv(index=False))
        run(f"zip://{place}::{tmp_path}/a.zip", tmp_path / "out")
        assert ids(tmp_path / "out") == set(table(first_id)["id"])


@pytest.mark.parametrize(
    ("sign", "folder", "name"),
    [
        ("metadata/00001-9f.metadata.json", "", "Iceberg"),
        ("metadata/v2.gz.metadata.json", "data", "Iceberg"),
        (".hoodie/hoodie.properties", "", "Hudi"),
        ("data/.hoodie_partition_metadata", "data", "Hudi"),
        ("snapshot/snapshot-1", "", "Paimon"),
        ("delete_delta_0000002_0000002/bucket_0", "", "Hive"),
    ],
)
def test_tables_whose_files_hold_deleted_rows_are_refused(tmp_path, sign, folder, name):
    for path in (tmp_path / "data/a.csv", tmp_path / sign):
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    with pytest.raises(InputError, match=f"{name} table, whose files include deleted rows"):
        find_partitions(tmp_path / folder)
