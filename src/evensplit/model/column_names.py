"""Column names as partitions share them, whatever their letter case and spacing."""

from collections import Counter
from collections.abc import Sequence


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def identities(names: Sequence[str]) -> list[str]:
    """What each column is known by in every partition: its folded name, unless two share that."""
    folded = [fold(name) for name in names]
    uses = Counter(folded)
    return [short if uses[short] == 1 else name for name, short in zip(names, folded, strict=True)]
