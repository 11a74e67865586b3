"""The `InputKind` that reopens and loads subsets written as table files."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from fsspec.implementations.local import LocalFileSystem

from evensplit.inputs.kind import InputKind, Location
from evensplit.inputs.storage import describe, locate
from evensplit.inputs.tables.formats import as_written, format_of
from evensplit.inputs.tables.table_file import TableFile, joint_frames
from evensplit.model.compact import Schema

if TYPE_CHECKING:
    import pandas as pd


class Tables(InputKind):
    def wrote(self, subset: Location) -> bool:
        return True

    def reopen(self, subset: Location) -> list[TableFile]:
        filesystem, root = locate(subset.url, subset.storage_options)
        filesystem.invalidate_cache()
        options, is_local = subset.options.for_outputs(), isinstance(filesystem, LocalFileSystem)
        files = []
        for path, details in sorted(filesystem.find(root, detail=True).items()):
            name = path[len(root) + 1 :]
            url = f"{subset.url}/{name}"
            own = as_written(name, options)
            file = TableFile(name, url, details["size"], "", own, subset.storage_options)
            files.append(file.stamped(describe(filesystem, path) if is_local else details))
        return files

    def load(
        self, subsets: Mapping[str, Sequence[Any]], roles: Schema
    ) -> dict[str, "pd.DataFrame"]:
        return dict(zip(subsets, joint_frames(list(subsets.values()), roles), strict=True))

    def loads_alone(self, partitions: Sequence[Any]) -> bool:
        """True if all files are Parquet, the only format that stores its column types."""
        return all(format_of(file.name, file.options) == "parquet" for file in partitions)
