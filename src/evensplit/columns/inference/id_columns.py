"""Recognises id columns by their names, or by what their values look like."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evensplit.columns.inference.categories import ADDRESS
from evensplit.columns.inference.label_names import suggests_label
from evensplit.columns.inference.number_kinds import is_whole, present
from evensplit.columns.parsing.group_cells import encode_group, holds_lists, is_flat_list
from evensplit.columns.parsing.stacked import has_long_cell
from evensplit.inputs.text_numbers import plain_numbers
from evensplit.model.buffers import TEXT, matches
from evensplit.model.column_names import TIMESTAMP_WORDS, snake_case
from evensplit.model.sentences import MANY_WORDS

_PEOPLE = (
    "patient|subject|subj|participant|speaker|user|author|writer|reviewer|customer|client|person|"
    "student|player|individual|respondent|employee"
)
_SOURCES = "household|video|recording|slide|lesion|conversation|dialogue|document"
_AMBIGUOUS = "subject|session|scene|group|case|study|clip"
"""Names that mean an id only if the values have digits: a subject may also be physics."""
_ENTITY = f"(?:{_PEOPLE}|{_SOURCES}|{_AMBIGUOUS})"
_ID = "(?:id|uid|uuid|guid)"
_SUFFIX = f"(?:{_ID}|idx|index|no|nr|nbr|num|number|name|key|code|hash)"

_ENTITY_NAME = re.compile(rf"{_ENTITY}|(?:.+_)?{_ENTITY}_?{_SUFFIX}|{_ID}_{_ENTITY}")
_PERSON_NAME = re.compile(rf"(?:.+_)?(?:{_PEOPLE})(?:_?{_SUFFIX})?|{_ID}_(?:{_PEOPLE})")
_LIST_NAME = re.compile(rf"(?:co_?)?{_ENTITY}(?:s|_ids|_names)")
_ID_NAME = re.compile(
    rf"(?:.+_)?{_ID}|{_ID}_\D.*|(?:[pqsu]|movie|visit|encounter|item|product|query|image)id"
)
_SERIAL_NAME = re.compile(
    r"(?:row|record|sample|example|instance|obs|item|image|img|file)_?(?:id|idx|no|nr|num|number)|id"
)
_POSITION_NAME = re.compile(r"|idx|index|row|unnamed_\d+|index_level_\d+|level_0")
_TIMES = "|".join(TIMESTAMP_WORDS) + "|time|hour|day|week|month|year|season|frame|step|turn"
_KINDS = (
    "class|label|target|cat|category|type|kind|status|state|country|region|city|zone|language|lang|"
    "gender|race|genre|topic|tag|colou?r|level|grade|license|fold|split|cluster|code|zip|age|"
    f"token|position|{_TIMES}"
)
_KIND_NAME = re.compile(rf"(?:.+_)?(?:{_KINDS})(?:_?{_SUFFIX})?|{_ID}_(?:{_KINDS})")
_TIME_NAME = re.compile(rf"(?:.+_)?(?:{_TIMES})(?:_?{_SUFFIX}|_of_.+)?")
_SIDE = re.compile(r"^(?:from|to|src|dst|left|right)_|_(?:[ab]|left|right)(?=_|$)|_[12](?=_|$)")

_RANDOM_ID = r"(?i)^(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})$"
_EMAIL = r"^[^@\s]+@[^@\s]+\.\pL+$"
_NUMBERED = rf"(?i)^(?:{_ENTITY}[-_ ]?\d+|\pL{{1,12}}[-_]?\d{{3,}})$"
_MOST = 0.8
"""The share of values that must look like ids. Lower tolerates dirtier columns, and errs more."""
HEAD = 256
"""How many of a partition's first cells are checked for looking like ids. More is slower."""
FEW_PEOPLE, FEW, FEW_IN_A_LONG_TABLE = 4, 20, 100
"""The most distinct values at which an id-like column is still a category, not a group.

Higher misses the leaks of a few people or sites. Lower keeps ordinary categories whole.
"""


@lru_cache(maxsize=1024)
def stem_of(name: str) -> str:
    """A column's name without the marker of its side in a pair: `qid` for `qid1` and `qid2`."""
    return _SIDE.sub("", snake_case(name))


