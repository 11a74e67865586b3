"""What the charts share: colours, layout, and names that plotly cannot take for markup."""

from collections import Counter
from collections.abc import Iterable
from itertools import cycle
from typing import Any

from evensplit.diagnostics.results import Audit
from evensplit.report.words import shortened

Chart = dict[str, Any]
"""A plotly figure as plain JSON values."""

BLUE, TEAL, AMBER, RED, GREY = "#4c78a8", "#2a9d8f", "#e0a030", "#d1495b", "#8d96a3"
BAND = "rgba(141,150,163,0.35)"
_HOLD_OUT_COLOURS = (TEAL, AMBER, "#9474b8", "#5fb0d6", "#a3a948", "#c98a6b", "#d98cb3")
_GRID = "rgba(141,150,163,0.2)"
_ROW_HEIGHT = 24
SHORT_NAME = 26

# Plotly reads tags and entities, MathJax reads $...$, and hover templates read %{...}.
_ENTITIES = {ord(char): f"&#{ord(char)};" for char in "&<>$%"}
_ZERO_WIDTH_SPACE = "\u200b"


def text(name: str, length: int = 80) -> str:
    """A name as plotly must be given it to show it as typed."""
    return shortened(name, length).translate(_ENTITIES)


def ticks(names: Iterable[str]) -> list[str]:
    """Names as categories of an axis.

    An invisible suffix keeps apart those that shorten alike, and keeps a name such as
    `constructor` from meeting a JavaScript object's own properties.
    """
    seen: Counter[str] = Counter()
    shown = []
    for name in names:
        tick = text(name, SHORT_NAME)
        seen[tick] += 1
        shown.append(tick + _ZERO_WIDTH_SPACE * seen[tick])
    return shown


def subset_colours(audit: Audit) -> dict[str, str]:
    hold_outs = cycle(_HOLD_OUT_COLOURS)
    return {
        subset: BLUE if subset == audit.reference else next(hold_outs)
        for subset in audit.sizes["subset"].tolist()
    }


def chart(title: str, traces: list[dict[str, Any]], **layout: Any) -> Chart:
    shared = {"title": {"text": title}, "template": _template(), "height": 340}
    return {"data": traces, "layout": shared | layout}


def empty_chart(title: str, reason: str) -> Chart:
    hidden = {"visible": False}
    note = {"text": reason, "showarrow": False, "font": {"color": GREY}}
    return chart(title, [], xaxis=hidden, yaxis=hidden, annotations=[note], height=160)


def named_rows(categories: list[str]) -> dict[str, Any]:
    """The layout of a chart with a row per name, from the top down."""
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
    """No line where it lies so far off that the scores would be squeezed together."""
    return [rule(axis, threshold, "threshold")] if threshold <= 3 * highest else []


def _template() -> dict[str, Any]:
    """Plotly's default template is slow to load, and would be saved with every chart."""
    axis = {
        "automargin": True,
        "gridcolor": _GRID,
        "zeroline": False,
        "title": {"standoff": 10, "font": {"size": 12}},
    }
    return {
        "layout": {
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#3c4450"},
            "title": {
                "x": 0,
                "y": 1,
                "yanchor": "top",
                "pad": {"t": 8, "l": 4},
                "font": {"size": 14},
            },
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "margin": {"l": 8, "r": 16, "t": 64, "b": 8, "pad": 4},
            "hoverlabel": {"align": "left"},
            "xaxis": axis,
            "yaxis": axis,
        }
    }
