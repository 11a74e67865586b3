"""Converts arrays, sparse matrices, lists and DataFrames to `Variables`.

Numeric input needs neither pandas nor Arrow, so the module for other input is imported lazily.
"""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from evensplit.columns.binning import Binned, bin_flags, bin_numbers, ordered_codes
from evensplit.columns.inference.number_kinds import kind_beside, rank, tally, target_kinds
from evensplit.columns.label_blocks import Encoded, assemble, join_labels, number_target
from evensplit.columns.matrices import matrix_labels
from evensplit.errors import InputError
from evensplit.model.limits import MAX_ROWS, require_within
from evensplit.model.union_find import link_rows
from evensplit.model.variables import Labels, Variables


def variables_from_arrays(
    labels: Any, groups: Any = None, features: Any = None, n_rows: int | None = None
) -> Variables:
    """Encode array-like labels, groups and features as the `Variables` that a split works on.

    The result holds a sparse label matrix, binned features, and which rows must stay together. The
    input is not modified.
    """
    labels, features = _as_array("labels", labels), _as_array("features", features)
    sized = features if labels is None else labels
    id_columns = _id_columns(groups, n_rows if sized is None else sized.shape[0])
    inputs = [("labels", labels), ("features", features), *(("groups", ids) for ids in id_columns)]
    n_rows = _common_length(inputs, n_rows)

    binned = [_read_feature(*column) for column in _columns(features, "feature")]
    found, targets = _read_labels(labels, n_rows, ordered_codes(binned))
    units = link_rows([_id_codes(ids) for ids in id_columns], n_rows) if id_columns else None
    return assemble([*targets, *binned], found, units)


def _objects() -> Any:
    return import_module("evensplit.columns.from_objects")


def _is_numeric(cells: Any) -> bool:
    return isinstance(getattr(cells, "dtype", None), np.dtype) and cells.dtype.kind in "biuf"


def _as_array(parameter: str, given: Any) -> Any:
    """Convert an argument to a 1-D or 2-D array, sparse matrix, Series or DataFrame.

    None is returned as it is. `parameter` is the argument's name, such as `labels`.
    """
    if given is None or hasattr(given, "iloc"):
        return given
    if isinstance(given, np.ma.MaskedArray):
        missing: Any = np.nan if _is_numeric(given) else None
        given = np.where(np.ma.getmaskarray(given), missing, given)
    if isinstance(given, np.ndarray):
        array = np.asarray(given)
    elif issparse(given):
        array = given if given.ndim == 2 and given.shape[1] > 1 else given.toarray()
    elif isinstance(given, list | tuple | range):
        array = _from_sequence(given, may_hold_tags=parameter == "labels")
    else:
        array = _objects().as_pandas(parameter, given)
    if array.ndim not in (1, 2):
        raise InputError(f"{parameter} has {array.ndim} dimensions. Give a vector or a matrix.")
    return array


def _from_sequence(cells: Sequence, may_hold_tags: bool) -> NDArray:
    first: Any = cells[0] if len(cells) else 0
    is_nested = isinstance(first, list | tuple | np.ndarray)
    if isinstance(next(iter(first), "") if is_nested else first, int | float | np.number | np.bool):
        try:
            array = np.asarray(cells)
        except ValueError:  # Lists of unequal length.
            array = np.empty(0, dtype=object)
        # A NaN in the list would turn long integer ids into rounded floats.
        is_exact = _is_numeric(array) and (is_nested or not isinstance(first, int) or first < 2**53)
        if is_exact and not (may_hold_tags and _are_numeric_tags(array)):
            return array
    if is_nested and not may_hold_tags:
        return np.array(cells, dtype=object)
    return np.fromiter(cells, dtype=object, count=len(cells))


def _are_numeric_tags(rows: NDArray) -> bool:
    """Whether equal-length lists of integers are tag ids, not a matrix: no row repeats a value."""
    if rows.ndim != 2 or rows.shape[1] < 2 or rows.dtype.kind not in "iu" or rows.max() <= 1:
        return False
    return bool(np.diff(np.sort(rows, axis=1), axis=1).all())


