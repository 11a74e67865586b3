"""Which partitions a run found new, changed or gone, and where their new rows went."""

import pandas as pd

from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Sources

_STATES = ["new", "changed", "gone", "unchanged"]


def partition_changes(placement: Placement, now: Sources, before: Sources | None) -> pd.DataFrame:
    """A row per partition and subset, with the new partitions first.

    partition, state, rows (all of the partition's), subset, new_rows (that went there in this run).
    """
    checksums, earlier = now.checksums, before.checksums if before else {}
    sizes, names = placement.partition_rows, placement.options.names
    lines = []
    for partition in {**sizes, **earlier}:
        state = _state(checksums.get(partition), earlier.get(partition))
        went = zip(names, placement.new_rows.get(partition, [0] * len(names)), strict=True)
        lines += [(partition, state, sizes.get(partition, 0), *pair) for pair in went]
    lines.sort(key=lambda line: _STATES.index(line[1]))
    return pd.DataFrame(lines, columns=["partition", "state", "rows", "subset", "new_rows"])


def _state(checksum: str | None, earlier: str | None) -> str:
    if earlier is None:
        return "new"
    if checksum is None:
        return "gone"
    return "unchanged" if checksum == earlier else "changed"
