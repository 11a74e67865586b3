"""Gives each value of a feature or continuous target a one-byte code."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.inference.number_kinds import are_flags, present
from evensplit.compiled import kernel
from evensplit.errors import InputError
from evensplit.model.variables import MISSING, BinnedColumn

QUANTILES = 160
"""Halves down to 32nds, deciles and 20 bins are all exact merges of these."""
COARSE_QUANTILES = 40
"""For the features of a wide table, whose codes would otherwise outweigh its cells."""
MANY_COLUMNS = 2000
WIDTH_BINS = 20
MAX_WIDTH_BINS = 64
MAX_OWN_CODES = 254
POOLED = "(other)"


class Binned(NamedTuple):
    column: BinnedColumn
    codes: NDArray[np.uint8]
    ranks: NDArray[np.int32] | None = None
    """For a target, as in `Variables`."""


def bin_numbers(
    name: str,
    numbers: NDArray,
    kind: Literal["number", "date"] = "number",
    width_bins: int = WIDTH_BINS,
    is_target: bool = False,
    n_quantiles: int = QUANTILES,
) -> Binned:
    """Cut at the quantiles and at equal widths, so that either binning is a merge of codes."""
    if not 1 <= width_bins <= MAX_WIDTH_BINS:
        raise InputError(f"bins is {width_bins}. Choose from 1 to {MAX_WIDTH_BINS}.")
    values = np.require(numbers, np.float64, ["C", "W", "A"])
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.inf, side="right")]
    starts = _code_starts(ordered, width_bins, n_quantiles)
    sizes = np.diff(starts, append=len(ordered))
    # Adding zero turns -0.0 into 0.0, which sorting leaves in either order.
    lows, highs = ordered[starts] + 0.0, ordered[starts + sizes - 1] + 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        means = np.clip(np.add.reduceat(ordered, starts) / sizes, lows, highs)

    edges = np.full(256, np.nan)
    edges[: len(lows)] = lows
    codes = np.empty(len(values), dtype=np.uint8)
    _find_codes(values, edges, codes)
    return Binned(BinnedColumn(name, kind, is_target, sizes, lows, highs, means), codes)


def _code_starts(
    ordered: NDArray[np.float64], width_bins: int, n_quantiles: int
) -> NDArray[np.intp]:
    """Where each code begins among the sorted values."""
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    if np.count_nonzero(is_new) <= MAX_OWN_CODES * n_quantiles // QUANTILES:
        return np.flatnonzero(is_new)

    quantiles = ordered[np.arange(n_quantiles) * len(ordered) // n_quantiles]
    # A value that fills several quantiles, such as a common zero, gets a code to itself.
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    first, end = ordered.searchsorted(-np.inf, side="right"), ordered.searchsorted(np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        widths = np.linspace(ordered[first], ordered[end - 1], width_bins + 1)[1:-1]
    cuts = [ordered.searchsorted(quantiles), ordered.searchsorted(widths), [first, end]]
    starts = np.unique(np.concatenate([*cuts, ordered.searchsorted(common, side="right")]))
    return starts[starts < len(ordered)]


@kernel
def _find_codes(
    values: NDArray[np.float64], edges: NDArray[np.float64], codes: NDArray[np.uint8]
) -> None:
    """A binary search without branches, over 256 edges of which the unused ones are NaN."""
    for row in range(len(values)):
        value = values[row]
        code = np.uint64(0)
        for level in range(8):
            step = np.uint64(128 >> level)
            code += step * np.uint64(edges[code + step] <= value)
        codes[row] = code if value == value else MISSING


def bin_categories(name: str, codes: NDArray, categories: Sequence[str]) -> Binned:
    """`codes` index `categories`, whose order breaks ties in size, and are -1 where missing."""
    sizes = np.bincount(codes + 1, minlength=len(categories) + 1)[1:]
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    own, pooled = ranked[:MAX_OWN_CODES], ranked[MAX_OWN_CODES:]
    code_of = np.full(len(categories) + 1, MISSING, dtype=np.uint8)
    code_of[own], code_of[pooled] = np.arange(len(own)), MAX_OWN_CODES
    names, totals = [categories[category] for category in own], sizes[own]
    if len(pooled):
        names, totals = [*names, POOLED], np.append(totals, sizes[pooled].sum())
    none = np.empty(0)
    column = BinnedColumn(name, "category", False, totals, none, none, none, names)
    return Binned(column, code_of[codes])


def bin_flags(name: str, numbers: NDArray) -> Binned | None:
    """A feature of 1 and 0, or of 1 and -1, as two categories. None for any other numbers."""
    if not are_flags(present(numbers[:64])):  # The first few settle it for most columns.
        return None
    known = present(numbers)
    if not are_flags(known) or ((known == 0).any() and (known == -1).any()):
        return None
    return bin_categories(name, np.where(numbers == numbers, numbers > 0, -1), ["no", "yes"])


def stack_codes(binned: Sequence[Binned], n_rows: int) -> NDArray[np.uint8]:
    """Rows x columns, filled in blocks of rows that stay in the cache."""
    codes = np.empty((n_rows, len(binned)), dtype=np.uint8)
    block = 2**14
    for start in range(0, n_rows if binned else 0, block):
        rows = slice(start, start + block)
        codes[rows] = np.array([column.codes[rows] for column in binned]).T
    return codes
