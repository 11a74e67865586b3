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
        coded = coded_columns(data.schema)
        with self._create() as file:
            # Without Arrow's own schema, every reader sees the subsets as plain text.
            pq.write_table(
                data, file, store_schema=False, use_dictionary=coded, write_page_checksum=True
            )

    def preview(self) -> TablePreview:
        with self._open() as file:
            stored = pq.ParquetFile(file)
            head = next(stored.iter_batches(PREVIEW_ROWS), stored.schema_arrow.empty_table())
        return preview_of(head.to_pandas())
