"""Which ratio the data can afford, and why not more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.frames import frame_of_columns
from evensplit.diagnostics.precision import TYPICAL_SCORE, recall_readings, score_interval
from evensplit.diagnostics.results import Limit, ratio_name
from evensplit.diagnostics.trials import Ratio, Trials
from evensplit.options.sweep import SweepOptions

_ROUNDING = 1e-9  # 0.1 x 50 is 5, whatever floating point says.


@dataclass(frozen=True)
class Supply:
    """What there is to hold out."""

    variables: NDArray[np.object_]
    labels: NDArray[np.object_]
    examples: NDArray[np.int64]
    """Per label: the rows that have it, or with groups the groups."""
    n_rows: int
    n_units: int
    effective_units: float
    """As many independent rows as the data is worth, if the rows of a group are all alike."""


@dataclass(frozen=True)
class Advice:
    recommended: Ratio | None
    binding_limit: Limit | None
    sentence: str
    limits: pd.DataFrame
    unservable_labels: pd.DataFrame


def advise(
    ratios: Sequence[Ratio], trials: Sequence[Trials], supply: Supply, options: SweepOptions
) -> Advice:
    """Divergence is judged on the last of each ratio's `trials`: the balanced ones, if any."""
    ratios = sorted(ratios, key=lambda ratio: (ratio[0], min(ratio[1:])))
    roomiest = max(ratios, key=lambda ratio: min(ratio[1:]))
    is_short = _held_out(supply.examples, roomiest) < options.min_label_examples
    scores = {some.ratio: some.worst.mean(axis=0) for some in trials}
    limits = pd.DataFrame(
        [_check_ratio(ratio, scores.get(ratio), supply, is_short, options) for ratio in ratios]
    )
    limits["ok"] = limits[[f"{limit}_ok" for limit in get_args(Limit)]].all(axis=1)

    passing = np.flatnonzero(limits["ok"])
    recommended = ratios[passing[-1]] if len(passing) else None
    refused = passing[-1] + 1 if len(passing) else ratios.index(roomiest)
    unservable = _unservable(supply, is_short, recommended or roomiest, options)
    if recommended is not None and refused == len(ratios):
        verdict = f"{_use(recommended)} The largest training share tried meets every limit."
        return Advice(recommended, None, verdict + _aside(unservable, options), limits, unservable)

    row = limits.iloc[refused]
    broken = [limit for limit in get_args(Limit) if not row[f"{limit}_ok"]]
    reasons = "; and ".join(_reason(limit, row, supply, options) for limit in broken)
    sentence = _verdict(recommended, row["ratio"], reasons) + _aside(unservable, options)
    return Advice(recommended, broken[0], sentence, limits, unservable)


def _held_out(examples: NDArray, ratio: Ratio) -> NDArray[np.int64]:
    return np.floor(examples * min(ratio[1:]) + _ROUNDING).astype(np.int64)


def _check_ratio(
    ratio: Ratio, scores: NDArray | None, supply: Supply, is_short: NDArray, options: SweepOptions
) -> dict[str, object]:
    worst_variable, worst_score = "", np.nan
    if scores is not None:
        judged = ~pd.Index(supply.variables, dtype=object).isin(supply.labels[is_short])
        if judged.any():
            worst = np.flatnonzero(judged)[scores[judged].argmax()]
            worst_variable, worst_score = supply.variables[worst], scores[worst]
    served = np.flatnonzero(~is_short)
    rarest = served[np.argsort(supply.examples[served], kind="stable")[:1]]
    examples = _held_out(supply.examples[rarest], ratio)
    low, high = score_interval(np.array(supply.effective_units * min(ratio[1:])))
    return {
        "ratio": ratio_name(ratio),
        "train_fraction": ratio[0],
        "held_out_rows": int(_held_out(np.array(supply.n_rows), ratio)),
        "worst_variable": worst_variable,
        "worst_score": worst_score,
        "divergence_ok": len(ratio) <= supply.n_units and not worst_score >= options.threshold,
        "rarest_label": "".join(supply.labels[rarest]),
        "rarest_examples": int(examples.sum()),
        "label_examples_ok": bool((examples >= options.min_label_examples).all()),
        "interval_width": float(high - low),
        "interval_width_ok": bool(high - low <= options.max_interval_width),
    }


def _unservable(
    supply: Supply, is_short: NDArray, ratio: Ratio, options: SweepOptions
) -> pd.DataFrame:
    labels = np.flatnonzero(is_short)
    labels = labels[np.argsort(-supply.examples[labels], kind="stable")]
    examples = supply.examples[labels]
    needed = int(np.ceil(options.min_label_examples / min(ratio[1:]) - _ROUNDING))
    table = {
        "label": supply.labels[labels],
        "examples": examples,
        "more_needed": needed - examples,
        "ratio": np.full(len(labels), ratio_name(ratio)),
        "reading": recall_readings(_held_out(examples, ratio)),
    }
    return frame_of_columns(table)


def _reason(limit: Limit, row: pd.Series, supply: Supply, options: SweepOptions) -> str:
    unit = "groups" if supply.n_units < supply.n_rows else "rows"
    if limit == "label_examples":
        return (
            f"a hold-out would have only {row['rarest_examples']:,} {unit} with the label "
            f"{row['rarest_label']!r}, where {options.min_label_examples:,} are wanted"
        )
    if limit == "interval_width":
        return (
            f"a score of {TYPICAL_SCORE} would have a 95% interval {row['interval_width']:.3g} "
            f"wide, where {options.max_interval_width:g} is allowed"
        )
    if np.isnan(row["worst_score"]):
        return f"there are too few {unit} to fill every subset"
    return (
        f"{row['worst_variable']!r} would diverge by {row['worst_score']:.3g}, "
        f"where the threshold is {options.threshold:g}"
    )


def _use(ratio: Ratio) -> str:
    """The limits are per hold-out, so a two-way ratio also says how large dev and val must be."""
    return f"Use {ratio_name(ratio)}: {100 * min(ratio[1:]):.4g}% is enough for each hold-out."


def _verdict(recommended: Ratio | None, refused: str, reasons: str) -> str:
    if recommended is not None:
        return f"{_use(recommended)} At {refused}, {reasons}."
    return (
        f"No ratio will do. Even at {refused}, {reasons}. "
        "Use k folds, which test on every row, or gather more data."
    )


def _aside(unservable: pd.DataFrame, options: SweepOptions) -> str:
    if unservable.empty:
        return ""
    subject = "1 label is" if len(unservable) == 1 else f"{len(unservable):,} labels are"
    return (
        f" {subject} too rare for {options.min_label_examples:,} held-out examples at any ratio, "
        "and did not count."
    )
