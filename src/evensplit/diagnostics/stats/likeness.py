"""Estimates how correlated a model's errors are within a group, which widens score intervals."""

import numpy as np
from numpy.typing import NDArray

from evensplit.diagnostics.stats.precision import TYPICAL_SCORE
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.model.outcomes import feature_places, outcome_columns, quantiles, target_places
from evensplit.model.variables import Variables

# A larger sample or model is slower, and moves an interval by a few percent of its width.
_MOST_GROUPS, _MOST_ROWS = 2000, 8000
_MOST_FEATURES, _MOST_CATEGORIES = 60, 8
"""The features that the ridge model uses, and the categories of each that get an input.

More brings it nearer a real model, and makes it slower to fit.
"""
_FOLDS = 3
"""The ridge model's cross-validation folds. More gives each fit more groups, and takes longer."""
_PENALTY = 1.0
"""The ridge penalty. Higher overfits small samples less, and learns less from the features."""


def measure_likeness(variables: Variables, units: SamplingUnits, seed: int) -> float:
    """Estimate how correlated a model's errors are between rows of one group, from 0 to 1.

    A ridge model is cross-validated by group, and the `TYPICAL_SCORE` share of rows with the least
    error count as correct. Without features, the labels' own correlation is used. Without varying
    labels, or with too few groups, the answer is a cautious 1.
    """
    rows = _sample_of_groups(units, np.random.default_rng([seed, 3]))
    sample, groups = variables.take(rows), np.unique(units.of_row[rows], return_inverse=True)[1]
    ranks = [] if target_places(sample) else [it / max(it.max(), 1) for it in sample.ranks]
    outcomes = np.column_stack([outcome_columns(sample), *ranks])
    if groups.max() < _FOLDS or not outcomes.var(axis=0).any():
        return 1.0
    if inputs := _inputs(sample):
        errors = _errors_on_new_groups(np.column_stack(inputs), outcomes, groups)
        is_right = errors <= np.quantile(errors, TYPICAL_SCORE)
        outcomes = outcomes if is_right.all() else is_right[:, None].astype(float)
    return _correlation_within(groups, outcomes)


def _sample_of_groups(units: SamplingUnits, generator: np.random.Generator) -> NDArray:
    """Return the indices of a sample of rows, drawn from a sample of the groups.

    A plain sample of rows seldom has two from one group.
    """
    is_drawn = np.zeros(units.count, dtype=bool)
    is_drawn[generator.choice(units.count, min(units.count, _MOST_GROUPS), replace=False)] = True
    rows = units.in_order(is_drawn)
    return generator.choice(rows, min(len(rows), _MOST_ROWS), replace=False)


def _inputs(sample: Variables) -> list[NDArray]:
    inputs: list[NDArray] = []
    for place in feature_places(sample)[:_MOST_FEATURES]:
        column = sample.columns[place]
        if column.kind == "category":
            commonest = range(min(len(column.sizes), _MOST_CATEGORIES))
            inputs += [sample.codes[:, place] == code for code in commonest]
        else:
            inputs.append(quantiles(sample, place))
    return [values - values.mean() for values in inputs if values.min() != values.max()]


def _errors_on_new_groups(inputs: NDArray, outcomes: NDArray, groups: NDArray) -> NDArray:
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    errors = np.empty(len(inputs))
    for fold in range(_FOLDS):
        is_held = groups % _FOLDS == fold
        known = inputs[~is_held]
        gram = known.T @ known + _PENALTY * np.eye(known.shape[1])
        weights = np.linalg.solve(gram, known.T @ outcomes[~is_held])
        errors[is_held] = ((outcomes[is_held] - inputs[is_held] @ weights) ** 2).sum(axis=1)
    return errors.round(9)  # Equal rows get equal errors, in whatever order they were summed.


def _correlation_within(groups: NDArray, values: NDArray) -> float:
    """The intraclass correlation of `values` within groups, pooled over its columns."""
    centred, sizes = values - values.mean(axis=0), np.bincount(groups)
    sums = np.stack([np.bincount(groups, column) for column in centred.T])
    squares = (centred**2).sum()
    # Correct for the variance that is lost by centring on the sample's own mean.
    between = (sums**2).sum() / (1 - sizes @ sizes / len(groups) ** 2)
    pairs = sizes @ (sizes - 1)
    # Add one perfectly correlated pair, so that a sample with few pairs errs on the high side.
    return float(np.clip(((between - squares) / squares * len(groups) + 1) / (pairs + 1), 0, 1))
