"""Reports the size and label targets that the split missed."""

import numpy as np

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.engine.gaps import Gap
from evensplit.errors import counted

_FAR_SHARE, _FAR_DEVIATIONS = 0.2, 3
"""How far a count must miss its target to get a warning.

It must be off by both this share of the target and this many standard deviations of a random draw.
Lower values warn of misses that move no score.
"""


def check(audited: AuditedSplit) -> Outcome:
    """Report where the split missed the requested subset sizes or label shares, once for each.

    Labels absent from a subset are reported too, if `fail_on` includes "gap".
    """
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
            is_minor = not _is_far_off(kind, audited)
            found.append(Observation("gap", message, _remedy(alike[0], audited), is_minor=is_minor))
    return Outcome(found)


def _is_far_off(kind: str, audited: AuditedSplit) -> bool:
    quotas = audited.quotas
    if kind == "size":
        counts, low, high = audited.counts.sizes, quotas.size_low, quotas.size_high
        if audited.origin.options.fractions_count == "groups":
            counts = audited.n_groups
    else:
        counts, low, high = audited.counts.amounts, quotas.label_low, quotas.label_high
    targets = np.clip(counts, low, high)
    allowed = np.maximum(_FAR_SHARE * targets, _FAR_DEVIATIONS * np.sqrt(targets + 1))
    return bool((np.abs(counts - targets) > allowed).any())


def _remedy(gap: Gap, audited: AuditedSplit) -> Remedy:
    origin = audited.origin
    is_unbalanced = origin.options.method != "balanced" and origin.is_pinned is None
    if gap.effort_may_help or (is_unbalanced and not gap.proven):
        return split_again(audited, "to meet them")
    return Remedy("More rows will lessen that.")
