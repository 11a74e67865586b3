"""The charts of how the hold-outs differ from train."""

from typing import Any

from evensplit.diagnostics.results import Audit
from evensplit.report import words
from evensplit.report.charts import shown_names, style
from evensplit.report.shortlists import worst_comparisons

MAX_VARIABLES = 15
"""The most variables in the chart of distances. More makes it taller."""
MAX_CATEGORIES = 24
"""The most categories in one variable's chart. More makes the bars too thin to read."""
_FEW_BINS = 3
"""A variable with at most this many bins gets a shorter chart, to save room."""
_TITLE = "The worst variables against chance"
_MARKERS: dict[str, dict[str, Any]] = {
    "ok": {"color": style.TEAL, "symbol": "circle"},
    "too_small": {"color": style.AMBER, "symbol": "circle-open", "line": {"width": 2}},
    "shifted": {"color": style.RED, "symbol": "diamond"},
}


def distances(audit: Audit) -> style.Chart:
    rows: list = list(worst_comparisons(audit.variables, MAX_VARIABLES).itertuples(index=False))
    if not rows:
        return style.empty_chart(_TITLE, "There are no labels or features to compare.")
    ticks = shown_names.ticks(row.variable for row in rows)
    dots = [_dots(verdict, rows, ticks) for verdict in _MARKERS]
    widest = max(max(row.js_distance, row.chance_high) for row in rows)
    total = audit.variables["variable"].nunique()
    return style.chart(
        _TITLE if len(rows) == total else f"{_TITLE} ({len(rows)} of {total:,})",
        [_chance_bands(rows, ticks), *(trace for trace in dots if trace["x"])],
        shapes=style.threshold_rules("x", audit.threshold, widest),
        xaxis={"title": {"text": words.MEASURES["js_distance"]}, "rangemode": "tozero"},
        **style.named_rows(ticks),
    )


def distribution(variable: Any, bins: dict[str, list], colours: dict[str, str]) -> style.Chart:
    """Draw a bar chart of each subset's share of rows in the bins of one variable.

    `variable` is a row of `Audit.variables`, and `bins` has its rows of `Audit.distributions` by
    subset. A label's "no" bin is left out, as are all but the `MAX_CATEGORIES` categories that
    differ most.
    """
    titles = {row.bin: row.bin_name for rows in bins.values() for row in rows}
    if variable.role == "label":  # The rows without a rare label would dwarf those with it.
        titles = {at: name for at, name in titles.items() if name not in ("no", "0")}
    shown = _most_different(bins) if variable.kind == "category" else sorted(titles)
    ticks = dict(zip(shown, shown_names.ticks(titles[at] for at in shown), strict=True))
    return style.chart(
        "" if len(shown) == len(titles) else f"The {len(shown)} of {len(titles)} that differ most",
        [_bin_bars(subset, colours[subset], rows, ticks) for subset, rows in bins.items()],
        height=280 if len(shown) > _FEW_BINS else 180,
        bargap=0.2 if len(shown) > _FEW_BINS else 0.5,
        xaxis={"type": "category", "categoryarray": list(ticks.values())},
        yaxis={"title": {"text": "share of rows"}, "tickformat": ".3~%"},
    )


def _chance_bands(rows: list, ticks: list[str]) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": "chance",
        "y": ticks,
        "base": [row.chance_low for row in rows],
        "x": [row.chance_high - row.chance_low for row in rows],
        "width": 0.5,
        "marker": {"color": style.BAND},
        "hoverinfo": "skip",
    }


def _dots(verdict: str, rows: list, ticks: list[str]) -> dict[str, Any]:
    called = {tick: row for tick, row in zip(ticks, rows, strict=True) if row.verdict == verdict}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": words.spaced(verdict),
        "y": list(called),
        "x": [row.js_distance for row in called.values()],
        "marker": {"size": 10, **_MARKERS[verdict]},
        "cliponaxis": False,
        "hovertext": [_hover(row) for row in called.values()],
        "hoverinfo": "text",
    }


def _hover(row: Any) -> str:
    return (
        f"<b>{shown_names.whole(row.variable)}</b> in {shown_names.whole(row.subset)}<br>"
        f"{words.score(row.js_distance)}: {words.verdict(row.verdict, row.shifted_in)}<br>"
        f"chance {words.chance_band(row.chance_low, row.chance_high)}"
    )


def _most_different(bins: dict[str, list]) -> list[int]:
    shares: dict[int, list[float]] = {}
    for rows in bins.values():
        for row in rows:
            shares.setdefault(row.bin, []).append(row.share)
    by_difference = sorted(shares, key=lambda at: min(shares[at]) - max(shares[at]))
    return sorted(by_difference[:MAX_CATEGORIES])


def _bin_bars(subset: str, colour: str, rows: list, ticks: dict[int, str]) -> dict[str, Any]:
    rows = [row for row in rows if row.bin in ticks]
    return {
        "type": "bar",
        "name": shown_names.short(subset),
        "x": [ticks[row.bin] for row in rows],
        "y": [round(row.share, 7) for row in rows],
        "marker": {"color": colour},
        "text": [words.percent(row.share) for row in rows] if len(ticks) <= _FEW_BINS else [],
        "hovertext": [f"{shown_names.whole(row.bin_name)}: {row.rows:,}" for row in rows],
        "hoverinfo": "text+y+name",
    }
