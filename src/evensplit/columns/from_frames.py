"""DataFrames as Arrow tables, so that they take the same path as files."""

from collections.abc import Mapping

import pandas as pd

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
    """Rows are known by position. The index plays no part. The `fixed` subsets' rows come last."""
    digests = {PARTITION: digest_partition(frame_to_table(frame), PARTITION, options)}
    for subset, own in (fixed or {}).items():
        file = FixedFile(subset, "table")
        digests[file.partition] = digest_partition(
            frame_to_table(own), file.partition, options, hints=Hints(fixed=file)
        )
    return merge_digests(digests, options, width_bins=width_bins)
