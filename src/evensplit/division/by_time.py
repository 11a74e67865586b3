"""Splits a table by time. Each row goes to the subset of its period, or is set aside."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SET_ASIDE, SetAside
from evensplit.engine.gaps import Gap
from evensplit.engine.units import FREE
from evensplit.errors import InputError, some_of
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.periods import (
    Cuts,
    cuts_from_the_end,
    find_cuts,
    in_gap,
    least_of_unit,
    periods_of,
)
from evensplit.model.timeline import Timeline
from evensplit.model.union_find import link_rows
from evensplit.options.split import TRAIN, SplitOptions


@dataclass(frozen=True)
class Past:
    """What earlier runs of a split by time decided: the cut times, and each row's subset.

    Subset numbers are unsigned, so that a minimum over them ignores `FREE` (-1, no subset).
    """

    cuts: Cuts
    of_rows: NDArray[np.uint16]
    """The subset in which each row was last published."""
    of_groups: NDArray[np.uint16]
    """Per row: the earliest subset that one of its groups was ever in."""

    @classmethod
    def of(
        cls,
        cuts: Sequence[float],
        on_rows: NDArray[np.int16],
        links: Links,
        on_ids: Callable[[LinkSet], NDArray[np.int16] | None],
    ) -> "Past":
        of_groups = np.full(len(on_rows), FREE, np.int16).view(np.uint16)
        for one in links.sets:
            if (claims := on_ids(one)) is not None:
                lowest = np.append(claims[0], np.int16(FREE)).view(np.uint16)
                np.minimum.at(of_groups, one.holders(), lowest[one.codes])
            elif one.note and one.ids is None:
                np.minimum(of_groups, _of_published_copies(one, on_rows), out=of_groups)
        return cls(tuple(cuts), on_rows.view(np.uint16), of_groups)

    def take(self, rows: NDArray) -> "Past":
        return Past(self.cuts, self.of_rows[rows], self.of_groups[rows])


def _of_published_copies(copies: LinkSet, on_rows: NDArray[np.int16]) -> NDArray[np.uint16]:
    """For each new row, return the subset in which earlier runs put all its duplicates.

    `on_rows` has each row's earlier subset, or `FREE` if it is new. The result is `FREE` for old
    rows, and where the duplicates are in no subset or in several. This is for duplicates that are
    no longer kept together, in order to meet the subset sizes.
    """
    clusters = link_rows([copies.codes], len(on_rows), [copies.rows])
    earliest = least_of_unit(on_rows.view(np.uint16), clusters).view(np.int16)
    is_whole = earliest == -least_of_unit(-on_rows, clusters)
    return np.where(is_whole & (on_rows == FREE), earliest, np.int16(FREE)).view(np.uint16)


@dataclass(frozen=True)
class Periods:
    """The result of a split by time: each row's subset, the sizes, rows left out and cut times."""

    assignment: NDArray[np.int16]
    sizes: NDArray[np.int64]
    set_aside: list[SetAside]
    cuts: Cuts


def named_for_cuts(options: SplitOptions, cuts: Sequence[str] | None) -> SplitOptions:
    """Return `options` with one more subset than there are cut times, unless fractions were given.

    One cut gives train and test, and two keep the default subsets. Three or more give train,
    test_1, test_2 and so on.
    """
    if not cuts or len(cuts) == len(options.names) - 1 or "fractions" in options.model_fields_set:
        return options
    tests = [f"test_{number + 1}" for number in range(len(cuts))] if cuts[1:] else ["test"]
    fractions = {TRAIN: 0.8} | dict.fromkeys(tests, 0.2 / len(tests))
    return options.model_copy(update={"fractions": fractions})


def divide_by_time(
    timeline: Timeline, units: NDArray | None, plan: SplitOptions, past: Past | None
) -> Periods:
    """Split the rows into consecutive periods, one per subset, aiming at the sizes in `plan`.

    Rows that would leak across a cut, or lie in the time gap before one, are set aside. `units`
    numbers each row's set of linked rows. `past` has what earlier runs decided, and no cut moves
    back from where they put it.
    """
    floor = past.cuts if past else ()
    require_order(timeline, plan.names, floor)
    made = cut_at(find_cuts(timeline, plan.shares, units, floor), timeline, units, plan, past)
    targets = np.array(plan.shares) * len(timeline.times)
    if past and not timeline.cuts and (fill := (made.sizes / targets)[1:].min()) < 0.5:
        # The newest rows repeat what is published, so keep the older rows held out in their place.
        cuts = cuts_from_the_end(timeline, targets, floor, _onsets(timeline, units, past))
        refilled = cut_at(cuts, timeline, units, plan, past)
        return refilled if (refilled.sizes / targets)[1:].min() > fill else made
    return made


def _onsets(timeline: Timeline, units: NDArray | None, past: Past) -> NDArray:
    """For each row, return the earliest time in its group of linked rows, as numbered by `units`.

    If an earlier run put a row or its group in an earlier subset than the row's time implies, the
    row counts as having that subset's start time.
    """
    claims = np.minimum(past.of_rows, past.of_groups)
    is_late = claims < periods_of(timeline.times, past.cuts)
    starts = np.array([timeline.ordered[0], *past.cuts])
    onsets = np.where(is_late, starts.take(claims, mode="clip"), timeline.times)
    return least_of_unit(onsets, units)


