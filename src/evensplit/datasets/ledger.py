"""One table of the ledger, as plain Parquet with checksums."""

import pyarrow as pa
import pyarrow.parquet as pq
from kedro_datasets._typing import TablePreview

from evensplit.datasets.base import PREVIEW_ROWS, StoredDataset, preview_of
from evensplit.history.ledger.entries import coded_columns


class LedgerDataset(StoredDataset):
    def load(self) -> pa.Table:
        with self._open() as file:
            return pq.ParquetFile(file).read()

    def save(self, data: pa.Table) -> None:
        coded, packed = coded_columns(data.schema), set(data.column_names) - {"content_hash"}
        with self._create() as file:
            pq.write_table(
                data,
                file,
                store_schema=False,  # So that every reader sees the subsets as plain text.
                use_dictionary=[*coded, "labels_hash"],
                compression=dict.fromkeys(packed, "zstd"),
                write_statistics=coded,
                write_page_checksum=True,
            )

    def preview(self) -> TablePreview:
        with self._open() as file:
            stored = pq.ParquetFile(file)
            head = next(stored.iter_batches(PREVIEW_ROWS), stored.schema_arrow.empty_table())
        return preview_of(head.to_pandas())
