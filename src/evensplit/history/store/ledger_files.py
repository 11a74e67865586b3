"""Reads and writes the ledger's tables, each one Parquet file or a folder of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import pyarrow as pa
import pyarrow.parquet as pq

from evensplit.history.ledger.entries import (
    GROUPS,
    ROWS,
    Ledger,
    Part,
    coded_columns,
    no_ids,
    partition_column,
)
from evensplit.history.ledger.parts import ONE_FILE_ENTRIES, Present
from evensplit.history.ledger.remembered import VALUE, Remembered
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.names import GROUP_LEDGER, ROW_LEDGER
from evensplit.history.store.run_folder import RunFolder, readable
from evensplit.inputs.storage import for_arrow
from evensplit.model.buffers import plain
from evensplit.model.compact import partition_slices
from evensplit.workers import run_each

_PART = re.compile(r"/(\d{12})\.parquet$")
_INDEX = pa.schema({"hash": pa.uint64(), "subset": ROWS.field("subset").type})


def part_name(start: int) -> str:
    """The file name for the chunk of a stored table that begins at row `start`."""
    return f"{start:012}.parquet"


def files_at(fs: Any, path: str) -> dict[str, int]:
    """List the Parquet files of the ledger table at `path`, each with its first entry's index."""
    fs.invalidate_cache(path)
    found = filter(None, map(_PART.search, sorted(fs.find(path))))
    return {part.string: int(part[1]) for part in found} or {path: 0}


def ledgers_among(names: Iterable[str]) -> list[str]:
    """Return those of a run's file paths that hold its record of rows' and groups' subsets."""
    return [name for name in names if _PART.sub("", name) in (ROW_LEDGER, GROUP_LEDGER)]


def write_entries(entries: pa.Table, file: Any) -> None:
    """Write ledger entries to an open file as Parquet."""
    if VALUE in entries.column_names and pa.types.is_dictionary(entries[VALUE].type):
        entries = entries.drop_columns(VALUE).append_column(VALUE, plain(entries[VALUE]))
    coded = coded_columns(entries.schema)
    packed = set(entries.column_names) - {"content_hash", "id_hash"}  # Hashes do not shrink.
    with for_arrow(file) as sink:
        pq.write_table(
            entries,
            sink,
            store_schema=False,  # So that every reader sees the subsets as plain text.
            use_dictionary=[*coded, "labels_hash"],
            compression="zstd" if VALUE in entries.column_names else dict.fromkeys(packed, "zstd"),
            write_statistics=False,
            write_page_checksum=True,
        )


