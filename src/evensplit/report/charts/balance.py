"""The chart of label counts against their targets."""

import math
from itertools import accumulate
from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Audit
from evensplit.report import words
from evensplit.report.charts import shown_names, style
from evensplit.report.shortlists import rows_by, telling_labels

MAX_LABELS = 30
"""The most labels in the chart. More makes it taller than a screen."""
_MAX_LEGEND = 20
"""With more subsets than this, the legend is hidden, since it would cover the bars."""
_TITLE = "Each label's share by subset"


def label_shares(audit: Audit, has_targets: bool = True) -> style.Chart:
    if audit.labels.empty:
        return style.empty_chart(_TITLE, "There are no labels.")
    shown = telling_labels(audit.labels, MAX_LABELS)
    labels = shown["label"].unique().tolist()
    ticks = dict(zip(labels, shown_names.ticks(labels), strict=True))
    rows, colours = rows_by(shown, "subset"), style.subset_colours(audit)
    borders = list(accumulate(audit.sizes["fraction"].tolist()))[:-1]
    rule_name = "target" if has_targets else "planned share"
    total, unit = audit.labels["label"].nunique(), words.counted_in_labels(audit)
    gaps = _gap_rules(audit.labels, total)
    return style.chart(
        _TITLE if len(labels) == total else f"{_TITLE} ({len(labels)} of {total:,})",
        [_subset_bars(name, colour, rows[name], ticks, unit) for name, colour in colours.items()],
        barmode="stack",
        bargap=0.22,
        showlegend=len(colours) <= _MAX_LEGEND,
        legend={"traceorder": "normal"},
        uniformtext={"minsize": 10, "mode": "hide"},
        shapes=[
            *(style.rule("x", at, rule_name if at == borders[0] else "") for at in borders),
            *gaps,
        ],
        xaxis={"range": [0, 1], "tickformat": ".0%", "dtick": 0.2, "showgrid": False},
        **style.named_rows(list(ticks.values())),
    )


def _gap_rules(labels: pd.DataFrame, total: int) -> list[dict[str, Any]]:
    """A dashed line that marks where the chart skips labels, between the common and the rare."""
    if total <= MAX_LABELS:
        return []
    n_off = labels["label"][~labels["on_target"]].nunique()
    above = math.ceil((MAX_LABELS + (n_off if n_off <= MAX_LABELS else 0)) / 2)
    rule = style.rule("y", above - 0.5, "labels left out")
    return [rule | {"line": {"color": style.RED, "width": 2, "dash": "dash"}}]


def _subset_bars(
    subset: str, colour: str, rows: list, ticks: dict[str, str], unit: str
) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": shown_names.short(subset),
        "y": [ticks[row.label] for row in rows],
        "x": [row.count / max(row.total, 1) for row in rows],
        "text": [f"{row.count:,}{'' if row.on_target else ' !'}" for row in rows],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 11},
        "marker": {"color": colour},
        "hovertext": [_hover(row, unit) for row in rows],
        "hoverinfo": "text",
    }


def _hover(row: Any, unit: str) -> str:
    target = f"<br>target {words.target(row.target_low, row.target_high)}"
    is_free = (row.target_low, row.target_high) == (0, row.total)
    return (
        f"<b>{shown_names.whole(row.label)}</b><br>"
        f"{row.count:,} of {row.total:,} {unit} in {shown_names.whole(row.subset)}"
        f"{'' if is_free else target}"
    )
