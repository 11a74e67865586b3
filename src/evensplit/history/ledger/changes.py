"""Counts what changed since the published run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evensplit.division.set_aside import SET_ASIDE
from evensplit.history.ledger.entries import Match, subset_numbers
from evensplit.history.store.manifest import Changes
from evensplit.model.buffers import as_flags


def count_changes(
    match: Match, assignment: NDArray[np.int16], train: int | None, fresh: bool, are_files: bool
) -> Changes:
    """Count the rows added, removed, returned, relabelled, edited or left out since the last run.

    `assignment` has each row's subset number, and `train` is train's. If the rows `are_files`, such
    as images, their content hashes do not cover their labels.
    """
    placed = assignment != SET_ASIDE
    was_placed = as_flags(match.before["subset"].is_valid())
    changed = match.differs("content_hash") & was_placed
    # Other options may read other labels from the same cells, and that relabels no row.
    relabelled = (was_placed if are_files else changed) & match.differs("labels_hash")
    held_out = placed & (assignment != train)
    return Changes(
        added=_count(placed & ~was_placed),
        removed=_count(as_flags(match.absent["present"])),
        returned=_count(placed & was_placed & ~as_flags(match.before["present"])),
        relabelled=_count(relabelled),
        edited=_count(changed & ~relabelled),
        rekeyed=match.rekeyed,
        set_aside=_count(~placed),
        fresh=fresh,
        held_out_once_in_train=_count(held_out & as_flags(match.before["once_in_train"])),
    )


def with_moves(
    changes: Changes, match: Match, assignment: NDArray[np.int16], names: Sequence[str]
) -> Changes:
    """Return `changes` with counts of the rows that moved between subsets since the last run.

    It is for splits by time or place, and counts added and returned rows afresh. Being left out of
    every subset counts as a move, from the subset that the row was last in.
    """
    places = [*names, "set aside"]
    before, after = subset_numbers(match.before["subset"], names), assignment
    before, after = (np.where(it < 0, len(names), it) for it in (before, after))
    is_known = match.before["present"].is_valid().to_numpy()
    was_in, is_in = as_flags(match.before["present"]), assignment != SET_ASIDE
    has_moved = is_known & (before != after) & (was_in | is_in)
    moves, counts = np.unique(
        before[has_moved] * len(places) + after[has_moved], return_counts=True
    )
    texts = [" to ".join(places[it] for it in divmod(move, len(places))) for move in moves]
    update = {
        "added": _count(is_in & ~is_known),
        "returned": _count(is_in & is_known & ~was_in & ~has_moved),
        "moved": dict(zip(texts, counts.tolist(), strict=True)),
    }
    return changes.model_copy(update=update)


def _count(are_so: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(are_so))
