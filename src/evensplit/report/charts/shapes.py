"""The histogram of a number or a date, with an outline for each subset."""

from typing import Any

import numpy as np

from evensplit.report import words
from evensplit.report.charts import shown_names, style

_WORTH_A_WORD = 0.0005
"""The legend mentions rows that the histogram leaves out if they are over this share.

Lower mentions rows too few to matter.
"""


def histogram(variable: Any, bins: dict[str, list], colours: dict[str, str]) -> style.Chart:
    """Draw the histogram of one variable, with an outline per subset and the first one filled.

    `variable` is a row of `Audit.variables`, and `bins` has its rows of `Audit.histograms` by
    subset.
    """
    are_dates = variable.kind == "date"
    outlines = [_outline(name, colours[name], rows, are_dates) for name, rows in bins.items()]
    outlines[0] |= {"fill": "tozeroy", "fillcolor": style.WASH}
    return style.chart(
        "",
        outlines,
        height=280,
        showlegend=True,
        hovermode="x",
        xaxis={
            "type": "date" if are_dates else "linear",
            "title": {"text": shown_names.short(variable.variable)},
        },
        yaxis={"title": {"text": "share of rows"}, "tickformat": ".3~%", "rangemode": "tozero"},
    )


def _outline(subset: str, colour: str, rows: list, are_dates: bool) -> dict[str, Any]:
    edges = np.array([*(row.low for row in rows), rows[-1].high])
    shares = [round(row.share, 5) for row in rows]
    unseen = 1 - sum(row.share for row in rows)
    note = f" ({words.percent(unseen)} missing or far off)" if unseen > _WORTH_A_WORD else ""
    return {
        "type": "scatter",
        "mode": "lines",
        "name": shown_names.short(subset) + note,
        "x": (1000 * edges if are_dates else edges).tolist(),
        "y": [*shares, shares[-1]],
        "line": {"shape": "hv", "color": colour, "width": 1.5},
        "hoverinfo": "x+y",
    }
