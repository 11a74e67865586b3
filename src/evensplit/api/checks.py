"""`audit` and `sweep`: is this split sound, and which ratio can the data afford?"""

from collections.abc import Hashable, Iterable
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.api.checked import checked
from evensplit.api.keywords import Columns, column_options
from evensplit.api.per_row import by_position
from evensplit.columns.from_frames import compact_frame
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_sweep import sweep_ratios
from evensplit.engine.units import plan_for
from evensplit.errors import InputError, suggestion
from evensplit.links.finding import find_given_links, find_links
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions, train_first
from evensplit.options.sweep import SweepOptions

_SWEEP = SweepOptions.model_fields


@checked
def audit(
    table: pd.DataFrame,
    subsets: Hashable | Iterable[Any],
    *,
    key: Hashable = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    seed: SupportsIndex = 0,
    **options: Any,
) -> Audit:
    """Check a split, made by anyone, for leaks, missing labels and shifts beyond chance.

    `subsets` is the name of a column, or one name per row in the table's order. Each subset is
    compared with the one named train, or else with the largest. `key`, `labels`, `groups` and
    `features` name columns; by default labels are guessed as in `split`, and the rest are
    features. Further options are those of `AuditOptions`, such as `threshold` and `fail_on`, and
    of `ColumnOptions`, such as `kinds` and `ignore`.
    """
    names_of_rows = _read_subsets(table, subsets)
    assignment, names = _number_subsets(names_of_rows)
    roles = {"key": key, "labels": labels, "groups": groups, "features": features}
    columns, rest = column_options(**roles, **options)
    if (column := _column_of_names(table, names_of_rows, columns)) is not None:
        columns = columns.model_copy(update={"subset_column": column})
    settings = AuditOptions.of(seed=seed, **rest)
    compact = compact_frame(table, columns, settings.bins)
    links = find_given_links(compact, columns, assignment)
    return audit_split(compact, links, assignment, names, settings)


@checked
def sweep(
    table: pd.DataFrame,
    ratios: Iterable[Any] | None = None,
    *,
    fractions: Iterable[Any] | None = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    trials: SupportsIndex = _SWEEP["trials"].default,
    threshold: SupportsFloat = _SWEEP["threshold"].default,
    seed: SupportsIndex = 0,
    **options: Any,
) -> Sweep:
    """Score random and balanced splits at each ratio, and recommend one.

    A ratio lists shares with train first, such as `(0.8, 0.2)` or `(0.8, 0.1, 0.1)`. By default
    they are 50/50, 70/30, 80/20 and 90/10. Give the `fractions` that you use, as to `split`, to
    learn whether they are enough, and to try ratios of their shape. Columns are named as in
    `audit`. Further options are those of `SweepOptions`, such as `measure` and
    `min_label_examples`, and of `ColumnOptions`, such as `key`.
    """
    columns, rest = column_options(labels=labels, groups=groups, features=features, **options)
    settings = SweepOptions.of(ratios=ratios, trials=trials, threshold=threshold, seed=seed, **rest)
    compact = compact_frame(table, columns, settings.bins)
    asked = None if fractions is None else SplitOptions.of(fractions=fractions)
    variables = find_links(compact, columns, asked).join(compact).variables
    in_use = None if asked is None else SplitInUse(plan_for(variables, asked))
    return sweep_ratios(variables, settings, in_use=in_use, row_order=compact.key_order)


def _read_subsets(table: pd.DataFrame, subsets: Any) -> pd.Series:
    """Each row's subset name."""
    if not pd.api.types.is_list_like(subsets):
        matches = [place for place, name in enumerate(table.columns) if str(name) == str(subsets)]
        if not matches:
            hint = suggestion(str(subsets), map(str, table.columns))
            raise InputError(f"subsets names the column {subsets!r}, but there is none. {hint}")
        return table.iloc[:, matches[0]]
    if getattr(subsets, "ndim", 1) != 1 or isinstance(subsets, dict | set):
        raise InputError("subsets must be a column's name, or one subset name per row.")
    names = pd.Series(by_position("subsets", subsets, table)).reset_index(drop=True)
    if len(names) != len(table):
        raise InputError(f"The table has {len(table):,} rows, but subsets has {len(names):,}.")
    return names


def _column_of_names(table: pd.DataFrame, names: pd.Series, roles: ColumnOptions) -> str | None:
    """The column that holds the subset names. Left among the features, it would be shifted."""
    taken = {roles.key, *(roles.labels or ()), *(roles.groups or ()), *(roles.features or ())}
    same = [str(name) for name, cells in table.items() if _are_same(cells, names)]
    preferred = sorted(same, key=lambda name: name != str(names.name))
    return next((name for name in preferred if name not in taken), None)


def _are_same(cells: pd.Series, names: pd.Series) -> bool:
    def agree(rows: slice) -> bool:
        first, second = (one.iloc[rows].astype(str).array for one in (cells, names))
        return first.equals(second)

    try:
        return agree(slice(100)) and agree(slice(None))
    except UnicodeError:  # Bytes that are no text, such as images, name no subset.
        return False


def _number_subsets(names_of_rows: pd.Series) -> tuple[NDArray, list[str]]:
    """Train first, and the others by name. A row with no name gets -1."""
    numbers, found = pd.factorize(names_of_rows)
    texts = [str(name).strip() for name in found]
    names = train_first(set(texts) - {""})
    places = pd.Index(names).get_indexer(pd.Index(texts))
    return np.append(places, -1)[numbers], names
