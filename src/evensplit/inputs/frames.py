"""Wraps DataFrames as partitions, so that they can be split just as input files are."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.errors import InputError
from evensplit.inputs.frame_libraries import arrow_batches, is_lazy
from evensplit.inputs.partition import HintedTable, Partition
from evensplit.inputs.storage import StorageOptions, create

Input: TypeAlias = Mapping[str, Any] | pd.DataFrame
"""The data to split: one DataFrame, or partitions, DataFrames or loader functions by name."""
LONE_NAME = "data"
"""The partition name given to an input that is a single table."""


class ArrowPartition(Partition):
    """A partition that is read as an Arrow table, and whose subsets are written as Parquet."""

    writes_one_file = True

    @cached_property
    def stamp(self) -> str:  # type: ignore[override]
        return self.checksum()

    def current_stamp(self) -> str:
        return self.checksum()

    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        import pyarrow.parquet as pq

        table, paths = self.read().table, [f"{subset}/{self.name}" for subset in subsets]
        for path, rows in zip(paths, subsets.values(), strict=True):
            with create(f"{folder}/{path}", storage_options) as file:
                pq.write_table(table.take(np.asarray(rows, np.int64)), file)
        return paths


@dataclass(frozen=True)
class FramePartition(ArrowPartition):
    name: str
    source: Callable[[], pd.DataFrame] | pd.DataFrame

    def checksum(self) -> str:
        import pyarrow.parquet as pq

        content = pa.BufferOutputStream()
        pq.write_table(self.read().table, content, compression="none")
        return hashlib.sha256(content.getvalue()).hexdigest()

    def read(self) -> HintedTable:
        frame = self.source() if callable(self.source) else self.source
        if is_lazy(frame, self.name):  # Each read could give its rows in another order.
            raise InputError(f"{self.name} is lazy. Give it as the source of namespaced_pipeline.")
        return HintedTable(next(arrow_batches(frame, self.name)))


def parquet_name(name: object) -> str:
    return f"{str(name).removesuffix('.parquet')}.parquet"


def as_partitions(loaded: Input) -> dict[str, Partition]:
    """Convert a loaded input to a dict of `Partition` objects (parts of the input), by name.

    `loaded` is one data frame, or a mapping of data frames, functions that load one, or partitions.
    A frame's name gets the suffix .parquet, and a partition keeps its own name.
    """
    sources = loaded if isinstance(loaded, Mapping) else {LONE_NAME: loaded}
    partitions = [
        source if isinstance(source, Partition) else FramePartition(parquet_name(name), source)
        for name, source in sources.items()
    ]
    return {partition.name: partition for partition in partitions}