def _id_columns(groups: Any, n_rows: int | None) -> list[Any]:
    """Convert `groups` (a vector of ids, a table, or a list of vectors) to a list of vectors."""
    if isinstance(groups, list | tuple) and groups and np.ndim(groups[0]) == 1:
        lists_columns = len(groups[0]) == n_rows if n_rows else len(groups[0]) > len(groups)
        if lists_columns and len(groups) != n_rows:
            return [ids for column in groups for ids in _id_columns(column, n_rows)]
    return [ids for _, ids in _columns(_as_array("groups", groups), "group")]


def _common_length(inputs: Sequence[tuple[str, Any]], n_rows: int | None) -> int:
    lengths = [(name, array.shape[0]) for name, array in inputs if array is not None]
    lengths = lengths if n_rows is None else [("the data", n_rows), *lengths]
    if not lengths:
        raise InputError("Give labels, groups or features, so that the number of rows is known.")
    first, n_rows = lengths[0]
    for name, length in lengths:
        if length != n_rows:
            raise InputError(f"{name} has {length:,} rows, but {first} has {n_rows:,}.")
    if not n_rows:
        raise InputError("There are no rows to split.")
    require_within(n_rows, MAX_ROWS, "rows")
    return n_rows


def _columns(table: Any, stem: str) -> Iterator[tuple[str, Any]]:
    """Yield each column's name and values. Unnamed columns are named after `stem`.

    A sparse table is made dense only one column at a time.
    """
    if table is None:
        return
    if hasattr(table, "iloc"):
        named: Mapping = table if table.ndim == 2 else {table.name or stem: table}
        for name, cells in named.items():
            yield str(name), cells.to_numpy() if _is_numeric(cells) else cells
    elif table.ndim == 1:
        yield stem, table
    else:
        table = table.tocsc() if issparse(table) else table
        for place in range(table.shape[1]):
            cells = table[:, [place]].toarray()[:, 0] if issparse(table) else table[:, place]
            yield f"{stem}_{place}", cells


def _read_labels(
    labels: Any, n_rows: int, features: Sequence[NDArray]
) -> tuple[Labels, list[Encoded]]:
    if (whole := _as_one_matrix(labels)) is not None:
        return whole, []
    if issparse(labels):
        raise InputError("labels is sparse, so it must hold only flags, soft labels or counts.")
    columns = list(_columns(labels, "target"))
    if all(_is_numeric(cells) for _, cells in columns):
        tallies = [tally(numbers) for _, numbers in columns]
        kinds = zip(columns, tallies, target_kinds(tallies, len(columns)), strict=True)
        targets = [
            number_target(name, numbers, values, kind_beside(kind, numbers, values, features))
            for (name, numbers), values, kind in kinds
        ]
    else:
        targets = _objects().read_targets(columns)
    return join_labels(targets, n_rows), targets


def _as_one_matrix(labels: Any) -> Labels | None:
    """Read all label columns at once as a matrix. None if they must be read one by one."""
    if labels is None or labels.ndim != 2 or labels.shape[1] < 2:
        return None
    if not hasattr(labels, "iloc"):
        return matrix_labels(labels) if _is_numeric(labels) else None
    names, kinds = [str(name) for name in labels.columns], set(labels.dtypes)
    if len(set(names)) < len(names):
        raise InputError("labels has columns with the same name. Rename them.")
    if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
        return matrix_labels(labels.to_numpy(np.result_type(*kinds)), names)
    is_sparse = all(getattr(kind, "fill_value", None) == 0 for kind in kinds)
    return matrix_labels(labels.sparse.to_coo(), names) if is_sparse else None


def _read_feature(name: str, cells: Any) -> Binned:
    if not _is_numeric(cells):
        return _objects().read_feature(name, cells)
    return bin_flags(name, cells) or bin_numbers(name, cells)


def _id_codes(ids: Any) -> NDArray[np.int32]:
    return rank(ids, tally(ids).values) if _is_numeric(ids) else _objects().id_codes(ids)
