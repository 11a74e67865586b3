"""Promises that the engine says it could not keep."""

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.engine.gaps import Gap
from evensplit.errors import counted


def check(audited: AuditedSplit) -> Outcome:
    """The first gap of each kind speaks for the others."""
    kinds, found = ["size", "share"], []
    if "gap" in audited.split.options.fail_on:  # Otherwise the finding on rare labels names these.
        kinds.append("coverage")
    for kind in kinds:
        if alike := [gap for gap in audited.origin.gaps if gap.promise == kind]:
            message = alike[0].message
            if kind == "share" and len(alike) > 1:
                message += f" The furthest off: {alike[1].message}"
            elif len(alike) > 1:
                message += f" The same holds for {counted(len(alike) - 1, 'more label')}."
            found.append(Observation("gap", message, _remedy(alike[0], audited)))
    return Outcome(found)


def _remedy(gap: Gap, audited: AuditedSplit) -> Remedy:
    origin = audited.origin
    is_unbalanced = origin.options.method != "balanced" and origin.is_pinned is None
    if gap.effort_may_help or (is_unbalanced and not gap.proven):
        return split_again(audited, "to meet them")
    return Remedy("That matters only if it is far off, and more rows will lessen it.")
