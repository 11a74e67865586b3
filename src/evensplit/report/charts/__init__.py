"""The report's charts as plotly figures, for the catalog and for notebooks.

Each is first a plain dictionary, which is all that the page needs. Each has one pair of axes and
colours that suit a dark background too, because Kedro-Viz restyles only the first pair.
"""

from typing import TYPE_CHECKING

from evensplit.diagnostics.results import Audit, Sweep
from evensplit.report.charts import balance, ratios, shifts
from evensplit.report.charts.style import Chart

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def label_balance(audit: Audit) -> "Figure":
    """Plot how each label is divided between the subsets, against the fractions asked for."""
    return _figure(balance.label_shares(audit))


def worst_variables(audit: Audit) -> "Figure":
    """Plot the most shifted variables' distances from train, against the range of random splits."""
    return _figure(shifts.distances(audit))


def sweep_bars(sweep: Sweep) -> "Figure":
    """Plot the percentage of variables whose divergence is low, by split ratio and method."""
    return _figure(ratios.bars(sweep))


def sweep_spread(sweep: Sweep) -> "Figure":
    """Plot each trial split's mean divergence as box plots, by split ratio and method."""
    return _figure(ratios.spread(sweep))


def sweep_heat_map(sweep: Sweep) -> "Figure":
    """Plot a heat map of the worst variables' mean divergence, by split ratio and method."""
    return _figure(ratios.heat_map(sweep))


def _figure(chart: Chart) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(chart)
