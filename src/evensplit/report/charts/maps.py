"""The subsets on a map. It has no tiles or coastlines, so it needs no network."""

import numpy as np
import pandas as pd

from evensplit.diagnostics.results import Audit
from evensplit.report.charts import shown_names, style

_TITLE = "The subsets on a map"
_MOST_STRETCH = 5
"""Caps the map's aspect ratio. Near a pole, a true one would leave a thin strip."""


def subset_map(audit: Audit) -> style.Chart:
    points, n_rows = audit.places, int(audit.sizes["rows"].sum())
    if points.empty:
        return style.empty_chart(_TITLE, "This is no split by place.")
    titles, stretch = ("x", "y"), 1.0
    if "latitude" in points:
        points = points.assign(x=_unbroken(points["longitude"]), y=points["latitude"])
        # Away from the equator a degree of longitude is shorter than one of latitude.
        middle = np.radians(points["y"].min() + points["y"].max()) / 2
        titles, stretch = (
            ("degrees east", "degrees north"),
            float(min(1 / np.cos(middle), _MOST_STRETCH)),
        )
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": shown_names.short(subset),
            "x": own["x"].round(6).tolist(),
            "y": own["y"].round(6).tolist(),
            "marker": {"color": colour, "size": 4},
            "hoverinfo": "x+y+name",
        }
        for subset, colour in style.subset_colours(audit).items()
        if len(own := points[points["subset"] == subset])
    ]
    return style.chart(
        _TITLE + (f" ({len(points):,} of {n_rows:,} rows)" if len(points) < n_rows else ""),
        traces,
        showlegend=True,
        legend={"itemsizing": "constant"},
        xaxis={"title": {"text": titles[0]}},
        yaxis={"title": {"text": titles[1]}, "scaleanchor": "x", "scaleratio": stretch},
        height=560,
    )


def _unbroken(longitudes: pd.Series) -> pd.Series:
    """Convert longitudes to the range 0 to 360, if that keeps points at the date line together."""
    eastward = longitudes % 360
    return eastward if np.ptp(eastward) < 0.75 * np.ptp(longitudes) else longitudes
