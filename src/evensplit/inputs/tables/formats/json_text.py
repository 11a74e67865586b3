"""Reads and parses files that are one JSON document: COCO, or an array of records."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from evensplit.errors import InputError
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.file_limits import MAX_NESTING
from evensplit.inputs.tables.lines import STREAM_ERRORS, encoding_of, undecodable
from evensplit.inputs.tables.values import parse_json

_LARGEST_METADATA = 1 << 20
"""A larger JSON file is assumed to be data, not metadata. Higher parses more files twice."""
_SPACE_AND_BYTE_ORDER_MARKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
_HEAD = 4096
"""The bytes read to find a file's first character. More skips longer leading white space."""


def is_array(file: StoredFile) -> bool:
    """Whether the file starts with `[`. False if it cannot be opened: its reader reports that."""
    with suppress(InputError, *STREAM_ERRORS), file.open() as stream:
        return stream.read(_HEAD).lstrip(_SPACE_AND_BYTE_ORDER_MARKS).startswith(b"[")
    return False


def is_other_json(file: StoredFile, is_table: Callable[[Any], bool]) -> bool:
    """Whether `is_table` rejects the parsed content of a JSON file.

    Returns False, with no such check, if the file is large or cannot be parsed.
    """
    with suppress(InputError):
        return file.size <= _LARGEST_METADATA and not is_table(parse_document(file))
    return False


def read_text(file: StoredFile) -> str:
    with file.open() as stream, file.refusing(*STREAM_ERRORS):
        data = stream.read()
    try:
        return data.decode(encoding_of(file))
    except UnicodeError:
        raise undecodable(file) from None


def parse_document(file: StoredFile) -> Any:
    text = read_text(file)
    try:
        return parse_json(text)
    except ValueError as error:
        raise file.refusal(
            f"the file is truncated, is not JSON, or is nested more than {MAX_NESTING} deep "
            f"({error}). If it has an object on each line, use --set load_args.format=jsonl."
        ) from None
