"""Promises that the engine says it could not keep."""

from itertools import product

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.engine.gaps import Gap
from evensplit.errors import counted


def check(audited: AuditedSplit) -> Outcome:
    """The first gap of each kind speaks for the others."""
    gaps, found = audited.origin.gaps, []
    if "gap" not in audited.split.options.fail_on:  # The finding on rare labels names these.
        gaps = [gap for gap in gaps if not (gap.promise == "coverage" and gap.proven)]
    for kind in product(("size", "coverage", "share"), (False, True)):
        if alike := [gap for gap in gaps if (gap.promise, gap.proven) == kind]:
            more = f" The same holds for {counted(len(alike) - 1, 'more label')}."
            message = alike[0].message + (more if len(alike) > 1 else "")
            found.append(Observation("gap", message, _remedy(alike[0], audited)))
    return Outcome(found)


def _remedy(gap: Gap, audited: AuditedSplit) -> Remedy:
    if gap.proven or audited.origin.is_pinned is not None:
        return Remedy("That matters only if it is far off, and more rows will lessen it.")
    return split_again(audited, "to meet them")
