"""Checks for leaks: keys, groups, copies and map blocks that occur in more than one subset."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.exposure import (
    Crossing,
    Worth,
    affected_rows,
    as_groups,
    find_crossing,
    find_worth,
    number_answers,
)
from evensplit.diagnostics.audit.link_words import (
    clean_sentence,
    name_rows,
    unchecked_sentence,
)
from evensplit.diagnostics.audit.outcome import Cases, Observation, Outcome, Remedy, subset_lists
from evensplit.diagnostics.audit.remedies import START_OVER, split_again
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.errors import quoted
from evensplit.links.groups import without_id
from evensplit.links.kinds import link_words
from evensplit.links.link_sets import LinkSet

_EXPOSURE_TYPES = {
    **dict.fromkeys(["kind", "column"], str),
    **dict.fromkeys(["held_out_rows", "affected_rows"], int),
    **dict.fromkeys(["share", *Worth._fields], float),
}
_PUBLISHED = Remedy(
    "These rows were placed before, and never move. Start over, and train again.", START_OVER
)


@dataclass(frozen=True)
class _Leak:
    links: LinkSet
    crossing: Crossing
    n_affected: int
    worth: Worth


def check(audited: AuditedSplit) -> Outcome:
    split, sets = audited.split, _link_sets(audited)
    answers = cache(lambda: number_answers(split.variables))
    measured = []
    for one in sets:
        crossing = find_crossing(one, split.assignment)
        worth = find_worth(crossing, answers(), split) if len(crossing.ids) else Worth()
        measured.append(_Leak(one, crossing, int(affected_rows([crossing], split).sum()), worth))
    leaks = sorted((it for it in measured if it.n_affected), key=lambda it: -it.n_affected)
    fields = {
        "exposure": _exposure_table(measured, audited),
        "checked": clean_sentence(sets, [leak.links for leak in leaks]),
        "unchecked": unchecked_sentence(audited.table, sets, audited.is_own),
    }
    return Outcome([_observe(leak, leaks, audited) for leak in leaks], fields)


def _link_sets(audited: AuditedSplit) -> list[LinkSet]:
    table, none = audited.table, np.empty(0, dtype=np.int32)
    keys = [
        LinkSet("key", role.name, none, none)
        if table.equal_keys is None
        else LinkSet("key", role.name, table.equal_keys)
        for role in table.schema.columns
        if role.role == "key"
    ]
    sets = sorted([*keys, *audited.links.sets], key=lambda one: list(link_words()).index(one.kind))
    if totals := audited.origin.totals:  # The links are those of a sample.
        phrases = {it: without_id(it, n_rows) for it, n_rows in totals.n_without_id.items()}
        sets = [replace(it, exempt=phrases.get(it.column, it.exempt)) for it in sets]
    return [
        _whole(one, sets, table.n_rows) if link_words()[one.kind].are_copies else one
        for one in sets
    ]


def _whole(one: LinkSet, sets: list[LinkSet], n_rows: int) -> LinkSet:
    """Cluster the rows that are copies according to `one`, or to a matching entry of `sets`.

    An entry matches if it has the same kind and column, and the split had to keep its rows
    together. They are merged because a pair that spans subsets leaks every row of both clusters
    that it joins.
    """
    alike = [it for it in sets if (it.kind, it.column) == (one.kind, one.column) and it is not one]
    return as_groups([one, *(it for it in alike if it.is_binding)], n_rows)


def _observe(leak: _Leak, leaks: list[_Leak], audited: AuditedSplit) -> Observation:
    one, cases, n_held_out = leak.links, _cases(leak, audited), _n_held_out(audited)
    place = f"In {quoted(one.column)}, " if one.column else ""
    damage = f"{leak.n_affected:,} of {n_held_out:,} held-out rows"
    size = (
        f"{place}{damage} ({_percent(leak.n_affected / n_held_out)}) {link_words()[one.kind].fault}"
    )
    # Links that the options turn off, and copies within the tolerance, are not called leaks.
    is_unwanted = bool(one.note) or (one.is_binding and audited.is_own)
    return Observation(
        link_words()[one.kind].check,
        f"{size}: {cases.first_few()}.{_worth_sentence(leak.worth, audited)}",
        _remedy(one, audited),
        cases,
        only_warns=_only_warns(one, leaks, audited),
        leak=f"{size}." if is_unwanted else "",
    )


def _only_warns(one: LinkSet, leaks: list[_Leak], audited: AuditedSplit) -> bool:
    """Whether a leak of the related rows in `one` should only warn, and not fail the audit.

    Examples are groups that evensplit detected by itself in its own split, and copies within
    `copy_tolerance`.
    """
    split, tolerance = audited.split, audited.split.options.copy_tolerance
    if one.kind == "block" and not audited.is_own and (rule := audited.table.schema.place):
        # Another tool used other blocks, so if the user gave only a gap, only the gap can fail.
        return rule.is_block_chosen and bool(rule.gap)
    if not link_words()[one.kind].are_copies:
        return not one.is_named and (audited.is_own or not one.is_binding)
    if not tolerance:
        return False
    if audited.is_own or not one.is_binding:
        return True
    alike = [it.crossing for it in leaks if it.links.kind == one.kind and it.links.is_binding]
    return bool((affected_rows(alike, split) <= tolerance * audited.counts.sizes).all())


def _remedy(one: LinkSet, audited: AuditedSplit) -> Remedy:
    if not one.is_binding:
        return Remedy(one.note or "The options let these rows part.")
    return _PUBLISHED if audited.is_own else split_again(audited, "to keep them together")


def _worth_sentence(worth: Worth, audited: AuditedSplit) -> str:
    if np.isnan(worth.linked_right):
        return ""
    split = audited.split
    has_target = any(column.is_target for column in split.variables.columns)
    return (
        f" Copying the linked {split.names[split.reference]} row's "
        f"{'target finds the right tenth' if has_target else 'label is right'} "
        f"{worth.linked_right:.0%} of the time, against {worth.random_right:.0%} for a random row."
    )


def _cases(leak: _Leak, audited: AuditedSplit) -> Cases:
    one, crossing, names = leak.links, leak.crossing, audited.split.names
    present = np.zeros((len(crossing.ids), len(names)), dtype=bool)
    present[crossing.places, crossing.subsets] = True
    sizes = np.bincount(crossing.places)
    largest = np.argsort(-sizes, kind="stable")
    subsets = subset_lists(present[largest], names)
    if one.ids is not None:
        values = one.ids.take(crossing.ids[largest]).to_pylist()
        return Cases(one.column, values, "in", subsets, sizes[largest])
    # An id with no text is shown as a row from its first subset and a row from its last.
    rows = crossing.rows[np.lexsort((crossing.subsets, crossing.places))]
    ends = np.cumsum(sizes)[largest]
    values = name_rows(audited.table, rows[ends - sizes[largest]])
    copies = name_rows(audited.table, rows[ends - 1]) if link_words()[one.kind].are_copies else None
    return Cases(one.column, values, "in", subsets, sizes[largest], copies)


def _exposure_table(measured: list[_Leak], audited: AuditedSplit) -> pd.DataFrame:
    n_held_out = _n_held_out(audited)
    rows = [
        (
            link_words()[leak.links.kind].check,
            leak.links.column,
            n_held_out,
            leak.n_affected,
            leak.n_affected / max(n_held_out, 1),
            *leak.worth,
        )
        for leak in measured
    ]
    return frame_of_rows(rows, _EXPOSURE_TYPES)


def _n_held_out(audited: AuditedSplit) -> int:
    return int(audited.counts.sizes.sum() - audited.counts.sizes[audited.split.reference])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{100 * share:.2g}%"