def cut_at(
    cuts: Cuts, timeline: Timeline, units: NDArray | None, plan: SplitOptions, past: Past | None
) -> Periods:
    assignment = periods_of(timeline.times, cuts)
    set_aside = []
    for reason, is_out, other in list(_exclusions(timeline, cuts, assignment, units, past)):
        if len(rows := np.flatnonzero(is_out & (assignment != SET_ASIDE))):
            set_aside.append(SetAside(reason, rows, _between(assignment[rows], other[rows], plan)))
            assignment[rows] = SET_ASIDE
    sizes = np.bincount(assignment[assignment != SET_ASIDE], minlength=len(plan.names))
    if not (past or sizes.all()):
        raise empty_subset_error(timeline, cuts, plan.names, int(sizes.argmin()))
    return Periods(assignment, sizes, set_aside, cuts)


def judge_periods(
    timeline: Timeline, plan: SplitOptions, sizes: NDArray, n_rows: int
) -> tuple[SplitOptions, list[Gap]]:
    """Return the options that describe a finished split by time, and the size targets it missed.

    A miss is a hold-out whose size is off by over 10% and by over one row. If the user gave the cut
    times, the fractions in `plan` are replaced by those of the actual `sizes`, and nothing is
    missed.
    """
    if not timeline.cuts:
        return plan, list(_size_gaps(sizes, plan, n_rows))
    shares = np.maximum(sizes, 1) / np.maximum(sizes, 1).sum()  # The fractions only gave names.
    fractions = dict(zip(plan.names, shares.tolist(), strict=True))
    return plan.model_copy(update={"fractions": fractions}), []


def _exclusions(
    timeline: Timeline, cuts: Cuts, periods: NDArray, units: NDArray | None, past: Past | None
) -> Iterator[tuple[Reason, NDArray[np.bool_], NDArray]]:
    """Yield (reason, row mask, subset each row would leak to) for rows a split by time leaves out.

    A row is left out if it was published in an earlier subset than its time gives (`periods`), is
    linked to a row in an earlier subset, or lies in the time gap before a hold-out.
    """
    earliest = periods
    if past:
        yield Reason.REDATED, past.of_rows < periods, past.of_rows
        earliest = np.minimum(np.minimum(past.of_rows, past.of_groups), periods)
    earliest = least_of_unit(earliest, units)
    yield Reason.LINKED_EARLIER, earliest < periods, earliest.copy()
    yield Reason.BEFORE_HOLD_OUT, in_gap(timeline, cuts), periods + 1


def _between(own: NDArray, other: NDArray, plan: SplitOptions) -> Sequence[str]:
    pairs = np.array([[f"{a} and {b}" for b in plan.names] for a in plan.names], dtype=object)
    return pairs[np.minimum(own, other), np.maximum(own, other)].tolist()


def require_order(timeline: Timeline, names: Sequence[str], floor: Cuts) -> None:
    if TRAIN in names[1:]:
        raise InputError(
            f"With time, the subsets follow each other in the order of the fractions, which is "
            f"{some_of(names)}. Put train first."
        )
    if timeline.cuts and len(timeline.cuts) != len(names) - 1:
        raise InputError(
            f"cuts has {len(timeline.cuts)} of the {len(names) - 1} times that divide "
            f"{some_of(names)}. Give one for each subset after the first, or name the subsets in "
            "fractions."
        )
    for name, cut, published in zip(names[1:], timeline.cuts, floor, strict=False):
        if cut < published:
            raise InputError(
                f"cuts starts {name} at {timeline.spell(cut)}, but it was published from "
                f"{timeline.spell(published)}. That would hold out rows that were trained or "
                "tuned on. Give a later cut, or start over with --fresh."
            )


def empty_subset_error(
    timeline: Timeline, cuts: Cuts, names: Sequence[str], subset: int
) -> InputError:
    is_its_time = (periods_of(timeline.times, cuts) == subset) & ~in_gap(timeline, cuts)
    if is_its_time.any():
        return InputError(
            f"{names[subset]} would have no rows, since each of its rows {Reason.LINKED_EARLIER}. "
            "To score the future of groups that are known, leave out groups (--groups)."
        )
    first, last = map(timeline.spell, (timeline.ordered[0], timeline.ordered[-1]))
    return InputError(
        f"{names[subset]} would have no rows: {timeline.column!r} runs from {first} to {last}, "
        f"and the cuts are at {some_of([timeline.spell(cut) for cut in cuts])}. "
        f"Choose other cuts{', or a shorter gap' if timeline.gap else ''}."
    )


def _size_gaps(sizes: NDArray, plan: SplitOptions, n_rows: int) -> Iterator[Gap]:
    misses = [
        f"{name} has {size:,} rows, not {share * n_rows:,.0f}"
        for name, size, share in list(zip(plan.names, sizes, plan.shares, strict=True))[1:]
        if abs(size - share * n_rows) > max(0.1 * share * n_rows, 1)
    ]
    if misses:
        message = (
            f"{'; '.join(misses)}: equal times stay together, linked rows stay on their earliest "
            "side, and a published cut never goes back."
        )
        yield Gap("size", None, True, message)