def may_hold_ids(name: str, cells: pa.Array) -> bool:
    """Whether a column may hold ids, judging by its name or its first cells."""
    if suggests_label(name) or names_kind(name):
        return False
    kind, is_named = cells.type, is_named_like_id(name)
    if is_flat_list(kind):
        return is_named and names_entity(name)
    if kind != TEXT:
        return is_named and (pa.types.is_integer(kind) or pa.types.is_floating(kind))
    head = (cells.drop_null() if cells.null_count else cells)[:HEAD]
    return is_named or (bool(np.isnan(plain_numbers(head)).any()) and _look_like_ids(head))


def names_kind(name: str) -> bool:
    """Whether the name suggests a category, such as `country` or `category_id`."""
    return bool(_KIND_NAME.fullmatch(stem_of(name)))


def names_time(name: str) -> bool:
    """Whether the name suggests a timestamp, or a step in time such as `week` or `frame_no`."""
    return bool(_TIME_NAME.fullmatch(stem_of(name)))


@lru_cache(maxsize=1024)
def is_named_like_id(name: str) -> bool:
    names = (_ENTITY_NAME, _LIST_NAME, _ID_NAME, _SERIAL_NAME, _POSITION_NAME)
    return any(pattern.fullmatch(stem_of(name)) for pattern in names)


def names_entity(name: str) -> bool:
    """Whether the name suggests an entity that can have several rows, such as a patient."""
    return bool(_ENTITY_NAME.fullmatch(stem_of(name)) or _LIST_NAME.fullmatch(stem_of(name)))


def names_position(name: str) -> bool:
    return bool(_POSITION_NAME.fullmatch(snake_case(name)))


def names_serial(name: str) -> bool:
    """Whether the name suggests a row number that may restart, such as `id` or `Sample Number`."""
    return bool(_SERIAL_NAME.fullmatch(snake_case(name)))


def are_addresses(values: pa.Array) -> bool:
    return bool(len(values)) and bool(matches(values, ADDRESS).mean() > _MOST)


def are_ids(name: str, values: pa.Array) -> bool:
    """Whether sampled values are ids: they look like ids, or they fit a name that suggests it."""
    stem = stem_of(name)
    if not len(values) or _look_like_ids(values):
        return bool(len(values))
    if holds_lists(values) or _LIST_NAME.fullmatch(stem):
        return holds_lists(values) and names_entity(name)
    if has_long_cell(values) or not is_whole(present(plain_numbers(values))):
        return False
    if matches(values, r"^\d{4}-\d\d-\d\d(?:$|[ T]\d\d:)|" + MANY_WORDS).mean() > 0.5:
        return False  # Dates, or sentences.
    if re.fullmatch(_AMBIGUOUS, stem):
        return bool(matches(values, r"\p{Nd}").mean() > _MOST)
    return is_named_like_id(name)


def first_values(cells: pa.ChunkedArray | list[pa.Array]) -> pa.Array:
    """The distinct values, as text, among the first `HEAD` non-null cells of each array."""
    heads = [encode_group(piece.drop_null()[:HEAD]).dictionary for piece in cells]
    return pa.chunked_array(heads, TEXT).unique()


def are_few(name: str, n_values: int, n_rows: int) -> bool:
    """Whether an id-like column has so few distinct values that it is a category, not a group.

    The limit is lowest if its `name` suggests people, such as `patient`.
    """
    if n_values > 2 and n_values * 4 >= n_rows:
        return False
    if _PERSON_NAME.fullmatch(stem_of(name)):
        return n_values <= FEW_PEOPLE
    if names_entity(name):
        return n_values <= FEW
    return n_values <= max(FEW, min(FEW_IN_A_LONG_TABLE, n_rows // 100))


def _look_like_ids(values: pa.Array) -> bool:
    """Whether the values are file names, URLs, emails, hashes or prefixed numbers such as P0042."""
    if not len(values) or (has_long_cell(values[:8]) and not are_addresses(values)):
        return False
    if matches(values, f"{ADDRESS}|{_EMAIL}").mean() > _MOST:
        return True
    is_random = matches(values, _RANDOM_ID)
    if is_random.any() and (is_random & matches(values, "(?i)[a-f].*[a-f]")).mean() > _MOST:
        return True
    if (is_numbered := matches(values, _NUMBERED)).mean() <= _MOST:
        return False
    prefixes = pc.utf8_rtrim(values.filter(is_numbered), "0123456789-_ ").unique().to_pylist()
    return len(prefixes) == 1 and not re.fullmatch(_KINDS, prefixes[0].lower())
