"""The registry of input kinds, in the order in which they are tried."""

from functools import cache
from importlib.metadata import entry_points

from evensplit.inputs.delta import DeltaTables
from evensplit.inputs.kind import InputKind, Location
from evensplit.inputs.partition import Partition
from evensplit.inputs.samples.kind import Samples
from evensplit.inputs.tables.kind import Tables


@cache
def input_kinds() -> tuple[InputKind, ...]:
    """Return a handler for each type of input: plugins, Delta, images or audio, and plain tables.

    They are in that order, so that plain tables are the fallback.
    """
    added = sorted(entry_points(group="evensplit.inputs"), key=lambda point: point.name)
    return (*(point.load()() for point in added), DeltaTables(), Samples(), Tables())


def writer_of(subset: Location) -> InputKind:
    return next(kind for kind in input_kinds() if kind.wrote(subset))


def find_written(subset: Location) -> dict[str, Partition]:
    """The partitions in a subset's folder, by name."""
    return {partition.name: partition for partition in writer_of(subset).reopen(subset)}
