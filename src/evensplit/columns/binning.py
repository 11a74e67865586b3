"""Bins features and continuous targets. A value's *code* is its one-byte bin number."""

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
"""The quantile bins per numeric column. 160 merge exactly into 2, 4, 8, 10, 16, 20 or 32."""
COARSE_QUANTILES = 40
"""The quantile bins per feature in a table of over `MANY_COLUMNS` columns, to save memory."""
MANY_COLUMNS = 2000
"""A wider table gets `COARSE_QUANTILES`. Higher keeps fine bins for more tables, in more memory."""
WIDTH_BINS = 20
"""Equal-width bins per numeric column, by default. More show finer shape, and more noise."""
MAX_WIDTH_BINS = 64
"""The most equal-width bins allowed. With the quantile bins, they must fit a one-byte code."""
MAX_OWN_CODES = 254
POOLED = "(other)"

_SAMPLE_ROWS = 1 << 17
"""Rows sampled for quantiles, which are then off by about 0.1% of the rows. More is slower."""
_MOST_CELLS = 1 << 14
"""The most cells in the grid that speeds up finding a value's bin.

More saves binary searches, but no longer fits the CPU cache.
"""


class Binned(NamedTuple):
    """A column divided into bins: the bins' description, and each row's bin number."""

    column: BinnedColumn
    codes: NDArray[np.uint8]
    ranks: NDArray[np.int32] | None = None
    """For a numeric target: each row's fine quantile bin, or -1 if missing. Otherwise None."""


def ordered_codes(columns: Sequence[Binned]) -> list[NDArray[np.uint8]]:
    return [one.codes for one in columns if one.column.kind != "category"]


def bin_numbers(
    name: str,
    numbers: NDArray,
    kind: Literal["number", "date"] = "number",
    width_bins: int = WIDTH_BINS,
    is_target: bool = False,
    n_quantiles: int = QUANTILES,
    sample: NDArray | None = None,
) -> Binned:
    """Bin a numeric column, with edges at both its quantiles and `width_bins` equal intervals.

    Merging neighbouring bins can then give either binning. A column with few distinct values gets a
    bin for each instead. With a `sample` of row indices, the quantiles come from those rows, which
    saves a full sort.
    """
    if not 1 <= width_bins <= MAX_WIDTH_BINS:
        raise InputError(f"bins is {width_bins}. Choose from 1 to {MAX_WIDTH_BINS}.")
    values = np.require(numbers, np.float64, ["C", "W", "A"])
    ends = None if sample is None else _sampled_ends(values, sample, width_bins, n_quantiles)
    with np.errstate(over="ignore", invalid="ignore"):
        coded = (
            _by_sorting(values, width_bins, n_quantiles) if ends is None else _by_ends(values, ends)
        )
        # Adding zero turns -0.0 into 0.0, which may be met in either order.
        lows, highs = coded.lows + 0.0, coded.highs + 0.0
        means = np.clip(coded.sums / coded.sizes, lows, highs)
    return Binned(BinnedColumn(name, kind, is_target, coded.sizes, lows, highs, means), coded.codes)


def for_quantiles(shuffled_rows: NDArray) -> NDArray | None:
    """Take an evenly spaced sample of shuffled row indices, sorted, for estimating quantiles.

    None for a table that is short enough to use all its rows.
    """
    step = len(shuffled_rows) // _SAMPLE_ROWS
    return np.sort(shuffled_rows[::step]) if step >= 4 else None


class _Coded(NamedTuple):
    codes: NDArray[np.uint8]
    sizes: NDArray[np.int64]
    """The number of rows with each code. The fields below are also per code."""
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    sums: NDArray[np.float64]


def _by_sorting(values: NDArray[np.float64], width_bins: int, n_quantiles: int) -> _Coded:
    ordered = _in_order(values)
    if (starts := _starts_of_few(ordered, n_quantiles)) is None:
        ends = _code_ends(ordered, _finite_range(ordered), width_bins, n_quantiles)
        starts = np.unique(np.append(0, ordered.searchsorted(ends, side="right")))
        starts = starts[starts < len(ordered)]
    sizes = np.diff(starts, append=len(ordered))
    highs = ordered[starts + sizes - 1]
    codes = _find_codes(values, highs[:-1])
    return _Coded(codes, sizes, ordered[starts], highs, np.add.reduceat(ordered, starts))


def _by_ends(values: NDArray[np.float64], ends: NDArray[np.float64]) -> _Coded:
    codes, tally = _find_codes(values, ends), np.tile([0, np.inf, -np.inf, 0], (MISSING + 1, 1))
    _tally_codes(values, codes, tally)
    is_used = tally[:MISSING, 0] > 0
    sizes, lows, highs, sums = tally[:MISSING][is_used].T
    closed_up = np.append(np.cumsum(is_used) - 1, MISSING).astype(np.uint8)
    codes = np.frombuffer(bytearray(codes).translate(closed_up.tobytes()), np.uint8)
    return _Coded(codes, sizes.astype(np.int64), lows, highs, sums)


