"""Lists the files of an input, and decides which of them are data to split."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError, some_of, without_queries
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import input_kinds
from evensplit.inputs.lakehouses import refuse_lakehouse_tables
from evensplit.inputs.partition import Partition
from evensplit.inputs.samples.copy_index import EarlierRun, indexed_subsets
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.recognition import recognise
from evensplit.inputs.samples.sample_set import SampleSet
from evensplit.inputs.samples.strays import are_strays, possible_tables
from evensplit.inputs.storage import StorageOptions, describe, locate, suffix_of
from evensplit.inputs.tables.formats import (
    ADVICE,
    OPEN_SUFFIXES,
    format_of,
    holds_records,
    module_for,
)
from evensplit.inputs.tables.formats.json_text import is_other_json
from evensplit.inputs.tables.table_file import TableFile
from evensplit.inputs.urls import inside
from evensplit.model.column_names import fold
from evensplit.options.reading import ReadOptions

OUTPUT_MARKER = ".evensplit"
"""A folder that holds this file is an output, and is never read as part of an input."""

# Other names with an underscore may be data: labelling tools write "_annotations.coco.json".
_HOUSEKEEPING = re.compile(
    r"\.(?!hoodie).*|~\$.*|_SUCCESS|_temporary|_(common_|spark_)?metadata|_(committed|started)_.*"
    r"|_checkpoints?|__MACOSX|__pycache__|.*_\$folder\$|Thumbs\.db|desktop\.ini",
    re.DOTALL,
)
_NOT_DATA = re.compile(
    r"(^|/)(checkpoints?/|(readme|licen[cs]e|notice|changelog|checkpoint)(\.txt)?$)", re.IGNORECASE
)

Entries = dict[str, dict[str, Any]]
"""Details of files, by their path relative to the input."""


class Listed(dict[str, Any]):
    """Partitions by name. The attribute `skipped` lists the input folder's other files."""

    skipped: Sequence[str] = ()


@dataclass(frozen=True)
class Listing:
    files: Sequence[Partition]
    """Sorted by name."""
    skipped: list[str]
    """Files in the input that were not taken as partitions."""
    warnings: Sequence[str] = ()


def find_partitions(
    url: str | os.PathLike[str],
    storage_options: StorageOptions = None,
    read_options: ReadOptions | None = None,
    exclude: Sequence[str | os.PathLike[str]] = (),
    earlier_run: Callable[[], EarlierRun] = EarlierRun,
) -> Listing:
    """List the parts of the input at `url`: its table files, or one set of images or audio.

    A folder is searched at any depth, leaving out the folders in `exclude`. `earlier_run` loads the
    last published run's records, and is called only if images or audio are found.
    """
    url, options = os.fspath(url), read_options or ReadOptions()
    for kind in input_kinds():
        if partitions := kind.find(Location(url, storage_options, options)):
            return Listing(partitions, [])
    filesystem, root = locate(url, storage_options)
    shown = without_queries(url)
    try:
        if describe(filesystem, root)["type"] != "directory":
            file = TableFile.at(url, storage_options, options)
            module_for(file)
            return Listing([file], [])
        list_folder = _local_entries if isinstance(filesystem, LocalFileSystem) else _remote_entries
        entries = list_folder(filesystem, root, [os.fspath(path) for path in exclude])
        refuse_lakehouse_tables(filesystem, root, entries)
    except FileNotFoundError:
        expired = ", or its signature has expired" if shown != url else ""
        raise InputError(f"The input {shown} does not exist{expired}.") from None
    except OSError as error:
        raise InputError(without_queries(f"Cannot list the input {url}: {error}")) from None
    base = url if "://" in url else root
    folder = Folder(base, storage_options)
    if samples := _sample_listing(folder, entries, options, earlier_run):
        return samples
    files = _tables(folder, entries, options)
    skipped = sorted(entries.keys() - {file.name for file in files})
    if not files:
        found = f", only {some_of(skipped)}" if skipped else ""
        raise InputError(f"The input {shown} holds no table, image or recording{found}. {ADVICE}")
    return Listing([file.stamped(entries[file.name]) for file in files], skipped)


def _sample_listing(
    folder: Folder, entries: Entries, options: ReadOptions, earlier_run: Callable[[], EarlierRun]
) -> Listing | None:
    """List a folder as one data set of images or audio, if that is what it holds.

    Returns None if it has no such media, or if tables in it are the data to split. If it could be
    either, a rerun chooses as the last published run did. `entries` has each file's details, by
    relative path.
    """
    sizes = {name: it.get("size", 0) for name, it in entries.items() if it["type"] != "other"}
    if (found := recognise(folder, sizes, options)) is None:
        return None
    earlier = earlier_run()
    # The tables of a published run are its ledgers and reports.
    if not ((has_samples := earlier.has_samples) or indexed_subsets(folder)):
        are_asked_for = has_samples is False or options.format
        if are_asked_for and found.layout.metadata:
            return None
        if are_asked_for or found.layout.folder_column == "label":
            tables = _tables(
                folder, {it: entries[it] for it in possible_tables(found, sizes)}, options
            )
            if tables and (are_asked_for or not are_strays(tables, found, sizes)):
                return None
    samples = SampleSet(folder, found.layout, found.samples, earlier, found.others)
    return Listing([samples], found.skipped, found.warnings)


