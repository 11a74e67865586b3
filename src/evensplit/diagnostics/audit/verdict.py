"""Runs every check on a split, and gathers the results into an `Audit`."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import chain
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit import checks
from evensplit.diagnostics.audit.audited_split import AuditedSplit, Origin
from evensplit.diagnostics.audit.comparison import (
    MOST_DRAWS,
    count_labels,
    count_split,
    with_label_shares,
)
from evensplit.diagnostics.audit.distributions import distribution_table
from evensplit.diagnostics.audit.histograms import histogram_table
from evensplit.diagnostics.audit.label_sets import MOST_PAIRED_LABELS, label_set_table
from evensplit.diagnostics.audit.outcome import Observation, Outcome
from evensplit.diagnostics.results import Audit, Finding, Severity
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.quotas import Quotas, find_quotas
from evensplit.errors import InputError, counted, some_of
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.model.counts import Counts
from evensplit.model.variables import MISSING
from evensplit.options.audit import CHECKS, AuditOptions
from evensplit.options.split import MAX_SUBSETS, TRAIN, SplitOptions
from evensplit.options.workers import WorkerOptions
from evensplit.workers.blocks import bincount

_CHECKS = [import_module(f"{checks.__name__}.{module}").check for module in CHECKS]
_LEAK_TYPES = {
    **dict.fromkeys(["kind", "column", "value", "subsets"], str),
    "rows": int,
    **dict.fromkeys(["severity", "copy"], str),
}


def audit_split(
    table: CompactTable,
    links: Links,
    assignment: NDArray,
    names: Sequence[str],
    options: AuditOptions,
    *,
    origin: Origin | None = None,
    workers: WorkerOptions | None = None,
) -> Audit:
    """Run every check for leaks, shifts and missing labels on a split, and return the verdict.

    `assignment` holds each row's index in the subset `names`, and `links` the related rows, such as
    copies. Rows that are set aside are ignored. For a split that evensplit made, `origin` says how,
    so that unavoidable faults do not fail it.
    """
    is_placed = assignment >= 0 if table.schema.expects_drift else assignment != SET_ASIDE
    if not is_placed.all():
        table, links = table.take(is_placed), links.take(is_placed)
        assignment = assignment[is_placed]
    table, names = links.join(table), tuple(names)
    sizes = _subset_sizes(assignment, names, table.n_rows)
    made = origin or Origin(_observed_plan(names, sizes))
    reference = names.index(TRAIN) if TRAIN in names else int(sizes.argmax())
    split = count_split(table.variables, assignment, names, reference, options, table.key_order)
    if totals := made.totals:
        split, counts = with_label_shares(split, totals.counts), totals.counts
        n_groups = np.array([it.n_values for it in totals.groups])
    else:
        counts, n_groups = count_labels(split), bincount(split.subset_of_piece, None, len(names))
    quotas = (
        Quotas(*totals.quotas) if totals and totals.quotas else _quotas(table, made.options, counts)
    )
    threads = workers.threads if workers else None
    audited = AuditedSplit(
        table, links, split, origin is not None, made, quotas, threads, counts, n_groups
    )
    return _gather(audited, [check(audited) for check in _CHECKS])


def _quotas(table: CompactTable, plan: SplitOptions, counts: Counts) -> Quotas:
    """Return the allowed range of each subset's size, and of each label's count in it.

    Ranges that always pass are given where nothing was promised: to subsets that the user supplied
    ready-made, and in a split by time, or by place with a buffer between subsets.
    """
    fixed = table.fixed_subsets
    if table.schema.promises_shares and not fixed:
        return find_quotas(table.variables, plan)
    sizes, totals = counts.sizes, counts.amounts.sum(axis=1)
    most = np.repeat(totals[:, None], len(sizes), axis=1)
    none = np.zeros_like(most)
    quotas = Quotas(sizes.copy(), sizes.copy(), none, most, none > 0)
    if table.schema.promises_shares:
        of_input = table.variables.take(np.flatnonzero(table.fixed_places() < 0))
        is_drawn = ~np.isin(plan.names, fixed)
        for whole, own in zip(quotas, find_quotas(of_input, plan.excluding(fixed)), strict=True):
            whole[..., is_drawn] = own
    return quotas


def _gather(audited: AuditedSplit, outcomes: Sequence[Outcome]) -> Audit:
    split, options = audited.split, audited.split.options
    observed = [seen for outcome in outcomes for seen in outcome.observations]
    gravest_first = sorted(
        observed, key=lambda seen: get_args(Severity).index(_severity(seen, options))
    )
    findings = tuple(
        Finding(_severity(seen, options), seen.check, seen.message, *seen.remedy)
        for seen in gravest_first
    )
    fields: dict[str, Any] = dict(chain(*(outcome.fields.items() for outcome in outcomes)))
    return Audit(
        passed=all(finding.severity != "failure" for finding in findings),
        has_leak=any(seen.leak for seen in observed),
        headline=_headline(findings, observed, fields["checked"]),
        reference=split.names[split.reference],
        threshold=options.threshold,
        findings=findings,
        distributions=distribution_table(split),
        histograms=histogram_table(split),
        row_unit=audited.table.row_unit,
        label_measures=label_set_table(split, audited.origin.options.shares, audited.origin.totals),
        leaks=_leak_table(gravest_first, options),
        set_aside=_set_aside(audited),
        notes=tuple(_notes(audited, outcomes)),
        prepositions={seen.check: seen.cases.preposition for seen in observed if seen.cases},
        **fields,
    )


def _severity(seen: Observation, options: AuditOptions) -> Severity:
    if seen.check in options.fail_on and not seen.only_warns:
        return "failure"
    return "warning" if seen.check in chain(*CHECKS.values()) and not seen.is_minor else "note"


def _headline(findings: Sequence[Finding], observed: Sequence[Observation], checked: str) -> str:
    if failures := [finding for finding in findings if finding.severity == "failure"]:
        more = f" {counted(len(failures) - 1, 'more check fails', 'more checks fail')}."
        return f"The split fails. {failures[0].message}{more if len(failures) > 1 else ''}"
    if leaks := [seen.leak for seen in observed if seen.leak]:
        more = f" {counted(len(leaks) - 1, 'more leak follows', 'more leaks follow')}."
        return f"The split leaks. {leaks[0]}{more if len(leaks) > 1 else ''}"
    if n_warnings := sum(finding.severity == "warning" for finding in findings):
        return f"The split passes, with {counted(n_warnings, 'warning')}. {checked}".rstrip()
    if any(finding.check == "drift" for finding in findings):
        return f"The split passes, and its hold-outs drift from train. {checked}".rstrip()
    is_even = all(finding.check != "small_shift" for finding in findings)
    return f"The split passes{': nothing differs beyond chance' * is_even}. {checked}".rstrip()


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
    return bincount(assignment, None, len(names))


def _observed_plan(names: Sequence[str], sizes: NDArray) -> SplitOptions:
    if not sizes.all():
        raise InputError(f"The subset {names[int(sizes.argmin())]!r} has no rows.")
    return SplitOptions.of(fractions=dict(zip(names, (sizes / sizes.sum()).tolist(), strict=True)))


def _leak_table(observed: Sequence[Observation], options: AuditOptions) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {
                "kind": seen.check,
                "column": cases.column,
                "value": cases.values,
                "subsets": cases.subsets,
                "rows": cases.rows,
                "severity": _severity(seen, options),
                "copy": cases.copies or "",
            }
        )
        for seen in observed
        if (cases := seen.cases)
    ]
    return pd.concat([frame_of_rows([], _LEAK_TYPES), *tables], ignore_index=True)


def _set_aside(audited: AuditedSplit) -> pd.DataFrame:
    table, split, holders = audited.table, audited.split, audited.counts.holders.sum(axis=1)
    is_constant = ~split.scored & ~split.bins.is_mirror
    is_constant[: len(holders)] &= (holders == 0) | (holders == audited.counts.sizes.sum())
    rows = [(role.name, role.kind) for role in table.schema.columns if role.role == "carried"]
    rows += [(name, "constant") for name in split.bins.names[is_constant]]
    return frame_of_rows(rows, {"variable": str, "reason": str})


def _notes(audited: AuditedSplit, outcomes: Sequence[Outcome]) -> Iterator[str]:
    split = audited.split
    if audited.origin.totals:
        yield (
            f"Sizes, label counts and leaks are those of all {audited.counts.sizes.sum():,} rows. "
            f"Shifts and distributions were judged on a sample of {split.sizes.sum():,}."
        )
    if split.n_draws < MOST_DRAWS:
        yield (
            f"With so many bins, chance bands rest on {split.n_draws} fair splits instead of "
            f"{MOST_DRAWS}. The p-values do not depend on them."
        )
    yield from (note for outcome in outcomes for note in outcome.notes)
    if split.bins.n_labels > MOST_PAIRED_LABELS:
        yield f"LPD covers the pairs among the {MOST_PAIRED_LABELS} commonest labels."
    if pooled := [one.name for one in split.variables.columns if len(one.categories) == MISSING]:
        yield f"The rarest categories of {some_of(pooled)} were compared as one."
