"""Rejects Iceberg, Hudi and similar tables, whose raw files include deleted and old rows."""

import re
from collections.abc import Iterable
from contextlib import suppress

from fsspec import AbstractFileSystem

from evensplit.errors import InputError

_SIGNS = {
    "a Delta": r"_delta_log/",
    "an Iceberg": r"metadata/[^/\n]*\.metadata\.json(\.gz)?$",
    "a Hudi": r"\.hoodie",
    "a Paimon": r"snapshot/snapshot-\d+$",
    "a transactional Hive": r"delete_delta_\d+_\d+",
}


def refuse_lakehouse_tables(
    filesystem: AbstractFileSystem, root: str, names: Iterable[str]
) -> None:
    paths = "\n".join([*names, *_beside_data(filesystem, root)])
    for table, sign in _SIGNS.items():
        if re.search(f"(?m)(^|/){sign}", paths):
            remedy = "Give its own folder" if table == "a Delta" else "Export it to Parquet"
            raise InputError(
                f"{root} holds {table} table, whose files include deleted rows. {remedy}."
            )


def _beside_data(filesystem: AbstractFileSystem, root: str) -> list[str]:
    """List the `metadata` folder beside a `data` folder, where Iceberg keeps its log."""
    table, is_in_data, _ = f"{root}/".rpartition("/data/")
    with suppress(OSError):
        return filesystem.ls(f"{table}/metadata", detail=False) if is_in_data else []
    return []
