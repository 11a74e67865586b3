"""The compact table, which a run need not store if all its nodes share one process."""

from typing import Any

from evensplit.columns.binning import MANY_COLUMNS
from evensplit.datasets.records import RecordDataset
from evensplit.history.store.run_folder import MOST_TABLE_BYTES
from evensplit.model.compact import CompactTable

ROWS_WORTH_STORING = 500_000
"""A larger table would be most of what each rerun adds to the disk."""


class CompactTableDataset(RecordDataset):
    stays_in_process = False
    """Whether all nodes run in this process. Set by the hooks, and cleared by pickling."""

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"stays_in_process": False}

    def save(self, data: CompactTable) -> None:
        is_large = data.n_rows > ROWS_WORTH_STORING or len(data.variables.columns) > MANY_COLUMNS
        sketches = (cells.nbytes for own in data.sketches.values() for cells in own.values())
        if self.stays_in_process and (is_large or sum(sketches) > MOST_TABLE_BYTES):
            self._saved = data
        else:
            super().save(data)
