"""Fixtures that several areas share."""

import uuid
from typing import Any, NamedTuple

import pytest


def pytest_make_parametrize_id(val):
    """Bytes may hold the time, as gzip's do, and all workers must give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        if item.get_closest_marker("first_case_is_enough"):
            if item.function in seen:
                item.add_marker("thorough")
            seen.add(item.function)


class Bucket(NamedTuple):
    url: str
    storage_options: dict[str, Any]
    filesystem: Any


@pytest.fixture(scope="session")
def s3_endpoint():
    """A moto server on loopback. Nothing looks for real credentials or instance metadata."""
    from moto.server import ThreadedMotoServer

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("no_proxy", "127.0.0.1")
        server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        # A client that is given no storage options must not reach the real service either.
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        yield endpoint
        server.stop()


@pytest.fixture
def s3(s3_endpoint):
    """An empty bucket, with the storage options that reach it."""
    import fsspec

    options = {"key": "testing", "secret": "testing", "endpoint_url": s3_endpoint}
    filesystem, name = fsspec.filesystem("s3", **options), uuid.uuid4().hex
    filesystem.mkdir(name)
    return Bucket(f"s3://{name}", options, filesystem)
