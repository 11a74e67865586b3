"""`find_copies`: texts or embeddings in, a group number per item out."""

from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.sketching.folding import fold
from evensplit.columns.sketching.messages import message_text
from evensplit.columns.sketching.sketches import sketch_folded
from evensplit.columns.sketching.vectors import matrix_of, read_vectors
from evensplit.errors import InputError
from evensplit.links.copies.embeddings import link_embeddings
from evensplit.links.copies.forest import group_numbers
from evensplit.links.copies.near_texts import link_texts
from evensplit.model.buffers import is_number, plain
from evensplit.options.columns import EMBEDDING_SIMILARITY, TEXT_SIMILARITY

_EXPECTED = "`items` must be a column of texts or chats, or a 2-D array of embeddings"


def find_copies(items: Any, similarity: float | None = None) -> NDArray[np.int32]:
    """A group number for each item, the same for copies and near copies. Pass it as `groups`.

    Groups are numbered by first appearance. An empty or missing item has a group to itself.

    Args:
        items: Strings or chats (lists of messages) in a list, a Series or an Arrow array. Or
            embeddings, as a 2-D array or a column of lists.
        similarity: Above 0 and at most 1. For text, the Jaccard index of character 5-grams after
            folding case, punctuation and spaces, and leaving out a template that many texts
            share: 0.7 by default. For embeddings, the cosine: 0.95 by default.

    >>> find_copies(["Where is my new card?", "Top up failed", "where is my new card now"])
    array([0, 1, 0], dtype=int32)
    """
    if similarity is not None and not (isinstance(similarity, Real) and 0 < similarity <= 1):
        raise InputError(f"`similarity` is {similarity!r}. Give a number above 0 and at most 1.")
    content = _vectors_or_folded_texts(items)
    if isinstance(content, np.ndarray):
        pairs = link_embeddings(content, float(similarity or EMBEDDING_SIMILARITY))
    else:
        pairs = link_texts(sketch_folded(content), float(similarity or TEXT_SIMILARITY))
    return group_numbers(pairs.first, pairs.second, len(content))


def _vectors_or_folded_texts(items: Any) -> NDArray | pa.Array:
    if len(getattr(items, "shape", ())) > 1:
        return _matrix(np.asarray(items))
    cells = _column(items)
    if cells.null_count == len(cells):
        return fold(cells)
    inner = getattr(cells.type, "value_type", None)
    if inner is not None and (is_number(inner) or pa.types.is_null(inner)):
        return matrix_of([read_vectors(cells, "`items`")])
    texts = message_text(cells)
    if texts is None:
        raise InputError(f"{_EXPECTED}, but it holds {cells.type}.")
    return fold(texts)


def _matrix(vectors: NDArray) -> NDArray:
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise InputError(
            f"{_EXPECTED}, but it has shape {vectors.shape} and type {vectors.dtype}. "
            "Pass one column of a table, or a dense array of numbers."
        )
    return vectors


def _column(items: Any) -> pa.Array:
    if isinstance(items, pa.Array | pa.ChunkedArray):
        return plain(items)
    if isinstance(items, str | bytes | Mapping | Set) or not isinstance(items, Iterable):
        raise InputError(f"{_EXPECTED}, but it is of type {type(items).__name__}.")
    items = items if hasattr(items, "__len__") else list(items)
    # Unlike Arrow's own pool, the system's lets later steps reuse the memory of this copy.
    pool = pa.system_memory_pool()
    try:
        return plain(pa.array(items, from_pandas=True, memory_pool=pool))
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"{_EXPECTED}, all of one kind: {error}.") from error
