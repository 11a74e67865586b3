"""Samples the rows on which id columns are detected, the same however the data is partitioned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.entities.signs import Sampled
from evensplit.columns.inference.id_columns import names_time
from evensplit.columns.inference.number_kinds import is_whole
from evensplit.columns.parsing.group_cells import without_placeholders
from evensplit.columns.parsing.keys import as_text
from evensplit.columns.parsing.stacked import Texts
from evensplit.columns.parsing.text_dates import look_like_dates, to_seconds
from evensplit.model.buffers import TEXT, codes_of, is_date, is_number, plain, to_numpy

FEWEST_ROWS = 4096
"""The fewest rows sampled to detect id columns. More finds weaker evidence, and is slower."""
ROWS_PER_ROOT = 40
"""The rows sampled to detect id columns, per square root of the table's number of rows.

40√n rows hold about 800 pairs with the same id, even at two rows per id. More finds weaker
evidence, and takes longer.
"""


def sample_size(n_rows: int) -> int:
    """How many rows to sample: a multiple of the root of `n_rows`, and at least `FEWEST_ROWS`."""
    return max(FEWEST_ROWS, int(ROWS_PER_ROOT * n_rows**0.5))


def draw_rows(
    hashes: NDArray[np.uint64], key_order: NDArray | None, wanted: int
) -> NDArray[np.intp]:
    """The indices of about `wanted` rows with the lowest `hashes`, in hash order.

    If the table has a key, `key_order` (its rows sorted by key hash) is used instead.
    """
    if key_order is not None:
        return key_order[:wanted].astype(np.intp)
    rows = np.flatnonzero(hashes <= np.uint64(min(2**64 * wanted // len(hashes), 2**64 - 1)))
    return rows[np.argsort(hashes[rows], kind="stable")][: 2 * wanted]


class Rows:
    """Takes the same rows from any column that is given as a list of Arrow arrays."""

    def __init__(self, rows: NDArray[np.intp]) -> None:
        order = np.argsort(rows)
        self._sorted, self._places = rows[order], pa.array(np.argsort(order))

    def of(self, pieces: Sequence[pa.Array]) -> pa.Array:
        starts = np.cumsum([0, *map(len, pieces)])
        bounds = self._sorted.searchsorted(starts)
        taken = [
            plain(piece.take(self._sorted[low:high] - start))
            for piece, start, low, high in zip(pieces, starts, bounds, bounds[1:], strict=False)
        ]
        kinds = {it.type for it in taken} - {pa.null()}
        if len(kinds) > 1 and not all(map(is_number, kinds)):
            taken, kinds = list(map(as_text, taken)), {TEXT}
        kind = kinds.pop() if len(kinds) == 1 else pa.float64()
        return pa.concat_arrays([it.cast(kind, safe=False) for it in taken]).take(self._places)


def sample_column(name: str, cells: pa.Array) -> Sampled:
    if not (is_number(cells.type) or is_date(cells.type)):
        column = sample_texts(name, as_text(cells))
        is_time = names_time(name) or (column.n_values and look_like_dates(as_text(cells)))
        return replace(column, kind="time") if is_time else column
    numbers = to_seconds(cells) if is_date(cells.type) else to_numpy(cells)
    has_value = numbers == numbers
    values, places = np.unique(numbers[has_value], return_inverse=True)
    codes = np.full(len(numbers), -1)
    codes[has_value] = places
    if is_date(cells.type) or names_time(name):
        return Sampled(name, codes, "time")
    if not (len(values) and is_whole(values)):
        return Sampled(name, codes, "number")
    is_counter = values[0] in (0, 1) and values[-1] <= 1.2 * len(values)
    return Sampled(name, codes, "counter" if is_counter else "whole")


def sample_texts(
    name: str, cells: pa.Array, sources: tuple[str, ...] = (), pattern: str | None = None
) -> Sampled:
    encoded = cells.dictionary_encode()
    texts = Texts(encoded.dictionary, codes_of(encoded))
    if 10 * texts.sizes().max(initial=0) > len(cells) and len(texts.distinct) > 10:
        texts = without_placeholders(texts)
    places = to_numpy(pc.rank(texts.distinct)).astype(np.intp) - 1
    return Sampled(name, texts.spread(places, -1), "text", sources, pattern)
