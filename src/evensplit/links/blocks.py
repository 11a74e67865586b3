"""Links rows whose coordinates fall in the same map block, for a spatial split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.links.link_kind import LinkKind, LinkWords
from evensplit.links.link_sets import LinkSet
from evensplit.model.buffers import TEXT
from evensplit.model.compact import CompactTable
from evensplit.model.places import PlaceRule, Places, block_names, block_numbers
from evensplit.options.columns import ColumnOptions


class BlockLinks(LinkKind):
    name, rank = "block", 2
    words = LinkWords("share a block with another subset", "blocks of {column}")

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        if (rule := table.schema.place) and table.places is not None:
            codes, names = block_ids(table.places, rule)
            yield LinkSet("block", rule.columns, codes, ids=names)


def block_ids(places: Places, rule: PlaceRule) -> tuple[NDArray[np.int32], pa.Array]:
    """Return the number of each row's map block, counted from 0, and the name of each block."""
    codes, numbers = pd.factorize(block_numbers(places, rule.block))
    return codes.astype(np.int32), block_names(
        np.asarray(numbers), rule.block, rule.is_planar
    ).cast(TEXT)
