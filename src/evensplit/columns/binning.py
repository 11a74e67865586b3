"""Gives each value of a feature or continuous target a one-byte code."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.inference.number_kinds import are_flags, present
from evensplit.compiled import inner_kernel, kernel_step
from evensplit.errors import InputError
from evensplit.model.variables import MISSING, BinnedColumn
from evensplit.workers.blocks import in_blocks

QUANTILES = 160
"""Halves down to 32nds, deciles and 20 bins are all exact merges of these."""
COARSE_QUANTILES = 40
"""For the features of a wide table, whose codes would otherwise outweigh its cells."""
MANY_COLUMNS = 2000
WIDTH_BINS = 20
MAX_WIDTH_BINS = 64
MAX_OWN_CODES = 254
POOLED = "(other)"

_SAMPLE_ROWS = 1 << 17
"""The quantiles of so many rows are off by about a thousandth of the column."""
_MOST_CELLS = 1 << 14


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
    sample: NDArray | None = None,
) -> Binned:
    """Cut at the quantiles and at equal widths, so that either binning is a merge of codes.

    With a `sample` of rows, the quantiles are theirs, which spares a sort of the whole column.
    """
    if not 1 <= width_bins <= MAX_WIDTH_BINS:
        raise InputError(f"bins is {width_bins}. Choose from 1 to {MAX_WIDTH_BINS}.")
    values = np.require(numbers, np.float64, ["C", "W", "A"])
    ordered = np.sort(values if sample is None else np.append(values[sample], _extremes(values)))
    ordered = ordered[: ordered.searchsorted(np.inf, side="right")]
    starts = _code_starts(ordered, width_bins, n_quantiles)
    sizes = np.diff(starts, append=len(ordered))
    # Adding zero turns -0.0 into 0.0, which sorting leaves in either order.
    lows, highs = ordered[starts] + 0.0, ordered[starts + sizes - 1] + 0.0
    codes = _find_codes(values, highs)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.add.reduceat(ordered, starts)
        if sample is not None:
            sizes, lows, highs, sums = _describe_codes(values, codes, len(sizes))
        means = np.clip(sums / sizes, lows, highs)
    return Binned(BinnedColumn(name, kind, is_target, sizes, lows, highs, means), codes)


def for_quantiles(shuffled_rows: NDArray) -> NDArray | None:
    """The `sample` for a long table. None for a short one, whose quantiles are exact."""
    step = len(shuffled_rows) // _SAMPLE_ROWS
    return np.sort(shuffled_rows[::step]) if step >= 4 else None


def _extremes(values: NDArray[np.float64]) -> list[float]:
    """The lowest and the highest value, and those among the finite ones."""
    if np.isfinite(ends := [values.min(), values.max()]).all():
        return ends
    infinite, finite = np.unique(values[np.isinf(values)]), values[np.isfinite(values)]
    return [*infinite, *(_extremes(finite) if len(finite) else [])]


def _describe_codes(
    values: NDArray[np.float64], codes: NDArray[np.uint8], n_codes: int
) -> tuple[NDArray[np.int64], NDArray, NDArray, NDArray]:
    """Per code: the rows, their lowest and highest value, and their sum."""
    tally = np.tile([0, np.inf, -np.inf, 0], (MISSING + 1, 1))
    _tally_codes(values, codes, tally)
    sizes, lows, highs, sums = tally[:n_codes].T + 0.0
    return sizes.astype(np.int64), lows, highs, sums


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


def _find_codes(values: NDArray[np.float64], highs: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Each code ends at its highest known value, so a common value shares with none above it."""
    ends, codes = np.full(256, np.nan), np.empty(len(values), dtype=np.uint8)
    ends[1 : len(highs)] = highs[:-1]
    low, high = highs[[0, max(len(highs) - 2, 0)]].tolist() if len(highs) else (0.0, 0.0)
    below = np.zeros(min(len(values), _MOST_CELLS) + 2, dtype=np.uint8)
    _search(values, ends, low, len(below) / (high - low or 1), below, codes)
    return codes


@inner_kernel
def _search(
    values: NDArray, ends: NDArray, low: float, scale: float, below: NDArray, codes: NDArray
) -> None:
    """An even grid settles most values. `below` gets the number of ends before each cell."""
    last = len(below) - 2.0
    for end in ends:
        below[_cell(end, low, scale, last) + 1] += end == end
    for cell in range(1, len(below)):
        below[cell] += below[cell - 1]
    for row in range(len(values)):
        value = values[row]
        cell = _cell(value, low, scale, last)
        code = int(below[cell])
        if below[cell + 1] <= code + 1:
            code += ends[code + 1] < value
        else:
            code = 0
            for level in range(8):
                code += (128 >> level) * (ends[code + (128 >> level)] < value)
        codes[row] = code if value == value else MISSING


@kernel_step
def _cell(value: float, low: float, scale: float, last: float) -> int:
    """It never falls as the value rises, whatever the rounding. NaN is in the first."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.uint32(place if place < last else last)  # type: ignore[return-value]


@inner_kernel
def _tally_codes(values: NDArray[np.float64], codes: NDArray[np.uint8], tally: NDArray) -> None:
    for row in range(len(values)):
        value, code = values[row], codes[row]
        tally[code, 0] += 1
        tally[code, 1] = value if value < tally[code, 1] else tally[code, 1]
        tally[code, 2] = value if value > tally[code, 2] else tally[code, 2]
        tally[code, 3] += value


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

    def fill(block: slice) -> None:
        for start in range(block.start, block.stop, length := 2**14):
            rows = slice(start, start + length)
            codes[rows] = np.array([column.codes[rows] for column in binned]).T

    in_blocks(fill, n_rows if binned else 0)
    return codes
