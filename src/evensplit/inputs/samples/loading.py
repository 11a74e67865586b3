"""Builds the DataFrame that `load` returns for images and recordings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import Layout, Sample
from evensplit.inputs.samples.measures import OBJECTS, count_objects
from evensplit.inputs.samples.metadata import CSV, metadata_columns
from evensplit.inputs.tables.typing_back import Part, natural_frame
from evensplit.model.compact import Schema

if TYPE_CHECKING:
    import pandas as pd


def sample_frame(
    layout: Layout, folder: Folder, samples: Sequence[Sample], roles: Schema | None = None
) -> "pd.DataFrame":
    """Build a DataFrame with a row per image or recording: file paths, labels and metadata."""
    import pandas as pd

    def addresses(paths: list[Any]) -> pd.Series:
        return pd.Series([path and folder.address(path) for path in paths], dtype="str")

    columns: dict[str, Any] = {layout.medium: addresses([sample.path for sample in samples])}
    if layout.fixed_folders:
        columns[OBJECTS] = list(map(dict, count_objects(layout, folder, samples).to_pylist()))
    elif layout.folder_column == "label" or any(sample.label for sample in samples):
        columns[layout.folder_column] = [sample.label for sample in samples]
    columns |= {it: addresses([sample.sides.get(it) for sample in samples]) for it in layout.sides}
    frame = pd.DataFrame(columns | {"source": [sample.name for sample in samples]})
    if not (listed := metadata_columns(samples)):
        return frame
    cells = natural_frame(
        [Part(pa.table(listed), listed if layout.metadata == CSV else (), False)], roles
    )
    for name in cells.columns:
        is_path = name in (layout.medium, *layout.sides)
        if not (is_path and name in layout.file_columns):
            frame[f"{name} (metadata)" if is_path else name] = cells[name]
    return frame
