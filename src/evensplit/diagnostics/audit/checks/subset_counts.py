"""Compares sizes and label counts with their targets, and reports empty subsets and rare labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.comparison import CountedSplit
from evensplit.diagnostics.audit.outcome import (
    Observation,
    Outcome,
    Remedy,
)
from evensplit.diagnostics.audit.remedies import START_OVER
from evensplit.diagnostics.stats.precision import recall_readings, score_interval
from evensplit.diagnostics.typed_frames import frame_of_columns
from evensplit.engine.quotas import Quotas
from evensplit.engine.units import label_counts
from evensplit.errors import quoted
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount


def check(audited: AuditedSplit) -> Outcome:
    sizes = _size_table(audited.split, audited.origin.options, audited.quotas)
    labels = _label_table(audited.split, audited.quotas, audited.table.row_unit)
    return Outcome([*_empty(sizes), *_rarest(labels)], {"sizes": sizes, "labels": labels})


def _empty(sizes: pd.DataFrame) -> Iterator[Observation]:
    for name in sizes["subset"][sizes["rows"] == 0]:
        remedy = Remedy("Restore its rows, add new ones, or start over.", START_OVER)
        yield Observation("empty_subset", f"The subset {name} has no rows.", remedy)


def _rarest(labels: pd.DataFrame) -> Iterator[Observation]:
    measurable = labels[(labels["reading"] != "") & (labels["rows"] > 0)]
    if len(measurable):
        rarest = measurable.iloc[int(measurable["rows"].argmin())]
        subject = f"The rarest label in {rarest['subset']} is {quoted(rarest['label'])}"
        yield Observation("precision", f"{subject}, with {rarest['reading']}.")


def _size_table(split: CountedSplit, plan: SplitOptions, quotas: Quotas) -> pd.DataFrame:
    groups = bincount(split.subset_of_piece, None, len(split.names))
    counted = groups if plan.fractions_count == "groups" else split.sizes
    return pd.DataFrame(
        {
            "subset": split.names,
            "rows": split.sizes,
            "groups": groups,
            "share": split.sizes / split.sizes.sum(),
            "fraction": plan.shares,
            **_against(counted, quotas.size_low, quotas.size_high),
        }
    )


def _label_table(split: CountedSplit, quotas: Quotas, unit: str) -> pd.DataFrame:
    labels, n_subsets = split.variables.labels.counts, len(split.names)
    counts = rows = split.bins.label_rows(split.counts).T
    if labels.data.max(initial=1) > 1:
        counts = label_counts(labels, split.assignment, n_subsets)
    totals = counts.sum(axis=1)
    order = np.argsort(-totals, kind="stable")
    counts, rows = counts[order].ravel(), rows[order].ravel()
    subsets = np.tile(np.arange(n_subsets), len(order))
    recall_low, recall_high = score_interval(rows)
    table = {
        "label": split.bins.names[order].repeat(n_subsets),
        "subset": np.array(split.names, dtype=object)[subsets],
        "count": counts,
        "total": totals[order].repeat(n_subsets),
        **_against(counts, quotas.label_low[order].ravel(), quotas.label_high[order].ravel()),
        "rows": rows,
        "recall_low": recall_low,
        "recall_high": recall_high,
        "reading": np.where(subsets == split.reference, "", recall_readings(rows, unit)),
    }
    return frame_of_columns(table)


def _against(counts: NDArray, low: NDArray, high: NDArray) -> dict[str, NDArray]:
    return {"target_low": low, "target_high": high, "on_target": (low <= counts) & (counts <= high)}
