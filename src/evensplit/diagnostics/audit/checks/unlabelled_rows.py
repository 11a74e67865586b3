"""Checks that each subset has a similar share of unlabelled rows, such as background images.

The per-label tests miss this: among many labels, each hardly shifts if such rows are all in train.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from evensplit.columns.binning import bin_categories
from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import compare_variables, count_split
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.model.variables import Labels, Variables

_PART_OF_LEVEL = 0.02
"""The fraction of `significance` that this check uses, so that it adds hardly any false alarms."""


def check(audited: AuditedSplit) -> Outcome:
    return Outcome(list(_shifts(audited)))


def _shifts(audited: AuditedSplit) -> Iterator[Observation]:
    split, counts = audited.split, audited.split.variables.labels.counts
    is_bare = np.diff(counts.indptr) == 0
    if (unknown := split.variables.labels.unknown) is not None:  # Other checks compare those.
        is_bare &= np.diff(unknown.indptr) == 0
    if counts.shape[1] < 2 or not is_bare.any() or is_bare.all():
        return
    column, codes, _ = bin_categories("no label", is_bare.astype(np.int32), ["no", "yes"])
    no_labels = Labels(csr_array((len(codes), 0), dtype=np.int32), [])
    alone = Variables(no_labels, [column], codes[:, None], split.variables.units)
    counted = count_split(
        alone,
        split.assignment,
        split.names,
        split.reference,
        split.options,
        audited.table.key_order,
    )
    found = compare_variables(counted, audited.threads)
    is_plain = found["adjusted_p_value"] <= _PART_OF_LEVEL * split.options.significance
    found = found[is_plain & ~found["subset"].isin(audited.drifting)]
    if found.empty:
        return
    bare = np.bincount(split.assignment[is_bare], minlength=len(split.names))
    shown = [split.reference, *map(split.names.index, found["subset"])]
    shares = ", ".join(f"{bare[it]:,} of {split.sizes[it]:,} in {split.names[it]}" for it in shown)
    message = f"The share of {audited.table.row_unit}s with no label is shifted: {shares}."
    if found["above_threshold"].any() and not audited.is_own:
        yield Observation("shift", message, split_again(audited, "to score on such rows too"))
    else:
        yield Observation(
            "small_shift", message, Remedy("They affect the count of false positives.")
        )
