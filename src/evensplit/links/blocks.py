"""Links the rows that lie in one block, for a split by place."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evensplit.links.link_kind import LinkKind, LinkWords
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.model.places import block_names, block_numbers
from evensplit.options.columns import ColumnOptions


class BlockLinks(LinkKind):
    name, rank = "block", 2
    words = LinkWords("share a block with another subset", "blocks of {column}")

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        if (rule := table.schema.place) and table.places is not None:
            codes, numbers = pd.factorize(block_numbers(table.places, rule.block))
            names = block_names(np.asarray(numbers), rule.block, rule.is_planar)
            yield LinkSet("block", rule.columns, codes.astype(np.int32), ids=names)
