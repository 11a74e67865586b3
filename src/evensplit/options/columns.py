"""The options that say what each column is for, and how its cells are read."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evensplit.options.lengths import Length
from evensplit.options.marks import INHERITED, Flag
from evensplit.options.validated import Options

TEXT_SIMILARITY, EMBEDDING_SIMILARITY = 0.7, 0.95
"""The default thresholds for near copies. Lower finds looser edits, but links unrelated rows."""

Kind = Literal["flag", "soft", "count", "number", "date", "category", "tags"]


def _as_name(value: Any) -> Any:
    """Convert a column name to text, so that a DataFrame's column 0 is "0"."""
    return value if value is None else str(value)


def _as_patterns(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, str):
        return (value,) if value else ()
    return tuple(map(str, value)) if hasattr(value, "__iter__") else (str(value),)


def _as_cuts(value: Any) -> Any:
    """Split a string of cuts at its commas, except inside a date such as `Jan 5, 2024`."""
    if isinstance(value, str):
        value = re.findall(r"(?:[^,;]*[A-Za-z]{3}\.? \d\d?[a-z]*,)?[^,;]+", value)
    return (cuts := _as_patterns(value)) and tuple(cut.strip() for cut in cuts)


def _as_place(value: Any) -> Any:
    """Accept `lat;lon` too, since a value in Kedro's --params cannot contain a comma."""
    return _as_patterns(value.split(";") if isinstance(value, str) and value else value)


def _with_named_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): kind for name, kind in value.items()}
    return {} if value is None else value


Name = Annotated[str | None, BeforeValidator(_as_name)]
Patterns = Annotated[tuple[str, ...] | None, BeforeValidator(_as_patterns)]
"""Column names or glob patterns. A string that names no column may be a comma-separated list."""


class ColumnOptions(Options):
    """The options that say what each column is for, such as the key, labels and groups."""

    key: Annotated[Name, INHERITED, Flag("The column that names each row.", "COL")] = None
    labels: Annotated[
        Patterns, Flag("What to stratify on. Default: label, target, tags or flags.", "COLS")
    ] = None
    """The label columns. None guesses them from column names and yes/no columns.

    An empty list means no labels.
    """
    groups: Annotated[
        Patterns,
        INHERITED,
        Flag(
            "Rows that share a value here stay together; a+b share their values. "
            "Default: those that the data shows. '' for none.",
            "COLS",
        ),
    ] = None
    group_patterns: Annotated[
        dict[str, str],
        BeforeValidator(_with_named_keys),
        INHERITED,
        Flag(
            "Rows stay together if the pattern's first capture is the same.",
            "COL=REGEX",
            "pairs with = in the value",
            name="--group-pattern",
        ),
    ] = Field(default_factory=dict)
    features: Annotated[
        Patterns,
        Flag("What else to balance. Default: all but ids and free text. '' for none.", "COLS"),
    ] = None
    ignore: Annotated[Patterns, Flag("Columns to carry along and not look at.", "COLS")] = None
    subset_column: Annotated[
        Name,
        INHERITED,
        Flag("The column that names a row's subset: the split to audit, or rows to pin.", "COL"),
    ] = None
    time: Annotated[
        Name, INHERITED, Flag("Dates or numbers: the subsets follow each other.", "COL")
    ] = None
    cuts: Annotated[
        tuple[str, ...] | None,
        BeforeValidator(_as_cuts),
        INHERITED,
        Flag("With --time: where each later subset begins.", "TIMES"),
    ] = None
    place: Annotated[
        tuple[str, ...] | None,
        BeforeValidator(_as_place),
        INHERITED,
        Flag("Coordinates: whole blocks go to one subset.", "LAT,LON"),
    ] = None
    block: Annotated[
        Length, INHERITED, Flag("With --place: a block's side, as in 5km.", "LENGTH")
    ] = None
    """The width of a block in a split by place. None chooses it from the data."""
    gap: Annotated[
        Length,
        INHERITED,
        Flag("Set aside the rows this near a hold-out, as in 7d or 1km.", "LENGTH"),
    ] = None
    kinds: Annotated[
        dict[str, Kind],
        BeforeValidator(_with_named_keys),
        Flag(
            "Read a column as flag, soft, count, number, date, category or tags.",
            "COL=KIND",
            "pairs",
            name="--kind",
        ),
    ] = Field(default_factory=dict)
    tag_separator: str | None = Field(default=None, min_length=1)
    """What divides the tags in a label cell. None tries bar, semicolon, comma and space."""
    identical_rows: Literal["auto", "together", "apart"] = "auto"
    """Whether rows that are identical but for their key must go to the same subset.

    `auto` keeps them together unless they seem to repeat by chance.
    """
    near_copies: Annotated[
        Literal["auto", "together", "apart"],
        INHERITED,
        Flag(
            "auto links nearly equal texts and images; together at any cost; apart never.", "RULE"
        ),
    ] = "auto"
    similarity: Annotated[
        float, INHERITED, Flag("How alike near-copy texts are. Default: 0.7.", "X", "float")
    ] = Field(default=TEXT_SIMILARITY, gt=0, le=1)
    """Two texts are near copies if the Jaccard index of their character 5-grams is at least this.
    """
    embeddings: Annotated[
        Name, INHERITED, Flag("Rows with close vectors here stay together.", "COL")
    ] = None
    embedding_similarity: Annotated[
        float, INHERITED, Flag("Their cosine. Default: 0.95.", "X", "float")
    ] = Field(default=EMBEDDING_SIMILARITY, gt=0, le=1)
    images: Annotated[
        Name,
        INHERITED,
        Flag(
            "Image paths, URLs or bytes, whose copies stay together. Default: those at hand.", "COL"
        ),
    ] = None
    """The column of images to compare. None detects it, and '' compares no images."""
    day_first: bool | None = None
    """Whether 03/04/2024 is in April. None infers it from an unambiguous date in the column."""
