"""The engine's entry point: takes labels, features and groups, and returns each row's subset."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.covering import without_harmful_covering
from evensplit.engine.deal import deal
from evensplit.engine.features.flattery import feature_strength, without_features
from evensplit.engine.features.ordered import follow_order, has_lone_order, without_order
from evensplit.engine.features.trades import balance_features
from evensplit.engine.iterative import stratify_iteratively
from evensplit.engine.posing.problem import pose_problem
from evensplit.engine.posing.strata import build_strata
from evensplit.engine.search.phases import solve
from evensplit.engine.stream import new_stream
from evensplit.engine.units import (
    FREE,
    count_units,
    pin_giants,
    unit_order,
    unit_pins,
    without_variables,
)
from evensplit.errors import InputError
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import gather, scatter


def assign_rows(
    variables: Variables,
    options: SplitOptions,
    pinned: NDArray | None = None,
    row_order: NDArray | None = None,
    sizes: Sequence[int] | None = None,
) -> NDArray[np.int32]:
    """Split the rows by the method in `options`, and return each row's subset number.

    `pinned` has a subset number for each row whose subset is given, and -1 for the rest. With a
    `row_order`, the result depends on that order and not on the rows' positions. `sizes` settles
    which way the subsets' sizes are rounded, but is ignored if any row is pinned or a group is too
    large for every subset, and by the iterative method.
    """
    if variables.elsewhere is None:
        require_enough_units(variables, options)
    options = without_harmful_covering(variables, options)
    generator = np.random.default_rng(options.seed)
    order = unit_order(variables, row_order)
    pins = pin_giants(variables, unit_pins(variables, pinned, options), order, options, generator)
    free = order if pins is None else order[gather(pins == FREE, order)]
    subsets = np.empty(len(order), np.int32) if pins is None else pins.copy()
    if len(free) and options.method == "iterative":
        subsets[free] = stratify_iteratively(variables, free, options)
    elif len(free):
        balanced = variables if options.method == "balanced" else without_variables(variables)
        _fill(subsets, balanced, pins, free, options, sizes, generator)
    return subsets if variables.units is None else gather(subsets, variables.units)


def _fill(
    subsets: NDArray[np.int32],
    variables: Variables,
    pins: NDArray[np.int32] | None,
    free: NDArray[np.int32],
    options: SplitOptions,
    sizes: Sequence[int] | None,
    generator: np.random.Generator,
) -> None:
    stream, strength = new_stream(generator), feature_strength(variables)
    is_ordered = pins is None and has_lone_order(variables)
    if is_ordered:
        searched = without_order(variables)
    else:
        searched = variables if strength == 1 else without_features(variables)
    strata = build_strata(searched, options, salt=new_stream(generator)[0])
    problem = pose_problem(strata, pins, options, sizes, searched.elsewhere)
    placed = solve(problem, options.effort, stream)
    places = np.zeros((len(strata.copies), len(placed)), np.int32)
    places[problem.profiles] = placed.T
    # A slice spares the copies, where every unit is free and in its own place.
    chosen = slice(None) if pins is None and (free[:-1] < free[1:]).all() else free
    profiles = gather(strata.of_unit, chosen)
    if is_ordered:
        ranks = gather(variables.ranks[0], chosen)
        profiles, places = follow_order(ranks, profiles, places, problem, options.shares, stream)
    del strata, problem  # The largest arrays of a large job.
    scatter(subsets, chosen, deal(profiles, places, stream))
    if (traded := variables if strength else searched).columns:
        balance_features(traded, subsets, free, profiles, places, strength, options.effort, stream)


def require_enough_units(variables: Variables, options: SplitOptions) -> None:
    n_units, n_subsets = count_units(variables), len(options.shares)
    n_rows = variables.n_rows if variables.repeats is None else variables.repeats.sum()
    if not n_rows:
        raise InputError("There are no rows to split.")
    if n_rows < n_subsets:
        raise InputError(
            f"{n_subsets} subsets need at least {n_subsets} rows, but there are only "
            f"{n_rows}. Ask for fewer subsets."
        )
    if n_units < n_subsets:
        raise InputError(
            f"{n_subsets} subsets need at least {n_subsets} groups, since groups stay whole, "
            f"but the rows form only {n_units}. Ask for fewer subsets, or use finer groups."
        )
