"""Defines the report's searchable tables, which are those whose length grows with the data."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from evensplit.diagnostics.results import Audit, Sweep
from evensplit.report import shortlists, words
from evensplit.report.content import Content
from evensplit.report.packing import Column


def long_tables(content: Content) -> dict[str, list[Column]]:
    """Build the columns of each of the report's searchable tables, by its name in the templates."""
    audit = content.audit
    tables = {
        "labels": _labels(audit, content.roles.promises_shares),
        "variables": _comparisons(audit.variables, audit.reference),
        "leaks": _leaks(audit),
        "disagreements": _plain(audit.disagreements, "column", "group", "row", "subset", "labels"),
        "columns": _columns(content),
        "set-aside": _unscored(audit.set_aside),
    }
    if content.sweep:
        tables["unservable-labels"] = _unservable(content.sweep, audit)
    if content.drift is not None:
        tables["drift"] = _comparisons(content.drift, "the old rows")
    if content.set_aside_rows is not None:
        tables["set-aside-rows"] = _set_aside_rows(content.set_aside_rows)
    if content.partitions is not None:
        tables["partitions"] = _partitions(content.partitions)
    if content.manifest:
        tables["skipped"] = [Column("File", pd.Series(content.manifest.sources.skipped))]
    return tables


def _labels(audit: Audit, has_targets: bool) -> list[Column]:
    labels = shortlists.telling_labels(audit.labels, len(audit.labels))
    by_subset = {name: labels[labels["subset"] == name] for name in audit.sizes["subset"]}
    first = by_subset[audit.reference]
    is_off = first["label"].isin(labels["label"][~labels["on_target"]])
    fewest = shortlists.fewest_held_out(audit).loc[first["label"]]
    result = Column("Result", is_off, lambda off: "off target" if off else "on target", "choice")
    counts = (
        _label_counts(name, rows) if has_targets else _count(name, rows["count"])
        for name, rows in by_subset.items()
    )
    return [
        Column("Label", first["label"]),
        *[result] * has_targets,
        _count(words.counted_in_labels(audit).capitalize(), first["total"]),
        *counts,
        _count(f"Fewest {audit.row_unit}s held out", fewest["rows"]),
        _ranges("Recall interval", fewest, ["rows", "recall_low", "recall_high"], words.recall),
    ]


def _label_counts(subset: str, rows: pd.DataFrame) -> Column:
    tones = rows["on_target"].map({True: "", False: "warn"})
    targets = _ranges("", rows, ["target_low", "target_high"], words.target)
    return Column(subset, rows["count"], words.thousands, "number", tones, targets)


def _comparisons(variables: pd.DataFrame, reference: str) -> list[Column]:
    worst = shortlists.worst_comparisons(variables, len(variables))
    tones = worst["verdict"].map(words.TONES)
    chance = _ranges("", worst, ["chance_low", "chance_high"], words.chance_band)
    return [
        Column("Variable", worst["variable"]),
        Column("Role", worst["role"], kind="choice"),
        Column("Verdict", worst["verdict"], words.spaced, "choice", tones, _how(worst)),
        Column("Subset", worst["subset"], kind="choice"),
        Column("Distance", worst["js_distance"], words.score, "number", aside=chance),
        Column("Adjusted p", worst["adjusted_p_value"], words.p_value, "number"),
        Column(
            f"Against {reference}", _tuples(worst, words.MOVEMENT), lambda it: words.movement(*it)
        ),
    ]


def _how(comparisons: pd.DataFrame) -> Column:
    return Column("", comparisons["shifted_in"], lambda how: how and f"in {how}")


def _leaks(audit: Audit) -> list[Column]:
    leaks = audit.leaks
    where = leaks["kind"].map(dict(audit.prepositions)).astype("str") + " " + leaks["subsets"]
    return [
        Column("Severity", leaks["severity"], str, "choice", leaks["severity"].map(words.TONES)),
        Column("Kind", leaks["kind"], words.spaced, "choice"),
        Column("Column", leaks["column"], kind="choice"),
        Column("Value", leaks["value"]),
        Column("Where", where, kind="choice"),
        _count(f"{audit.row_unit.capitalize()}s", leaks["rows"]),
        *([Column("Copy", leaks["copy"])] if (leaks["copy"] != "").any() else []),
    ]


def _unservable(sweep: Sweep, audit: Audit) -> list[Column]:
    """Build the report's table of labels that have too few examples to measure a model on.

    The last column says how precisely recall is known in the hold-out with the fewest examples, or
    for folds in all of them together.
    """
    rare = sweep.unservable_labels
    own = rare["label"].map(shortlists.fewest_held_out(audit)["reading"]).fillna(rare["reading"])
    ratio = Column("", rare["ratio"], "for {}".format)
    return [
        Column("Label", rare["label"]),
        _count("Examples", rare["examples"]),
        Column("More needed", rare["more_needed"], words.thousands, "number", aside=ratio),
        Column("As it stands", rare["reading"] if sweep.are_folds else own),
    ]


def _columns(content: Content) -> list[Column]:
    columns = shortlists.by_role(content.roles.columns)
    return [
        Column("Column", pd.Series([column.name for column in columns])),
        Column("Role", pd.Series([column.role for column in columns]), kind="choice"),
        Column("Kind", pd.Series([words.kind(column) for column in columns]), kind="choice"),
    ]


def _unscored(table: pd.DataFrame) -> list[Column]:
    reasons = table["reason"].replace(words.SET_ASIDE)
    return [Column("Name", table["variable"]), Column("Reason", reasons, kind="choice")]


def _set_aside_rows(rows: pd.DataFrame) -> list[Column]:
    return [
        *_plain(rows, "partition", "row", "key"),
        Column("Reason", rows["reason"], kind="choice"),
        *_plain(rows.rename(columns={"subsets": "between"}), "groups", "between"),
    ]


def _partitions(partitions: pd.DataFrame) -> list[Column]:
    first, by_subset = partitions.drop_duplicates("partition"), partitions.groupby("subset")
    return [
        Column("Partition", first["partition"]),
        Column("State", first["state"], kind="choice"),
        _count("Rows", first["rows"]),
        *(
            _count(f"New in {name}", by_subset.get_group(name)["new_rows"])
            for name in partitions["subset"].unique()
        ),
    ]


def _plain(table: pd.DataFrame, *names: str) -> list[Column]:
    """Make searchable text columns for the report from the columns `names`, even numeric ones."""
    return [Column(name.capitalize(), table[name].fillna("")) for name in names]


def _count(title: str, values: pd.Series) -> Column:
    return Column(title, values, words.thousands, "number")


def _ranges(title: str, table: pd.DataFrame, ends: list[str], spell: Callable[..., str]) -> Column:
    return Column(title, _tuples(table, ends), lambda values: spell(*values), "number")


def _tuples(table: pd.DataFrame, names: list[str]) -> "pd.Series[Any]":
    return pd.Series(list(zip(*(table[name].tolist() for name in names), strict=True)))
