"""`audit` and `sweep`: is this split sound, and which ratio can the data afford?"""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.api.checked import checked
from evensplit.api.frame_tables import compact_frame
from evensplit.api.keywords import GIVEN, Columns, column_options, fixed_frames
from evensplit.api.per_row import by_position
from evensplit.api.receipts import Receipt
from evensplit.diagnostics.audit.own_split import audit_own_split
from evensplit.diagnostics.audit.remedies import with_commands
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit, Sweep
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_sweep import sweep_ratios
from evensplit.division.by_time import named_for_cuts
from evensplit.division.dividing import divide
from evensplit.division.fixed import Fixed
from evensplit.division.pins import Pins
from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.units import count_units, plan_for
from evensplit.errors import InputError, suggestion
from evensplit.inputs.frame_types import Frame, as_pandas
from evensplit.links.finding import find_given_links, find_links
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.commands import given_parameters, split_call
from evensplit.options.split import SplitOptions, train_first
from evensplit.options.sweep import SweepOptions

_SWEEP = SweepOptions.model_fields


@checked
def audit(
    table: Frame,
    subsets: Hashable | Iterable[Any],
    *,
    key: Hashable = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    fixed: Mapping[Any, Frame] | None = None,
    seed: SupportsIndex = 0,
    **options: Any,
) -> Audit:
    """Check a split, made by anyone, for leaks, missing labels and shifts beyond chance.

    `subsets` is the name of a column, or one name per row in the table's order. Each subset is
    compared with the one named train, or else with the largest. `key`, `labels`, `groups` and
    `features` name columns; by default labels are guessed as in `split`, and the rest are
    features. Further options are those of `AuditOptions`, such as `threshold` and `fail_on`, and
    of `ColumnOptions`, such as `kinds` and `ignore`. The tables in `fixed` are further subsets,
    which may differ from train but may share nothing with it.

    The `assignment` of a `Split`, with the same table and column options, is judged as a run judges
    its own split: what `split` could not avoid is reported, and does not fail.
    """
    table, given = as_pandas(table), fixed_frames(fixed)
    names_of_rows = _read_subsets(table, subsets)
    assignment, names = _number_subsets(names_of_rows)
    if (receipt := Receipt.on(subsets)) and receipt.has_set_aside:
        assignment[assignment < 0] = SET_ASIDE
    roles = {"key": key, "labels": labels, "groups": groups, "features": features}
    columns, rest = column_options(**roles, **options)
    if (column := _column_of_names(table, names_of_rows, columns)) is not None:
        columns = columns.model_copy(update={"subset_column": column})
    settings = AuditOptions.of(seed=seed, **rest)
    compact = compact_frame(table, columns, settings.bins, given)
    assignment, names = _with_fixed(assignment, names, given)
    used = {"columns": columns.model_dump(mode="json")}
    if (
        receipt
        and (own := receipt.numbers_if_unchanged(compact, assignment, names, columns)) is not None
    ):
        links = find_links(compact, columns, asked := receipt.options)
        result = audit_own_split(compact, links, own, asked, settings, had_pins=receipt.had_pins)
        used["split"] = asked.model_dump(mode="json", exclude={"fixed"})
    else:
        links = find_given_links(compact, columns, assignment)
        result = audit_split(compact, links, assignment, names, settings)
    return with_commands(result, partial(split_call, given_parameters(used), has_fixed=bool(given)))


@checked
def sweep(
    table: Frame,
    ratios: Iterable[Any] | None = None,
    *,
    fractions: Iterable[Any] | None = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    fixed: Mapping[Any, Frame] | None = None,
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
    `min_label_examples`, and of `ColumnOptions`, such as `key`. With `fixed` subsets, only the
    rows that `split` would divide are swept.
    """
    columns, rest = column_options(labels=labels, groups=groups, features=features, **options)
    settings = SweepOptions.of(ratios=ratios, trials=trials, threshold=threshold, seed=seed, **rest)
    given = fixed_frames(fixed)
    whole = compact_frame(as_pandas(table), columns, settings.bins, given)
    asked = None
    if fractions is not None:
        asked = SplitOptions.of(fractions=fractions, fixed=dict.fromkeys(given, GIVEN))
    if columns.cuts:
        asked = named_for_cuts(asked or SplitOptions(), columns.cuts)
    compact, links = Fixed.of(whole, find_links(whole, columns, asked), list(given)).cleaned()
    return sweep_ratios(
        links.join(compact).variables,
        settings,
        in_use=_in_use(compact, links, asked) if asked and len(asked.names) > 1 else None,
        row_order=compact.key_order,
        expects_drift=compact.schema.expects_drift,
        timeline=compact.timeline,
    )


def _in_use(table: CompactTable, links: Links, asked: SplitOptions) -> SplitInUse:
    """Single rows get the sizes that were asked for. Otherwise only the real split tells them."""
    variables = links.join(table).variables
    if table.timeline is None and not len(asked.names) <= count_units(variables) < table.n_rows:
        return SplitInUse(plan_for(variables, asked))
    made = divide(table, links, asked, Pins())
    return SplitInUse(made.plan, made.assignment, is_by_time=table.timeline is not None)


def _with_fixed(
    assignment: NDArray, names: list[str], fixed: dict[str, pd.DataFrame]
) -> tuple[NDArray, list[str]]:
    if both := [name for name in fixed if name in names]:
        raise InputError(f"{both[0]!r} is fixed, so subsets may not give it rows of the table too.")
    sizes = np.array([len(frame) for frame in fixed.values()], dtype=np.int64)
    numbers = np.arange(len(names), len(names) + len(fixed)).repeat(sizes)
    return np.concatenate([assignment, numbers]), [*names, *fixed]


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
