"""Reads embeddings from lists, or from text such as `[0.1, 0.2]`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, is_number, list_items, plain, to_numpy

_NUMBERS = pa.large_list(pa.float32())
_AROUND = "[](){} \t\r\n"


def read_vectors(cells: pa.Array, place: str) -> pa.Array:
    """Parse a column of embeddings into float32 lists, and check that their lengths agree.

    An empty or missing cell gives a null or an empty list. `place` is for error messages.
    """
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), _NUMBERS)
    try:
        numbers, offsets = _items(_divided(cells) if cells.type == TEXT else cells)
    except (pa.ArrowInvalid, TypeError) as error:
        raise InputError(
            f"embeddings: each cell of {place} must be a list of numbers, or text such as "
            f"[0.1, 0.2] that leaves none out ({str(error)[:100]})."
        ) from None
    vectors = pa.LargeListArray.from_arrays(offsets, numbers)
    require_one_width([vectors], place)
    return vectors


def require_one_width(pieces: Sequence[pa.Array], place: str) -> None:
    lengths = [to_numpy(pc.list_value_length(one.cast(_NUMBERS)).fill_null(0)) for one in pieces]
    widths = np.setdiff1d(np.concatenate(lengths), [0])
    if len(widths) > 1:
        raise InputError(
            f"The embeddings in {place} have {widths[0]} to {widths[-1]} numbers. "
            "Give all the same length."
        )


def matrix_of(pieces: Sequence[pa.Array]) -> NDArray[np.float32]:
    """Stack Arrow arrays of embeddings into one 2-D array, with zeros for a missing embedding."""
    items = [list_items(piece) for piece in pieces]
    width = max(np.diff(offsets).max(initial=0) for _, offsets in items)
    if len(items) == 1 and len(items[0][0]) == len(pieces[0]) * width:  # No copy is needed.
        return to_numpy(items[0][0]).reshape(len(pieces[0]), width)
    matrix, start = np.zeros((sum(map(len, pieces)), width), np.float32), 0
    for numbers, offsets in items:
        rows = start + np.flatnonzero(np.diff(offsets))
        matrix[rows] = to_numpy(numbers).reshape(len(rows), width)
        start += len(offsets) - 1
    return matrix


def _divided(texts: pa.Array) -> pa.Array:
    """Split printed vectors into their numbers, at commas or spaces."""
    inner = pc.utf8_trim(pc.replace_substring(texts, ",", " "), _AROUND)
    is_empty = are_missing(inner.fill_null("")) | to_numpy(pc.equal(inner, "").fill_null(True))
    return pc.ascii_split_whitespace(pc.if_else(is_empty, pa.scalar(None, TEXT), inner))


def _items(lists: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    if not hasattr(lists.type, "value_type"):
        raise TypeError(f"it holds {lists.type}")
    items, offsets = list_items(lists)
    if not (is_number(items.type) or items.type in (TEXT, pa.null())):
        raise TypeError(f"it holds {lists.type}")
    return plain(items).cast(pa.float32(), safe=False), offsets
