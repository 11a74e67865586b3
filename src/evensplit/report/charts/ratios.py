"""The charts of the ratio sweep, with random splits beside balanced ones."""

from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Sweep, ratio_name
from evensplit.report import words
from evensplit.report.charts import shown_names, style
from evensplit.report.shortlists import rows_by

MAX_VARIABLES = 30
"""The most variables in the heat map. More makes it taller than a screen."""
_MAX_DOTS = 1_000
"""With more trials than this, only their box is drawn. More dots slow the page."""
_COLOURS = {"random": style.GREY, "balanced": style.TEAL, "time": style.TEAL}
_NOTHING_SCORED = "No ratio could be scored."
_AROUND_THRESHOLD = [[0, "#f3faf8"], [0.4999, "#9bd3cb"], [0.5, "#fbe3b8"], [1, "#e58a6b"]]


def bars(sweep: Sweep) -> style.Chart:
    title = f"Variables under the threshold of {sweep.threshold:g}"
    if sweep.variables.empty:
        return style.empty_chart(title, _NOTHING_SCORED)
    return style.chart(
        title,
        [_method_bars(method, rows) for method, rows in rows_by(sweep.summary, "method").items()],
        xaxis={"type": "category", "categoryarray": _ratios(sweep)},
        yaxis={"range": [0, 110], "ticksuffix": "%", "title": {"text": "mean over trials"}},
        **_advice_mark(sweep, _ratios(sweep)),
    )


def spread(sweep: Sweep) -> style.Chart:
    title = "Each trial's mean score"
    if sweep.variables.empty:
        return style.empty_chart(title, _NOTHING_SCORED)
    mark = _advice_mark(sweep, _ratios(sweep))
    mark["shapes"] += style.threshold_rules("y", sweep.threshold, sweep.splits["mean_score"].max())
    return style.chart(
        title,
        [_method_boxes(method, rows) for method, rows in rows_by(sweep.splits, "method").items()],
        boxmode="group",
        xaxis={"type": "category", "categoryarray": _ratios(sweep)},
        yaxis={"rangemode": "tozero", "title": {"text": words.MEASURES[sweep.measure]}},
        **mark,
    )


def heat_map(sweep: Sweep) -> style.Chart:
    title = f"Mean {words.MEASURES[sweep.measure]}"
    if sweep.variables.empty:
        return style.empty_chart(title, _NOTHING_SCORED)
    worst_first = sweep.variables.sort_values("mean_score", ascending=False, kind="stable")
    variables = worst_first["variable"].unique()
    if len(variables) > MAX_VARIABLES:
        title += f" (worst {MAX_VARIABLES} of {len(variables):,})"
    shown = variables[:MAX_VARIABLES].tolist()
    columns = list(zip(sweep.summary["ratio"], sweep.summary["method"], strict=True))
    ticks = shown_names.ticks(shown)
    return style.chart(
        title,
        [_cells(_grid(sweep.variables, shown, columns), sweep.threshold) | {"y": ticks}],
        xaxis={"type": "category", "showgrid": False, "ticks": ""},
        **_advice_mark(sweep, sweep.summary["ratio"].tolist()),
        **style.named_rows(ticks),
    )


def _ratios(sweep: Sweep) -> list[str]:
    return sweep.summary["ratio"].unique().tolist()


def _advice_mark(sweep: Sweep, ratios: list[str]) -> dict[str, list]:
    """Plotly layout settings for a box and a caption that mark the recommended ratio, if any.

    `ratios` has the ratio at each position on the x axis.
    """
    advised = ratio_name(sweep.recommended) if sweep.recommended else None
    places = [place for place, ratio in enumerate(ratios) if ratio == advised]
    if not places:
        return {"shapes": []}
    left, right = places[0] - 0.5, places[-1] + 0.5
    frame = {"type": "rect", "x0": left, "x1": right, "yref": "paper", "y0": 0, "y1": 1}
    word = {"text": "recommended", "x": (left + right) / 2, "yref": "paper", "y": 1}
    look = {"yanchor": "bottom", "showarrow": False, "font": {"color": style.BLUE, "size": 11}}
    return {
        "shapes": [frame | {"line": {"color": style.BLUE, "width": 2}}],
        "annotations": [word | look],
    }


def _method_bars(method: str, rows: list) -> dict[str, Any]:
    """Build one split method's bar trace: the percentage of low-divergence variables per ratio.

    The printed figures are rounded down, so that 100 means all.
    """
    return {
        "type": "bar",
        "name": method,
        "x": [row.ratio for row in rows],
        "y": [row.percent_low for row in rows],
        "text": [f"{int(round(row.percent_low, 6))}" for row in rows],
        "textposition": "outside",
        "marker": {"color": _COLOURS[method]},
        "hovertext": [
            f"{row.ratio}, {words.counted(row.trials, f'{method} split')}<br>"
            f"{row.percent_low:.1f}% \N{PLUS-MINUS SIGN} {row.percent_low_std:.1f}"
            for row in rows
        ],
        "hoverinfo": "text",
    }


def _method_boxes(method: str, rows: list) -> dict[str, Any]:
    return {
        "type": "box",
        "name": method,
        "x": [row.ratio for row in rows],
        "y": [round(row.mean_score, 5) for row in rows],
        "boxpoints": "all" if len(rows) <= _MAX_DOTS else False,
        "pointpos": 0,
        "jitter": 0.6,
        "marker": {"color": _COLOURS[method], "size": 4},
        "line": {"width": 1},
        "hoverinfo": "y",
    }


def _grid(variables: pd.DataFrame, shown: list[str], columns: list[tuple[str, str]]) -> list[list]:
    rows = variables[variables["variable"].isin(shown)].itertuples(index=False)
    cells = {(row.variable, row.ratio, row.method): row for row in rows}
    return [[cells[name, ratio, method] for ratio, method in columns] for name in shown]


def _cells(grid: list[list], threshold: float) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "x": [f"{cell.ratio}<br>{cell.method}" for cell in grid[0]],
        "z": [[round(cell.mean_score, 5) for cell in row] for row in grid],
        "zmin": 0,
        "zmax": 2 * threshold,
        "colorscale": _AROUND_THRESHOLD,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:.3f}",
        "hovertext": [[_hover(cell) for cell in row] for row in grid],
        "hoverinfo": "text",
    }


def _hover(cell: Any) -> str:
    return (
        f"<b>{shown_names.whole(cell.variable)}</b><br>{cell.ratio}, {cell.method}<br>"
        f"under the threshold in {cell.percent_low:.0f}% of trials"
    )
