"""Is this split sound? Runs every check, and gathers the results."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit import findings, joint, label_sets, leaks
from evensplit.diagnostics.audit.comparison import (
    MOST_DRAWS,
    CountedSplit,
    compare_variables,
    count_split,
)
from evensplit.diagnostics.audit.count_tables import label_table, size_table
from evensplit.diagnostics.audit.coverage import lacking_labels
from evensplit.diagnostics.audit.distributions import distribution_table
from evensplit.diagnostics.audit.excuses import Origin
from evensplit.diagnostics.audit.shift_kinds import judge_shifts
from evensplit.diagnostics.results import Audit
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.engine.targets import target_ranges
from evensplit.errors import InputError, some_of
from evensplit.model.compact import CompactTable
from evensplit.model.variables import MISSING
from evensplit.options.audit import AuditOptions
from evensplit.options.split import MAX_SUBSETS, TRAIN, SplitOptions
from evensplit.options.workers import WorkerOptions

_LEAK_TYPES = {
    "kind": str,
    "column": str,
    "value": str,
    "subsets": str,
    "rows": int,
    "severity": str,
}


def audit_split(
    table: CompactTable,
    assignment: NDArray,
    names: Sequence[str],
    options: AuditOptions,
    *,
    origin: Origin | None = None,
    workers: WorkerOptions | None = None,
) -> Audit:
    """Judge `assignment`, which holds each row's place in `names`.

    A split of our own has an `origin`. The gate stays open for what that left no way to avoid.
    """
    names = tuple(names)
    sizes = _subset_sizes(assignment, names, table.variables.n_rows)
    plan, gaps = (origin.options, origin.gaps) if origin else (_observed_plan(names, sizes), ())
    reference = names.index(TRAIN) if TRAIN in names else int(sizes.argmax())
    counted = count_split(table.variables, assignment, names, reference, options, table.key_order)
    targets = target_ranges(table.variables, plan)

    variables = compare_variables(counted, options, workers)
    classifier = joint.joint_table(counted, options)
    labels, size_rows = label_table(counted, targets), size_table(counted, plan, targets)
    every_leak = [
        *leaks.shared_keys(table, counted),
        *leaks.shared_groups(table, counted),
        *leaks.identical_rows(table, counted),
        *lacking_labels(counted, plan, targets, gaps),
        *leaks.unseen_categories(counted),
    ]
    found = [some for some in every_leak if some.total]
    remarks = [
        *findings.of_sizes(size_rows),
        *findings.of_leaks(found),
        *judge_shifts(counted, variables, origin, options),
        *findings.of_joint(classifier, names[reference]),
        *findings.of_gaps(gaps, options),
    ]
    judged = findings.judge(remarks, options)
    return Audit(
        passed=all(finding.severity != "failure" for finding in judged),
        headline=findings.headline(judged),
        reference=names[reference],
        threshold=options.threshold,
        findings=(*judged, *findings.on_precision(labels), *findings.on_power(variables)),
        sizes=size_rows,
        labels=labels,
        variables=variables,
        distributions=distribution_table(counted),
        label_measures=label_sets.label_set_table(counted, plan.shares, options.seed),
        joint=classifier,
        leaks=_leak_table(found, options),
        set_aside=_set_aside(table, counted),
        notes=tuple(_notes(counted, found)),
    )


def _subset_sizes(assignment: NDArray, names: Sequence[str], n_rows: int) -> NDArray:
    if not 2 <= len(names) <= MAX_SUBSETS:
        raise InputError(
            f"An audit compares from 2 to {MAX_SUBSETS} subsets, but there are {len(names):,}: "
            f"{some_of(names)}."
        )
    if len(assignment) != n_rows:
        raise InputError(f"There are {n_rows:,} rows, but {len(assignment):,} subset names.")
    if len(unplaced := np.flatnonzero((assignment < 0) | (assignment >= len(names)))):
        raise InputError(
            f"Every row needs a subset name, but {len(unplaced):,} have none, "
            f"starting with row {unplaced[0] + 1:,}."
        )
    return np.bincount(assignment, minlength=len(names))


def _observed_plan(names: Sequence[str], sizes: NDArray) -> SplitOptions:
    if not sizes.all():
        raise InputError(f"The subset {names[int(sizes.argmin())]!r} has no rows.")
    return SplitOptions.of(fractions=dict(zip(names, (sizes / sizes.sum()).tolist(), strict=True)))


def _leak_table(found: Sequence[leaks.Leaks], options: AuditOptions) -> pd.DataFrame:
    rows = [
        (some.kind, some.column, *case, findings.severity_of(some.kind, options))
        for some in sorted(found, key=lambda some: some.kind not in options.fail_on)
        for case in zip(some.values, some.subsets, some.rows.tolist(), strict=True)
    ]
    return frame_of_rows(rows, _LEAK_TYPES)


def _set_aside(table: CompactTable, split: CountedSplit) -> pd.DataFrame:
    rows = [(role.name, role.kind) for role in table.schema.columns if role.role == "carried"]
    rows += [(name, "constant") for name in split.bins.names[~split.scored & ~split.bins.is_mirror]]
    return frame_of_rows(rows, {"variable": str, "reason": str})


def _notes(split: CountedSplit, found: Sequence[leaks.Leaks]) -> Iterator[str]:
    if split.n_draws < MOST_DRAWS:
        yield (
            f"With so many bins, chance bands rest on {split.n_draws} fair splits instead of "
            f"{MOST_DRAWS}. The p-values do not depend on them."
        )
    if split.sizes.sum() > joint.MOST_ROWS:
        yield f"The classifier check used a sample of up to {joint.MOST_ROWS:,} rows per hold-out."
    if len(split.bins.names) > joint.MOST_INPUTS:
        yield f"The classifier check used the {joint.MOST_INPUTS} inputs that vary most."
    if split.bins.n_labels > label_sets.MOST_PAIRED_LABELS:
        yield f"LPD covers the pairs among the {label_sets.MOST_PAIRED_LABELS} commonest labels."
    if pooled := [one.name for one in split.variables.columns if len(one.categories) == MISSING]:
        yield f"The rarest categories of {some_of(pooled)} were compared as one."
    for some in found:
        if some.total > len(some.values):
            yield (
                f"Of {some.total:,} leaks of the kind {some.kind}, "
                f"the {len(some.values):,} with most rows are listed."
            )
