"""Splitting by time: where the cuts fall, and which rows must be left out."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.model.timeline import Timeline

Cuts = tuple[float, ...]
"""The start time of each subset after the first."""


def find_cuts(
    timeline: Timeline, shares: Sequence[float], units: NDArray | None = None, floor: Cuts = ()
) -> Cuts:
    """The start time of each hold-out: as the user gave it, or chosen to match the row `shares`.

    A chosen cut is never earlier than its entry in `floor`. Rows with the same number in `units`
    must not be separated, so those after a cut are dropped if others come before it. The cuts move
    earlier to make up for that, unless the hold-outs would then span over twice as many rows.
    """
    if timeline.cuts:
        return timeline.cuts
    sizes = np.asarray(shares) * len(timeline.times)
    plain = cuts_from_the_end(timeline, sizes, floor, None)
    if units is None:
        return plain
    widened = cuts_from_the_end(timeline, sizes, floor, least_of_unit(timeline.times, units))
    before, after = len(timeline.times) - timeline.ordered.searchsorted([plain[0], widened[0]])
    return widened if after <= 2 * before else plain


def cuts_from_the_end(
    timeline: Timeline, sizes: NDArray, floor: Cuts, onsets: NDArray | None
) -> Cuts:
    """Choose the start time of each subset after the first, to give it about its `sizes` rows.

    The last subset is placed first, so that rows dropped just before each cut come out of the first
    subset. No cut is earlier than its entry in `floor`. With `onsets` (per row, the first time in
    its group of linked rows), a row counts for a subset only if its onset is not before the cut.
    """
    ordered, cuts, end = timeline.ordered, [], np.inf
    for subset in range(len(sizes) - 1, 0, -1):
        if (earliest := _earliest_cut(timeline, subset)) >= end:
            raise InputError(
                f"The times in {timeline.column!r} cannot fill {len(sizes)} subsets, since equal "
                f"times stay together. Ask for fewer{', or a shorter gap' if timeline.gap else ''}."
            )
        pool = ordered[: ordered.searchsorted(end)]
        if onsets is not None:
            pool = np.sort(onsets[timeline.times < end])
        cuts.append(max(_leaving(pool, sizes[subset]), earliest, *floor[subset - 1 : subset]))
        end = timeline.gap_start(cuts[-1])
    return tuple(map(float, reversed(cuts)))


def _leaving(ordered: NDArray, size: float) -> float:
    """The cut time that leaves closest to `size` of the sorted times at or after it."""
    time = ordered[np.clip(len(ordered) - round(size), 0, len(ordered) - 1)]
    starts = [ordered.searchsorted(time), ordered.searchsorted(time, "right")]
    possible = (start for start in starts if start < len(ordered))
    return ordered[min(possible, key=lambda start: abs(len(ordered) - start - size))]


def _earliest_cut(timeline: Timeline, n_before: int) -> float:
    """The earliest cut that leaves room for `n_before` non-empty subsets and their gaps."""
    ordered = timeline.ordered
    time = ordered[0]
    for _ in range(n_before):
        place = bisect_right(ordered, time, key=timeline.gap_start)
        time = ordered[place] if place < len(ordered) else np.inf
    return time


def periods_of(times: NDArray, cuts: Cuts) -> NDArray[np.int16]:
    """The subset number of each time: how many of the `cuts` are at or before it."""
    periods = np.zeros(len(times), np.int16)
    for cut in cuts:
        periods += times >= cut
    return periods


def in_gap(timeline: Timeline, cuts: Cuts) -> NDArray[np.bool_]:
    """A mask of the rows whose time is before a cut, by no more than `timeline.gap`."""
    is_near = np.zeros(len(timeline.times), dtype=bool)
    for cut in cuts if timeline.gap else ():
        is_near |= (timeline.gap_start(cut) <= timeline.times) & (timeline.times < cut)
    return is_near


def least_of_unit(values: NDArray, units: NDArray | None) -> NDArray:
    """For each row, the minimum of `values` over its unit (its set of linked rows)."""
    if units is None:
        return values
    least = np.full(units.max() + 1, values.max())
    np.minimum.at(least, units, values)
    return least[units]


def subsets_at(timeline: Timeline, cuts: Cuts, units: NDArray | None) -> NDArray[np.int16]:
    """Each row's subset number when the rows are divided at the times in `cuts`.

    A row is left out, and gets `len(cuts) + 1`, if it is within `timeline.gap` before a cut, or
    shares its group number in `units` with a row of an earlier period. Previous runs play no part.
    """
    periods = periods_of(timeline.times, cuts)
    periods[in_gap(timeline, cuts) | (least_of_unit(periods, units) < periods)] = len(cuts) + 1
    return periods


def size_miss_in_time(timeline: Timeline, shares: Sequence[float], units: NDArray) -> float:
    """Measure how much a split by time shrinks its hold-outs by keeping groups of rows together.

    `units` holds each row's group number, and `shares` the subsets' wanted fractions. Returns twice
    the largest share of its rows that any hold-out loses.
    """
    whole, kept = (
        np.bincount(subsets_at(timeline, cuts, linked), minlength=len(cuts) + 2)[1:-1]
        for linked in (None, units)
        for cuts in [find_cuts(timeline, shares, linked)]
    )
    return float((2 * (whole - kept) / np.maximum(whole, 1)).max())
