"""The package as users get it, in new environments outside the checkout. `make install-test`."""

import os
import socket
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.deployment.support import User, call, clone_work_tree, commit_all
from tests.pipelines.support import BIN, assert_on_target, manifest, published, rows, subsets_by

SECRET = b"planted-" + b"secret"
PRIVATE = [
    "conf/local/credentials.yaml",
    "conf/local/credentials.yml",
    "conf/local/nested/keys.json",
    "conf/base/credentials.yml",
    "conf/production/parameters.yml",
    "data/01_raw/customers.csv",
]
# File modes do not bind root until it gives up this capability.
BOUND_BY_MODES = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()

# Each install compiles the kernels anew, so each has a process of its own.
WHEEL, GIT = pytest.mark.xdist_group("wheel"), pytest.mark.xdist_group("git")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Private files are even committed, so that only the build's own rules keep them out."""
    clone = clone_work_tree(tmp_path_factory.mktemp("clone"))
    (clone / ".gitignore").unlink()
    for name in PRIVATE:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_bytes(b"token: " + SECRET)
    commit_all(clone)
    return clone


@pytest.fixture(scope="module")
def built(clone, tmp_path_factory):
    """Holds the sdist, and the wheel that was built from it."""
    folder = tmp_path_factory.mktemp("dist")
    call(BIN / "uv", "build", "--python", sys.executable, "--out-dir", folder, clone)
    return folder


def members(archive):
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as sdist:
        return {it.name: sdist.extractfile(it).read() for it in sdist if it.isfile()}


def assert_nothing_private(files):
    assert any(name.endswith("conf/base/catalog.yml") for name in files)
    assert [name for name, data in files.items() if SECRET in data or "conf/local" in name] == []


def files_in(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if "__pycache__" not in path.parts}


def install(requirement, folder):
    """Returns the environment's bin folder and the installed package."""
    call(BIN / "uv", "venv", "--python", sys.executable, folder)
    call(BIN / "uv", "pip", "install", "--python", folder, requirement, cwd=folder)
    return folder / "bin", next(folder.glob("lib/*/site-packages/evensplit"))


def assert_splits(user, *evensplit):
    """The example, then a file of the user's under a configuration of the user's."""
    said = user.call(*evensplit, "run", "--out", "demo")
    assert "Warning" not in said
    assert set(subsets_by(user.work / "demo", "scene").values()) == {"train", "dev", "val"}
    assert (published(user.work / "demo") / "reports/report.html").stat().st_size

    rows(0, 400).to_csv(user.work / "mine.csv", index=False)
    (user.work / "conf").mkdir()
    (user.work / "conf/parameters.yml").write_text(
        "columns: {key: id}\nsplit: {fractions: {train: 0.75, test: 0.25}}\n"
    )
    user.call(*evensplit, "run", "mine.csv", "--out", "split", "--conf", "conf")
    assert manifest(user.work / "split")["subset_rows"] == {"train": 300, "test": 100}
    assert_on_target(user.work / "split", {"train": 0.75, "test": 0.25})

    assert user.network_attempts() == []
    assert set(os.listdir(user.work)) == {"conf", "demo", "mine.csv", "split"}
    assert {name for name in files_in(user.home) if not name.startswith(".cache/numba/")} == set()


@WHEEL
def test_a_read_only_install_of_the_wheel_splits(built, tmp_path):
    scripts, package = install(next(built.glob("*.whl")), tmp_path / "venv")
    folders = [package, *(path for path in package.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    user = User(tmp_path)
    user.call(*BOUND_BY_MODES, "touch", package / "file", status=1)

    assert_splits(user, *BOUND_BY_MODES, scripts / "evensplit")
    assert list(user.home.glob(".cache/numba/*/*.nbi")), "the kernels were not cached"


@GIT
@pytest.mark.thorough
def test_an_install_from_git_splits_and_compiles_nothing_after_the_command(clone, tmp_path):
    scripts, package = install(f"git+{clone.as_uri()}", tmp_path / "venv")
    installed = {name: (package / name).read_bytes() for name in files_in(package)}
    assert_nothing_private(installed)

    user = User(tmp_path)
    user.call(scripts / "evensplit", "compile")
    cached = set(package.rglob("*.nbc"))

    assert_splits(user, scripts / "evensplit")
    user.call(scripts / "python", Path(__file__).with_name("varied_run.py"))
    assert set(package.rglob("*.nbc")) == cached != set()
    assert files_in(package) == set(installed)


@WHEEL
@pytest.mark.parametrize("pattern", ["*.whl", "*.tar.gz"])
def test_no_private_file_is_packed(built, pattern):
    assert_nothing_private(members(next(built.glob(pattern))))


@GIT
def test_kedro_package_packs_no_private_file(clone):
    call(BIN / "kedro", "package", cwd=clone)
    (wheel,) = (clone / "dist").iterdir()
    assert_nothing_private(members(wheel))


@WHEEL
def test_the_wheel_holds_every_source_file_and_the_licence(built, clone):
    names = set(members(next(built.glob("*.whl"))))
    assert files_in(clone / "src") <= names
    assert {"evensplit/py.typed", "evensplit/__init__.pyi"} <= names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


@WHEEL
def test_a_connection_would_be_noticed(tmp_path):
    user = User(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        user.call(sys.executable, "-c", code, status=1)
    assert user.network_attempts()
