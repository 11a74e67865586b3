"""Turns what was measured into findings in plain words, and decides the gate."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evensplit.diagnostics.audit.leaks import Leaks
from evensplit.diagnostics.results import Finding, Severity
from evensplit.engine.gaps import Gap
from evensplit.options.audit import AuditOptions, Check

Remark = tuple[Check, str]

NAMED = 3
_LEAKS = {
    "shared_key": ("key is", "keys are", "in more than one subset"),
    "shared_group": ("group is", "groups are", "in more than one subset"),
    "identical_rows": ("row has", "rows have", "an identical copy in another subset"),
    "missing_label": ("label is", "labels are", "missing from a subset, which was avoidable"),
    "rare_label": ("label is", "labels are", "rare, and missing from a subset"),
    "unseen_category": ("category is", "categories are", "held out but never trained on"),
}


def severity_of(check: Check, options: AuditOptions) -> Severity:
    return "failure" if check in options.fail_on else "warning"


def judge(remarks: Sequence[Remark], options: AuditOptions) -> list[Finding]:
    findings = [Finding(severity_of(check, options), check, message) for check, message in remarks]
    return sorted(findings, key=lambda finding: finding.severity != "failure")


def headline(findings: Sequence[Finding]) -> str:
    failures = [finding for finding in findings if finding.severity == "failure"]
    if failures:
        more = f" {some(len(failures) - 1, 'more check fails', 'more checks fail')}."
        return f"The split fails. {failures[0].message}{more if len(failures) > 1 else ''}"
    if n_warnings := sum(finding.severity == "warning" for finding in findings):
        return f"The split passes, with {some(n_warnings, 'warning', 'warnings')}."
    return "The split passes: no leak was found, and nothing differs beyond chance."


def of_leaks(found: Sequence[Leaks]) -> Iterator[Remark]:
    for leaks in found:
        one, many, fault = _LEAKS[leaks.kind]
        where = "in" if leaks.kind.startswith(("shared", "identical")) else "not in"
        cases = [
            f"{value!r} ({where} {subsets})"
            for value, subsets in zip(leaks.values[:NAMED], leaks.subsets, strict=False)
        ]
        subject = some(leaks.total, one, many)
        place = f"In {leaks.column!r}, " if leaks.column else ""
        yield leaks.kind, f"{place}{subject} {fault}: {first_of(cases, leaks.total)}."


def of_sizes(sizes: pd.DataFrame) -> Iterator[Remark]:
    for name in sizes["subset"][sizes["rows"] == 0]:
        remedy = "Restore its rows, add new ones, or start over with --fresh."
        yield "empty_subset", f"The subset {name} has no rows. {remedy}"


def of_joint(joint: pd.DataFrame, reference: str) -> Iterator[Remark]:
    for row in joint[joint["verdict"] == "shifted"].itertuples():
        message = f"A classifier can tell {row.subset} from {reference} (AUC {row.auc:.2f})."
        yield "joint_shift", message


def of_gaps(gaps: Sequence[Gap], options: AuditOptions) -> Iterator[Remark]:
    """The first gap of each kind speaks for the others."""
    if "gap" not in options.fail_on:  # The finding on rare labels names these already.
        gaps = [gap for gap in gaps if not (gap.promise == "coverage" and gap.proven)]
    for promise in ("size", "coverage", "share"):
        for proven in (False, True):
            if alike := [gap for gap in gaps if (gap.promise, gap.proven) == (promise, proven)]:
                more = f" The same holds for {some(len(alike) - 1, 'more label', 'more labels')}."
                yield "gap", alike[0].message + (more if len(alike) > 1 else "")


def on_precision(labels: pd.DataFrame) -> Iterator[Finding]:
    measurable = labels[(labels["reading"] != "") & (labels["rows"] > 0)]
    if len(measurable):
        rarest = measurable.iloc[int(measurable["rows"].argmin())]
        subject = f"The rarest label in {rarest['subset']} is {rarest['label']!r}"
        yield Finding("note", "precision", f"{subject}, with {rarest['reading']}.")


def on_power(variables: pd.DataFrame) -> Iterator[Finding]:
    names = variables.loc[variables["verdict"] == "too_small", "variable"].unique()
    if len(names):
        subject = some(len(names), "variable has", "variables have")
        cases = first_of([repr(name) for name in names[:NAMED]], len(names))
        yield Finding("note", "too_small", f"{subject} too little data to show a shift: {cases}.")


def some(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def first_of(cases: list[str], total: int) -> str:
    return ", ".join(cases) + (f" and {total - len(cases):,} more" if total > len(cases) else "")
