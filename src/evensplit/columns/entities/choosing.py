"""Weighs the signs of each column, and chooses the entities among them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from evensplit.columns.entities.signs import Sample, Sampled, Signs
from evensplit.errors import quoted
from evensplit.model.column_names import fold
from evensplit.model.entities import Entity, Use

ENOUGH = 3
"""Points that make an entity. With one fewer it is likely, and the verdict names it."""
FEWEST_VALUES = 10
"""With fewer, a column is a category, of which every subset should have its share."""
FEWEST_OUTER = 30
"""Likewise for a level above an entity, as schools are above pupils."""
_MOST_PAIRS_TRIED = 12
_CALENDAR = (12, 24, 31, 52, 53, 365, 366)
"""A counter of this length may be a month, an hour, a day or a week, under any name."""


@dataclass(frozen=True, eq=False)
class Candidate:
    column: Sampled
    signs: Signs
    prior: int = 0
    """Points for its name, or for being part of an id."""
    are_few: bool = False
    """It has too few values to be kept unasked."""
    example: str = ""
    """For a part of a name: one of its values."""

    @property
    def is_alike(self) -> bool:
        return bool(self.signs.constant or self.signs.alike)

    @cached_property
    def is_keyed(self) -> bool:
        """Of two columns that make a key, one is the entity, and the other its time or position."""
        signs, column = self.signs, self.column
        if signs.partner is None or (signs.has_trend and not self.is_alike):
            return False
        if column.kind == "counter" and column.n_values in _CALENDAR and signs.runs < 0.7:
            return self.is_alike and not signs.has_trend
        is_dated = signs.partner.kind == "time" and column.kind == "text"
        is_finer = is_dated or column.n_values > signs.partner.n_values
        return is_finer or bool(signs.constant) or (self.is_alike and not signs.has_trend)

    @cached_property
    def points_in_any_order(self) -> int:
        """Without the runs, which depend on how the rows are sorted or partitioned."""
        signs = self.signs
        points = ENOUGH * self.is_keyed + min(len(signs.constant), 2) + bool(signs.alike)
        # Numbers that jump in several witnesses are codes. A measurement with favoured values
        # does so too, but has neither equal counts nor a constant column.
        is_code = self.column.kind != "text" and len(signs.constant + signs.alike) > 1
        is_code &= bool(signs.constant or self.column.is_even)
        points -= self.column.n_values < 2 * FEWEST_VALUES and not (self.is_keyed or self.example)
        return self.prior + points + is_code + (self.column.is_even and points > 0)

    @property
    def points(self) -> int:
        runs = (self.signs.runs > 0.7) + (self.signs.runs > 0.95)
        # A table may just be sorted by a measurement, which is seldom even or counted from 1.
        may_be_sorted = not (self.is_alike or self.column.is_even or self.column.kind == "counter")
        return self.points_in_any_order + (runs // 2 if may_be_sorted else runs)

    def rank(self) -> tuple:
        """The best first. The data outranks a name, and a column a part that says the same."""
        column, points = self.column, self.points_in_any_order - self.prior
        return -points, bool(column.pattern), -self.prior, -column.n_values, column.name

    def entity(self, use: Use) -> Entity:
        signs = self.signs
        evidence = [
            self.example and f"such as {quoted(self.example)}",
            self.is_keyed and signs.partner and f"one row per {quoted(signs.partner.name)}",
            signs.constant and f"one {quoted(signs.constant[0])} each",
            signs.alike and f"rows alike in {quoted(signs.alike[0])}",
            signs.runs > 0.7 and "rows in runs",
        ]
        words = ", ".join([it for it in evidence if it][:2])
        sources, pattern = self.column.sources or (self.column.name,), self.column.pattern
        return Entity(sources, pattern, use, words or "looks like an id")


def may_name_entities(column: Sampled) -> bool:
    has_repeats = column.sizes.sum() - column.n_values >= FEWEST_VALUES
    has_many = column.n_values >= FEWEST_VALUES and column.agreement < 2 / FEWEST_VALUES
    return column.kind in ("text", "whole", "counter") and has_repeats and has_many


def choose(
    sample: Sample,
    candidates: Sequence[Candidate],
    named: Collection[str],
    earlier: Collection[str],
) -> Iterator[Entity]:
    """The best entity and the levels above it are kept. Others that may be one are likely.

    The `named` are groups already, unless they seem to be positions within that entity.
    """
    yield from (it.entity("likely") for it in candidates if it.are_few)
    ranked = sorted((it for it in candidates if not it.are_few), key=Candidate.rank)
    passed = [it for it in ranked if it.column.name in earlier]
    best = next(iter(passed or [it for it in ranked if it.points >= ENOUGH]), None)
    if best is None:
        likely = (it for it in ranked if it.points == ENOUGH - 1 and it.column.name not in named)
        yield from (it.entity("likely") for it in likely)
        return
    for other in ranked:
        is_finer = other.column.n_values > best.column.n_values
        if is_finer and not passed and other.points >= ENOUGH and other.is_keyed >= best.is_keyed:
            best = other if other.column.lies_within(best.column) else best
    yield best.entity("kept")
    level = best
    for other in sorted(ranked, key=lambda it: -it.column.n_values):
        if other.column.lies_within(best.column):
            continue
        if other.column.name in named:
            yield other.entity("likely" if _is_position(other, best) else "kept")
        elif not best.column.lies_within(other.column):
            is_strong = other.signs.constant or other.prior > 0 or other.points > ENOUGH + 1
            if other.points >= ENOUGH and is_strong:
                yield other.entity("likely")
        elif outer := _as_outer_level(sample, other, level.column):
            is_kept = outer.points >= ENOUGH and outer.column.n_values >= FEWEST_OUTER
            yield outer.entity("kept" if is_kept else "likely")
            level = other


def _is_position(named: Candidate, entity: Candidate) -> bool:
    """Such as a pupil's number within a school: once in each, and rows that share it are unlike."""
    by_chance = named.column.n_pairs * entity.column.agreement
    is_once = named.column.pairs_shared_with(entity.column) < by_chance / 5
    return is_once and entity.is_alike and not named.is_alike


