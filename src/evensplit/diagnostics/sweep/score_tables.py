"""Arranges the scores of the trial splits into the DataFrames of a `Sweep`."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.results import ratio_name
from evensplit.diagnostics.sweep.trials import Ratio, Trials
from evensplit.options.sizes import named_fractions

Columns = dict[str, NDArray]

_NO_TRIALS = Trials((0.5, 0.5), "random", np.zeros((1, 1, 1)))


def score_table(trials: Sequence[Trials], names: NDArray) -> pd.DataFrame:
    held_out = {some.ratio: [*named_fractions(some.ratio)][1:] for some in [_NO_TRIALS, *trials]}
    subsets = pd.Index([name for some in trials for name in held_out[some.ratio]], dtype="str")
    subsets = subsets.unique()

    def columns(some: Trials) -> Columns:
        trial, subset, variable = np.indices(some.scores.shape, dtype=np.int32).reshape(3, -1)
        places = subsets.get_indexer(pd.Index(held_out[some.ratio])).astype(np.int16)
        score = some.scores.ravel()
        return {"trial": trial, "subset": places[subset], "variable": variable, "score": score}

    table = _stack(trials, columns)
    return table.assign(
        subset=pd.Categorical.from_codes(table["subset"], subsets),
        variable=pd.Categorical.from_codes(table["variable"], pd.Index(names, dtype="str")),
    )


def split_table(trials: Sequence[Trials], threshold: float) -> pd.DataFrame:
    return _as_text(_stack(trials, lambda some: _per_split(some, threshold)))


def variable_table(
    trials: Sequence[Trials], names: NDArray, roles: NDArray, threshold: float
) -> pd.DataFrame:
    def columns(some: Trials) -> Columns:
        worst = some.worst
        return {
            "variable": np.arange(worst.shape[1]),
            "percent_low": percent_low(worst, threshold),
            "mean_score": worst.mean(axis=0),
            "std_score": worst.std(axis=0),
        }

    table = _as_text(_stack(trials, columns))
    places = table["variable"].to_numpy()
    table.insert(3, "role", pd.Index(roles, dtype="str").take(places))
    return table.assign(variable=pd.Index(names, dtype="str").take(places))


def summary_table(
    trials: Sequence[Trials], threshold: float, lowest: Ratio | None, recommended: Ratio | None
) -> pd.DataFrame:
    def columns(some: Trials) -> Columns:
        splits = _per_split(some, threshold)
        row = {
            "train_fraction": some.ratio[0],
            "trials": len(some.scores),
            "percent_low": splits["percent_low"].mean(),
            "percent_low_std": splits["percent_low"].std(),
            "mean_score": splits["mean_score"].mean(),
            "mean_score_std": splits["mean_score"].std(),
            "max_score": splits["max_score"].max(),
            "lowest_divergence": some.ratio == lowest,
            "recommended": some.ratio == recommended,
        }
        return {name: np.array([value]) for name, value in row.items()}

    return _as_text(_stack(trials, columns))


def percent_low(scores: NDArray, threshold: float) -> NDArray:
    """The percentage of scores under the threshold, along the first axis."""
    return 100 * np.count_nonzero(scores < threshold, axis=0) / len(scores)


def _per_split(some: Trials, threshold: float) -> Columns:
    worst = some.worst
    return {
        "trial": np.arange(len(worst)),
        "percent_low": percent_low(worst.T, threshold),
        "mean_score": worst.mean(axis=1),
        "max_score": worst.max(axis=1),
    }


def _stack(trials: Sequence[Trials], columns: Callable[[Trials], Columns]) -> pd.DataFrame:
    """Concatenate `columns(item)` for each of `trials` into a table, adding ratio and method."""
    parts = [columns(some) for some in trials]
    empty = {name: values[:0] for name, values in columns(_NO_TRIALS).items()}
    lengths = [len(next(iter(part.values()))) for part in parts]
    ratios = pd.Index([ratio_name(some.ratio) for some in trials], dtype="str")
    methods = pd.Index([some.method for some in trials], dtype="str")
    table = {
        "ratio": pd.Categorical(ratios, ratios.unique()).repeat(lengths),
        "method": pd.Categorical(methods, methods.unique()).repeat(lengths),
        **{name: np.concatenate([part[name] for part in [empty, *parts]]) for name in empty},
    }
    return pd.DataFrame(table, copy=False)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({"ratio": "str", "method": "str"})
