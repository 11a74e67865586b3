"""Draws repeated splits with distinct hold-outs, even if few groups allow only one best split."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.assignment import assign_rows
from evensplit.engine.units import FREE
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions

_TRAIN, _HELD = 0, 1
_SIZE_TOLERANCE = 0.25
"""The share by which a redrawn split may miss each size. More allows more distinct hold-outs, of
less even sizes.
"""
_ATTEMPTS = 10
"""The redraws before a repeated hold-out is accepted. More leaves fewer repeats, and is slower."""
_REDRAW_EFFORT = 0.1
"""The share of the usual effort that a redraw gets. More balances it better, and is slower."""


def distinct_splits(
    variables: Variables, plans: Iterable[SplitOptions], sizes: Sequence[int]
) -> Iterator[NDArray[np.int32]]:
    """Yield a split per set of options in `plans`, as 0 (train) or 1 (held out) for each row.

    A split that holds out the same groups as an earlier one is drawn again, and may then miss each
    of `sizes` by a quarter. If that finds no other, the repeat is kept.
    """
    units, earlier = variables.units, set()
    for options in plans:
        subsets = assign_rows(variables, options, sizes=sizes)
        if units is not None:
            draws = chain([subsets], _redraws(variables, units, options, sizes))
            subsets = next((one for one in draws if _held(units, one) not in earlier), subsets)
            earlier.add(_held(units, subsets))
        yield subsets


def _held(units: NDArray[np.int32], subsets: NDArray[np.int32]) -> bytes:
    return np.packbits(np.bincount(units, subsets == _HELD) > 0).tobytes()


def _redraws(
    variables: Variables, units: NDArray[np.int32], options: SplitOptions, sizes: Sequence[int]
) -> Iterator[NDArray[np.int32]]:
    """Yield varied train/hold-out splits, by forcing random groups into a subset before splitting.

    Each attempt forces one group into the hold-out, and a growing number into train. `units` has
    each row's group. Splits that miss `sizes` by more than `_SIZE_TOLERANCE` are skipped.
    """
    generator, rows = np.random.default_rng(options.seed), np.bincount(units)
    brief = options.model_copy(update={"effort": _REDRAW_EFFORT * options.effort})
    fitting = np.flatnonzero(rows <= (1 + _SIZE_TOLERANCE) * sizes[_HELD])
    for attempt in range(_ATTEMPTS if len(fitting) else 0):
        pins = np.full(len(rows), FREE)
        pins[generator.permutation(len(rows))[: 1 + attempt * len(rows) // (2 * _ATTEMPTS)]] = (
            _TRAIN
        )
        pins[generator.choice(fitting)] = _HELD
        subsets = assign_rows(variables, brief, pins[units])
        misses = np.abs(np.bincount(subsets, minlength=len(sizes)) - sizes)
        if (misses <= _SIZE_TOLERANCE * np.array(sizes)).all():
            yield subsets
