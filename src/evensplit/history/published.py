"""The run that CURRENT names, opened for reading."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evensplit.errors import InputError, suggestion
from evensplit.files.formats import format_of
from evensplit.files.table_file import TableFile, joint_frame
from evensplit.history.ledger import GROUPS, ROWS, Ledger, coded_columns
from evensplit.history.manifest import FORMAT_VERSION, Manifest
from evensplit.history.output_folder import CURRENT, OutputFolder
from evensplit.history.run_folder import RunFolder, runs_in
from evensplit.options.reading import ReadOptions

MANIFEST = "manifest.json"
ROW_LEDGER = "assignments.parquet"
GROUP_LEDGER = "groups.parquet"


@dataclass(frozen=True)
class PublishedRun:
    folder: RunFolder
    manifest: Manifest

    def ledger(self) -> Ledger:
        ledger = Ledger(self._table(ROW_LEDGER, ROWS), self._table(GROUP_LEDGER, GROUPS))
        with _readable(self.folder, ROW_LEDGER):
            self._require_ledger_length(len(ledger.rows))
        return ledger

    def is_whole(self) -> bool:
        """Whether the subsets' files are all there. A damaged ledger is an error."""
        with self._parquet(ROW_LEDGER) as stored:
            self._require_ledger_length(stored.metadata.num_rows)
        subsets, partitions = self.manifest.subset_rows, self.manifest.partition_rows
        expected = {f"{subset}/{partition}" for subset in subsets for partition in partitions}
        return expected <= set(self.folder.files())

    def subsets(self) -> dict[str, list[TableFile]]:
        return {subset: self.files_of(subset) for subset in self.manifest.subset_rows}

    def files_of(self, subset: str) -> list[TableFile]:
        if subset not in self.manifest.subset_rows:
            hint = suggestion(subset, self.manifest.subset_rows)
            raise InputError(
                f"The run published in {self.folder.output.url} has no {subset!r}. {hint}"
            )
        options = ReadOptions.of(**self.manifest.sources.reading["load_args"]).for_outputs()
        return [
            TableFile.at(
                self.folder.url(subset, name), self.folder.output.storage_options, options, name
            )
            for name in self.manifest.partition_rows
        ]

    def frames(self) -> dict[str, pd.DataFrame]:
        """Every subset, with the same columns and types."""
        return self._frames(list(self.manifest.subset_rows))

    def frame_of(self, subset: str) -> pd.DataFrame:
        # Only Parquet says what its columns hold. In other files the other subsets have a say.
        is_typed = all(format_of(it.name, it.options) == "parquet" for it in self.files_of(subset))
        return (self._frames([subset]) if is_typed else self.frames())[subset]

    def _frames(self, subsets: list[str]) -> dict[str, pd.DataFrame]:
        texts = [
            column.name
            for column in self.manifest.roles.columns
            if column.role in ("key", "group") or column.kind == "tags"
        ]
        whole = joint_frame([file for name in subsets for file in self.files_of(name)], texts)
        bounds = [0, *accumulate(self.manifest.subset_rows[name] for name in subsets)]
        if len(whole) != bounds[-1]:
            raise InputError(
                f"The subsets in {self.folder.url()} have {len(whole):,} rows, but {bounds[-1]:,} "
                "were published. Delete the damaged files, and run the split again."
            )
        parts = (whole.iloc[start:stop] for start, stop in pairwise(bounds))
        return {
            name: part if any(part.index.names) else part.reset_index(drop=True)
            for name, part in zip(subsets, parts, strict=True)
        }

    def _table(self, name: str, schema: pa.Schema) -> pa.Table:
        with self._parquet(name, read_dictionary=coded_columns(schema)) as stored:
            return stored.read().select(schema.names).cast(schema)

    @contextmanager
    def _parquet(self, name: str, **options: Any) -> Iterator[pq.ParquetFile]:
        fs, path = self.folder.output.fs, self.folder.path(name)
        with _readable(self.folder, name), fs.open(path) as file:
            yield pq.ParquetFile(file, page_checksum_verification=True, **options)

    def _require_ledger_length(self, rows: int) -> None:
        if rows != self.manifest.ledger_rows:
            raise ValueError(f"it has {rows:,} rows, not {self.manifest.ledger_rows:,}")


def open_published(output: OutputFolder) -> PublishedRun | None:
    """None only if nothing was ever published here: damage is an error, never a fresh start."""
    run_id = output.current_id()
    if run_id is None:
        published = next((run for run, state in runs_in(output) if state.published), None)
        # Looking again tells a lost file from a first run that has just been published.
        if (run_id := output.current_id()) is None:
            if published is None:
                return None
            raise InputError(
                f"{output.url_of(CURRENT)} is missing, though a run was published there. Write "
                f"{published.id} into it, or choose another output folder."
            )
    folder = RunFolder(output, run_id)
    with _readable(folder, MANIFEST):
        content = json.loads(output.fs.cat_file(folder.path(MANIFEST)))
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder.url(MANIFEST)} has format version {content['format_version']}, newer "
                f"than this evensplit reads ({FORMAT_VERSION}). Upgrade evensplit."
            )
        return PublishedRun(folder, Manifest.model_validate(content))


def require_published(output: OutputFolder) -> PublishedRun:
    if published := open_published(output):
        return published
    raise InputError(
        f"No run is published in {output.url}: it has no {CURRENT} file. "
        "Give the output folder of a run that has finished."
    )


@contextmanager
def _readable(folder: RunFolder, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError) else str(error)
        raise InputError(
            f"Cannot read {folder.url(name)} ({cause.partition(chr(10))[0]}). Without it, "
            "published rows could move. Restore it, or choose another output folder."
        ) from None
