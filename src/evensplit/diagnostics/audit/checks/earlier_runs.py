"""Reports leaks between this run and earlier ones.

These are rows of a fixed subset (such as a benchmark) that an earlier run had in train, and new
rows that were left out because their groups or copies lie in two different subsets.
"""

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import START_OVER
from evensplit.errors import quoted

_SHARE_WORTH_A_WARNING = 0.01
"""Warn if at least this share of the new rows is set aside (left out of every subset).

Less is not worth retraining for, and is only noted.
"""


def check(audited: AuditedSplit) -> Outcome:
    past, found = audited.origin.past, []
    sizes = dict(zip(audited.split.names, audited.split.sizes.tolist(), strict=True))
    for name, count in past.fixed_once_in_train.items():
        leak = (
            f"{count:,} of the {sizes[name]:,} rows of the fixed subset {quoted(name)} were "
            "trained on: an earlier run had them, their groups or copies of them in train."
        )
        remedy = Remedy("Score no older model on them. Start over, and train again.", START_OVER)
        found.append(Observation("once_in_train", leak, remedy, leak=leak))
    if past.n_torn:
        share = past.n_torn / past.n_new
        message = (
            f"{past.n_torn:,} of the {past.n_new:,} new rows ({share:.0%}) are set aside, since "
            "their groups or copies tie them to different published subsets."
        )
        remedy = Remedy("To use them, start over, and train again.", START_OVER)
        name = "rows_set_aside" if share >= _SHARE_WORTH_A_WARNING else "few_rows_set_aside"
        found.append(Observation(name, message, remedy))
    return Outcome(found)
