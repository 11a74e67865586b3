"""Scores each column on the evidence that it identifies an entity, and chooses the groups."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from evensplit.columns.entities.signs import Sample, Sampled, Signs
from evensplit.errors import quoted
from evensplit.model.entities import Entity, Use

ENOUGH = 3
"""The score at which a column becomes a group.

With one point less, the verdict only names it. Lower misses fewer leaks, but groups by more
ordinary categories.
"""
FEWEST_VALUES = 10
"""A column with fewer distinct values is a category to balance, not a group."""
FEWEST_LIKELY = 5
"""A column with fewer distinct values is not even named as a likely group."""
FEWEST_OUTER = 30
"""The fewest distinct values for grouping by a level above the entity, such as pupils' schools."""
_MOST_PAIRS_TRIED = 12
"""How many columns are tried as the one, such as a site, within which ids restart.

More is slower.
"""
_CALENDAR = (12, 24, 31, 52, 53, 365, 366)
"""An integer column with this many values may be a month, hour, day or week, and not an id."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column that may identify an entity, with the evidence measured for it."""

    column: Sampled
    signs: Signs
    prior: int = 0
    """Points given in advance, for the column's name or for being part of an id."""
    are_few: bool = False
    """Whether the column has too few distinct values to become a group automatically."""
    example: str = ""
    """If the candidate is a part of an id or a path: one of its values, to show to the user."""

    @property
    def is_alike(self) -> bool:
        return bool(self.signs.constant or self.signs.alike)

    @cached_property
    def is_keyed(self) -> bool:
        """Whether the column is the `patient`, not the `visit`, of a unique key of the two."""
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
        """Score how likely the column is to identify an entity such as a patient, in points.

        Evidence from row order is left out, since sorting or partitioning the table would change
        it.
        """
        signs = self.signs
        points = ENOUGH * self.is_keyed + min(len(signs.constant), 2) + bool(signs.alike)
        # A numeric column is an id if several other columns jump between its adjacent values. A
        # measurement with popular values does that too. So an id also needs equal counts per value,
        # or a column that is constant within each value, and no few values may hold most rows.
        is_code = self.column.kind != "text" and len(signs.constant + signs.alike) > 1
        is_code &= bool(signs.constant or self.column.is_even)
        is_code &= self.column.agreement < 1 / FEWEST_VALUES
        points -= self.column.n_values < 2 * FEWEST_VALUES and not (self.is_keyed or self.example)
        return self.prior + points + is_code + (self.column.is_even and points > 0)

    @property
    def points(self) -> int:
        runs = (self.signs.runs > 0.7) + (self.signs.runs > 0.95)
        # Consecutive equal values count for less if the table may just be sorted by a measurement.
        may_be_sorted = not (self.is_alike or self.column.is_even or self.column.kind == "counter")
        return self.points_in_any_order + (runs // 2 if may_be_sorted else runs)

    def rank(self) -> tuple:
        """A sort key that puts first the candidate most likely to be an id column.

        Evidence from the data counts most. Ties go to a whole column over a part of its text, then
        to the higher `prior` (such as for an id-like name), then to more distinct values.
        """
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


def has_repeated_values(column: Sampled, fewest: int = FEWEST_VALUES) -> bool:
    """Whether the column has at least `fewest` values, which repeat, with none dominating."""
    has_repeats = column.sizes.sum() - column.n_values >= FEWEST_VALUES
    return has_repeats and column.n_values >= fewest and column.agreement < 2 / fewest


def may_name_entities(column: Sampled) -> bool:
    return column.kind in ("text", "whole", "counter") and has_repeated_values(column)


def is_decimal_id(it: Candidate) -> bool:
    """Whether a column of non-integer numbers may be an id to group the rows by.

    Its values must repeat. It then qualifies if it forms a unique key with another column. It also
    does if rows that share a value are alike in other columns, provided it has an id-like name or
    nearly equal counts per value. Alike rows are not enough: a ratio or a region's price gives
    those too.
    """
    is_designed = it.column.is_even or it.prior > 0
    return has_repeated_values(it.column) and (it.is_keyed or (it.is_alike and is_designed))


def numbered_blocks(sample: Sample, it: Candidate) -> Entity | None:
    """Return the column `it` as a likely group id if it seems to number blocks of rows, else None.

    This catches a few subjects, lots or wafers, which are too few for the other tests of an id.
    Equal values must be mostly consecutive, or the column must form a unique key with others, and
    as a rule no measurement may trend with it. Treatments can look the same, so the result is only
    for reporting, and does not keep rows together.
    """
    column, signs = it.column, it.signs
    is_dated = signs.partner is not None and signs.partner.kind == "time"
    if it.prior < 0 or (signs.has_trend and not is_dated):
        return None
    if not (column.kind == "counter" or column.is_even):
        return None
    partner = signs.partner or (sample.grid_partner(column) if column.is_even else None)
    if partner and (signs.runs > 0.7 or is_dated or column.kind in ("counter", "text")):
        steps = " and ".join(map(quoted, partner.sources or (partner.name,)))
        return Entity((column.name,), None, "likely", f"one row per {steps}")
    return it.entity("likely") if signs.runs > 0.7 else None


def choose(
    sample: Sample,
    candidates: Sequence[Candidate],
    named: Collection[str],
    earlier: Collection[str],
) -> Iterator[Entity]:
    """Yield id columns marked `kept` (rows with one id stay together) or `likely` (only reported).

    The best candidate with enough evidence is kept, as may be those that it is nested in, such as a
    pupil's school. Columns named in `earlier`, the previous run's ids, take priority. Those in
    `named` already look like ids, and stay kept unless they seem only to number the rows within the
    best one.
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
    """Whether `named` only numbers the rows within `entity`, like a pupil's number in a school."""
    by_chance = named.column.n_pairs * entity.column.agreement
    is_once = named.column.pairs_shared_with(entity.column) < by_chance / 5
    return is_once and entity.is_alike and not named.is_alike


def _as_outer_level(sample: Sample, outer: Candidate, inner: Sampled) -> Candidate | None:
    """Score `outer` (such as a school) as an id again, using one row per `inner` id (a pupil).

    Returns the rescored candidate, or None if it no longer looks like an id. On all rows, every
    attribute of a pupil repeats, so age would look as much like an id as school does.
    """
    codes, firsts = np.full(len(inner.codes), -1), np.unique(inner.codes, return_index=True)[1]
    codes[firsts] = outer.column.codes[firsts]
    column = replace(outer.column, codes=codes)
    if outer.points < ENOUGH or not may_name_entities(column):
        return None
    level = Candidate(column, sample.signs(column, inner.name)._replace(runs=0), outer.prior)
    return level if level.points >= ENOUGH - 1 else None


def restarting_id(sample: Sample, counter: Sampled, places: Sequence[Sampled]) -> Candidate | None:
    """Find the column within which the id `counter` restarts, as patient 1 does in each centre.

    Returns the two combined as one candidate id, or None if no column in `places` fits. The
    evidence is that rows with the same `counter` are alike only if they also share that column.
    """
    alone = sample.signs(counter).likeness
    for place in sorted(places, key=lambda it: (it.n_values, it.name))[:_MOST_PAIRS_TRIED]:
        share = counter.pairs_shared_with(place) / max(counter.n_pairs, 1)
        if not 0 < share < 0.7 or place.lies_within(counter):
            continue
        if not may_name_entities(pair := place.joined(counter)):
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
    """Find two id columns that cut across each other, such as users and items, or return ().

    Only the three best candidates are tried. `named` are the columns that already look like ids.
    """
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
