"""Lists which partitions are new, changed or gone since the last run, and where new rows went."""

import pandas as pd

from evensplit.history.placement import Placement
from evensplit.history.store.manifest import Sources

_STATES = ["new", "changed", "gone", "unchanged"]


def partition_changes(placement: Placement, now: Sources, before: Sources | None) -> pd.DataFrame:
    """Tabulate how each partition changed since the last run, and which subsets got its new rows.

    There is a row per partition and subset, with the new partitions first. The columns are
    partition, state, rows (all of the partition's), subset, and new_rows (added in this run).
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