def _as_outer_level(sample: Sample, outer: Candidate, inner: Sampled) -> Candidate | None:
    """Judged on one row of each inner entity, where a pupil's age no longer looks like a school."""
    codes, firsts = np.full(len(inner.codes), -1), np.unique(inner.codes, return_index=True)[1]
    codes[firsts] = outer.column.codes[firsts]
    column = replace(outer.column, codes=codes)
    if outer.points < ENOUGH or not may_name_entities(column):
        return None
    level = Candidate(column, sample.signs(column, inner.name)._replace(runs=0), outer.prior)
    return level if level.points >= ENOUGH - 1 else None


def restarting_id(sample: Sample, counter: Sampled, places: Sequence[Sampled]) -> Candidate | None:
    """A pair such as `centre&id`, if rows with the same id are strangers unless they share both."""
    alone = sample.signs(counter).likeness
    for place in sorted(places, key=lambda it: (it.n_values, it.name))[:_MOST_PAIRS_TRIED]:
        share = counter.pairs_shared_with(place) / max(counter.n_pairs, 1)
        if not 0 < share < 0.7 or place.lies_within(counter):
            continue
        both = np.unique(place.codes * len(counter.sizes) + counter.codes, return_inverse=True)[1]
        has_both = (place.codes >= 0) & (counter.codes >= 0)
        sources = tuple(sorted([place.name, counter.name], key=fold))
        pair = Sampled("&".join(sources), np.where(has_both, both, -1), "whole", sources)
        if not may_name_entities(pair):
            continue
        found = Candidate(pair, sample.signs(pair))
        names = found.signs.constant + found.signs.alike
        heard = [it.name in names for it in sample.columns]
        is_diluted = alone[heard].sum() < (1 + share) / 2 * found.signs.likeness[heard].sum()
        is_designed = found.is_keyed or found.signs.runs > 0.95
        if is_designed and is_diluted and found.signs.constant:
            return found
    return None


def crossed_ids(candidates: Sequence[Candidate], named: Collection[str]) -> Sequence[Candidate]:
    """Two columns of ids, neither nested in the other, as users and items are."""
    ids = [
        it
        for it in candidates
        if it.column.n_values > 20 and (it.column.name in named or (it.is_keyed and it.is_alike))
    ]
    for one, other in combinations(sorted(ids, key=Candidate.rank)[:3], 2):
        fewest = min(one.column.n_pairs, other.column.n_pairs)
        if one.column.pairs_shared_with(other.column) < fewest / 2:
            return one, other
    return ()
