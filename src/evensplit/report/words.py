"""How numbers, names and codes are put into words, the same way everywhere."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from evensplit.errors import counted as counted
from evensplit.model.compact import ColumnRole

MEASURES = {
    "js_distance": "Jensen-Shannon distance",
    "kl_divergence": "Kullback-Leibler divergence",
}
OTHER_MEASURES = {
    "kl_divergence": "KL",
    "psi": "PSI",
    "total_variation": "Total variation",
    "cramers_v": "Cramér's V",
    "ks_statistic": "KS",
    "wasserstein": "Wasserstein",
}
SET_ASIDE = {
    "constant": "the same in every row",
    "id": "an identifier",
    "text": "free text",
    "empty": "empty",
    "nested": "nested values",
    "time": "the time that orders the subsets",
    "place": "a coordinate of the blocks",
    "unused": "not among the chosen columns",
}
NO_VALUE = "\N{EN DASH}"


def score(value: float, missing: str = NO_VALUE) -> str:
    """Three decimals, with more for the very small and none for the large."""
    if math.isnan(value):
        return missing
    if 0 < value < 0.001:
        return f"{value:.4f}" if value >= 0.0001 else f"{value:.0e}"
    if 100 <= value < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value < 100 else f"{value:.3g}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else score(value)


def percent(share: float) -> str:
    """One decimal, or more where that would hide a rare thing."""
    if math.isnan(share):
        return NO_VALUE
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{share:.1%}"


def target(low: int, high: int) -> str:
    return f"{low:,.0f}" if low == high else f"{low:,.0f}\N{EN DASH}{high:,.0f}"


def chance_band(low: float, high: float) -> str:
    return f"{score(low)}\N{EN DASH}{score(high)}"


def interval(low: float, high: float) -> str:
    return f"{low:.2f}\N{EN DASH}{high:.2f}"


def kind(column: ColumnRole) -> str:
    if column.role == "carried":
        return SET_ASIDE.get(column.kind, column.kind)
    if column.separator is None:
        return column.kind
    separator = "spaces" if column.separator == " " else repr(column.separator)
    return f"{column.kind}, separated by {separator}"


def parameters(values: Mapping[str, Any]) -> dict[str, str]:
    """Those that are set, under the names that `--params` takes."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        is_section = isinstance(value, Mapping)
        flat |= {f"{name}.{key}": value[key] for key in value} if is_section else {name: value}
    return {
        name: value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
        for name, value in flat.items()
        if value not in (None, {})
    }


def spaced(code: str) -> str:
    """`too_small` as `too small`."""
    return code.replace("_", " ")


def verdict(code: str, shifted_in: str) -> str:
    return f"shifted in {shifted_in}" if shifted_in else spaced(code)


def lead_and_rest(text: str) -> tuple[str, str]:
    """The words before the first full stop or colon, and what follows as a sentence."""
    lead, *rest = re.split(r"[.:](?: |$)", text, maxsplit=1)
    following = "".join(rest)
    return lead, following[:1].upper() + following[1:]


def shortened(name: str, length: int) -> str:
    """Cut from the middle, since long names tend to differ at one end or the other."""
    if len(name) <= length:
        return name
    tail = length // 3
    return f"{name[: length - tail - 1]}\N{HORIZONTAL ELLIPSIS}{name[-tail:]}"
