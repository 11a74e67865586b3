"""`find_copies`, which groups duplicate and near-duplicate texts, images or embeddings."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Set
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import message_text
from evensplit.errors import InputError
from evensplit.links.embeddings.near_vectors import link_embeddings
from evensplit.links.embeddings.vectors import matrix_of, read_vectors
from evensplit.links.forest import group_numbers
from evensplit.links.images.export_names import export_sources
from evensplit.links.images.image_files import ImageFiles
from evensplit.links.images.image_links import image_pairs
from evensplit.links.images.image_records import fields_of
from evensplit.links.images.image_sketches import can_read_pixels, sketch_images
from evensplit.links.text.folding import fold
from evensplit.links.text.linking import link_texts
from evensplit.links.text.sketches import sketch_folded
from evensplit.model.buffers import TEXT, is_number, plain, release_memory
from evensplit.options.columns import EMBEDDING_SIMILARITY, TEXT_SIMILARITY

_EXPECTED = (
    "`items` must be a column of texts, chats or paths of images, or a 2-D array of embeddings"
)


def find_copies(items: Any, similarity: float | None = None) -> NDArray[np.int32]:
    """Group the texts, images or embeddings that are copies or near copies of each other.

    A text of 60 characters or more is also a copy of a longer one that quotes it, whole or nearly.

    Args:
        items: Strings or chats (lists of messages) in a list, a Series or an Arrow array. Or
            embeddings, as a 2-D array or a column of lists. Or images, as `pathlib.Path`s.
        similarity: Above 0 and at most 1. For text, the Jaccard index of character 5-grams,
            ignoring case, punctuation, spaces and any template that many texts share: 0.7 by
            default. For embeddings, the cosine: 0.95 by default. For images, the correlation of
            their fine detail once aligned, with a default that depends on how detailed they are.

    Returns:
        A group number per item, in order of first appearance, to pass to a splitter as `groups`.
        An empty or missing item has a group to itself.

    Examples:
        >>> find_copies(["Where is my new card?", "Top up failed", "where is my new card now"])
        array([0, 1, 0], dtype=int32)
    """
    if similarity is not None and not (isinstance(similarity, Real) and 0 < similarity <= 1):
        raise InputError(f"`similarity` is {similarity!r}. Give a number above 0 and at most 1.")
    items = list(items) if isinstance(items, Iterator) else items
    if _are_paths(items):
        return _group_images(list(items), similarity or 0)
    content = _vectors_or_folded_texts(items)
    release_memory()
    if isinstance(content, np.ndarray):
        pairs = link_embeddings(content, float(similarity or EMBEDDING_SIMILARITY))
    else:
        pairs = link_texts(sketch_folded(content), float(similarity or TEXT_SIMILARITY))
    return group_numbers(pairs.first, pairs.second, len(content))


def _are_paths(items: Any) -> bool:
    is_column = isinstance(items, list | tuple) or getattr(items, "ndim", 0) == 1
    return is_column and isinstance(next((it for it in items if _is_given(it)), None), Path)


def _is_given(item: Any) -> bool:
    return pd.isna(item) is not True


def _group_images(paths: list[Any], similarity: float) -> NDArray[np.int32]:
    if not can_read_pixels():
        message = "Only equal files were sought. For edited copies, install evensplit[images]."
        warnings.warn(message, stacklevel=3)
    names = [Path(path).as_posix() if _is_given(path) else None for path in paths]
    files = ImageFiles(["."], may_be_remote=False)
    sketches = sketch_images([files.source(name) if name else None for name in names])
    if faults := fields_of(sketches)["fault"].drop_null().to_pylist():
        raise InputError(f"{faults[0]} Replace it, or leave it out of `items`.")
    pairs = image_pairs(sketches, export_sources(pa.array(names, TEXT)))
    pairs = pairs.where(pairs.similarity >= similarity)
    return group_numbers(pairs.first, pairs.second, len(paths))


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
    try:
        return plain(pa.array(items, from_pandas=True))
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"{_EXPECTED}, all of one kind: {error}.") from error
