"""The page's tables of the ratio sweep."""

from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Sweep, ratio_name
from evensplit.report import words
from evensplit.report.table import Cell, Column, Table, Tone, tabulate


def limits(sweep: Sweep) -> Table:
    recommended = ratio_name(sweep.recommended) if sweep.recommended else None
    columns = [
        Column("Ratio", lambda row: _ratio(row, sweep.are_folds), "name"),
        Column("Result", lambda row: _result(row, recommended), "name"),
        Column("Rows per hold-out", lambda row: f"{row.held_out_rows:,}"),
        Column("Worst variable", _worst_score),
        Column("Rarest label", _rarest_label),
        Column("Labels measured", _labels_measured),
        Column("Interval width", lambda row: _judged(row.interval_width, row.interval_width_ok)),
    ]
    return tabulate(sweep.limits, columns)


def scores(sweep: Sweep) -> Table:
    columns = [
        Column("Ratio", lambda row: row.ratio, "name"),
        Column("Method", lambda row: row.method, "name"),
        Column("Trials", lambda row: f"{row.trials:,}"),
        Column("Variables under threshold", _percent_low),
        Column("Mean score", _mean_score),
        Column("Worst score", lambda row: words.score(row.max_score)),
    ]
    return tabulate(sweep.summary, columns, "sweep_summary.csv")


def unservable_labels(sweep: Sweep) -> Table:
    columns = [
        Column("Label", lambda row: row.label, "name"),
        Column("Examples", lambda row: f"{row.examples:,}"),
        Column("More needed", lambda row: Cell(f"{row.more_needed:,}", aside=f"for {row.ratio}")),
        Column("As it stands", lambda row: row.reading, "prose"),
    ]
    return tabulate(sweep.unservable_labels, columns, "summary.json")


def _ratio(row: Any, are_folds: bool) -> Cell:
    folds = [f"{round(1 / (1 - row.train_fraction))} folds"] if are_folds else []
    return Cell(row.ratio, aside=", ".join(folds + ["in use"] * row.in_use))


def _labels_measured(row: Any) -> str:
    total = row.labels_measured + row.labels_unmeasured
    return f"{row.labels_measured:,} of {total:,}" if total else words.NO_VALUE


def _result(row: Any, recommended: str | None) -> Cell:
    if row.ratio == recommended:
        return Cell("recommended", "good")
    return Cell("within the limits") if row.ok else Cell("ruled out", "warn")


def _judged(value: float, ok: bool, name: str = "") -> Cell:
    return Cell(words.score(value), "" if ok else "warn", words.shortened(name, 30))


def _worst_score(row: Any) -> Cell:
    name = "" if pd.isna(row.worst_score) else row.worst_variable
    return _judged(row.worst_score, row.divergence_ok, name)


def _rarest_label(row: Any) -> Cell:
    tone: Tone = "" if row.label_examples_ok else "warn"
    if not row.rarest_label:
        return Cell(words.NO_VALUE, tone)
    return Cell(f"{row.rarest_examples:,.0f}", tone, words.shortened(row.rarest_label, 30))


def _percent_low(row: Any) -> Cell:
    deviation = words.percent(row.percent_low_std / 100)
    return Cell(words.percent(row.percent_low / 100), aside=f"\N{PLUS-MINUS SIGN} {deviation}")


def _mean_score(row: Any) -> Cell:
    deviation = words.score(row.mean_score_std)
    return Cell(words.score(row.mean_score), aside=f"\N{PLUS-MINUS SIGN} {deviation}")