def _without_stray_records(files: list[TableFile]) -> list[TableFile]:
    """Drop JSON arrays, such as class lists, that lack half or more of the other tables' columns.

    The smallest other table is the one compared. If there is none, nothing is dropped.
    """
    arrays = [it for it in files if holds_records(it)]
    others = [it for it in files if it not in arrays and not _is_plain_text(it)] if arrays else []
    if not others:
        return files
    columns = _columns_of(min(others, key=lambda file: file.size))
    return [
        it for it in files if it not in arrays or len(columns & _columns_of(it)) > len(columns) / 2
    ]


def _columns_of(file: TableFile) -> set[str]:
    return set(map(fold, file.read().table.column_names))


def _tables(folder: Folder, entries: Entries, options: ReadOptions) -> list[TableFile]:
    """Select the folder's table files, leaving out JSON metadata and plain text beside tables."""
    files = [
        TableFile(name, inside(folder.url, name), it["size"], "", options, folder.storage_options)
        for name, it in sorted(entries.items())
        if it["type"] == "file" and format_of(name, options) and not _NOT_DATA.search(name)
    ]
    files = [
        file
        for file in files
        if format_of(file.name, file.options) != "coco"
        or not is_other_json(file, module_for(file).is_table)
    ]
    files = _without_stray_records(files)
    return [it for it in files if it.options.format or not _is_plain_text(it)] or files


def _is_plain_text(file: TableFile) -> bool:
    return OPEN_SUFFIXES.get(suffix_of(file.name)) == "csv"


def _remote_entries(filesystem: AbstractFileSystem, root: str, exclude: list[str]) -> Entries:
    """List a remote folder's files, with their details, leaving out outputs and system files.

    The whole tree is listed at once, which takes an object store only a few requests.
    """
    prefix = root.rstrip("/") + "/"
    filesystem.invalidate_cache()
    found = filesystem.find(root, detail=True)
    outputs = [filesystem._strip_protocol(url).rstrip("/") + "/" for url in exclude if "://" in url]
    outputs += [p.removesuffix(OUTPUT_MARKER) for p in found if p.endswith(f"/{OUTPUT_MARKER}")]
    nested = tuple(path for path in outputs if not prefix.startswith(path))
    return {
        name: details
        for path, details in found.items()
        if (name := path.removeprefix(prefix))
        and not name.endswith("/")
        and not f"{path}/".startswith(nested)
        and not any(map(_HOUSEKEEPING.fullmatch, name.split("/")))
    }


def _local_entries(filesystem: AbstractFileSystem, root: str, exclude: list[str]) -> Entries:
    """List a local folder's files, with their details, leaving out outputs and system files.

    Symlinks are followed. If several paths lead to one file, all but one get the type "duplicate".
    """
    real_root = os.path.join(os.path.realpath(root), "")
    local = (locate(url, None)[1] for url in exclude if "://" not in url.removeprefix("file://"))
    outputs = (os.path.join(os.path.realpath(path), "") for path in local)
    nested = tuple(path for path in outputs if not real_root.startswith(path))
    found = list(_walk(real_root, "", nested, (real_root,)))
    entries: Entries = {}
    seen = set()
    for name, real in sorted(found, key=lambda pair: (pair[1] != real_root + pair[0], pair)):
        if real in seen:
            entries[name] = {"type": "duplicate"}
        elif os.path.exists(real):
            entries[name] = describe(filesystem, real)
        else:
            entries[name] = {"type": "file", "size": 0, "mtime": "-"}  # Reading refuses the link.
        seen.add(real)
    return entries


def _walk(
    folder: str, prefix: str, outputs: tuple[str, ...], ancestors: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    """Yield `prefix` plus the relative path, and the real path, of each file under `folder`.

    System files, output folders and the paths in `outputs` are skipped. Symlinks are followed,
    unless they lead back to or above one of `ancestors`, the folders being walked.
    """
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not _HOUSEKEEPING.fullmatch(entry.name)]
    for entry in entries:
        real = os.path.realpath(entry) if entry.is_symlink() else entry.path
        as_folder = os.path.join(real, "")
        if as_folder.startswith(outputs):
            continue
        if not entry.is_dir():
            yield prefix + entry.name, real
        elif not (
            any(ancestor.startswith(as_folder) for ancestor in ancestors)
            or os.path.exists(as_folder + OUTPUT_MARKER)
        ):
            yield from _walk(as_folder, f"{prefix}{entry.name}/", outputs, (*ancestors, as_folder))
