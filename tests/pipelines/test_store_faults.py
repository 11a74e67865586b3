"""Whole runs on an S3 that is busy, loses replies or does not answer."""

import socket
from copy import copy

import pytest
import yaml
from s3fs import S3FileSystem

import evensplit as package
from evensplit.errors import StoreError
from evensplit.history.store import output_folder
from evensplit.history.store.output_folder import SUCCESSORS, OutputFolder
from tests.pipelines.faulty_proxy import faulty_proxy
from tests.pipelines.support import QUICK, evensplit, rows

ONE_TRY = {"config_kwargs": {"retries": {"total_max_attempts": 1}}}


class Store:
    """A project on S3 whose runs go through the proxy."""

    def __init__(self, s3, proxy, conf):
        self.s3, self.proxy, self.conf, self.out = s3, proxy, conf, f"{s3.url}/split"
        (conf / "parameters.yml").write_text("{input_credentials: it, output_credentials: it}")
        self.reach_at(proxy.url)
        self.put("jan", rows(0, 400))

    def reach_at(self, endpoint):
        self.options = self.s3.storage_options | ONE_TRY | {"endpoint_url": endpoint}
        (self.conf / "credentials.yml").write_text(yaml.safe_dump({"it": self.options}))

    def put(self, name, frame):
        content = frame.to_csv(index=False).encode()
        self.s3.filesystem.pipe_file(f"{self.s3.url}/data/{name}.csv", content)

    def run(self, status=0):
        places = f"{self.s3.url}/data", "--out", self.out, "--conf", self.conf
        return evensplit("run", *places, "--key", "id", *QUICK, status=status)

    def fail(self, method, text, status):
        self.proxy.fault = lambda request: request.matches(method, text) and status

    def current(self):
        return self.s3.filesystem.cat_file(f"{self.out}/CURRENT").decode().strip()

    def published_rows(self):
        return sum(map(len, package.load(self.out, storage_options=self.options).values()))


@pytest.fixture
def store(s3, s3_endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(S3FileSystem, "retries", 1)
    monkeypatch.setattr(output_folder, "RETRY_SECONDS", (0, 0))
    with faulty_proxy(s3_endpoint) as proxy:
        yield Store(s3, proxy, tmp_path)


@pytest.mark.parametrize("file", ["CURRENT", SUCCESSORS])
@pytest.mark.parametrize(("status", "is_written"), [(500, True), (409, False), (503, False)])
@pytest.mark.first_case_is_enough
def test_a_commit_outlasts_a_lost_reply_or_a_refusal(store, file, status, is_written):
    faults = []

    def fail_once(request):
        if request.matches("PUT", file) and not faults:
            faults.append(request.forward() if is_written else None)
            return status
        return None

    store.proxy.fault = fail_once
    # Here botocore tries again itself, and so meets its own first write.
    options = store.s3.storage_options | {"endpoint_url": store.proxy.url}
    OutputFolder(store.out, options).commit("mine", replacing=None)

    assert len(faults) == 1
    assert store.current() == "mine"


@pytest.mark.thorough
def test_lasting_faults_name_the_store_and_the_next_run_recovers(store):
    for method, text, status in [
        ("GET", "prefix=data", 503),
        ("GET", "data/jan.csv", 503),
        ("PUT", "train/jan.csv", 503),
        ("PUT", SUCCESSORS, 409),
        ("PUT", "CURRENT", 500),
    ]:
        store.fail(method, text, status)
        assert "The store is busy" in store.run(status=75)

    # The last of them had made its commit.
    store.fail(None, "", None)
    assert f"Nothing new: run {OutputFolder(store.out, store.options).current_id()}" in store.run()
    assert store.s3.filesystem.exists(f"{store.out}/runs/{store.current()}/manifest.json")
    assert store.published_rows() == 400

    store.put("feb", rows(400, 500))
    for file in ("manifest.json", "assignments.parquet"):
        store.fail("GET", file, 503)
        assert "SlowDown" in store.run(status=75)
    store.fail("GET", "val/jan.csv", 503)
    with pytest.raises(StoreError, match="SlowDown"):
        store.published_rows()


@pytest.mark.thorough
def test_a_commit_that_lands_after_its_run_gave_up_publishes_a_whole_run(store):
    late = []
    store.proxy.fault = lambda it: it.matches("PUT", SUCCESSORS) and (late.append(copy(it)) or 500)
    store.run(status=75)
    late[0].forward()

    assert store.published_rows() == 400


def test_an_endpoint_that_does_not_answer_is_named(store):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        store.reach_at(endpoint := f"http://127.0.0.1:{closed.getsockname()[1]}")
        output = store.run(status=75)

    assert "out of reach" in output
    assert endpoint in output
