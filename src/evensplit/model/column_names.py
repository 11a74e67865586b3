"""Column names as partitions share them, whatever their letter case and spacing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_SHAPES = {"Lu": "A", "Ll": "a", "Nd": "0"} | dict.fromkeys(("Lo", "Lm", "Mn", "Mc"), "o")
"""By Unicode category: a capital, a small letter, a digit, or a letter that has no case."""
_WORD = re.compile(r"AA+s(?![as])|A?[as]+|A+(?![as])|0+|o+|[#%]")
"""A word's shape. An s keeps its own, for plurals such as IDs. The signs # and % are words."""


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """A name's words, in lower case. They end at punctuation, or where case or script changes.

    >>> words_of("GPSLat2"), words_of("userIDs"), words_of("患者ID")
    (('gps', 'lat', '2'), ('user', 'ids'), ('患者', 'id'))
    """
    name = unicodedata.normalize("NFKC", name)
    shape = "".join(
        it if it in "s#%" else _SHAPES.get(unicodedata.category(it), " ") for it in name
    )
    return tuple(name[word.start() : word.end()].lower() for word in _WORD.finditer(shape))


def snake_case(name: str) -> str:
    """`Finding Labels` and `findingLabels` as `finding_labels`."""
    return "_".join(words_of(name))


def identities(names: Sequence[str]) -> list[str]:
    """What each column is known by in every partition: its folded name, unless two share that."""
    folded = [fold(name) for name in names]
    uses = Counter(folded)
    return [short if uses[short] == 1 else name for name, short in zip(names, folded, strict=True)]
