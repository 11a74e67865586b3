"""Encodes DataFrames for splitting, by way of Arrow, with the same code that handles files."""

import re
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from evensplit.columns.binning import WIDTH_BINS
from evensplit.inputs.from_pandas import frame_to_table
from evensplit.inputs.partition import Hints
from evensplit.links.digests import digest_partition, merge_digests
from evensplit.model.compact import CompactTable
from evensplit.model.fixed_subsets import FixedFile
from evensplit.options.columns import ColumnOptions

PARTITION = "the table"


def compact_frame(
    frame: pd.DataFrame,
    options: ColumnOptions,
    width_bins: int = WIDTH_BINS,
    fixed: Mapping[str, pd.DataFrame] | None = None,
) -> CompactTable:
    """Encode a DataFrame's columns as a `CompactTable`, the form on which splitting works.

    `fixed` holds ready-made subsets by name, such as an official test set, whose rows are included.
    `width_bins` is the number of equal-width bins per numeric column.
    """
    digests = {PARTITION: digest_partition(_as_table(frame, options), PARTITION, options)}
    for subset, own in (fixed or {}).items():
        file = FixedFile(subset, "table")
        digests[file.partition] = digest_partition(
            _as_table(own, options), file.partition, options, hints=Hints(fixed=file)
        )
    return merge_digests(digests, options, width_bins=width_bins)


def _as_table(frame: pd.DataFrame, options: ColumnOptions) -> pa.Table:
    """Convert to Arrow, dropping the index unless a level is worth keeping as a column.

    A named level is kept if an option names it, or if its values repeat.
    """
    lists = (options.labels, options.groups, options.features, options.place)
    named = {options.key, options.time, *(name for names in lists for name in names or ())}
    named |= {part.strip() for name in named if name for part in re.split("[,+&]", name)}
    levels = [
        name
        for name in frame.index.names
        if name and name not in frame
        if name in named or frame.index.get_level_values(name).has_duplicates
    ]
    return frame_to_table(frame.reset_index(levels) if levels else frame)
