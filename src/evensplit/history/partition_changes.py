"""Which partitions a run found new, changed or gone, and where their new rows went."""

import numpy as np
import pandas as pd

from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Sources
from evensplit.model.compact import partition_slices

_STATES = ["new", "changed", "gone", "unchanged"]


def partition_changes(placement: Placement, now: Sources, before: Sources | None) -> pd.DataFrame:
    """A row per partition and subset, with the new partitions first.

    partition, state, rows (all of the partition's), subset, new_rows (that went there in this run).
    """
    checksums, earlier = now.checksums, before.checksums if before else {}
    places, names = partition_slices(placement.partition_rows), placement.options.names
    is_counted = placement.is_new & placement.is_placed
    lines = []
    for partition in {**places, **earlier}:
        place = places.get(partition, slice(0, 0))
        state = _state(checksums.get(partition), earlier.get(partition))
        went = np.bincount(placement.assignment[place][is_counted[place]], minlength=len(names))
        size = place.stop - place.start
        lines += [(partition, state, size, *pair) for pair in zip(names, went, strict=True)]
    lines.sort(key=lambda line: _STATES.index(line[1]))
    return pd.DataFrame(lines, columns=["partition", "state", "rows", "subset", "new_rows"])


def _state(checksum: str | None, earlier: str | None) -> str:
    if earlier is None:
        return "new"
    if checksum is None:
        return "gone"
    return "unchanged" if checksum == earlier else "changed"
