"""For a split by place: checks train's distance from the hold-outs, and samples rows for a map."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.link_words import name_rows
from evensplit.diagnostics.audit.outcome import Cases, Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import START_OVER, split_again
from evensplit.errors import counted, quoted, some_of
from evensplit.links.nearness import are_near
from evensplit.model.places import PlaceRule, Places

_MOST_POINTS = 5000
"""The rows sampled for the report's map. More fills in sparse areas, and makes a larger report."""
_PUBLISHED = Remedy("They were placed before, and never move. Start over.", START_OVER)


def check(audited: AuditedSplit) -> Outcome:
    rule, places = audited.table.schema.place, audited.table.places
    if rule is None or places is None:
        return Outcome([])
    in_gap = list(_in_gap(rule, places, audited)) if rule.gap else []
    found = [*in_gap, _blocks(rule, audited, keeps_gap=bool(rule.gap) and not in_gap)]
    return Outcome(found, {"places": _points(places, audited)})


def _in_gap(rule: PlaceRule, places: Places, audited: AuditedSplit) -> Iterator[Observation]:
    split = audited.split
    is_train, train = split.assignment == split.reference, split.names[split.reference]
    if len(rows := np.flatnonzero(are_near(places, is_train, ~is_train, rule.gap))):
        named = name_rows(audited.table, rows)
        message = (
            f"In {quoted(rule.columns)}, {counted(len(rows), 'row')} of {train} "
            f"({len(rows) / is_train.sum():.1%}) {'lies' if len(rows) == 1 else 'lie'} within "
            f"{rule.spell(rule.gap)} of a held-out row: {some_of(named, 3)}."
        )
        cases = Cases(rule.columns, named, "in", [train] * len(rows), np.ones(len(rows), int))
        remedy = _PUBLISHED if audited.is_own else split_again(audited, "to keep the gap")
        # In our own split these can only be rows that were published earlier, so only warn.
        has_past = audited.origin.is_pinned is not None
        yield Observation("inside_gap", message, remedy, cases, only_warns=has_past)


def _blocks(rule: PlaceRule, audited: AuditedSplit, keeps_gap: bool) -> Observation:
    blocks = next(one for one in audited.links.sets if one.kind == "block")
    n_blocks = int(np.count_nonzero(np.bincount(blocks.codes)))
    if audited.origin.totals:
        n_blocks = int(audited.n_groups.sum())
    chosen = " (a size chosen for this data; block sets another)" if rule.is_block_chosen else ""
    message = (
        f"By {quoted(rule.columns)}: {counted(n_blocks, 'block')} "
        f"of {rule.spell(rule.block)}{chosen}."
    )
    if keeps_gap:
        train = audited.split.names[audited.split.reference]
        message += f" No row of {train} lies within {rule.spell(rule.gap)} of a held-out one."
    return Observation("blocks", message)


def _points(places: Places, audited: AuditedSplit) -> pd.DataFrame:
    split = audited.split
    rows = audited.table.sample_rows(_MOST_POINTS, np.random.default_rng(split.options.seed))
    return pd.DataFrame(
        {
            "subset": np.array(split.names)[split.assignment[rows]],
            "y" if places.is_planar else "latitude": places.latitudes[rows],
            "x" if places.is_planar else "longitude": places.longitudes[rows],
        }
    )
