"""Simulates many random splits quickly, without counting the rows again for each.

The units (groups or rows) are dealt at random into bundles, and each bundle is counted once. Any
random choice of bundles is then a random split of the units, and one matrix product gives its
counts. In a small data set each unit is its own bundle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.diagnostics.stats.bins import BinRanges, Bins
from evensplit.diagnostics.stats.counting import count_bins
from evensplit.diagnostics.stats.sides import SamplingUnits

_USUAL_BUNDLES = (200, 2000)
"""The usual bounds on the number of bundles, the random batches of rows that splits are made of.

More give more varied splits, and take longer.
"""
_USUAL_CELLS = 2_000_000
"""The limit on bundles (random batches of rows) times bins. More varies splits more, slowly."""
_MANY_UNITS = 1 << 19
"""Above this many groups or rows, shortcuts that avoid a full shuffle are faster."""
_MOST_DRAWN = 10**9
"""NumPy's hypergeometric sampler takes no larger population."""
_CACHED_CELLS = 600_000
"""The limit on bundles times bins for a very large table, so that counts stay in the CPU cache."""
_MOST_CELLS = 30_000_000
"""The memory limit on bundles times bins, even if a tiny hold-out wants more bundles."""
_BUNDLES_PER_SUBSET = 20
"""The bundles wanted in the smallest hold-out. More matches its size better, and is slower."""


@dataclass(frozen=True)
class Bundles:
    counts: NDArray[np.int32]
    """Shape (n_bundles, n_bins): the number of rows."""
    sizes: NDArray[np.int64]
    totals: NDArray[np.float64]
    """The rows per bin in all, including rows that are in no bundle and always stay in train."""
    n_rows: int


