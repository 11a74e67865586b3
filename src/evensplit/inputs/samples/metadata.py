"""Reads and writes the metadata.csv or .jsonl of a Hugging Face image or audio folder."""

import csv
import io
import json
import posixpath
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import Layout, Sample
from evensplit.inputs.samples.paths import FileFinder, base_of, extension_of, medium_of, parent_of
from evensplit.inputs.tables.lines import read_lines
from evensplit.inputs.tables.table_file import TableFile
from evensplit.inputs.tables.values import parse_json, typed_column
from evensplit.options.reading import ReadOptions

FILE_NAME = "file_name"
CSV, JSONL = "metadata.csv", "metadata.jsonl"

_PROBES = 50
"""The rows checked to find the columns of file names. More copes with sparser ones, slowly."""

Record = dict[str, Any]


class Metadata(NamedTuple):
    files: list[str]
    file_columns: list[str]
    records: dict[str, Record]
    """The metadata row of each image or recording, with file names rewritten as input paths."""
    unmatched: list[str]
    """The metadata's file names for which no file exists."""

    @property
    def name(self) -> str:
        return JSONL if JSONL in {base_of(file).lower() for file in self.files} else CSV


def read_metadata(
    folder: Folder, names: Collection[str], media: Collection[str], options: ReadOptions
) -> Metadata | None:
    """Read the metadata.csv and metadata.jsonl files among `names`, and match their rows to files.

    `media` are the images or recordings. Returns None if under a quarter of them have a row, or if
    one has several, as with a row per box: the table itself is then the input to split.
    """
    files = sorted(name for name in names if base_of(name).lower() in (CSV, JSONL))
    columns: dict[str, None] = {}
    found, mains = Metadata([], [], {}, []), set(media)
    for file in files:
        records, lookup = _records(folder, file, options), _Lookup(parent_of(file), names)
        own = lookup.file_columns(records)
        if not (main := next((it for it in own if own[it] in mains), None)):
            continue
        columns |= dict.fromkeys([main, *own])
        found.files.append(file)
        for record in records:
            paths = {it: path for it in own if (path := lookup.find(record.get(it)))}
            if main not in paths:
                found.unmatched.append(f"{record.get(main)} ({file})")
            elif paths[main] in found.records:
                return None
            else:
                # An id without a suffix stays true wherever the file goes.
                whole = {it: to for it, to in paths.items() if _has_suffix(record[it], to)}
                found.records[paths[main]] = record | whole
    # The other files may be masks and the like, but a list of a few is a stray.
    is_listing = found.records and 4 * len(found.records) >= len(mains)
    return found._replace(file_columns=list(columns)) if is_listing else None


def _has_suffix(cell: Any, path: str) -> bool:
    return extension_of(str(cell).strip()) == extension_of(path)


class _Lookup:
    """Resolves the file names in a metadata table in `folder` to the paths of existing files."""

    def __init__(self, folder: str, names: Collection[str]) -> None:
        self._folder, self._names = folder, names
        self._finder: FileFinder | None = None

    def find(self, cell: Any) -> str | None:
        if not isinstance(cell, str | int):
            return None
        text = str(cell).strip().replace("\\", "/")
        if (path := posixpath.normpath(posixpath.join(self._folder, text))) in self._names:
            return path
        if self._finder is None:
            within = f"{self._folder}/".lstrip("/")
            self._finder = FileFinder(name for name in self._names if name.startswith(within))
        found = self._finder.named_by(text)
        found = found if len(found) == 1 else list(filter(medium_of, found))
        return found[0] if len(found) == 1 else None

    def file_columns(self, records: Sequence[Record]) -> dict[str, str]:
        """Map each metadata column whose values mostly name existing files to one such file's path.

        `file_name` comes first. A column of names without extensions counts only if no column has
        them, and then only the first such column.
        """
        probes = records[:: len(records) // _PROBES + 1]
        paths: dict[str, str] = {}
        ids: dict[str, str] = {}
        for column in dict.fromkeys(name for record in probes for name in record):
            cells = [it[column] for it in probes if it.get(column) is not None]
            found = {path: cell for cell in cells if (path := self.find(cell))}
            if 2 * len(found) > len(cells):
                path, cell = next(iter(found.items()))
                (paths if _has_suffix(cell, path) else ids)[column] = path
        # Numbers can pass for the names of numbered files, so only one column of ids is trusted.
        columns = paths or dict(list(ids.items())[:1])
        return dict(sorted(columns.items(), key=lambda item: item[0] != FILE_NAME))


def _records(folder: Folder, name: str, options: ReadOptions) -> list[Record]:
    file = TableFile.at(folder.address(name), folder.storage_options, options, name)
    table = file.read().table  # This also refuses a bad line, by its number.
    if extension_of(name) == "csv":
        return table.to_pylist()
    lines = (line for block in read_lines(file) for line in block.text.to_pylist())
    return [parse_json(line) for line in lines if line.strip()]


def metadata_columns(samples: Sequence[Sample]) -> dict[str, pa.Array]:
    names = dict.fromkeys(name for sample in samples for name in sample.cells)
    return {name: typed_column([sample.cells.get(name) for sample in samples]) for name in names}


def metadata_file(layout: Layout, samples: Sequence[Sample]) -> dict[str, str]:
    """Return a subset's Hugging Face metadata file as {file name: text}, or {} if it needs none.

    It needs one if the input had one, or if Hugging Face would otherwise take paired files, such as
    masks, for a class.
    """
    pictured = [it for it in layout.sides if any(medium_of(s.sides.get(it, "")) for s in samples)]
    if not samples or not (layout.metadata or (pictured and not layout.fixed_folders)):
        return {}
    records = [_record_of(sample, layout, pictured) for sample in samples]
    if layout.metadata != CSV:
        return {JSONL: "".join(json.dumps(it, ensure_ascii=False) + "\n" for it in records)}
    names = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.DictWriter(text := io.StringIO(), names, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return {CSV: text.getvalue()}


def _record_of(sample: Sample, layout: Layout, pictured: Sequence[str]) -> Record:
    listed = [sample.cells.get(column) for column in layout.file_columns]
    sides = {f"{it}_{FILE_NAME}": sample.sides.get(it) for it in pictured}
    if layout.metadata:
        return {**sample.cells, FILE_NAME: sample.path} | {
            column: path for column, path in sides.items() if path and path not in listed
        }
    label = {layout.folder_column: sample.label} if sample.label else {}
    return {FILE_NAME: sample.path} | sides | label
