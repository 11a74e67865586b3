"""Reads a published split."""

import os
from typing import Any

import pandas as pd

from evensplit.api.checked import checked
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.published import require_published
from evensplit.store_faults import naming_store_faults


@checked
def load(
    folder: str | os.PathLike[str], *, storage_options: dict[str, Any] | None = None
) -> dict[str, pd.DataFrame]:
    """Load the split that `evensplit run` or `kedro run` last published in a folder.

    All subsets come from one run, even if another is published meanwhile. Key and group columns of
    text files stay text.

    Args:
        folder: The run's output folder: a local path or an fsspec URL.
        storage_options: Passed to fsspec, such as credentials.

    Returns:
        A DataFrame per subset, by name.

    Examples:
        After `evensplit run data.csv --out splits`:

        >>> subsets = load("splits")
        >>> sorted(subsets)
        ['dev', 'train', 'val']
    """
    with naming_store_faults():
        return require_published(OutputFolder(os.fspath(folder), storage_options or {})).frames()
