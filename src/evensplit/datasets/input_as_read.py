"""The input dataset for Kedro-Viz, which previews only files that the shown run read."""

from typing import Any

from kedro_datasets._typing import TablePreview

from evensplit.datasets.base import preview_of
from evensplit.datasets.partitions import InputDataset
from evensplit.errors import InputError
from evensplit.history.sources import choose_partitions


class InputAsReadDataset(InputDataset):
    """The input dataset, with a preview limited to files that a run read and that are unchanged."""

    def __init__(
        self, *, checksums: dict[str, str], patterns: list[str] | None, **rest: Any
    ) -> None:
        super().__init__(**rest)
        self._checksums, self._patterns = checksums, patterns

    def preview(self) -> TablePreview:
        chosen: list[Any] = choose_partitions(self.load(), self._patterns)
        for partition in chosen:
            checksum = self._checksums.get(partition.name)
            if checksum and checksum == partition.checksum() and len(frame := partition()):
                return preview_of(frame)
        raise InputError("The input has changed since the run.")
