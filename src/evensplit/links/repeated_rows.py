"""Links identical rows."""

from collections.abc import Iterator

import numpy as np

from evensplit.links.link_kind import LinkKind, LinkWords
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions


class RepeatedRowLinks(LinkKind):
    name, rank = "identical_rows", 0
    words = LinkWords("have an identical row in another subset", "identical rows", True, name)

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        """Yield one link set that joins identical rows, or none if rows repeat only by chance.

        The set is empty if no row repeats. The table's schema says whether its links are enforced.
        """
        is_named, together = options.identical_rows != "auto", table.schema.identical_rows_together
        if table.identical is not None:
            yield LinkSet(
                "identical_rows", "", table.identical, is_named=is_named, is_binding=together
            )
        elif not table.repeats_by_chance:
            none = np.empty(0, dtype=np.int32)
            yield LinkSet("identical_rows", "", none, none, is_named=is_named)
