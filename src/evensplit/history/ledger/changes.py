"""Counts what changed since the published run."""

import numpy as np
from numpy.typing import NDArray

from evensplit.division.set_aside import SET_ASIDE
from evensplit.history.ledger.entries import Match, flags
from evensplit.history.store.manifest import Changes


def count_changes(
    match: Match, assignment: NDArray[np.int16], train: int | None, fresh: bool
) -> Changes:
    placed = assignment != SET_ASIDE
    was_placed = match.before["subset"].is_valid().to_numpy()
    changed = match.differs("content_hash") & was_placed
    # Other options may read other labels from the same cells, and that relabels no row.
    relabelled = changed & match.differs("labels_hash")
    held_out = placed & (assignment != train)
    return Changes(
        added=int((placed & ~was_placed).sum()),
        removed=int(flags(match.absent["present"]).sum()),
        returned=int((placed & was_placed & ~flags(match.before["present"])).sum()),
        relabelled=int(relabelled.sum()),
        edited=int((changed & ~relabelled).sum()),
        rekeyed=match.rekeyed,
        set_aside=int((~placed).sum()),
        fresh=fresh,
        held_out_once_in_train=int((held_out & flags(match.before["once_in_train"])).sum()),
    )
