"""What the charts share: colours and layout."""

from colorsys import hls_to_rgb
from itertools import chain, count
from typing import Any

from evensplit.diagnostics.results import Audit

Chart = dict[str, Any]
"""A plotly figure as plain JSON values."""

BLUE, TEAL, AMBER, RED, GREY = "#4c78a8", "#2a9d8f", "#e0a030", "#d1495b", "#8d96a3"
BAND, WASH = "rgba(141,150,163,0.35)", "rgba(76,120,168,0.2)"
_HOLD_OUT_COLOURS = (
    *(TEAL, AMBER, "#9474b8", "#6fc3e8", "#a3a948", "#8c5a3c"),
    *("#e59ac0", "#e4663a", "#3d6b35", "#a23b72", "#59626f"),
)
_GOLDEN_TURN = 0.381966
_GRID = "rgba(141,150,163,0.2)"
_ROW_HEIGHT = 24
"""The height in pixels of each row of a horizontal chart. Less fits more, until labels overlap."""


def subset_colours(audit: Audit) -> dict[str, str]:
    hold_outs = chain(_HOLD_OUT_COLOURS, map(_further_colour, count()))
    return {
        subset: BLUE if subset == audit.reference else next(hold_outs)
        for subset in audit.sizes["subset"].tolist()
    }


def _further_colour(number: int) -> str:
    channels = hls_to_rgb(number * _GOLDEN_TURN % 1, 0.45 + 0.1 * (number % 3), 0.5)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def chart(title: str, traces: list[dict[str, Any]], **layout: Any) -> Chart:
    shared = {"title": {"text": title}, "template": _template(), "height": 340}
    return {"data": traces, "layout": shared | layout}


def empty_chart(title: str, reason: str) -> Chart:
    hidden = {"visible": False}
    note = {"text": reason, "showarrow": False, "font": {"color": GREY}}
    return chart(title, [], xaxis=hidden, yaxis=hidden, annotations=[note], height=160)


def named_rows(categories: list[str]) -> dict[str, Any]:
    """Plotly layout settings that list `categories` down the y axis, with a height to fit."""
    axis = {"type": "category", "categoryarray": categories, "showgrid": False, "ticks": ""}
    return {
        "yaxis": axis | {"range": [len(categories) - 0.5, -0.5]},
        "height": 100 + _ROW_HEIGHT * len(categories),
    }


def rule(axis: str, value: float, label: str = "") -> dict[str, Any]:
    """A dotted line across the chart, where `axis` has `value`."""
    across = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}0": value,
        f"{axis}1": value,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": "#5b6472", "width": 1.5, "dash": "dot"},
        "name": label,
        "showlegend": bool(label),
    }


def threshold_rules(axis: str, threshold: float, highest: float) -> list[dict[str, Any]]:
    """A line at the threshold, or none if it is so far off that it would squeeze the scores."""
    return [rule(axis, threshold, "threshold")] if threshold <= 3 * highest else []


def _template() -> dict[str, Any]:
    """A small plotly template. The default is slow to load, and would be saved with each chart."""
    axis = {
        "automargin": True,
        "gridcolor": _GRID,
        "zeroline": False,
        "title": {"standoff": 10, "font": {"size": 12}},
    }
    return {
        "layout": {
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#3c4450"},
            # The top margin is the title's alone. Kedro-Viz would lay a given `y` over the plot.
            "title": {"x": 0, "pad": {"l": 4}, "font": {"size": 14}},
            "legend": {
                "orientation": "h",
                "x": 0,
                "yref": "container",
                "y": 0,
                "yanchor": "bottom",
            },
            "margin": {"l": 8, "r": 24, "t": 48, "b": 8, "pad": 4},
            "hoverlabel": {"align": "left"},
            "xaxis": axis,
            "yaxis": axis,
        }
    }
