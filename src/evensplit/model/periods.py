"""Subsets that follow each other in time: where the cuts fall, and which rows come too late."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.model.timeline import Timeline

Cuts = tuple[float, ...]
"""The first time of each subset after the first."""


def find_cuts(
    timeline: Timeline, shares: Sequence[float], units: NDArray | None = None, floor: Cuts = ()
) -> Cuts:
    """The user's cuts, or else those that give the hold-outs their shares, none before its `floor`.

    A unit's rows beyond its first subset are lost. The cuts go back to make up for that, unless
    it would take more than twice the rows.
    """
    if timeline.cuts:
        return timeline.cuts
    sizes = np.asarray(shares) * len(timeline.times)
    plain = _from_the_end(timeline, sizes, floor, None)
    if units is None:
        return plain
    widened = _from_the_end(timeline, sizes, floor, least_of_unit(timeline.times, units))
    before, after = len(timeline.times) - timeline.ordered.searchsorted([plain[0], widened[0]])
    return widened if after <= 2 * before else plain


def _from_the_end(timeline: Timeline, sizes: NDArray, floor: Cuts, onsets: NDArray | None) -> Cuts:
    """Hold-outs keep their sizes, so the first subset pays for the gaps.

    With `onsets`, a row counts only if its unit begins after the cut.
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
    """The time from which on the number of rows is nearest to `size`."""
    time = ordered[np.clip(len(ordered) - round(size), 0, len(ordered) - 1)]
    starts = [ordered.searchsorted(time), ordered.searchsorted(time, "right")]
    possible = (start for start in starts if start < len(ordered))
    return ordered[min(possible, key=lambda start: abs(len(ordered) - start - size))]


def _earliest_cut(timeline: Timeline, n_before: int) -> float:
    """The first time that leaves a time, and a gap, for each of the subsets before."""
    ordered = timeline.ordered
    time = ordered[0]
    for _ in range(n_before):
        place = bisect_right(ordered, time, key=timeline.gap_start)
        time = ordered[place] if place < len(ordered) else np.inf
    return time


def periods_of(times: NDArray, cuts: Cuts) -> NDArray[np.int16]:
    """Each time's subset number."""
    periods = np.zeros(len(times), np.int16)
    for cut in cuts:
        periods += times >= cut
    return periods


def in_gap(timeline: Timeline, cuts: Cuts) -> NDArray[np.bool_]:
    """The rows that lie no more than the gap before a cut."""
    is_near = np.zeros(len(timeline.times), dtype=bool)
    for cut in cuts if timeline.gap else ():
        is_near |= (timeline.gap_start(cut) <= timeline.times) & (timeline.times < cut)
    return is_near


def least_of_unit(values: NDArray, units: NDArray | None) -> NDArray:
    """Per row: the least value in its unit."""
    if units is None:
        return values
    least = np.full(units.max() + 1, values.max())
    np.minimum.at(least, units, values)
    return least[units]


def subsets_at(timeline: Timeline, cuts: Cuts, units: NDArray | None) -> NDArray[np.int16]:
    """Each row's subset on a first run. A row that is in none has the number after the last."""
    periods = periods_of(timeline.times, cuts)
    periods[in_gap(timeline, cuts) | (least_of_unit(periods, units) < periods)] = len(cuts) + 1
    return periods


def size_miss_in_time(timeline: Timeline, shares: Sequence[float], units: NDArray) -> float:
    """How much of a hold-out the units cost, where 1 is half of it."""
    whole, kept = (
        np.bincount(subsets_at(timeline, cuts, linked), minlength=len(cuts) + 2)[1:-1]
        for linked in (None, units)
        for cuts in [find_cuts(timeline, shares, linked)]
    )
    return float((2 * (whole - kept) / np.maximum(whole, 1)).max())