@dataclass(frozen=True)
class LedgerFiles:
    """Reads a published run's ledger (its record of each row's subset), whole or by partition."""

    run: RunFolder
    partitions: Mapping[str, int]
    n_entries: int
    row_files: Mapping[str, int]
    group_files: Mapping[str, int]
    _last: dict[str, Part] = field(default_factory=dict)
    """The file that was read last, since many small partitions may lie in one."""

    @classmethod
    def of(cls, run: RunFolder, manifest: Manifest) -> "LedgerFiles":
        rows, groups = (files_at(run.output.fs, run.path(it)) for it in (ROW_LEDGER, GROUP_LEDGER))
        return cls(run, manifest.partition_rows, manifest.ledger_rows, rows, groups)

    def read(self, present: Present | None) -> Ledger:
        """Read the whole ledger. Unchanged parts share columns with `present`, to save memory."""
        read = self._part if present is None else lambda path: present.recognise(self._part(path))
        parts = run_each(read, list(self.row_files))
        groups = self.all_groups()
        recognised = [part for part in parts if part.new_start is not None]
        return Ledger(
            pa.concat_tables(it.entries for it in parts), groups, self.partitions, recognised
        )

    def of_partition(self, name: str) -> pa.Table:
        rows = self._places.get(name, slice(0, 0))
        return self._between(rows.start, rows.stop)

    def absent(self) -> pa.Table:
        """Read the ledger's entries for rows that were no longer in the run's input."""
        return self._between(sum(self.partitions.values()), self.n_entries)

    def url_of(self, partition: str) -> str:
        """The URL of this partition's ledger file. In a very large table, each has its own."""
        start = self._places[partition].start
        return self._url(next(path for path, first in self.row_files.items() if first == start))

    @property
    def n_group_parts(self) -> int:
        return len(self.group_files)

    def groups(self, part: int) -> pa.Table:
        with readable(self.run, GROUP_LEDGER):
            entries = _read_entries(self.run, list(self.group_files)[part], GROUPS)
            return entries.select(GROUPS.names).cast(GROUPS)

    def all_groups(self) -> pa.Table:
        return pa.concat_tables(map(self.groups, range(self.n_group_parts)))

    @cached_property
    def _places(self) -> dict[str, slice]:
        return partition_slices(self.partitions)

    @cached_property
    def _ends(self) -> dict[str, int]:
        return dict(
            zip(self.row_files, [*list(self.row_files.values())[1:], self.n_entries], strict=True)
        )

    def _url(self, path: str) -> str:
        return self.run.url(path.removeprefix(f"{self.run.path()}/"))

    def _between(self, start: int, stop: int) -> pa.Table:
        found = [ROWS.empty_table()]
        for path, first in self.row_files.items():
            if max(first, start) < min(self._ends[path], stop):
                part = self._last.get(path) or self._part(path)
                if self._ends[path] > stop:
                    self._last.clear()
                    self._last[path] = part
                found.append(part.entries[max(start - first, 0) : stop - first])
        return pa.concat_tables(found)

    def _part(self, path: str) -> Part:
        start, url = self.row_files[path], cast(str | None, self._url(path))
        with readable(self.run, ROW_LEDGER):
            entries = _read_entries(self.run, path, ROWS)
            if len(entries) != (expected := self._ends[path] - start):
                raise ValueError(f"it has {len(entries):,} rows, not {expected:,}")
            if "partition" not in entries.column_names:  # Of release 0.1.0, so it is not shared.
                places = partition_column(self.partitions, len(entries))
                entries, url = entries.append_column("partition", places), None
            if "id_hash" not in entries.column_names:  # Of format 1 or 2.
                entries, url = entries.append_column("id_hash", no_ids(len(entries))), None
            return Part(start, entries.select(ROWS.names).cast(ROWS), url)


def read_remembered(run: RunFolder, names: Iterable[str]) -> dict[str, Remembered]:
    """Read the hashes of the texts, images and embeddings that a run stored, by kind.

    The values themselves are read only when needed.
    """
    parts, name_of = defaultdict(list), {}
    for name in sorted(names):
        _, kind, file = name.split("/")
        with readable(run, name):
            index = _read_entries(run, run.path(name), _INDEX, _INDEX.names).cast(_INDEX)
        parts[kind].append(Part(int(file.partition(".")[0]), index, run.url(name)))
        name_of[run.url(name)] = name

    def read_values(part: Part) -> pa.ChunkedArray:
        with readable(run, name := name_of[str(part.url)]):
            return _read_entries(run, run.path(name), _INDEX, [VALUE])[VALUE]

    return {kind: Remembered(own, read_values) for kind, own in parts.items()}


def _read_entries(
    run: RunFolder, path: str, schema: pa.Schema, columns: list[str] | None = None
) -> pa.Table:
    with run.output.fs.open(path) as file, for_arrow(file) as source:
        coded = set(coded_columns(schema)) & set(pq.read_schema(source).names)
        options = {"read_dictionary": list(coded), "page_checksum_verification": True}
        stored = pq.ParquetFile(source, binary_type=pa.large_binary(), pre_buffer=False, **options)
        return stored.read(columns, use_threads=stored.metadata.num_rows > ONE_FILE_ENTRIES / 2)
