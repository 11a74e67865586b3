"""The column names that usually mean a label."""

import re
from functools import lru_cache

from evensplit.model.column_names import snake_case

SURE = re.compile(r"labels?|targets?|y|label_(?:ids?|idx|names?)")
FAMILY = re.compile(r"(?:labels?|targets?)_.+|y_\d+")
"""Names of one label column among several, such as label_cat and label_dog."""
LIKELY = re.compile(
    r"(?:class(?:es)?|tags?|category|categories)(?:_(?:ids?|idx|names?))?"
    r"|(?!is_|has_|n_|num_).+_(?:labels?|tags)"
)
"""Names that often mean a label, but that features have too."""
PROPERTY = re.compile(r"(?:is|has|was)_.+")


@lru_cache(maxsize=1024)
def suggests_label(name: str) -> bool:
    """Whether a column's name is one of those commonly given to labels."""
    words = snake_case(name)
    return any(pattern.fullmatch(words) for pattern in (SURE, FAMILY, LIKELY))
