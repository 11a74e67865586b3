"""Links the rows that share an id in a group column, whether that was named or found."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, hstack

from evensplit.columns.parsing.group_cells import entries_of
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.compact import CompactTable
from evensplit.model.variables import MISSING, Variables
from evensplit.options.columns import ColumnOptions


def link_groups(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    for column, group in table.group_ids.items():
        codes, rows, ids = entries_of(group)
        # Release 0.1.0 took a list for one id. There its elements bind new rows only, as if found.
        is_inherited = rows is not None and column in table.schema.kept_groups
        is_named = column in table.schema.named_groups and not is_inherited
        yield LinkSet("group", column, codes, rows, ids, is_named=is_named)


def kept_groups(links: Links) -> list[str]:
    found = (one for one in links.sets if one.kind == "group" and not one.is_named)
    return [one.column for one in found if one.is_binding]


def share_explained(one: LinkSet, variables: Variables) -> float:
    """How much of the labels' variance lies between the groups, beyond what chance puts there.

    This is omega squared, summed over the labels. A target counts by the number of its bin.
    """
    targets = variables.codes[:, [column.is_target for column in variables.columns]]
    ranks = np.where(targets == MISSING, 0, targets) / MISSING
    values = hstack([variables.labels.counts.astype(np.float64), csr_array(ranks)], format="csr")
    has_id = one.codes >= 0
    codes, values = one.codes[has_id], values[one.holders()[has_id]]
    sizes, n_entries = np.bincount(codes, minlength=1), len(codes)
    n_groups = np.count_nonzero(sizes)
    if n_entries == n_groups:
        return 0.0
    sums = csr_array((np.ones(n_entries), (codes, np.arange(n_entries)))) @ values
    overall = np.square(values.sum(axis=0)).sum() / n_entries
    total = values.power(2).sum() - overall
    between = (sums.power(2).sum(axis=1) / np.maximum(sizes, 1)).sum() - overall
    by_chance = (total - between) * (n_groups - 1) / (n_entries - n_groups)
    return round(float((between - by_chance) / total), 9) if total > 1e-9 else 0.0
