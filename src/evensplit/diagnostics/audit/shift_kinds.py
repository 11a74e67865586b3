"""Which shifts close the gate, which were forced on the engine, and which are slight.

A split made elsewhere is blamed for a shift beyond chance and above the threshold. The engine
promises the labels and the target their shares, so for those no threshold protects its own split.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evensplit.diagnostics.audit.comparison import CountedSplit, weigh_subset
from evensplit.diagnostics.audit.excuses import Excuses, Origin
from evensplit.diagnostics.audit.findings import NAMED, Remark, first_of, some
from evensplit.diagnostics.audit.label_mix import odd_label_mixes
from evensplit.options.audit import AuditOptions, Check

_PLAINLY = 0.02
"""The part of `significance` at which our own split is blamed, so that luck stops no run."""

_UNFORCED = (
    " No pin, group or option accounts for that, so it is a fault in evensplit's own split. "
    "Try another seed, or a higher effort."
)
_FORCED = "which pinned rows, whole groups or the covering of rare labels account for"
_FAULTS: dict[str, tuple[Check, str]] = {
    "large": ("shift", "shifted beyond chance and above the threshold of {threshold:g}"),
    "unforced": ("shift", "plainly further from the whole than in a random split"),
    "forced": ("forced_shift", f"shifted, {_FORCED}"),
    "slight": (
        "small_shift",
        "shifted beyond chance, but within the threshold of {threshold:g}",
    ),
    "unlucky": ("small_shift", "shifted, though no more than a fair draw now and then is"),
}


def judge_shifts(
    split: CountedSplit, variables: pd.DataFrame, origin: Origin | None, options: AuditOptions
) -> Iterator[Remark]:
    """`variables` is the table of `compare_variables`."""
    shifted = variables[variables["verdict"] == "shifted"]
    if origin is None:
        faults = np.where(shifted["above_threshold"], "large", "slight")
        yield from _of_variables(shifted, faults, options.threshold)
        return
    excuses = Excuses(split, origin)
    faults = _own_faults(shifted, excuses, options)
    yield from _of_variables(shifted, faults, options.threshold)
    # Where single labels fail already, their mix adds nothing.
    is_told = ((shifted["role"] == "label") & (faults == "unforced")).any()
    if origin.options.method == "balanced" and not is_told:
        yield from _of_mixes(odd_label_mixes(split, excuses, options))


def _own_faults(shifted: pd.DataFrame, excuses: Excuses, options: AuditOptions) -> np.ndarray:
    p_values = shifted["adjusted_p_value"].to_numpy()
    unexcused = _p_values(excuses.lifted(), shifted, options) if len(shifted) else p_values
    plainly = _PLAINLY * options.significance
    is_large = shifted["above_threshold"].to_numpy()
    is_feature = (shifted["role"] == "feature").to_numpy()
    is_promised = ~is_feature & (excuses.origin.options.method == "balanced")
    is_dragged = is_feature & excuses.groups_leave_no_choice
    is_blamed = (unexcused <= plainly) & (is_large | is_promised) & ~is_dragged
    is_forced = (p_values <= plainly) | (unexcused > options.significance)
    return np.select([is_blamed, ~is_large, is_forced], ["unforced", "slight", "forced"], "unlucky")


def _p_values(split: CountedSplit, cases: pd.DataFrame, options: AuditOptions) -> np.ndarray:
    """The adjusted p-value that each case has in this split."""
    subsets, places = pd.factorize(cases["subset"])
    weighed = [weigh_subset(split, split.names.index(name), options) for name in places]
    by_subset = np.stack([columns["adjusted_p_value"] for columns in weighed])
    return by_subset[subsets, pd.Index(split.bins.names).get_indexer(pd.Index(cases["variable"]))]


def _of_variables(shifted: pd.DataFrame, faults: np.ndarray, threshold: float) -> Iterator[Remark]:
    for fault, (check, words) in _FAULTS.items():
        if fault not in faults:
            continue
        worst = shifted[faults == fault].drop_duplicates("variable")
        named = [
            f"{row.variable!r} in {row.subset} ({row.shifted_in}; distance "
            f"{row.js_distance:.2g}, against {row.chance_median:.2g} by chance)"
            for row in worst.head(NAMED).itertuples()
        ]
        subject = some(len(worst), "variable is", "variables are")
        message = f"{subject} {words.format(threshold=threshold)}: {first_of(named, len(worst))}."
        yield check, message + (_UNFORCED if fault == "unforced" else "")


def _of_mixes(mixes: pd.DataFrame) -> Iterator[Remark]:
    for is_forced, cases in mixes.groupby("is_forced"):
        named = [
            f"{row.subset} ({row.times_chance:.1f} times as far)"
            for row in cases.head(NAMED).itertuples()
        ]
        message = (
            "Taken together, the labels are plainly further from the whole than in a random "
            f"split, in {first_of(named, len(cases))}"
        )
        if is_forced:
            yield "forced_shift", f"{message}, {_FORCED}."
        else:
            yield "shift", f"{message}.{_UNFORCED}"
