"""The page's tables of what the audit found."""

from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Audit
from evensplit.report import words
from evensplit.report.shortlists import rows_by, telling_labels
from evensplit.report.table import MAX_ROWS, Cell, Column, Table, Tone, tabulate

_MAX_LABEL_CELLS = 4_000
_TONES: dict[str, Tone] = {"ok": "good", "too_small": "warn", "shifted": "bad"}
_OTHER_MEASURES = {
    "kl_divergence": "KL",
    "psi": "PSI",
    "total_variation": "Total variation",
    "cramers_v": "Cramér's V",
    "ks_statistic": "KS",
    "wasserstein": "Wasserstein",
}


def verdict_cell(row: Any) -> Cell:
    return Cell(words.verdict(row.verdict, row.shifted_in), _TONES[row.verdict])


def labels(audit: Audit) -> Table:
    """A row per label, with its count and target in each subset."""
    subsets = audit.sizes["subset"].tolist()
    shown = telling_labels(audit.labels, min(MAX_ROWS, _MAX_LABEL_CELLS // len(subsets)))
    rows = [{row.subset: row for row in rows} for rows in rows_by(shown, "label").values()]
    columns = [
        Column("Label", lambda row: row[audit.reference].label, "name"),
        Column("Total", lambda row: f"{row[audit.reference].total:,}"),
        *(column for subset in subsets for column in _count_columns(subset)),
        Column("Recall interval", lambda row: _recall(row, audit.reference)),
    ]
    return tabulate(rows, columns, "labels.csv", audit.labels["label"].nunique())


def label_measures(audit: Audit) -> Table:
    columns = [
        Column("Measure", lambda row: row.measure, "name"),
        Column("This split", lambda row: words.score(row.value)),
        Column("Chance", lambda row: words.score(row.chance)),
        Column("Meaning", lambda row: row.meaning, "prose"),
    ]
    return tabulate(audit.label_measures, columns)


def comparisons(rows: list) -> Table:
    """Every measure of one variable, from its rows of `Audit.variables`."""
    columns = [
        Column("Subset", lambda row: row.subset, "name"),
        Column("Verdict", verdict_cell, "name"),
        Column("JS", lambda row: _beside_chance(row.js_distance, row.chance_median)),
        *(_measure_column(measure, title) for measure, title in _OTHER_MEASURES.items()),
        Column("Adjusted p", lambda row: words.p_value(row.adjusted_p_value)),
    ]
    return tabulate(rows, columns)


def drift(variables: pd.DataFrame) -> Table:
    columns = [
        Column("Variable", lambda row: row.variable, "name"),
        Column("Verdict", verdict_cell, "name"),
        Column("JS distance", lambda row: words.score(row.js_distance)),
        Column("Chance", lambda row: words.chance_band(row.chance_low, row.chance_high)),
        Column("Adjusted p", lambda row: words.p_value(row.adjusted_p_value)),
    ]
    return tabulate(variables, columns, "drift.csv")


def joint(audit: Audit) -> Table:
    columns = [
        Column("Subset", lambda row: row.subset, "name"),
        Column("Verdict", lambda row: Cell(words.spaced(row.verdict), _TONES[row.verdict]), "name"),
        Column("AUC", lambda row: words.score(row.auc)),
        Column("p", lambda row: words.p_value(row.p_value)),
        Column("Rows sampled", lambda row: f"{row.rows:,}"),
    ]
    return tabulate(audit.joint, columns)


def leaks(audit: Audit) -> Table:
    columns = [
        Column("Severity", _severity, "name"),
        Column("Kind", lambda row: words.spaced(row.kind), "name"),
        Column("Column", lambda row: row.column, "name"),
        Column("Value", lambda row: row.value, "name"),
        Column(
            "Where", lambda row: f"{audit.prepositions.get(row.kind, '')} {row.subsets}", "name"
        ),
        Column("Rows", lambda row: f"{row.rows:,}"),
    ]
    return tabulate(audit.leaks, columns, "leaks.csv")


def set_aside(audit: Audit) -> Table:
    columns = [
        Column("Name", lambda row: row.variable, "name"),
        Column("Reason", lambda row: words.SET_ASIDE.get(row.reason, row.reason), "prose"),
    ]
    return tabulate(audit.set_aside, columns, "summary.json")


def _count_columns(subset: str) -> list[Column]:
    def count(by_subset: dict[str, Any]) -> Cell:
        return Cell(f"{by_subset[subset].count:,}", "" if by_subset[subset].on_target else "warn")

    def target(by_subset: dict[str, Any]) -> str:
        return words.target(by_subset[subset].target_low, by_subset[subset].target_high)

    return [Column(subset, count), Column("target", target, "aside")]


def _recall(by_subset: dict[str, Any], reference: str) -> str:
    held_out = (row for subset, row in by_subset.items() if subset != reference)
    fewest = min(held_out, key=lambda row: row.rows, default=None)
    if fewest is None or not fewest.rows:
        return "not measurable"
    return f"{fewest.recall_low:.2f}\N{EN DASH}{fewest.recall_high:.2f}"


def _measure_column(measure: str, title: str) -> Column:
    chance = f"{measure}_chance"
    return Column(title, lambda row: _beside_chance(getattr(row, measure), getattr(row, chance)))


def _beside_chance(value: float, chance: float) -> Cell:
    return Cell(words.score(value), aside="" if pd.isna(chance) else words.score(chance))


def _severity(leak: Any) -> Cell:
    return Cell(leak.severity, "bad" if leak.severity == "failure" else "warn")
