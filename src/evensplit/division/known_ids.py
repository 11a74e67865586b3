"""In a log of users and items, keeps a row of each id in train, so that a model has seen it."""

import numpy as np
from numpy.typing import NDArray

from evensplit.engine.units import FREE
from evensplit.model.buffers import codes_of
from evensplit.model.compact import CompactTable
from evensplit.options.split import TRAIN, SplitOptions

_MOST_OF_TRAIN = 0.9
"""The largest share of train that may be pinned in order to give it a row of each id.

More covers more ids, but balances labels worse.
"""


def with_ids_in_train(
    table: CompactTable, plan: SplitOptions, pinned: NDArray | None
) -> NDArray | None:
    """Preassign rows to train so that it sees each id in `table.input_ids`, such as each user.

    Returns `pinned`, each row's preassigned subset or -1, with these added in a copy. The commonest
    ids go first, until `_MOST_OF_TRAIN` of train is preassigned.
    """
    if not table.input_ids:
        return pinned
    train = plan.names.index(TRAIN) if TRAIN in plan.names else int(np.argmax(plan.shares))
    pins = np.full(table.n_rows, FREE, np.int16) if pinned is None else pinned.copy()
    room = _MOST_OF_TRAIN * plan.shares[train] * table.n_rows
    hashes = table.contents[:, 0]
    for ids in sorted(table.input_ids.values(), key=lambda it: len(it.dictionary)):
        codes = codes_of(ids) + 1
        is_known = np.bincount(codes, pins == train) > 0
        rows = np.flatnonzero((pins == FREE) & (codes > 0) & ~is_known[codes])
        lowest = np.full(len(is_known), np.iinfo(np.uint64).max, np.uint64)
        np.minimum.at(lowest, codes[rows], hashes[rows])
        rows = rows[hashes[rows] == lowest[codes[rows]]]
        rows = rows[np.lexsort([hashes[rows], -np.bincount(codes)[codes[rows]]])]
        pins[rows[: max(int(room) - np.count_nonzero(pins == train), 0)]] = train
    return pins
