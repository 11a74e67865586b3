"""One module per format, each with `read(file)` and `write(file, targets)`."""

from importlib import import_module
from types import ModuleType

from evensplit.inputs.storage import StoredFile, suffix_of
from evensplit.inputs.tables.formats.json_text import is_array
from evensplit.options.reading import FormatName, ReadOptions

_BY_SUFFIX: dict[str, FormatName] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
}
OPEN_SUFFIXES: dict[str, FormatName | None] = {
    ".json": "coco",
    ".txt": "csv",
    ".dat": "csv",
    ".data": "csv",
    "": None,
}
"""Suffixes that may or may not mean a table, each with the format assumed if none is set."""

ADVICE = (
    "The formats are .csv, .tsv, .parquet, .jsonl, .xlsx and .json (records or COCO). "
    "For a file with the suffix .json, .txt, .dat, .data or none, name one: "
    "--set load_args.format=csv."
)
_MODULES = {"csv": "delimited", "jsonl": "json_lines", "json": "json_records"}


def format_of(name: str, options: ReadOptions) -> FormatName | None:
    """Return a file's table format by its suffix, or None. `options` may settle an unclear one."""
    suffix = suffix_of(name)
    if suffix in OPEN_SUFFIXES:
        return options.format or OPEN_SUFFIXES[suffix]
    return _BY_SUFFIX.get(suffix)


def as_written(name: str, options: ReadOptions) -> ReadOptions:
    """Return the `options` that read the output file `name`: a JSON document is always UTF-8."""
    is_document = format_of(name, options) in ("coco", "json")
    return options.model_copy(update={"encoding": "utf-8"}) if is_document else options


def holds_records(file: StoredFile) -> bool:
    """Whether the file is a .json that starts with `[`, and so holds records rather than COCO.

    Always False if the user set the format.
    """
    return suffix_of(file.name) == ".json" and not file.options.format and is_array(file)


def module_for(file: StoredFile) -> ModuleType:
    """The module for a file's format. It is imported on first use, to keep start-up short."""
    if not (name := format_of(file.name, file.options)):
        raise file.refusal(f"this is not a known kind of table. {ADVICE}")
    if holds_records(file):
        name = "json"
    return import_module(f"{__name__}.{_MODULES.get(name, name)}")
