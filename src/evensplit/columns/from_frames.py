"""DataFrames as Arrow tables, so that they take the same path as files."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from evensplit.columns.binning import WIDTH_BINS
from evensplit.columns.merging import merge_partitions
from evensplit.columns.reduction import reduce_partition
from evensplit.inputs.from_pandas import frame_to_table
from evensplit.links.images.image_columns import Whereabouts, with_image_sketches
from evensplit.model.compact import CompactTable
from evensplit.model.fixed_subsets import fixed_name
from evensplit.options.columns import ColumnOptions

PARTITION = "the table"


def compact_frame(
    frame: pd.DataFrame,
    options: ColumnOptions,
    width_bins: int = WIDTH_BINS,
    fixed: Mapping[str, pd.DataFrame] | None = None,
) -> CompactTable:
    """Rows are known by position. The index plays no part. The `fixed` subsets' rows come last."""
    frames = {fixed_name(subset, "table"): own for subset, own in (fixed or {}).items()}
    digests = {
        name: _digest(frame_to_table(own), name, options)
        for name, own in ({PARTITION: frame} | frames).items()
    }
    return merge_partitions(digests, options, width_bins=width_bins)


def _digest(table: pa.Table, name: str, options: ColumnOptions) -> pa.Table:
    digest = reduce_partition(table, name, options)
    return with_image_sketches(digest, table, options, Whereabouts(name))
