"""`audit`, which checks a split, and `sweep`, which recommends a train/test ratio."""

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
    """Check a split, made by any tool, for leaks, missing labels and distribution shift.

    Each subset is compared with the one named train, or else with the largest. If `subsets` is the
    unchanged `assignment` of a `Split`, faults that `split` could not avoid are reported but do not
    fail the audit.

    Args:
        table: A pandas or Polars DataFrame, an Arrow table or a Hugging Face `Dataset`.
        subsets: The column that names each row's subset, or one name per row, in the table's order.
        key: The column that identifies each row.
        labels: Column names or glob patterns. By default they are guessed, as in `split`.
        groups: Columns whose values must not occur in more than one subset.
        features: Columns to test for shift. By default every other usable column.
        fixed: Further subsets by name, such as an official test set. They may be distributed
            differently from train, but must not leak into it.
        seed: Seeds the sampling that the checks use.
        **options: Further fields of `AuditOptions`, such as `threshold` and `fail_on`, and of
            `ColumnOptions`, such as `kinds` and `ignore`.

    Returns:
        An `Audit`, with the verdict, the findings and the tables behind them.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"patient": [n // 4 for n in range(100)], "label": [0, 1] * 50})
        >>> result = audit(table, ["train"] * 78 + ["test"] * 22, groups="patient")
        >>> result.passed, result.findings[0].check
        (False, 'shared_group')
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
    """Score random and balanced splits at several train/test ratios, and recommend a ratio.

    Args:
        table: A pandas or Polars DataFrame, an Arrow table or a Hugging Face `Dataset`.
        ratios: The ratios to try, each with train first, such as `(0.8, 0.2)` or
            `(0.8, 0.1, 0.1)`. By default 50/50, 70/30, 80/20 and 90/10.
        fractions: The fractions that you give to `split`. The result then says whether they hold
            out enough, and the default ratios have as many subsets as they do.
        labels: Column names or glob patterns. By default they are guessed, as in `split`.
        groups: Rows that share a value in any of these columns stay together.
        features: Further columns to score. By default every other usable column.
        fixed: Subsets that are given, by name. Rows of `table` that would leak into them are left
            out, as `split` would leave them out.
        trials: The number of random splits per ratio.
        threshold: A divergence under this counts as low.
        seed: The same data and seed give the same result.
        **options: Further fields of `SweepOptions`, such as `measure` and `min_label_examples`,
            and of `ColumnOptions`, such as `key`.

    Returns:
        A `Sweep`, with the recommended ratio and the scores of every trial.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"label": [0, 1] * 1000})
        >>> sweep(table, [(0.7, 0.3), (0.8, 0.2), (0.9, 0.1)], trials=5).recommended
        (0.8, 0.2)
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
    """Describe the split that the options `asked` give, so that `sweep` can judge its subset sizes.

    With a time column, or rows that must stay together (`links`), sizes may miss their targets, so
    the split is really made. Otherwise only the planned fractions are returned.
    """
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
    """Return each row's subset name, from `subsets`: a column's name, or one name per row."""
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
    """Find a column whose cells equal the subset `names`, so that it is not tested as a feature.

    None if there is no such column, or if `roles` already gives it another role.
    """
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
    except UnicodeError:  # Binary cells, such as images, cannot be subset names.
        return False


def _number_subsets(names_of_rows: pd.Series) -> tuple[NDArray, list[str]]:
    """Each row's subset number (-1 if it has no name), and the subset names in that order.

    Train comes first, and the others are sorted.
    """
    numbers, found = pd.factorize(names_of_rows)
    texts = [str(name).strip() for name in found]
    names = train_first(set(texts) - {""})
    places = pd.Index(names).get_indexer(pd.Index(texts))
    return np.append(places, -1)[numbers], names
