"""Recommends a ratio, and judges whether the split in use holds out enough."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evensplit.diagnostics.results import Advice, ratio_name
from evensplit.diagnostics.stats.precision import recall_readings
from evensplit.diagnostics.sweep.advice_text import Wording, broken_limits
from evensplit.diagnostics.sweep.in_use import SplitInUse
from evensplit.diagnostics.sweep.ratio_limits import LEAST_TRAIN_FOR_A_LABEL, Limits, Supply
from evensplit.diagnostics.sweep.trials import Ratio, Trials
from evensplit.diagnostics.typed_frames import frame_of_columns
from evensplit.options.sweep import SweepOptions


def advise(
    ratios: Sequence[Ratio],
    trials: Sequence[Trials],
    supply: Supply,
    in_use: SplitInUse | None,
    options: SweepOptions,
) -> Advice:
    """Recommend the split ratio with the most training data whose hold-outs are still adequate.

    They must be close to train, have enough examples of the labels, and give a precise score.
    Closeness is judged on a ratio's balanced or chronological trial splits, or else its random
    ones. The user's split, `in_use`, is judged too.
    """
    are_folds = in_use is not None and in_use.are_folds
    ratios = sorted(ratios, key=lambda ratio: (ratio[0], min(ratio[1:])))
    # Folds are scored together, so they test every row.
    tested = {ratio: 1.0 if are_folds else min(ratio[1:]) for ratio in ratios}
    scores = {some.ratio: some.worst.mean(axis=0) for some in trials}
    is_rare = supply.examples_in(_most_for_a_label(tested)) < options.min_label_examples
    limits = Limits(supply, options, scores, is_rare)
    rows = {ratio: limits.check(ratio, tested[ratio]) for ratio in ratios}

    own = None
    if in_use:
        own = limits.check(in_use.ratio, in_use.tested, in_use.weakest(supply.hold_outs))
        rows |= {ratio: own for ratio in ratios if ratio_name(ratio) == own["ratio"]}
    passing = [ratio for ratio in ratios if rows[ratio]["ok"]]
    if in_use and are_folds and in_use.ratio in passing:  # More folds would test no more rows.
        ratios, passing = [in_use.ratio], [in_use.ratio]
    recommended = passing[-1] if passing else None
    roomiest = max(ratios, key=lambda ratio: min(ratio[1:]))
    larger = ratios[ratios.index(recommended) + 1 :] if recommended else [roomiest]
    refused = rows[larger[0]] if larger else None

    wording = Wording(supply, in_use, options)
    advised = recommended or (in_use.ratio if in_use else roomiest)
    table = pd.DataFrame(rows.values())
    return Advice(
        recommended=recommended,
        binding_limit=broken_limits(refused)[0] if refused else None,
        is_enough=bool(own["ok"]) if own else None,
        fractions=wording.fractions(recommended),
        advice=wording.advice(own, recommended, rows, refused),
        brief=wording.brief(own, recommended) if own else "",
        limits=table.assign(in_use=table["ratio"] == (own["ratio"] if own else "")),
        unservable_labels=_unservable(supply, advised, tested[advised], in_use, options),
        in_use=in_use.ratio if in_use else None,
        are_folds=are_folds,
    )


def _most_for_a_label(tested: dict[Ratio, float]) -> float:
    ample = [share for ratio, share in tested.items() if ratio[0] >= LEAST_TRAIN_FOR_A_LABEL]
    return max(ample, default=min(tested.values()))


def _unservable(
    supply: Supply, ratio: Ratio, tested: float, in_use: SplitInUse | None, options: SweepOptions
) -> pd.DataFrame:
    labels = np.flatnonzero(supply.examples_in(tested) < options.min_label_examples)
    labels = labels[np.argsort(-supply.examples[labels], kind="stable")]
    needed = int(np.ceil(round(options.min_label_examples / tested, 6)))
    table = {
        "label": supply.labels[labels],
        "examples": supply.examples[labels],
        "more_needed": needed - supply.examples[labels],
        "ratio": np.full(len(labels), ratio_name(ratio)),
        "reading": recall_readings(
            supply.examples_in(in_use.tested if in_use else tested)[labels], "example"
        ),
    }
    return frame_of_columns(table)
