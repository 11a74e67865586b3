"""A ledger's table on disk: one Parquet file, or a folder of them under the same name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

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
from evensplit.workers import run_each

_PART = re.compile(r"/(\d{12})\.parquet$")
_INDEX = pa.schema({"hash": pa.uint64(), "subset": ROWS.field("subset").type})


def part_name(start: int) -> str:
    """The file name of the part whose first entry is number `start`."""
    return f"{start:012}.parquet"


def files_at(fs: Any, path: str) -> dict[str, int]:
    """The table's files in order, each with the number of entries before it."""
    fs.invalidate_cache(path)
    found = filter(None, map(_PART.search, sorted(fs.find(path))))
    return {part.string: int(part[1]) for part in found} or {path: 0}


def ledgers_among(names: Iterable[str]) -> list[str]:
    """The ledger files among these paths in a run's folder."""
    return [name for name in names if _PART.sub("", name) in (ROW_LEDGER, GROUP_LEDGER)]


def write_entries(entries: pa.Table, file: Any) -> None:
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


def read_ledger(run: RunFolder, manifest: Manifest, present: Present | None) -> Ledger:
    """Read the ledger part by part, sharing columns with the `present` rows to save memory."""

    def read_part(file: tuple[str, int]) -> Part:
        path, start = file
        entries = _read_entries(run, path, ROWS)
        url: str | None = run.url(path.removeprefix(f"{run.path()}/"))
        if "partition" not in entries.column_names:  # Of release 0.1.0, so it is not shared.
            places = partition_column(manifest.partition_rows, len(entries))
            entries, url = entries.append_column("partition", places), None
        if "id_hash" not in entries.column_names:  # Of format 1 or 2.
            entries, url = entries.append_column("id_hash", no_ids(len(entries))), None
        part = Part(start, entries.select(ROWS.names).cast(ROWS), url)
        return present.recognise(part) if present else part

    with readable(run, ROW_LEDGER):
        parts = run_each(read_part, list(files_at(run.output.fs, run.path(ROW_LEDGER)).items()))
        rows = pa.concat_tables([part.entries for part in parts])
        if len(rows) != manifest.ledger_rows:
            raise ValueError(f"it has {len(rows):,} rows, not {manifest.ledger_rows:,}")
    with readable(run, GROUP_LEDGER):
        groups = (
            _read_entries(run, run.path(GROUP_LEDGER), GROUPS).select(GROUPS.names).cast(GROUPS)
        )
    recognised = [part for part in parts if part.new_start is not None]
    return Ledger(rows, groups, manifest.partition_rows, recognised)


def read_remembered(run: RunFolder, names: Iterable[str]) -> dict[str, Remembered]:
    """Read the stored hashes for each kind of link. Values are read only when needed."""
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
