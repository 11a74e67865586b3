"""The chart of label counts against their targets."""

from itertools import accumulate
from typing import Any

from evensplit.diagnostics.results import Audit
from evensplit.report import words
from evensplit.report.charts import style
from evensplit.report.shortlists import rows_by, telling_labels

MAX_LABELS = 30
_MAX_LEGEND = 10
_TITLE = "Each label's share by subset"


def label_shares(audit: Audit) -> style.Chart:
    if audit.labels.empty:
        return style.empty_chart(_TITLE, "There are no labels.")
    shown = telling_labels(audit.labels, MAX_LABELS)
    names = shown["label"].unique().tolist()
    ticks = dict(zip(names, style.ticks(names), strict=True))
    rows, colours = rows_by(shown, "subset"), style.subset_colours(audit)
    borders = list(accumulate(audit.sizes["fraction"].tolist()))[:-1]
    total = audit.labels["label"].nunique()
    return style.chart(
        _TITLE if len(names) == total else f"{_TITLE} ({len(names)} of {total:,})",
        [_subset_bars(name, colour, rows[name], ticks) for name, colour in colours.items()],
        barmode="stack",
        bargap=0.22,
        showlegend=len(colours) <= _MAX_LEGEND,
        legend={"traceorder": "normal"},
        uniformtext={"minsize": 10, "mode": "hide"},
        shapes=[style.rule("x", at, "target" if at == borders[0] else "") for at in borders],
        xaxis={"range": [0, 1], "tickformat": ".0%", "dtick": 0.2, "showgrid": False},
        **style.named_rows(list(ticks.values())),
    )


def _subset_bars(subset: str, colour: str, rows: list, ticks: dict[str, str]) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": style.text(subset, style.SHORT_NAME),
        "y": [ticks[row.label] for row in rows],
        "x": [row.count / max(row.total, 1) for row in rows],
        "text": [f"{row.count:,}{'' if row.on_target else ' !'}" for row in rows],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 11},
        "marker": {"color": colour},
        "hovertext": [_hover(row) for row in rows],
        "hoverinfo": "text",
    }


def _hover(row: Any) -> str:
    return (
        f"<b>{style.text(row.label)}</b><br>"
        f"{row.count:,} of {row.total:,} in {style.text(row.subset)}<br>"
        f"target {words.target(row.target_low, row.target_high)}"
    )
