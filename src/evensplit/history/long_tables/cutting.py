"""Finds the exact times at which a long table's subsets begin, from each partition's times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.stacking import stack_digests
from evensplit.division.by_time import empty_subset_error, require_order
from evensplit.errors import InputError
from evensplit.history.long_tables.recipe import Recipe
from evensplit.history.long_tables.sampling import Input
from evensplit.history.long_tables.work import Piece, Work
from evensplit.model.periods import Cuts, cuts_from_the_end
from evensplit.model.timeline import Timeline
from evensplit.options.split import SplitOptions

_STRETCHES = 256
"""About how many ranges the times are fetched in. More are each smaller, but take more rounds."""


def sort_times(work: Work, source: Input, recipe: Recipe, piece: Piece) -> str | None:
    """Cache the partition's sorted times. Returns the file's name, or None if they are invalid."""
    if not work.shelf.inherit(name := piece.kept("times")):
        try:
            times = recipe.times_in(stack_digests({piece.name: source.digests[piece.name]()}))
        except InputError:
            return None
        work.shelf.write(name, pa.table({"time": np.sort(times)}))
    return name


def cut_in_time(
    work: Work, files: Sequence[str], sample: Timeline, plan: SplitOptions, floor: Cuts
) -> tuple[Cuts, list[list[int]]]:
    """For a split by time, find the time at which each subset after the first begins (its cut).

    `files` hold each partition's sorted times, and `floor` has the last run's cuts, if any. Also
    returns, for each partition and cut, how many rows precede the unused interval before the cut,
    and how many precede the cut itself.
    """
    require_order(sample, plan.names, floor)
    edges = np.unique(sample.ordered[:: len(sample.times) // _STRETCHES + 1])
    edges = np.concatenate([[-np.inf], edges, [np.inf]])
    ranks = np.sum(work.each(_count_before, files, edges), axis=0)
    timeline = replace(sample)
    vars(timeline)["ordered"] = _AllTimes(work, files, edges, ranks, work.n_rows)
    sizes = np.array(plan.shares) * work.n_rows
    cuts = sample.cuts or cuts_from_the_end(timeline, sizes, floor, None)
    bounds = np.array([time for cut in cuts for time in (sample.gap_start(cut), cut)])
    before = np.array(work.each(_count_before, files, bounds))
    sizes = np.diff([0, *before.sum(axis=0), work.n_rows])[::2]
    if not (floor or sizes.all()):
        raise empty_subset_error(timeline, cuts, plan.names, int(sizes.argmin()))
    return cuts, before.tolist()


@dataclass(frozen=True)
class _AllTimes:
    """Acts as the sorted array of all rows' times, but loads only the time ranges that are used."""

    work: Work
    files: Sequence[str]
    edges: NDArray[np.float64]
    ranks: NDArray[np.int64]
    """The number of rows before each of `edges`, the times that bound the ranges."""
    length: int
    _fetched: dict[int, tuple[NDArray, NDArray]] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return replace(self, length=place.stop)
        place %= self.length
        times, ranks = self._stretch(self.ranks.searchsorted(place, "right") - 1)
        return times[ranks.searchsorted(place, "right") - 1]

    def searchsorted(self, time: float, side: Literal["left", "right"] = "left") -> int:
        times, ranks = self._stretch(self.edges[:-1].searchsorted(time, "right") - 1)
        return min(int(ranks[times.searchsorted(time, side)]), self.length)

    def _stretch(self, number: Any) -> tuple[NDArray, NDArray]:
        """Load the distinct times in the time range at index `number`, sorted, and their ranks.

        A rank is the number of rows in the whole table that are earlier. A further, last rank is
        that of the range's end. The result is cached.
        """
        if number not in self._fetched:
            parts = self.work.each(_times_between, self.files, self.edges[number : number + 2])
            times, counts = map(np.concatenate, zip(*parts, strict=True))
            times, places = np.unique(times, return_inverse=True)
            counts = np.bincount(places, counts).astype(np.int64)
            self._fetched[number] = times, np.append(self.ranks[number], counts).cumsum()
        return self._fetched[number]


def _count_before(work: Work, times: NDArray, file: str) -> NDArray[np.intp]:
    return np.searchsorted(work.shelf.read(file)["time"].to_numpy(), times)


def _times_between(work: Work, ends: NDArray, file: str) -> tuple[NDArray, NDArray]:
    times = work.shelf.read(file)["time"].to_numpy()
    return np.unique(times[slice(*times.searchsorted(ends))], return_counts=True)