def deal_bundles(
    bins: Bins,
    units: SamplingUnits,
    held_shares: Sequence[float],
    rng: np.random.Generator,
    among: NDArray[np.bool_] | None = None,
    block: slice | None = None,
) -> Bundles:
    """Shuffle the groups or rows into small batches (bundles), and count each one's rows per bin.

    Random splits can then be simulated by adding up bundles, which are small enough for the least
    of the hold-out fractions `held_shares`. If all of those are tiny, only some of the groups or
    rows are put in bundles. `among` masks the groups or rows to use. `block` is a slice of the
    variables to count, and does not affect the shuffle.
    """
    n_units = units.count if among is None else int(np.count_nonzero(among))
    # Tiny hold-outs need tiny bundles, but then only a part of the units need ever move.
    moving_share = min(1, 2 * _BUNDLES_PER_SUBSET * max(held_shares))
    n_moving = min(n_units, max(round(moving_share * n_units), _USUAL_BUNDLES[1]))
    needed = _BUNDLES_PER_SUBSET * n_moving / n_units / min(held_shares)
    n_bins = max(bins.ranges.n_bins, 1)
    is_long = n_moving > _MANY_UNITS
    usual = np.clip((_CACHED_CELLS if is_long else _USUAL_CELLS) // n_bins, *_USUAL_BUNDLES)
    n_bundles = int(min(n_moving, max(usual, min(needed, _MOST_CELLS // n_bins))))

    if is_long:  # Bundles this large come out nearly equal without a shuffle.
        places = round(n_bundles * n_units / n_moving)
        dealt = _draw_bundles(units.count, places, n_bundles, rng)
        if among is not None:
            dealt |= -(~among).astype(dealt.dtype)
    else:
        dealt = np.arange(n_units, dtype=np.int32) % n_bundles
        dealt[n_moving:] = n_bundles
        rng.shuffle(dealt)
        if among is not None:
            dealt, chosen = np.full(units.count, -1, dtype=np.int32), dealt
            dealt[among] = chosen
    counted = bins.part(block) if block else bins
    counts, sizes = count_bins(counted, units.per_row(dealt), n_bundles + 1)
    return Bundles(counts[:-1], sizes[:-1], counts.sum(axis=0, dtype=np.float64), int(sizes.sum()))


def _draw_bundles(n_units: int, places: int, n_bundles: int, rng: np.random.Generator) -> NDArray:
    """Draw a random batch number for each of `n_units` groups or rows, in a narrow dtype for speed.

    Draws are uniform below `places`, and capped at `n_bundles`, which means no batch.
    """
    dealt = rng.integers(places, size=n_units, dtype=np.int16 if places < 2**15 else np.int32)
    return np.minimum(dealt, n_bundles, out=dealt)


def draw_splits(
    bundles: Bundles, held_shares: Sequence[float], n_splits: int, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """Simulate random splits from pre-counted batches of rows, and return their counts per bin.

    Returns those of the hold-outs (hold-outs x splits x bins) and of train (splits x bins).
    """
    targets = bundles.n_rows * np.asarray(held_shares)
    # A group that would overfill any hold-out by half belongs in train.
    oversized = bundles.sizes > 1.5 * targets.max()
    orders = np.argsort(rng.random((n_splits, len(bundles.sizes))) + oversized, axis=1)
    cuts, places = _cuts(bundles.sizes[orders], targets), np.arange(orders.shape[1])
    held = np.empty((len(targets), n_splits, len(bundles.totals)))
    for subset, (starts, ends) in enumerate(pairwise(cuts)):
        chosen = orders[(starts[:, None] <= places) & (places < ends[:, None])]
        bounds = np.concatenate([[0], np.cumsum(ends - starts)])
        choice = csr_array((np.ones(len(chosen), np.int32), chosen, bounds), shape=orders.shape)
        held[subset] = choice @ bundles.counts
    return held, bundles.totals - held.sum(axis=0)


def draw_from_totals(
    totals: NDArray,
    ranges: BinRanges,
    held_sizes: NDArray,
    n_splits: int,
    rng: np.random.Generator,
) -> tuple[NDArray, NDArray]:
    """Simulate random splits of ungrouped rows from the `totals` per bin, without the rows.

    Returns counts per bin of the hold-outs and of train, like `draw_splits`. A bin's count in a
    hold-out is hypergeometric, given the counts in its variable's earlier bins.
    """
    left, widths = np.tile(totals.astype(np.int64), (n_splits, 1)), np.diff(ranges.starts)
    held = np.zeros((len(held_sizes), *left.shape), dtype=np.int64)
    for own, size in zip(held, held_sizes, strict=True):
        others = ranges.sum(left).astype(np.int64)
        wanted = np.full(others.shape, size)
        for place in range(widths.max(initial=0)):
            bins = ranges.starts[variables := np.flatnonzero(widths > place)] + place
            others[:, variables] -= left[:, bins]
            own[:, bins] = rng.hypergeometric(
                left[:, bins], others[:, variables], wanted[:, variables]
            )
            wanted[:, variables] -= own[:, bins]
        left -= own
    return held.astype(np.float64), left.astype(np.float64)


def needs_no_rows(units: SamplingUnits) -> bool:
    """Whether to simulate splits from bin totals alone: it is quicker for many ungrouped rows."""
    return not units.are_groups and _MANY_UNITS < units.count < _MOST_DRAWN


def _cuts(sizes: NDArray, targets: NDArray) -> NDArray:
    """Find where to cut shuffled batches of rows into non-empty hold-outs of about `targets` rows.

    `sizes` has shape (n_splits, n_batches). Returns batch positions of shape (n_hold_outs + 1,
    n_splits), starting at 0.
    """
    middles = np.cumsum(sizes, axis=1) - sizes / 2
    cuts = np.zeros((len(targets) + 1, len(sizes)), dtype=np.int64)
    for subset, end in enumerate(np.cumsum(targets)):
        latest = sizes.shape[1] - len(targets) + subset
        cuts[subset + 1] = np.clip((middles < end).sum(axis=1), cuts[subset] + 1, latest)
    return cuts
