"""Compares column names regardless of case and spacing, and breaks them into words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_SHAPES = {"Lu": "A", "Ll": "a", "Nd": "0"} | dict.fromkeys(("Lo", "Lm", "Mn", "Mc"), "o")
"""The symbol for each Unicode category, used to find where the words of a name end.

A is a capital, a is a small letter, 0 is a digit, and o is a letter without case.
"""
_WORD = re.compile(r"AA+s(?![as])|A?[as]+|A+(?![as])|0+|o+|[#%]")
"""Matches one word in a name that is written in `_SHAPES` symbols.

An s stands for itself, for plurals like IDs.
"""
TIMESTAMP_WORDS = ("timestamp", "datetime", "date", "unixtime")
"""Words for a point in time. `time` and `day` are not among them, since they may be durations."""


def fold(name: str) -> str:
    """Normalise a name for comparison: fold its case, trim it and collapse its white space."""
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
    """Convert a name such as `Finding Labels` or `findingLabels` to `finding_labels`."""
    return "_".join(words_of(name))


def names_timestamp(name: str) -> bool:
    return any(word in TIMESTAMP_WORDS for word in words_of(name)[-1:])


def identities(names: Sequence[str]) -> list[str]:
    """The names by which columns are matched across files, ignoring case and spacing.

    Names that would then collide are kept as they are.
    """
    folded = [fold(name) for name in names]
    uses = Counter(folded)
    return [short if uses[short] == 1 else name for name, short in zip(names, folded, strict=True)]
