"""Warns of target leakage: a single column that nearly predicts the label, which no split
can fix.
"""

import shlex
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.errors import first_few, quoted
from evensplit.model.outcomes import commonest_labels, feature_places, quantiles, target_places
from evensplit.model.variables import MISSING, Variables

_ERRORS_LEFT, _DISTANCE_LEFT = 0.125, 0.08
"""A column leaks if it leaves at most this share of a random guess's errors: on classes, and on a
numeric target. Higher would also flag legitimate predictors.
"""
_STRAYS_LEFT = 0.02
"""The largest share of a random guess's errors at which a column's missingness counts as a leak.

It needs to be stricter than the limit for a column's values, `_ERRORS_LEFT`.
"""
_LEAST_ERRORS = 25
"""The fewest errors that a random guess must make on the sample for a column to be judged.

With fewer, one of many columns could predict the label by luck.
"""
_LEAST_OF_A_CLASS = 0.1
"""The least share of a class's rows that a column's missingness must pick out to count as a leak.

Lower flags columns that barely help.
"""
_SAMPLE_CELLS, _FEWEST_ROWS, _MOST_ROWS = 500_000, 1000, 50_000
"""The sample's size in cells, and its bounds in rows. More finds rarer classes' leaks, slowly."""


def check(audited: AuditedSplit) -> Outcome:
    table = audited.table
    n_rows = np.clip(
        _SAMPLE_CELLS // (table.variables.codes.shape[1] + 1), _FEWEST_ROWS, _MOST_ROWS
    )
    rows = table.sample_rows(n_rows, np.random.default_rng(audited.split.options.seed))
    sample = table.variables.take(rows)
    found: dict[str, str] = {}
    for label, values in _labels(sample):
        for column, evidence in _giveaways(sample, values):
            found.setdefault(column, f"{quoted(column)} ({evidence.format(label)})")
    if not found:
        return Outcome([])
    subject = "One column nearly gives" if len(found) == 1 else "Some columns nearly give"
    message = f"{subject} the label away: {first_few(found.values(), len(found))}."
    ignored = [*(it.name for it in table.schema.columns if it.kind == "ignored"), *found]
    words = (
        "Train on no column that is known only after the label, and ignore it here "
        f"(--ignore {shlex.quote(','.join(ignored))})."
    )
    return Outcome([Observation("label_giveaway", message, Remedy(words))])


def _labels(sample: Variables) -> Iterator[tuple[str, NDArray]]:
    """Yield each target's name and per-row values: class numbers, or quantiles if continuous.

    Multi-label data gives a 0/1 array for each of its commonest labels only.
    """
    for place in target_places(sample):
        yield quoted(sample.columns[place].name), quantiles(sample, place)
    counts = sample.labels.counts
    if counts.nnz and np.diff(counts.indptr).max() == 1:
        yield "the class", counts.sign() @ np.arange(1, counts.shape[1] + 1)
    else:
        names, has = commonest_labels(sample)
        yield from zip(map(quoted, names), has.T.astype(np.int32), strict=True)


def _giveaways(sample: Variables, labels: NDArray) -> Iterator[tuple[str, str]]:
    """Yield the name of each feature that predicts `labels` almost perfectly, with the evidence.

    The evidence is a phrase such as "its value predicts {}", where `{}` is for the label's name.
    Yields nothing if a random guess makes fewer than `_LEAST_ERRORS` errors.
    """
    groups = np.arange(len(labels)) if sample.units is None else sample.units
    is_number = labels.dtype.kind == "f"
    # The sample is shuffled, so guessing from the previous row is a random guess.
    blind = _guess_errors(labels, groups)
    if np.count_nonzero(blind) < _LEAST_ERRORS:
        return
    allowed = (_DISTANCE_LEFT if is_number else _ERRORS_LEFT) * blind.mean()
    for place in feature_places(sample):
        codes, name = sample.codes[:, place], sample.columns[place].name
        order = np.argsort(codes, kind="stable")
        errors = _guess_errors(labels[order], groups[order])
        is_enough = np.count_nonzero(blind) * len(errors) >= _LEAST_ERRORS * len(blind)
        if is_enough and errors.mean() <= allowed:
            yield name, "its value predicts {}"
        elif not is_number and (is_gap := codes == MISSING).any():
            for side, is_on_side in (("no value", is_gap), ("a value", ~is_gap)):
                if _is_one_class(labels, groups, is_on_side):
                    yield name, f"having {side} predicts {{}}"


def _guess_errors(labels: NDArray, groups: NDArray) -> NDArray:
    """The errors made by predicting each row's label to be that of the row before it.

    Each is a distance for float labels, and otherwise True for a wrong guess. Neighbours from the
    same group are skipped.
    """
    steps = np.diff(labels)[np.diff(groups) != 0]
    return np.abs(steps) if labels.dtype.kind == "f" else steps != 0


def _is_one_class(labels: NDArray, groups: NDArray, is_chosen: NDArray) -> bool:
    """Whether the chosen rows are nearly all of one class, and too many for that to be luck.

    They must also cover at least `_LEAST_OF_A_CLASS` of that class's rows.
    """
    counts, totals = np.bincount(labels[is_chosen], minlength=1), np.bincount(labels)
    commonest = counts.argmax()
    others = 1 - totals[commonest] / len(labels)
    return bool(
        counts[commonest] >= _LEAST_OF_A_CLASS * totals[commonest]
        and counts.sum() - counts[commonest] <= _STRAYS_LEFT * others * counts.sum()
        and others * len(np.unique(groups[is_chosen])) >= _LEAST_ERRORS
    )
