"""Finds the rows that must share a subset, as far as the requested subset sizes allow."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evensplit.links.fitting import fit_links, size_miss
from evensplit.links.fixed_links import sparing_the_input
from evensplit.links.groups import share_explained
from evensplit.links.kinds import link_kinds
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.compact import CompactTable
from evensplit.model.periods import size_miss_in_time
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions


def find_links(
    table: CompactTable, options: ColumnOptions, split: SplitOptions | None = None
) -> Links:
    """Find the rows that must share a subset, such as groups and duplicates.

    Detected links are not enforced where they would put the subset sizes of `split` out of reach,
    or tie most of the input to a ready-made subset, such as a given test set.
    """
    n_input = table.n_input
    shares = (split or SplitOptions()).for_total(n_input).shares
    kept, miss = table.schema.kept_groups, partial(size_miss, shares=shares)
    if table.timeline:
        miss = partial(size_miss_in_time, table.timeline, shares)
    links = _fit(table, options, shares, lambda one: one.column in kept, miss)
    return sparing_the_input(links, n_input, table.n_rows)


def find_all_links(table: CompactTable, options: ColumnOptions) -> Links:
    """Find all links between rows, such as groups and copies, regardless of subset sizes."""
    return Links.of(
        [one for kind in link_kinds() for one in kind.link(table, options)], table.n_rows
    )


def find_given_links(table: CompactTable, options: ColumnOptions, assignment: NDArray) -> Links:
    """Find the rows that should share a subset, to audit an `assignment` made by another tool.

    If the subset sizes do not allow every group column to be enforced, those whose groups
    `assignment` does not divide are preferred.
    """
    sizes = np.bincount(assignment[assignment >= 0])
    shares = (sizes[sizes > 0] / sizes.sum()).tolist() or [1.0]
    miss = partial(size_miss, shares=shares)
    return _fit(table, options, shares, lambda one: not one.is_divided_by(assignment), miss)


def _fit(
    table: CompactTable,
    options: ColumnOptions,
    shares: Sequence[float],
    is_preferred: Callable[[LinkSet], bool],
    miss: Callable[[NDArray], float],
) -> Links:
    ranks = {kind.reason: kind.rank for kind in link_kinds()}

    def rank(one: LinkSet) -> tuple:
        """Return a sort key that puts first the link sets most worth enforcing.

        They sort by kind. Of group columns, the preferred come first, then those that explain the
        most label variance.
        """
        if one.kind != "group":
            return (ranks[one.kind],)
        explained = share_explained(one, table.variables)
        return ranks[one.kind], not is_preferred(one), -explained, one.column

    sets = [one for kind in link_kinds() for one in kind.link(table, options)]
    return fit_links(sets, shares, rank, table.n_rows, miss)
