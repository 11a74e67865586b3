import itertools

import pytest

from evensplit.inputs.tables.table_file import TableFile
from evensplit.options.reading import ReadOptions


@pytest.fixture(scope="session")
def new_path(tmp_path_factory):
    """Gives unused paths. It serves the whole session, so that property tests can share it."""
    folder, numbers = tmp_path_factory.mktemp("files"), itertools.count()
    return lambda name: folder / f"{next(numbers)}-{name}"


@pytest.fixture(scope="session")
def saved(new_path):
    """Saves text or bytes under a name, and gives the file."""

    def save(content, name="data.csv", **load_args):
        path = new_path(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return TableFile.at(path, read_options=ReadOptions.of(**load_args), name=name)

    return save


@pytest.fixture(scope="session")
def subset(new_path):
    """Writes some of a file's rows, and gives the new file's path."""

    def write(file, rows):
        folder = new_path("run")
        (path,) = file.write(str(folder), {"train": rows})
        return folder / path

    return write
