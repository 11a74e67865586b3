"""The base class of evensplit's datasets, and their preview for Kedro-Viz."""

from typing import Any

import pandas as pd
from kedro.io import AbstractDataset
from kedro_datasets._typing import TablePreview

from evensplit.inputs.storage import create, locate

PREVIEW_ROWS = 10
"""The rows that Kedro-Viz shows of a dataset. More makes a longer preview."""


class StoredDataset(AbstractDataset):
    """A dataset at one fsspec path."""

    def __init__(
        self,
        *,
        path: str,
        credentials: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._url = path
        self._credentials = credentials or {}
        self.metadata = metadata

    def _locate(self, *parts: str) -> tuple[Any, str]:
        fs, path = locate(self._url, self._credentials)
        return fs, "/".join([path, *parts])

    def _open(self, *parts: str) -> Any:
        fs, path = self._locate(*parts)
        return fs.open(path, "rb")

    def _create(self, *parts: str) -> Any:
        return create("/".join([self._url, *parts]), self._credentials)

    def _exists(self) -> bool:
        fs, path = self._locate()
        return bool(fs.exists(path))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._url}


def preview_of(frame: pd.DataFrame) -> TablePreview:
    """The first rows, as strings, since Kedro-Viz cannot serialise every type to JSON."""
    head = frame.head(PREVIEW_ROWS)
    return TablePreview(head.astype(str).where(head.notna(), "").to_dict(orient="split"))
