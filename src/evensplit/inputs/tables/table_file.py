"""Reads a table file as a partition, and writes its rows to each subset in the same format."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from evensplit.errors import InputError, without_queries
from evensplit.inputs.partition import HintedTable, Partition
from evensplit.inputs.storage import StorageOptions, StoredFile, create, describe, locate
from evensplit.inputs.tables.file_limits import MAX_NESTING
from evensplit.inputs.tables.formats import format_of, module_for
from evensplit.inputs.tables.header import check_names
from evensplit.inputs.tables.routing import Target
from evensplit.inputs.tables.typing_back import Part, natural_frame
from evensplit.inputs.urls import file_name
from evensplit.model.compact import Schema
from evensplit.options.reading import ReadOptions
from evensplit.workers import run_each

if TYPE_CHECKING:
    import pandas as pd

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class TableFile(StoredFile, Partition):
    """A partition that is one table file, such as CSV or Parquet."""

    writes_one_file = True

    @classmethod
    def at(
        cls,
        url: str | os.PathLike[str],
        storage_options: StorageOptions = None,
        read_options: ReadOptions | None = None,
        name: str | None = None,
    ) -> Self:
        """Create a `TableFile` for `url`. Folders in `name` such as "year=2024/" become columns."""
        url = os.fspath(url)
        filesystem, path = locate(url, storage_options)
        try:
            details = describe(filesystem, path)
        except OSError as error:
            message = f"Cannot open {url}: {error.strerror or error}."
            raise InputError(without_queries(message)) from None
        return cls(
            name or file_name(path),
            url if "://" in url else path,
            details["size"] or 0,  # A web server need not tell it.
            "",
            read_options or ReadOptions(),
            storage_options,
        ).stamped(details)

    def read(self) -> HintedTable:
        """Read the file as an Arrow table. CSV gives text, with nulls for empty cells.

        Other formats keep their types. Column names are stripped, an unnamed pandas index is
        dropped, and folders such as "year=2024/" become columns.
        """
        table, hints = module_for(self).read(self)
        if format_of(self.name, self.options) == "parquet":
            # Only some partitions store an unnamed pandas index, and it describes no row.
            table = table.drop_columns(list(filter(_UNNAMED_INDEX.fullmatch, table.column_names)))
        names = [name.strip() for name in table.column_names]
        check_names(self, names)
        self._check_nesting(table.schema)
        return HintedTable(self._with_folder_columns(table.rename_columns(names)), hints)

    def write(
        self, folder: str, subsets: Mapping[str, ArrayLike], storage_options: StorageOptions = None
    ) -> list[str]:
        paths = [f"{subset}/{self.name}" for subset in subsets]
        with ExitStack() as stack:
            streams = [
                stack.enter_context(create(f"{folder}/{it}", storage_options)) for it in paths
            ]
            positions = [np.asarray(rows, np.int64) for rows in subsets.values()]
            module_for(self).write(self, list(map(Target, streams, positions)))
        return paths

    def verify(self, are_expected: Callable[[pa.Table], bool], key: str | None = None) -> bool:
        return are_expected(self.read_keys(key))

    def read_keys(self, key: str | None) -> pa.Table:
        """Read the column `key` of a Parquet file, or any one column if `key` is None.

        Other formats, and Parquet files that do not store that column, are read whole.
        """
        if format_of(self.name, self.options) == "parquet":
            table = module_for(self).read_column(self, key)
            if table.num_columns:
                return table
        return self.read().table

    def frame(self) -> "pd.DataFrame":
        """The rows as a DataFrame, with text converted to numbers where nothing is lost."""
        return joint_frame([self])

    def stored_file(self) -> StoredFile:
        return self

    def _part(self) -> Part:
        stored, hints = module_for(self).read(self)
        check_names(self, stored.column_names)
        table = self._with_folder_columns(stored)
        n_typed = 0 if format_of(self.name, self.options) == "csv" else stored.num_columns
        return Part(table, table.column_names[n_typed:], hints.separator == ";")

    def _with_folder_columns(self, table: pa.Table) -> pa.Table:
        for folder in self.name.split("/")[:-1]:
            name, is_pair, value = map(unquote, folder.partition("="))
            if name and is_pair and name not in table.column_names:
                cell = pa.scalar(None if value in ("", _HIVE_NULL) else value, pa.string())
                table = table.append_column(name, pa.repeat(cell, len(table)))
        return table

    def _check_nesting(self, schema: pa.Schema) -> None:
        level = [kind for kind in schema.types if kind.num_fields]
        for _ in range(MAX_NESTING + 1):
            level = [kind.field(i).type for kind in level for i in range(kind.num_fields)]
        if level:
            raise self.refusal(
                f"values are nested more than {MAX_NESTING} deep, which is the limit. Flatten them."
            )


def joint_frame(files: Sequence[TableFile], schema: Schema | None = None) -> "pd.DataFrame":
    """Read `files` into one DataFrame. A column stays text in all if one has a code like "007"."""
    return natural_frame(_parts_of(files), schema)


def joint_frames(
    subsets: Sequence[Sequence[TableFile]], schema: Schema | None
) -> list["pd.DataFrame"]:
    """Read each subset's files into a DataFrame, all with the same columns and types."""
    parts = _parts_of([file for subset in subsets for file in subset])
    whole = natural_frame(parts, schema)
    first_rows = [0, *accumulate(len(part.table) for part in parts)]
    bounds = [first_rows[file] for file in (0, *accumulate(map(len, subsets)))]
    frames = (whole.iloc[start:stop] for start, stop in pairwise(bounds))
    return [it if any(it.index.names) else it.reset_index(drop=True) for it in frames]


def _parts_of(files: Sequence[TableFile]) -> list[Part]:
    return run_each(TableFile._part, files) if len(files) > 1 else [files[0]._part()]
