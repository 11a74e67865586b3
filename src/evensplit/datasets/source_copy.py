"""Another project's tables, kept as Parquet files in the output folder."""

from typing import Any

from evensplit.datasets.base import StoredDataset
from evensplit.history.source_copy import copy_source
from evensplit.inputs.kind import Location
from evensplit.inputs.kinds import find_written
from evensplit.inputs.partition import Partition


class SourceCopyDataset(StoredDataset):
    """Saves a host project's dataset `source` as Parquet files, and loads those as partitions."""

    def __init__(self, *, source: str, **rest: Any) -> None:
        super().__init__(**rest)
        self._source, self._folder = source, Location(self._url, self._credentials)

    def load(self) -> dict[str, Partition]:
        if partitions := find_written(self._folder):
            return partitions
        raise FileNotFoundError(
            f"{self._source!r} has not been copied yet. Run the whole pipeline."
        )

    def save(self, data: Any) -> None:
        copy_source(data, f"The dataset {self._source!r}", self._folder)

    def _exists(self) -> bool:
        """Always False, so that `--only-missing-outputs` cannot split an old copy."""
        return False


class SubsetCopiesDataset(StoredDataset):
    """Parquet copies of the subsets to audit. `sources` names each subset's dataset."""

    def __init__(self, *, sources: dict[str, str], **rest: Any) -> None:
        super().__init__(**rest)
        self._copies = {
            subset: SourceCopyDataset(source=source, **rest | {"path": f"{self._url}/{subset}"})
            for subset, source in sources.items()
        }

    def load(self) -> dict[str, list[Partition]]:
        return {subset: list(copy.load().values()) for subset, copy in self._copies.items()}

    def save(self, data: dict[str, Any]) -> None:
        for subset, copy in self._copies.items():
            copy.save(data[subset])

    def _exists(self) -> bool:
        return False
