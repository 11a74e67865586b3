"""`evaluate_split_divergence`: how often random splits keep a column alike in train and test."""

from collections.abc import Iterable
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from evensplit.api.checked import checked
from evensplit.diagnostics.stats.bins import make_bins
from evensplit.diagnostics.stats.equal_widths import equal_width_variables
from evensplit.diagnostics.stats.sides import SamplingUnits
from evensplit.diagnostics.sweep.score_tables import percent_low
from evensplit.diagnostics.sweep.trials import random_trials
from evensplit.errors import InputError
from evensplit.options.sweep import SweepOptions


@checked
def evaluate_split_divergence(
    X: Any,
    y: Any,
    split_ratios: Iterable[Any],
    num_trials: SupportsIndex = 30,
    divergence_threshold: SupportsFloat = 0.1,
    *,
    seed: SupportsIndex = 0,
) -> dict[str, dict[str, float]]:
    """Measure how often a random split leaves each column alike in train and test.

    A split is low-divergence for a column if the Jensen-Shannon distance between the column's two
    histograms is under the threshold. `sweep` also takes labels, groups and categories.

    Args:
        X: A numeric array, sparse matrix or DataFrame, with a row per sample.
        y: Ignored.
        split_ratios: The `(train, test)` pairs to try.
        num_trials: The number of random splits per ratio.
        divergence_threshold: A distance under this counts as low.
        seed: The same data and seed give the same result.

    Returns:
        For each ratio and each column, the percentage of splits that were low-divergence.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(10_000, 2))
        >>> result = evaluate_split_divergence(X, None, [(0.8, 0.2)])
        >>> list(result["Train:0.8, Test:0.2"].values())
        [100.0, 100.0]
    """
    ratios = [_as_pair(ratio) for ratio in split_ratios]
    options = SweepOptions.of(
        ratios=ratios, trials=num_trials, threshold=divergence_threshold, seed=seed
    )
    assert options.ratios is not None
    variables = equal_width_variables(_as_matrix(X), options.bins)
    trials = random_trials(
        make_bins(variables, options), SamplingUnits.of(variables, None), options.ratios, options
    )
    names = [column.name for column in variables.columns]
    return {
        f"Train:{train}, Test:{test}": dict(
            zip(names, percent_low(some.worst, options.threshold).tolist(), strict=True)
        )
        for (train, test), some in zip(ratios, trials, strict=True)
    }


def _as_pair(ratio: Any) -> tuple[Any, Any]:
    if np.shape(ratio) != (2,):
        raise InputError(f"Each of split_ratios must be a (train, test) pair, not {ratio!r}.")
    return tuple(ratio)


def _as_matrix(given: Any) -> NDArray[np.float64]:
    try:
        if hasattr(given, "iloc"):
            given = given.to_numpy(dtype=np.float64, na_value=np.nan)
        matrix = np.asarray(given.toarray() if issparse(given) else given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers only ({error}). Use sweep for others.") from None
    if matrix.ndim not in (1, 2) or len(matrix) < 2 or not matrix.size:
        raise InputError(f"X needs at least 2 rows and 1 column, but its shape is {matrix.shape}.")
    return matrix.reshape(len(matrix), -1)
