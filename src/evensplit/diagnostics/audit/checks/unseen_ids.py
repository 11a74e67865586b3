"""For ids that a model takes as input: counts the held-out rows whose id is not in train."""

import shlex

import numpy as np

from evensplit.columns.inference.id_columns import names_time
from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome
from evensplit.errors import quoted
from evensplit.model.buffers import codes_of


def check(audited: AuditedSplit) -> Outcome:
    split = audited.split
    if not audited.table.input_ids or audited.origin.totals:  # A sample's train lacks most ids.
        return Outcome([])
    is_train, counts = split.assignment == split.reference, []
    n_held_out = len(is_train) - int(is_train.sum())
    for name, ids in audited.table.input_ids.items():
        codes = codes_of(ids) + 1
        is_unseen = np.bincount(codes, is_train) == 0
        n_rows = np.count_nonzero(is_unseen[codes] & (codes > 0))
        counts.append(f"{n_rows:,} ({n_rows / max(n_held_out, 1):.0%}) have a {quoted(name)}")
    message = (
        f"Of {n_held_out:,} held-out rows, {' and '.join(counts)} "
        f"that {split.names[split.reference]} lacks."
    )
    return Outcome([Observation("unseen_ids", f"{message}{_other_questions(audited)}")])


def _other_questions(audited: AuditedSplit) -> str:
    table = audited.table
    if table.timeline:
        return ""
    fresh = " --fresh" * audited.is_own
    offers = [f"a new {quoted(it)} (--groups {shlex.quote(it)}{fresh})" for it in table.input_ids]
    times = [it.name for it in table.schema.columns if it.kind == "date" or names_time(it.name)]
    offers.append(f"later times (--time {shlex.quote(times[0]) if times else 'COLUMN'}{fresh})")
    return (
        " These ids are the model's inputs, not groups. "
        f"You can also score on {', '.join(offers[:-1])}, or {offers[-1]}."
    )
