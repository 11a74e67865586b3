"""Datasets that store the ledger (the record of rows' and groups' subsets) as Parquet files."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from kedro_datasets._typing import TablePreview

from evensplit.datasets.base import PREVIEW_ROWS, StoredDataset, preview_of
from evensplit.history.ledger.entries import Part
from evensplit.history.store.ledger_files import files_at, part_name, write_entries
from evensplit.inputs.storage import share_file
from evensplit.workers import run_each


class _PartsDataset(StoredDataset):
    def _save_part(self, part: Part, folder: str = "") -> None:
        name = folder + part_name(part.start)
        if part.url:
            share_file(part.url, f"{self._url}/{name}", self._credentials)
        else:
            with self._create(name) as file:
                write_entries(part.entries, file)


class RememberedDataset(_PartsDataset):
    """Stores published texts, images and embeddings in the form used to find later copies.

    It loads as one table for each of those kinds.
    """

    def load(self) -> dict[str, pa.Table]:
        fs, path = self._locate()
        kinds = {file.split("/")[-2] for file in fs.find(path)}
        return {
            kind: pa.concat_tables([_read(fs, file) for file in files_at(fs, f"{path}/{kind}")])
            for kind in sorted(kinds)
        }

    def save(self, data: dict[str, Sequence[Part]]) -> None:
        for kind, parts in data.items():
            run_each(partial(self._save_part, folder=f"{kind}/"), parts)


class LedgerDataset(_PartsDataset):
    """A Parquet table, in one file or a folder of parts. It always loads as one table."""

    def load(self) -> pa.Table:
        fs, path = self._locate()
        return pa.concat_tables([_read(fs, file) for file in files_at(fs, path)])

    def save(self, data: pa.Table | list[Part]) -> None:
        if isinstance(data, list) and (len(data) > 1 or data[0].url):
            run_each(self._save_part, data)
        else:
            with self._create() as file:
                write_entries(data[0].entries if isinstance(data, list) else data, file)

    def preview(self) -> TablePreview:
        fs, path = self._locate()
        with fs.open(next(iter(files_at(fs, path))), "rb") as file:
            stored = pq.ParquetFile(file)
            head = next(stored.iter_batches(PREVIEW_ROWS), stored.schema_arrow.empty_table())
        return preview_of(head.to_pandas())


def _read(fs: Any, path: str) -> pa.Table:
    with fs.open(path, "rb") as file:
        return pq.ParquetFile(file).read()
