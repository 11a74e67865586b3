"""Which columns play which part, and how their cells are read."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evensplit.options.lengths import Length
from evensplit.options.validated import Options

TEXT_SIMILARITY, EMBEDDING_SIMILARITY = 0.7, 0.95

Kind = Literal["flag", "soft", "count", "number", "date", "category", "tags"]


def _as_name(value: Any) -> Any:
    """Columns are known by their names as text, so a DataFrame's column 0 is "0"."""
    return value if value is None else str(value)


def _as_patterns(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, str):
        return (value,) if value else ()
    return tuple(map(str, value)) if hasattr(value, "__iter__") else (str(value),)


def _as_cuts(value: Any) -> Any:
    """Commas divide them, but for those inside a date such as `Jan 5, 2024`."""
    if isinstance(value, str):
        value = re.findall(r"(?:[^,;]*[A-Za-z]{3}\.? \d\d?[a-z]*,)?[^,;]+", value)
    return (cuts := _as_patterns(value)) and tuple(cut.strip() for cut in cuts)


def _as_place(value: Any) -> Any:
    """Kedro's --params takes commas for itself, so there a semicolon divides the two."""
    return _as_patterns(value.split(";") if isinstance(value, str) and value else value)


def _with_named_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): kind for name, kind in value.items()}
    return {} if value is None else value


Name = Annotated[str | None, BeforeValidator(_as_name)]
Patterns = Annotated[tuple[str, ...] | None, BeforeValidator(_as_patterns)]
"""Names or glob patterns. One that is no column's name may list several, between commas."""


class ColumnOptions(Options):
    key: Name = None
    """The column that names each row."""
    labels: Patterns = None
    """None guesses them from names and flags, and an empty list takes none."""
    groups: Patterns = None
    """Rows that share a value in any of these columns stay together. `a+b` share their values.

    None finds id columns whose values repeat, and an empty list takes none.
    """
    group_patterns: Annotated[dict[str, str], BeforeValidator(_with_named_keys)] = Field(
        default_factory=dict
    )
    """By column, a regular expression whose first capture is the row's group."""
    features: Patterns = None
    """None takes every other column that is not an id or free text, and an empty list none."""
    ignore: Patterns = None
    """Columns that are only carried along, whatever a pattern or a default would make of them."""
    subset_column: Name = None
    """The column that names each row's subset: the split to audit, or rows to pin."""
    time: Name = None
    """A column of dates or numbers. The subsets then follow each other in time."""
    cuts: Annotated[tuple[str, ...] | None, BeforeValidator(_as_cuts)] = None
    """The first time of each subset after the first, in place of its fraction."""
    place: Annotated[tuple[str, ...] | None, BeforeValidator(_as_place)] = None
    """The columns of latitudes and longitudes. Whole blocks then go to one subset."""
    block: Length = None
    """The side of a block. None chooses one."""
    gap: Length = None
    """Earlier rows, or by place train rows, that lie this near to a hold-out are set aside."""
    kinds: Annotated[dict[str, Kind], BeforeValidator(_with_named_keys)] = Field(
        default_factory=dict
    )
    """How to read a column, by name or pattern, where its cells would suggest otherwise."""
    tag_separator: str | None = Field(default=None, min_length=1)
    """What divides the tags in a label cell. None tries bar, semicolon, comma and space."""
    identical_rows: Literal["auto", "together", "apart"] = "auto"
    """`auto` joins rows that are identical but for their key, unless they repeat by chance."""
    near_copies: Literal["auto", "together", "apart"] = "auto"
    """`auto` links texts and images that are nearly the same, as far as the sizes allow."""
    similarity: float = Field(default=TEXT_SIMILARITY, gt=0, le=1)
    """From this Jaccard index of their character 5-grams, two texts are near copies."""
    embeddings: Name = None
    """A column of vectors. Rows whose vectors point nearly the same way stay together."""
    embedding_similarity: float = Field(default=EMBEDDING_SIMILARITY, gt=0, le=1)
    """From this cosine, two embeddings are near copies."""
    images: Name = None
    """A column of image paths, URLs or bytes. None finds those at hand, and '' takes none."""
    day_first: bool | None = None
    """Whether 03/04/2024 is in April. None needs a date in the column that settles it."""