def _sampled_ends(
    values: NDArray[np.float64], sample: NDArray, width_bins: int, n_quantiles: int
) -> NDArray[np.float64] | None:
    """Quantile and equal-width bin edges, with the quantiles taken from the rows in `sample`.

    None if those rows have so few distinct values that each value may get its own bin.
    """
    if _starts_of_few(ordered := _in_order(values[sample]), n_quantiles) is None:
        return _code_ends(ordered, _finite_range(values), width_bins, n_quantiles)
    return None


def _in_order(values: NDArray[np.float64]) -> NDArray[np.float64]:
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.inf, side="right")]


def _starts_of_few(ordered: NDArray[np.float64], n_quantiles: int) -> NDArray[np.intp] | None:
    """Where each distinct value starts in a sorted array. None if too many for a bin each."""
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    are_few = np.count_nonzero(is_new) <= MAX_OWN_CODES * n_quantiles // QUANTILES
    return np.flatnonzero(is_new) if are_few else None


def _finite_range(values: NDArray[np.float64]) -> tuple[float, float]:
    low, high = values.min(), values.max()
    return (
        (low, high)
        if np.isfinite([low, high]).all()
        else _finite_range(values[np.isfinite(values)])
    )


def _code_ends(
    ordered: NDArray[np.float64], finite: tuple[float, float], width_bins: int, n_quantiles: int
) -> NDArray[np.float64]:
    """Compute the upper edge of every bin but the last, at quantiles and at equal widths.

    `ordered` holds the sorted values, and `finite` the lowest and highest finite one. Infinities
    get bins of their own, as does a value that fills several quantiles.
    """
    quantiles = ordered[np.arange(n_quantiles) * len(ordered) // n_quantiles]
    # A value that fills several quantiles, such as a common zero, gets a code to itself.
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        widths = np.linspace(*finite, width_bins + 1)[1:-1]
        firsts = np.concatenate([quantiles[1:], common, widths, [finite[0], np.inf]])
        ends = np.unique(np.append(np.nextafter(firsts, -np.inf), common))
    return ends[ends == ends]


def _find_codes(values: NDArray[np.float64], ends: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Each value's bin: the number of the sorted edges `ends` below it. NaN gets `MISSING`."""
    padded, codes = np.full(256, np.nan), np.empty(len(values), dtype=np.uint8)
    padded[1 : len(ends) + 1] = ends
    # The outermost ends may lie far off, where they would stretch the grid.
    low, high = ends[[len(ends) // 8, -1 - len(ends) // 8]].tolist() if len(ends) else (0.0, 0.0)
    below, span = np.zeros(min(len(values), _MOST_CELLS) + 2, dtype=np.uint8), high - low or 1.0
    _search(values, padded, low - 2 * span, len(below) / (5 * span), below, codes)
    return codes


@inner_kernel
def _search(
    values: NDArray, ends: NDArray, low: float, scale: float, below: NDArray, codes: NDArray
) -> None:
    """Write each value's bin number to `codes`, given the bin edges `ends`. NaN gets `MISSING`.

    For speed, a value is looked up in an even grid that starts at `low` and has `scale` cells per
    unit. Binary search is used only in a cell with several edges. `below` is filled with the number
    of edges before each cell.
    """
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
    """The index of `value` in an even grid that starts at `low` and has `scale` cells per unit.

    The index is clipped to between 0 and `last`, and NaN gives 0. It is monotonic despite rounding.
    """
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
    """Bin a categorical column, commonest category first, pooling the rarest if there are too many.

    `codes` index `categories`, with -1 for missing.
    """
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
    """Bin a 1/0 or 1/-1 feature as the categories no and yes. None for any other numbers."""
    if not are_flags(present(numbers[:64])):  # The first few settle it for most columns.
        return None
    known = present(numbers)
    if not are_flags(known) or ((known == 0).any() and (known == -1).any()):
        return None
    return bin_categories(name, np.where(numbers == numbers, numbers > 0, -1), ["no", "yes"])


def stack_codes(binned: Sequence[Binned], n_rows: int) -> NDArray[np.uint8]:
    """Stack the columns' codes as (n_rows, n_columns), in blocks of rows that fit the CPU cache."""
    codes = np.empty((n_rows, len(binned)), dtype=np.uint8)

    def fill(block: slice) -> None:
        for start in range(block.start, block.stop, length := 2**14):
            rows = slice(start, start + length)
            codes[rows] = np.array([column.codes[rows] for column in binned]).T

    in_blocks(fill, n_rows if binned else 0)
    return codes
