"""Formats numbers, names and codes as text, the same way throughout the report."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from evensplit.diagnostics.results import Audit
from evensplit.errors import counted as counted
from evensplit.errors import quoted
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
TONES = {"ok": "good", "too_small": "warn", "shifted": "bad"}
TONES |= {"failure": "bad", "warning": "warn", "note": "note"}
MOVEMENT = ["kind", "statistic", "category", "in_reference", "in_subset"]
"""The columns of `Audit.variables` that `movement` takes."""
NO_VALUE = "\N{EN DASH}"


def score(value: float, missing: str = NO_VALUE) -> str:
    """Format a score with three decimals: more if it is tiny, and none if it is large."""
    if math.isnan(value):
        return missing
    if 0 < value < 0.001:
        return f"{value:.4f}" if value >= 0.0001 else f"{value:.0e}"
    if 100 <= value < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value < 100 else f"{value:.3g}"


def thousands(count: int) -> str:
    return f"{count:,}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else score(value)


def percent(share: float) -> str:
    """Format a share as a percentage with one decimal, or more if it is under 1%."""
    if math.isnan(share):
        return NO_VALUE
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{share:.1%}"


def target(low: int, high: int) -> str:
    return f"{low:,.0f}" if low == high else f"{low:,.0f}\N{EN DASH}{high:,.0f}"


def chance_band(low: float, high: float) -> str:
    return f"{score(low)}\N{EN DASH}{score(high)}"


def recall(rows: int, low: float, high: float) -> str:
    return f"{low:.2f}\N{EN DASH}{high:.2f}" if rows else NO_VALUE


def counted_in_labels(audit: Audit) -> str:
    """The unit of the label counts: rows, images, occurrences, objects or pixels."""
    if (audit.labels["count"] == audit.labels["rows"]).all():
        return f"{audit.row_unit}s"
    if audit.row_unit != "image":
        return "occurrences"
    return "pixels" if audit.labels["count"].sum() > 500 * audit.labels["rows"].sum() else "objects"


def movement(kind: str, statistic: str, category: str, before: float, after: float) -> str:
    """Describe a change, as in `mean up from about 3.1 to 4.2`. Means are estimated from bins."""
    subject = {"deviation": "standard deviation"}.get(statistic, statistic)
    subject = f"share of {quoted(category)}" if category else subject
    start, end = (_statistic(kind, statistic, value) for value in (before, after))
    about = "about " if statistic in ("mean", "deviation") else ""
    if start == end:
        return f"{subject} the same at {about}{start}"
    way = "up " if after > before else "down " if after < before else ""
    return f"{subject} {way}from {about}{start} to {end}"


def _statistic(kind: str, statistic: str, value: float) -> str:
    if statistic in ("share", "missing") or math.isnan(value):
        return percent(value)
    if kind != "date":
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    if statistic == "deviation":
        return f"{value / 86_400:.4g} days"
    return str(np.datetime64(int(value) // 60, "m")).replace("T", " ")


def kind(column: ColumnRole) -> str:
    if column.role == "carried":
        return SET_ASIDE.get(column.kind, column.kind)
    if column.separator is None:
        return column.kind
    separator = "spaces" if column.separator == " " else quoted(column.separator)
    return f"{column.kind}, separated by {separator}"


def parameters(values: Mapping[str, Any]) -> dict[str, str]:
    """The parameters that are set, as text, under the dotted names that `--params` takes."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        is_section = isinstance(value, Mapping)
        flat |= {f"{name}.{key}": value[key] for key in value} if is_section else {name: value}
    return {name: _setting(value) for name, value in flat.items() if value not in (None, {})}


def _setting(value: Any) -> str:
    """A parameter's value in YAML's inline style, with strings unquoted."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_setting(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_setting, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def spaced(code: str) -> str:
    """Replace underscores by spaces: `too_small` gives `too small`."""
    return code.replace("_", " ")


def verdict(code: str, shifted_in: str) -> str:
    return f"shifted in {shifted_in}" if shifted_in else spaced(code)


def lead_and_rest(text: str) -> tuple[str, str]:
    """Split `text` at its first full stop or colon, and capitalise the second part."""
    lead, *rest = re.split(r"[.:](?: |$)", text, maxsplit=1)
    following = "".join(rest)
    return lead, following[:1].upper() + following[1:]


def shortened(name: str, length: int) -> str:
    """Shorten a name by cutting its middle, since long names tend to differ at an end."""
    if len(name) <= length:
        return name
    tail = length // 3
    return f"{name[: length - tail - 1]}\N{HORIZONTAL ELLIPSIS}{name[-tail:]}"
