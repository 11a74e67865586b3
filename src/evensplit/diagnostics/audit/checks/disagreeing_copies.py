"""Reports copies that have different labels, which limit the score that any model can reach."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.exposure import as_groups, number_answers
from evensplit.diagnostics.audit.link_words import name_rows
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.typed_frames import frame_of_columns, frame_of_rows
from evensplit.errors import counted, first_few, quoted
from evensplit.links.kinds import link_words
from evensplit.links.link_sets import LinkSet
from evensplit.model.variables import MISSING, Variables

_TYPES = {"column": str, "group": int, "row": str, "subset": str, "labels": str}
_REMEDY = Remedy("Unless the rows differ where it matters, some of these labels are wrong.")


def check(audited: AuditedSplit) -> Outcome:
    parts = defaultdict(list)
    for one in audited.links.sets:
        if link_words()[one.kind].are_copies and len(one.codes):
            parts[one.kind, one.column].append(one)
    tables = [_disagreeing(as_groups(it, audited.table.n_rows), audited) for it in parts.values()]
    tables = [table for table in tables if len(table)]
    listed = pd.concat(tables, ignore_index=True) if tables else frame_of_rows([], _TYPES)
    return Outcome([_observe(table) for table in tables], {"disagreements": listed})


def _disagreeing(one: LinkSet, audited: AuditedSplit) -> pd.DataFrame:
    split, codes = audited.split, one.codes
    rows = np.flatnonzero((np.bincount(codes + 1) > 1)[codes + 1] & (codes >= 0))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    groups, answers = codes[rows], number_answers(split.variables, rows)
    differs = (groups[1:] == groups[:-1]) & (answers[1:] != answers[:-1])
    is_listed = np.isin(groups, groups[1:][differs])
    rows = rows[is_listed]
    return frame_of_columns(
        {
            "column": np.full(len(rows), one.column, dtype=object),
            "group": pd.factorize(groups[is_listed])[0] + 1,
            "row": np.array(name_rows(audited.table, rows), dtype=object),
            "subset": np.array(split.names, dtype=object)[split.assignment[rows]],
            "labels": _answer_words(split.variables, rows, answers[is_listed]),
        }
    )


def _answer_words(variables: Variables, rows: NDArray, answers: NDArray) -> NDArray:
    _, firsts, places = np.unique(answers, return_index=True, return_inverse=True)
    return np.array([_answer(variables, row) for row in rows[firsts]], dtype=object)[places]


def _answer(variables: Variables, row: int) -> str:
    counts, names = variables.labels.counts, variables.labels.names
    own = slice(*counts.indptr[row : row + 2])
    labels = [
        names[label] if count == 1 else f"{names[label]} ({count})"
        for label, count in zip(counts.indices[own], counts.data[own], strict=True)
    ]
    targets = [
        f"{column.name} near {column.means[code]:.2g}"
        for column, code in zip(variables.columns, variables.codes[row], strict=True)
        if column.is_target and code != MISSING
    ]
    return ", ".join([*labels, *targets]) or "(none)"


def _observe(listed: pd.DataFrame) -> Observation:
    column, n_groups = listed["column"].iloc[0], int(listed["group"].max())
    shown = listed[listed["group"] <= 2].drop_duplicates(["group", "labels"])
    pairs = (
        " and ".join(f"{quoted(one.row)} ({one.labels})" for one in group.head(2).itertuples())
        for _, group in shown.groupby("group")
    )
    subject = counted(n_groups, "group of copies has", "groups of copies have")
    place = f"In {quoted(column)}, " if column else ""
    message = f"{place}{subject} labels that disagree: {first_few(pairs, n_groups, limit=2)}."
    return Observation("disagreeing_copies", message, _REMEDY)
