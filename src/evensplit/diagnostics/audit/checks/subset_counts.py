"""Compares sizes and label counts with their targets, and reports empty subsets and rare labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import (
    Observation,
    Outcome,
    Remedy,
)
from evensplit.diagnostics.audit.remedies import START_OVER
from evensplit.diagnostics.stats.precision import recall_readings, score_interval
from evensplit.diagnostics.typed_frames import frame_of_columns
from evensplit.errors import quoted


def check(audited: AuditedSplit) -> Outcome:
    sizes = _size_table(audited)
    labels = _label_table(audited)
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


def _size_table(audited: AuditedSplit) -> pd.DataFrame:
    plan, quotas, sizes = audited.origin.options, audited.quotas, audited.counts.sizes
    counted = audited.n_groups if plan.fractions_count == "groups" else sizes
    return pd.DataFrame(
        {
            "subset": audited.split.names,
            "rows": sizes,
            "groups": audited.n_groups,
            "share": sizes / sizes.sum(),
            "fraction": plan.shares,
            **_against(counted, quotas.size_low, quotas.size_high),
        }
    )


def _label_table(audited: AuditedSplit) -> pd.DataFrame:
    split, quotas, unit = audited.split, audited.quotas, audited.table.row_unit
    counts, rows, n_subsets = audited.counts.amounts, audited.counts.holders, len(split.names)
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
