"""Limits how closely features are balanced, so that hold-out scores do not become optimistic.

A hold-out that matches train in the target and in what the features predict of it matches train in
the rest too: in the noise, which a model has partly fitted. The error then looks too small, by an
amount that grows with what the features explain and falls with the number of rows.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from evensplit.engine.features.trades import bin_marks
from evensplit.engine.units import count_units
from evensplit.model.outcomes import outcome_columns, target_places
from evensplit.model.variables import MISSING, Variables

_HARMLESS_UNITS = 10_000
"""The number of rows or groups from which features are always balanced in full.

From there on, that lowers a model's measured error by under half a percent, whatever the features
explain.
"""
_LEAST_USEFUL = 0.2
"""If less than this share of the imbalance may be removed, the features are left to chance.

Lower balances more small tables a little, and spends time on swaps for it.
"""
_BINS = 4
"""Quantile bins per feature in the fit that estimates R². More fit curves, but need more rows."""
_MOST_TERMS = 400
"""With more feature bins than this, the R² fit is skipped and balancing is limited the most.

Higher lets wider tables be balanced further, at the cost of a larger linear solve.
"""
_MOST_CELLS = 1_000_000
"""With more rows times columns than this, the fit that estimates R² is skipped.

Higher lets larger tables be fitted, and takes longer.
"""


def feature_strength(variables: Variables) -> float:
    """Return how strongly to balance the features across subsets, from 0 (not at all) to 1.

    It is the share of a random split's feature imbalance, as a variance, that may be removed. It is
    lower for small tables whose features predict the labels well.
    """
    n_targets = sum(column.is_target for column in variables.columns)
    if n_targets == len(variables.columns):
        return 0
    allowance = count_units(variables) / _HARMLESS_UNITS
    if allowance >= 1 or not (n_targets or variables.labels.names):
        return 1
    strength = allowance / max(_explained(variables), allowance)
    return strength if strength >= _LEAST_USEFUL else 0


def without_features(variables: Variables) -> Variables:
    kept = target_places(variables)
    if len(kept) == len(variables.columns):
        return variables
    columns = [variables.columns[number] for number in kept]
    return replace(variables, columns=columns, codes=variables.codes.take(kept, axis=1))


def _explained(variables: Variables) -> float:
    """How well the binned features predict the labels: the highest linear R², less chance.

    Returns 1 if the table is too large to fit, or has too few rows for its bins.
    """
    n_rows = variables.n_rows
    features = [number for number, column in enumerate(variables.columns) if not column.is_target]
    if variables.codes.size > _MOST_CELLS:
        return 1
    terms: csr_array = bin_marks(variables, features, _BINS, n_categories=MISSING)
    terms = terms[:, np.flatnonzero(terms.sum(axis=0))]
    n_free = terms.shape[1] - len(features)
    if terms.shape[1] > _MOST_TERMS or n_free > n_rows / 3:
        return 1
    outcomes = np.column_stack([outcome_columns(variables), *variables.ranks])
    outcomes -= outcomes.mean(axis=0)
    sums = terms.T @ outcomes
    gram = (terms.T @ terms).toarray() + 1e-6 * np.eye(terms.shape[1])
    fitted = (sums * np.linalg.solve(gram, sums)).sum(axis=0)
    best = (fitted / np.maximum((outcomes**2).sum(axis=0), 1e-9)).max()
    n_left = max(n_rows - 1 - n_free, 1)
    adjusted, chance = 1 - (1 - best) * (n_rows - 1) / n_left, np.sqrt(2 * n_free) / n_left
    # Rounded, so that the order in which rows are summed cannot change the split.
    return round(float(adjusted - chance), 3)
