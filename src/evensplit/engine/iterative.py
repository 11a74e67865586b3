"""scikit-multilearn's iterative stratification, for comparison."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from evensplit.engine.units import unit_labels
from evensplit.errors import InputError
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions

_GLOBAL_GENERATOR = threading.Lock()


def stratify_iteratively(
    variables: Variables, free: NDArray[np.int32], options: SplitOptions
) -> NDArray[np.int32]:
    """Assign the `free` rows or groups to subsets by scikit-multilearn's iterative method.

    A group counts as one row that has all the group's labels.
    """
    from skmultilearn.model_selection import IterativeStratification

    if not variables.labels.counts.shape[1]:
        raise InputError("The iterative method needs flags, tags or classes. Use method balanced.")
    n_subsets = len(options.shares)
    if len(free) < n_subsets:
        raise InputError(f"The iterative method needs {n_subsets} free rows. Use method balanced.")
    generator = np.random.default_rng(options.seed)
    shuffle = generator.permutation(len(free))
    present = csr_matrix(unit_labels(variables)[free[shuffle]] > 0, dtype=np.int8)
    stratifier = IterativeStratification(n_subsets, options.order, list(options.shares))
    subsets = np.empty(len(free), np.int32)
    with _seeded_globally(generator.integers(2**32)):
        for subset, (_, members) in enumerate(stratifier.split(shuffle[:, None], present)):
            subsets[shuffle[members]] = subset
    return subsets


@contextmanager
def _seeded_globally(seed: np.integer) -> Iterator[None]:
    """Seed NumPy's global generator under a lock, and restore its state on exit.

    scikit-multilearn draws from that generator, and accepts no other.
    """
    with _GLOBAL_GENERATOR:
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
