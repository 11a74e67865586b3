"""Builds the summary of a run that the top of the report, summary.json and the terminal show."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import pandas as pd
from pydantic_core import to_json

from evensplit.diagnostics.overlap import Found
from evensplit.diagnostics.results import Audit, Finding, Limit, Sweep
from evensplit.errors import first_few, quoted, some_of
from evensplit.history.store.manifest import Changes, Manifest
from evensplit.model.compact import ColumnRole
from evensplit.report import words
from evensplit.report.content import AuditRecord, Content

_WORST_VARIABLES = _COMMONEST_LABELS = 10
"""How many variables and labels summary.json lists. More makes it longer; the CSVs have all."""
_SIZE = ["subset", "rows", "groups", "share", "target_low", "target_high", "on_target"]
_COMPARISON = ["variable", "subset", "verdict", "shifted_in"]
_SCORES = ["js_distance", "chance_high", "adjusted_p_value"]


@dataclass(frozen=True)
class Counts:
    labels: int
    labels_off_target: int
    disagreeing_copies: int
    """Rows that have a copy with another label."""
    variables: int
    variables_shifted: int
    variables_too_small: int
    """The variables with too little data in some hold-out, and a shift in none."""


@dataclass(frozen=True)
class AdviceSummary:
    text: str
    brief: str
    command: str
    """The command that splits again at the advised fractions. Empty if that would not help."""
    in_use: tuple[float, ...] | None
    is_enough: bool | None
    fractions: str | None
    """The value of `--fractions` that follows the advice."""
    recommended: tuple[float, ...] | None
    lowest_divergence: tuple[float, ...] | None
    binding_limit: Limit | None
    examples_needed: dict[str, int]
    """For each label too rare to measure at the advised ratio, how many more examples it needs."""


@dataclass(frozen=True)
class RunSummary:
    id: str
    previous_id: str | None
    created: datetime
    package_version: str
    changes: Changes
    changes_text: str | None
    """What changed since the last run, in words. None on a first run that placed every row."""
    partitions_text: str | None
    """Which partitions are new, changed or gone, in words. None on a first run, or if none is."""
    drift_text: str | None
    """How the new rows differ from the old, in words. None if they were not compared."""
    gaps: list[str]


@dataclass(frozen=True)
class Summary:
    passed: bool
    has_leak: bool
    headline: str
    """The verdict. Unlike `Audit.headline`, it does not quote the first failure."""
    checked: str
    unchecked: str
    scope: str
    """What was and was not checked, leaving out what the headline already says."""
    findings: tuple[Finding, ...]
    exposure: list[dict]
    found: list[Found]
    found_text: str
    rows: int
    sizes: list[dict]
    """The main columns of `Audit.sizes`, as one dict per subset."""
    counts: Counts
    commonest_labels: list[str]
    worst_variables: list[dict]
    advice: AdviceSummary | None
    run: RunSummary | None
    audit: AuditRecord | None
    columns: list[ColumnRole]
    found_groups: dict[str, str]
    """For each group that was detected and not named by the user, the evidence for it in words."""
    set_aside: dict[str, str]
    """Why each column or label was not scored."""
    notes: list[str]
    parameters: dict[str, Any]

    @classmethod
    def of(cls, content: Content) -> Self:
        audit, sweep, manifest = content.audit, content.sweep, content.manifest
        worst = audit.variables.head(_WORST_VARIABLES)
        return cls(
            passed=bool(audit.passed),
            has_leak=audit.has_leak,
            headline=audit.headline if audit.passed else "The split fails.",
            checked=audit.checked,
            unchecked=audit.unchecked,
            scope=audit.scope,
            findings=audit.findings,
            exposure=audit.exposure.to_dict("records"),
            found=list(content.overlap.found),
            found_text=_found_text(content.overlap.found),
            rows=int(audit.sizes["rows"].sum()),
            sizes=audit.sizes[_SIZE].to_dict("records"),
            counts=_counts(audit),
            commonest_labels=audit.labels["label"].unique()[:_COMMONEST_LABELS].tolist(),
            worst_variables=worst[_COMPARISON + _SCORES].to_dict("records"),
            advice=_advice(sweep, content.advised_command) if sweep else None,
            run=_run(manifest, content) if manifest else None,
            audit=content.audit_record,
            columns=list(content.roles.columns),
            found_groups={
                it.name: it.evidence for it in content.roles.entities if it.use == "kept"
            },
            set_aside=_mapping(audit.set_aside, "variable", "reason"),
            notes=list(dict.fromkeys([*audit.notes, *(sweep.notes if sweep else ())])),
            parameters=content.parameters,
        )


def summarize(content: Content) -> dict[str, Any]:
    """The summary as strict JSON values: a number that is not finite becomes None."""
    return json.loads(to_json(Summary.of(content), inf_nan_mode="null"))


def _found_text(found: Sequence[Found]) -> str:
    shares = "; ".join(
        f"{it.found_rows:,} of the {words.counted(it.rows, 'row')} of {it.subset} "
        f"({words.percent(it.share)})"
        for it in found
    )
    return shares and f"Copies or quotes of {shares}."


def _mapping(table: pd.DataFrame, keys: str, values: str) -> dict[str, Any]:
    return dict(zip(table[keys].tolist(), table[values].tolist(), strict=True))


def _counts(audit: Audit) -> Counts:
    labels, variables = audit.labels, audit.variables
    shifted = set(_called(variables, "shifted"))
    return Counts(
        labels=labels["label"].nunique(),
        labels_off_target=labels["label"][~labels["on_target"]].nunique(),
        disagreeing_copies=audit.disagreements["row"].nunique(),
        variables=variables["variable"].nunique(),
        variables_shifted=len(shifted),
        variables_too_small=len(set(_called(variables, "too_small")) - shifted),
    )


def _called(variables: pd.DataFrame, verdict: str) -> list[str]:
    return variables["variable"][variables["verdict"] == verdict].unique().tolist()


def _advice(sweep: Sweep, command: str) -> AdviceSummary:
    return AdviceSummary(
        text=sweep.advice,
        brief=sweep.brief,
        command=command,
        in_use=sweep.in_use,
        is_enough=sweep.is_enough,
        fractions=sweep.fractions,
        recommended=sweep.recommended,
        lowest_divergence=sweep.lowest_divergence,
        binding_limit=sweep.binding_limit,
        examples_needed=_mapping(sweep.unservable_labels, "label", "more_needed"),
    )


def _run(manifest: Manifest, content: Content) -> RunSummary:
    drift, partitions = content.drift, content.partitions if manifest.previous_run_id else None
    return RunSummary(
        id=manifest.run_id,
        previous_id=manifest.previous_run_id,
        created=manifest.created,
        package_version=manifest.package_version,
        changes=manifest.changes,
        changes_text=_changes_text(manifest),
        partitions_text=None if partitions is None else _partitions_text(partitions),
        drift_text=None if drift is None or drift.empty else _drift_text(drift),
        gaps=manifest.gaps,
    )


def _changes_text(manifest: Manifest) -> str | None:
    changes = manifest.changes
    if changes.fresh:
        aside = f", with {words.counted(changes.set_aside, 'row')} set aside"
        once = _once_in_train_text(changes.held_out_once_in_train)
        return f"Started over{aside if changes.set_aside else ''}. {once}"
    if manifest.previous_run_id is None and not changes.set_aside:
        return None
    kinds = ("added", "removed", "returned", "relabelled", "edited", "rekeyed", "set_aside")
    happened = [
        f"{words.counted(count, 'row')} {words.spaced(kind)}"
        for kind in kinds
        if (count := getattr(changes, kind))
    ]
    happened += [f"{words.counted(n, 'row')} moved from {way}" for way, n in changes.moved.items()]
    if not happened:
        return "The rows are the same as in the last run."
    return f"{', '.join(happened)}."


def _partitions_text(partitions: pd.DataFrame) -> str | None:
    sentences = [
        f"{state.capitalize()}: {some_of(names, 3)}."
        for state in ("new", "changed", "gone")
        if (names := partitions["partition"][partitions["state"] == state].unique().tolist())
    ]
    went = partitions.groupby("subset", sort=False)["new_rows"].sum()
    if places := [f"{subset} {rows:,}" for subset, rows in went.items() if rows]:
        sentences.append(f"New rows by subset: {', '.join(places)}.")
    return " ".join(sentences) or None


def _once_in_train_text(count: int | None) -> str:
    if count is None:
        return "The rows cannot be matched with the old, so held-out ones may have been in train."
    if count == 0:
        return "No held-out row was ever in train."
    return (
        f"{words.counted(count, 'held-out row')} {'was' if count == 1 else 'were'} once in train, "
        "so do not score an older model on this split."
    )


def _drift_text(drift: pd.DataFrame) -> str:
    if len(shifted := drift[drift["verdict"] == "shifted"]):
        ways = shifted[["variable", *words.MOVEMENT]].itertuples(index=False)
        named = (f"{quoted(name)} ({words.movement(*way)})" for name, *way in ways)
        return f"The new rows differ from the old in {first_few(named, len(shifted))}."
    if not _called(drift, "ok"):
        return "There are too few rows to tell whether the new differ from the old."
    return "The new rows differ from the old no more than chance allows."
