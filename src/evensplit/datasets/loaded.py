"""Lets any dataset that gives DataFrames stand in for the input files."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from evensplit.errors import InputError
from evensplit.history.sources import Partition
from evensplit.inputs.storage import create
from evensplit.inputs.tables.table_file import TableFile

Input: TypeAlias = Mapping[str, Any] | pd.DataFrame
"""Loaders or DataFrames by partition name, or one DataFrame."""


@dataclass(frozen=True)
class LoadedPartition:
    """With no file to look at, its content is its stamp. Its subsets are written as Parquet."""

    name: str
    source: Callable[[], pd.DataFrame] | pd.DataFrame

    @cached_property
    def stamp(self) -> str:
        return self.current_stamp()

    def current_stamp(self) -> str:
        content = pa.BufferOutputStream()
        pq.write_table(self.read(), content, compression="none")
        return hashlib.sha256(content.getvalue()).hexdigest()

    def digest(self) -> str:
        return self.current_stamp()

    def read(self) -> pa.Table:
        frame = self.source if isinstance(self.source, pd.DataFrame) else self.source()
        is_named = any(name is not None for name in frame.index.names)
        try:
            return pa.Table.from_pandas(frame.reset_index(drop=not is_named), preserve_index=False)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{self.name} cannot be stored as Parquet: {error}") from None

    def write_rows(self, targets: Mapping[str, ArrayLike], storage_options: Any) -> None:
        table = self.read()
        for url, rows in targets.items():
            with create(url, storage_options) as file:
                pq.write_table(table.take(rows), file)


def as_partitions(loaded: Input) -> dict[str, Partition]:
    sources = {"data": loaded} if isinstance(loaded, pd.DataFrame) else loaded
    partitions: list[Partition] = [
        source
        if isinstance(source, TableFile)
        else LoadedPartition(f"{name.removesuffix('.parquet')}.parquet", source)
        for name, source in sources.items()
    ]
    return {partition.name: partition for partition in partitions}
