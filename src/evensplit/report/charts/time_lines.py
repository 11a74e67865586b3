"""Charts each subset's rows over time, for a split by time."""

from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Audit
from evensplit.report.charts import shown_names, style

_TITLE = "The subsets in time"
_PER = {"day": "1D", "hour": "1h", "second": "1s"}


def time_line(audit: Audit) -> style.Chart:
    """Chart each subset's rows over time, as rates so that bins of unequal length compare."""
    stretches, colours = audit.timeline, style.subset_colours(audit)
    if stretches.empty:
        return style.empty_chart(_TITLE, "This is no split by time.")
    lengths, are_dates = stretches["end"] - stretches["start"], stretches["end"].dtype.kind == "M"
    per, unit = "unit of time", 1
    if are_dates:
        fitting = (name for name, length in _PER.items() if lengths.max() >= pd.Timedelta(length))
        per = next(fitting, "second")
        unit = pd.Timedelta(_PER[per])
    shown = stretches.assign(height=stretches["rows"] / (lengths / unit))
    return style.chart(
        _TITLE,
        [
            _area(str(name), colours[str(name)], own)
            for name, own in shown.groupby("subset", sort=False)
        ],
        showlegend=True,
        xaxis={"type": "date" if are_dates else "linear"},
        yaxis={"rangemode": "tozero", "title": {"text": f"rows per {per}"}},
        height=280,
    )


def _area(subset: str, colour: str, stretches: pd.DataFrame) -> dict[str, Any]:
    edges = [*stretches["start"].tolist(), *stretches["end"].tolist()[-1:]]
    heights = stretches["height"].tolist()
    return {
        "type": "scatter",
        "mode": "lines",
        "name": shown_names.short(subset),
        "x": [str(edge) if isinstance(edge, pd.Timestamp) else edge for edge in edges],
        "y": [*heights, heights[-1]],
        "fill": "tozeroy",
        "line": {"shape": "hv", "color": colour, "width": 1},
        "hoverinfo": "x+y+name",
    }
