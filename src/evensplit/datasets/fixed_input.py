"""The dataset that loads the input together with any fixed subsets, such as a benchmark."""

import os
from typing import Any

from evensplit.datasets.partitions import InputDataset
from evensplit.errors import InputError
from evensplit.inputs.fixed_partition import FixedPartition


class InputWithFixedDataset(InputDataset):
    """Loads the input's partitions, plus those of subsets that are given whole (`fixed`).

    `fixed` maps each subset's name to its file or folder, which may lie within the input's folder.
    """

    def __init__(self, *, fixed: dict[str, str], path: str, **rest: Any) -> None:
        super().__init__(path=path, **rest)
        paths = {subset: os.path.expanduser(own) for subset, own in fixed.items()}
        self._exclude += paths.values()
        self._fixed = {subset: InputDataset(path=own, **rest) for subset, own in paths.items()}

    def load(self) -> dict[str, Any]:
        fixed = [partition for subset in self._fixed for partition in self._partitions_of(subset)]
        return super().load() | {partition.name: partition for partition in fixed}

    def _partitions_of(self, subset: str) -> list[FixedPartition]:
        try:
            partitions = self._fixed[subset].load().values()
            return [FixedPartition(subset, it.named_apart(f"fixed {subset}")) for it in partitions]
        except InputError as error:
            raise InputError(
                f"The fixed subset {subset!r} (--fixed) cannot be read. {error}"
            ) from None
