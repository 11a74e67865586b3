"""`assign`, which splits rows given as arrays and returns each row's subset number."""

from collections.abc import Iterable, Iterator
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from evensplit.api.checked import checked
from evensplit.api.per_row import by_position
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.engine.assignment import assign_rows
from evensplit.engine.units import FREE, plan_for
from evensplit.errors import InputError
from evensplit.options.sizes import places_above_zero
from evensplit.options.split import SplitOptions

_DEFAULTS = SplitOptions.model_fields


@checked
def assign(
    labels: Any,
    fractions: Iterable[Any] | SupportsFloat | None = None,
    *,
    groups: Any = None,
    features: Any = None,
    pinned: Iterable[Any] | None = None,
    order: int | np.integer = _DEFAULTS["order"].default,
    method: str = _DEFAULTS["method"].default,
    seed: int | np.integer = _DEFAULTS["seed"].default,
    **options: Any,
) -> NDArray[np.int32]:
    """Assign each row to a subset, so that the labels are balanced across the subsets.

    Args:
        labels: A vector of classes or numbers, a dense or sparse matrix of flags or counts, a
            list of tag lists, a DataFrame, or None.
        fractions: A sequence, or a mapping from subset name to fraction. 80/10/10 by default.
            If one is "rest", whole numbers are numbers of rows.
        groups: Ids of rows that must stay together: one vector, or a table of several.
        features: A 2-D array or a DataFrame, balanced column by column after the labels.
        pinned: A subset number for each row that must stay put, and -1 or a mask for the rest.
        order: 1 balances labels, and 2 pairs of labels too.
        method: `balanced`, `random`, or `iterative` (scikit-multilearn's).
        seed: The same data and seed give the same split.
        **options: Further fields of `SplitOptions`, such as `effort` and `cover_rare_labels`.

    Returns:
        Each row's subset number, counted from 0 in the order of `fractions`.

    Examples:
        >>> import numpy as np
        >>> y = np.array([0] * 90 + [1] * 10)
        >>> subsets = assign(y, (0.8, 0.1, 0.1))
        >>> np.bincount(subsets).tolist(), np.bincount(subsets[y == 1]).tolist()
        ([80, 10, 10], [8, 1, 1])
    """
    fractions = list(fractions) if isinstance(fractions, Iterator) else fractions
    settings = SplitOptions.of(
        fractions=fractions, order=order, method=method, seed=seed, **options
    )
    pinned = by_position("pinned", pinned, labels, groups, features, masked=np.int64(FREE))
    pins = None if pinned is None else np.atleast_1d(np.asarray(pinned))
    has_rows = any(given is not None for given in (labels, groups, features))
    n_rows = None if has_rows or pins is None else len(pins)
    variables = variables_from_arrays(labels, groups, features, n_rows)
    plan = plan_for(variables, settings)
    places = [] if fractions is None else places_above_zero(fractions)
    if places == list(range(len(places))):
        return assign_rows(variables, plan, pins)
    return np.array(places, np.int32)[assign_rows(variables, plan, _renumbered(pins, places))]


def _renumbered(pins: NDArray | None, places: list[int]) -> NDArray | None:
    """Renumber the caller's row assignments, `pins`, so that they skip subsets of fraction zero.

    `places` are the caller's numbers of the other subsets, which become 0, 1, 2... An unassigned
    row stays -1. Raises on any other number.
    """
    if pins is None:
        return None
    if not np.isin(pins, [FREE, *places]).all():
        raise InputError(f"pinned must hold the subset numbers {places}, and -1 for a free row.")
    return np.searchsorted([FREE, *places], pins) - 1
