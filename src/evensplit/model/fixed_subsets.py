"""How a table knows the rows of its fixed subsets: by the names of their partitions."""

from collections.abc import Iterable, Mapping

_PREFIX = ".fixed/"  # No partition of an input starts with a dot.


def fixed_name(subset: str, name: str) -> str:
    """The name of the partition that holds a fixed subset's file."""
    return f"{_PREFIX}{subset}/{name}"


def fixed_subset(partition: str) -> str | None:
    """None for a partition of the input."""
    return partition.split("/")[1] if partition.startswith(_PREFIX) else None


def fixed_subsets(partitions: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(fixed_subset, partitions))))


def count_fixed(partitions: Mapping[str, int]) -> int:
    """The rows of all fixed subsets. They stand last in a table."""
    return sum(rows for name, rows in partitions.items() if fixed_subset(name))


def partitions_in(subset: str, partitions: Iterable[str]) -> dict[str, str]:
    """The partitions that a subset has rows of, each with its name in the subset's folder."""
    names, prefix = list(partitions), fixed_name(subset, "")
    own = {name: name.removeprefix(prefix) for name in names if name.startswith(prefix)}
    return own or {name: name for name in names if not fixed_subset(name)}
