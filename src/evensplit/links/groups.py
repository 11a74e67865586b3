"""Links the rows that share an id in a group column, whether user-named or detected."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from evensplit.columns.inference.id_columns import stem_of
from evensplit.columns.parsing.group_cells import entries_of
from evensplit.errors import counted, quoted
from evensplit.links.link_kind import LinkKind, LinkWords
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.agreement import are_divided
from evensplit.model.buffers import codes_of, matches
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable
from evensplit.model.variables import MISSING, Variables
from evensplit.options.columns import ColumnOptions


class GroupLinks(LinkKind):
    name, rank = "group", 1
    words = LinkWords("share a group with another subset", "{column}")

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        return _link_groups(table)


def _link_groups(table: CompactTable) -> Iterator[LinkSet]:
    named = []
    for column, group in table.group_ids.items():
        codes, rows, ids = entries_of(group)
        # Release 0.1.0 took a list for one id. There its elements bind new rows only, as if found.
        is_inherited = rows is not None and column in table.schema.kept_groups
        is_named = column in table.schema.named_groups and not is_inherited
        exempt = without_id(column, group.null_count if rows is None else 0)
        yield (one := LinkSet("group", column, codes, rows, ids, is_named=is_named, exempt=exempt))
        named += [one] if is_named else []
    for first, second in combinations(named, 2):
        if (pair := paired(first, second)) and pair.column not in table.group_ids:
            yield pair


def without_id(column: str, n_rows: int) -> str:
    """A phrase for the rows that a group column cannot link. Empty if there are none."""
    return f"{counted(n_rows, 'row')} with no id in {quoted(column)}" if n_rows else ""


def paired(first: LinkSet, second: LinkSet, share: float = 0.5) -> LinkSet | None:
    """Link rows across two group columns that hold the same kind of id, such as `q1` and `q2`.

    Returns None if no id is in both columns, or if the ids seem to be of different kinds. If the
    columns' names are unrelated, more than `share` of each one's ids must be in the other too.
    """
    assert first.ids is not None
    assert second.ids is not None
    both = pa.concat_arrays([first.ids, second.ids]).dictionary_encode()
    n_shared = len(both) - len(both.dictionary)
    if stem_of(first.column) != stem_of(second.column):
        is_enough = n_shared > share * max(first.n_ids, second.n_ids)
        if not is_enough or _are_nested_counts(first, second, both.dictionary):
            return None
    numbers = np.split(codes_of(both), [first.n_ids])
    codes = [np.append(own, -1)[it.codes] for own, it in zip(numbers, (first, second), strict=True)]
    column = "+".join(sorted([first.column, second.column], key=fold))
    rows = np.concatenate([first.holders(), second.holders()])
    pair = LinkSet("group", column, np.concatenate(codes, dtype=np.int32), rows, both.dictionary)
    return replace(pair, is_named=False) if n_shared else None


def _are_nested_counts(first: LinkSet, second: LinkSet, ids: pa.Array) -> bool:
    """Whether two group columns hold nested numbers, such as household and member number.

    That is, all `ids` are digits, and each value of one column occurs with only one value of the
    other. Ids that the columns share are then equal by accident.
    """
    if first.rows is not None or second.rows is not None or not matches(ids, r"^\d+$").all():
        return False
    has_both = (first.codes >= 0) & (second.codes >= 0)
    one, other = first.codes[has_both], second.codes[has_both]
    return not (are_divided(one, other).any() and are_divided(other, one).any())


def kept_groups(links: Links) -> list[str]:
    found = (one for one in links.sets if one.kind == "group" and not one.is_named)
    return [one.column for one in found if one.is_binding]


def share_explained(one: LinkSet, variables: Variables) -> float:
    """Return the share of label variance that a grouping of rows explains, corrected for chance.

    This is ANOVA's epsilon squared, with the sums of squares pooled over the labels. A numeric
    target counts by the number of its bin, and a missing value as the lowest bin. Rows with no id
    in `one` are left out.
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
