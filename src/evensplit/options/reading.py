"""How to read the input files: the catalog's `load_args`, under the names that pandas uses."""

import io
import operator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from evensplit.options.validated import Options

FormatName = Literal["csv", "parquet", "jsonl", "json", "xlsx", "coco"]


def _known_encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding. Try 'utf-8' or 'cp1252'.") from None


def _one_character(text: str) -> str:
    character = "\t" if text == "\\t" else text
    if len(character) != 1 or not character.isascii() or character in "\r\n\0":
        raise ValueError(f"{text!r} must be one ASCII character, such as ';' or '\\t'.")
    return character


def _not_a_flag(value: Any) -> Any:
    # Spark's `header: true` would otherwise count as 1, and cost the first row.
    if isinstance(value, bool):
        raise ValueError("give a row number, from 0 for the first row, or null for no header.")
    return value


def _as_names(value: Any) -> Any:
    """Accept column names as one comma-separated string, or as a list that may hold numbers."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    return list(map(str, value)) if isinstance(value, list) else value


Character = Annotated[str, AfterValidator(_one_character)]


class ReadOptions(Options):
    format: FormatName | None = None
    """The format of files whose suffix leaves it open: .json, .txt, .dat, .data or none."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text encoding. None detects UTF-8, UTF-16, UTF-32 and Windows-1252."""
    sep: Character | None = None
    """The delimiter. None detects commas, semicolons, tabs and bars."""
    quotechar: Annotated[Character | None, BeforeValidator(lambda text: text or None)] = '"'
    """The quote character. None takes quotes as ordinary text."""
    escapechar: Character | None = None
    """The character that makes the next one literal, such as the backslash that Spark writes."""
    skiprows: NonNegativeInt = 0
    """Lines to skip at the top."""
    header: Annotated[NonNegativeInt | Literal["infer"] | None, BeforeValidator(_not_a_flag)] = (
        "infer"
    )
    """The header's row after `skiprows`, from 0 and not counting blank rows. None if absent."""
    names: Annotated[tuple[str, ...] | None, BeforeValidator(_as_names)] = None
    """Column names for a file with no header. With `header`, they replace the file's own."""
    sheet_name: str | NonNegativeInt | None = None
    """A sheet's name, or its position from 0. None takes the only sheet that has cells."""
    folders: Literal["classes", "samples"] | None = None
    """Whether folders that repeat the same file names are classes or samples. None infers it."""
    prefix: Annotated[str, Field(pattern=r"^[\w-]*$", exclude_if=operator.not_)] = ""
    """A prefix for output file names: with `from_`, test.csv's rows go to train/from_test.csv."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        marks = [mark for mark in (self.sep, self.quotechar, self.escapechar) if mark]
        if len(set(marks)) < len(marks):
            raise ValueError("sep, quotechar and escapechar must all differ.")
        if self.names is not None and not (self.names and all(map(str.strip, self.names))):
            raise ValueError("names must have a name for every column.")
        return self

    def for_outputs(self) -> Self:
        """These options, adapted to read the output files: one sheet, header in the first row."""
        return self.model_copy(
            update={"skiprows": 0, "header": 0, "names": None, "sheet_name": None}
        )
