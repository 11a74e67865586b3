"""Reads text as categories, and recognises columns that are ids or free text instead."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.inference.number_kinds import is_whole, present, tally
from evensplit.columns.parsing.keys import as_text
from evensplit.columns.parsing.stacked import MAX_CATEGORIES, Texts, has_long_cell, id_or_text
from evensplit.inputs.text_numbers import MAX_DIGITS, are_missing, plain_numbers
from evensplit.model.buffers import TEXT, codes_of, matches, to_numpy
from evensplit.model.column_names import snake_case, words_of
from evensplit.model.file_suffixes import FILE_SUFFIX
from evensplit.model.sentences import MANY_WORDS, SENTENCE

_NUMBERED = "row|record|item|image|img|file|sample|subject|patient|user|customer"
_ID_WORDS = {"id", "ids", "uuid", "guid", "idx"}
_ID_NAME = re.compile(
    rf"(?:{_NUMBERED})_?(?:id|no|nr|num|number)|index|row|unnamed_\d+|index_level_\d+"
)
ADDRESS = r"(?i)^(?:[a-z][a-z0-9+]*://|www\.)|" + FILE_SUFFIX
_OTHER_WIDTH = "[\uff01-\uffee]"
_FEW = 10
"""A column with up to this many values is a category even if they seldom repeat.

Higher balances more columns of tiny tables, and takes more ids for categories.
"""


def name_categories(texts: Texts) -> tuple[NDArray[np.int32], list[str]]:
    """Encode text as categories: each row's code, and the sorted category names.

    Spellings that differ only in case or width are mostly merged, under the commonest one.
    """
    spellings = texts.distinct
    folded = fold_categories(spellings)
    category_of, lower = codes_of(folded.dictionary_encode()), pc.utf8_lower(folded)
    choices = pa.table({"lower": lower, "rarity": -texts.sizes(), "spelling": spellings})
    ranked = to_numpy(pc.sort_indices(choices, [(by, "ascending") for by in choices.column_names]))
    _, firsts = np.unique(category_of[ranked], return_index=True)
    chosen = ranked[np.sort(firsts)]
    place = np.argsort(category_of[chosen]).astype(np.int32)
    return texts.spread(place[category_of], -1), spellings.take(chosen).to_pylist()


def fold_categories(spellings: pa.Array) -> pa.Array:
    """Normalise category names, so that different spellings of one category compare equal.

    Letter case is ignored from three characters up. Shorter codes, such as a and A, may rely on it.
    Full-width letters and half-width kana count as the ordinary ones.
    """
    if (is_wide := matches(spellings, _OTHER_WIDTH)).any():
        spellings = pc.if_else(is_wide, pc.utf8_normalize(spellings, "NFKC"), spellings)
    return pc.if_else(pc.less(pc.utf8_length(spellings), 3), spellings, pc.utf8_lower(spellings))


def feature_texts(texts: Texts) -> Texts:
    """Normalise a text feature: trim it, treat NA and the like as missing, and merge 7 with 7.0."""
    texts = texts.trimmed()
    numbers = pa.array(plain_numbers(texts.distinct), from_pandas=True)
    spellings = pc.coalesce(as_text(numbers), texts.distinct)
    return texts.recoded(pc.if_else(are_missing(spellings), pa.scalar(None, TEXT), spellings))


def why_not_categories(name: str, texts: Texts) -> str | None:
    """`id` or `text` if the column is ids or free text, or None if it can be a category."""
    if len(texts.distinct) > MAX_CATEGORIES or has_long_cell(texts.distinct):
        return id_or_text(texts.distinct)
    values = feature_texts(texts)
    if len(values.distinct) < 2:
        return None
    if has_id_name(name) or matches(values.distinct, ADDRESS).mean() > 0.5:
        return "id"
    if seldom_repeat(values) or are_sentences(values.distinct):
        return id_or_text(texts.distinct)
    return None


def has_id_name(name: str) -> bool:
    return bool(_ID_WORDS.intersection(words_of(name)) or _ID_NAME.fullmatch(snake_case(name)))


def are_sentences(texts: pa.Array) -> bool:
    return bool(matches(texts, SENTENCE).mean() > 0.5)


def are_prose(distinct: pa.Array) -> bool:
    """Whether the values are mostly sentences, and too many to be a survey's fixed answers."""
    some = distinct[:MAX_CATEGORIES]
    return len(some) > 2 * _FEW and bool(matches(some, f"{SENTENCE}|{MANY_WORDS}").mean() > 0.5)


def seldom_repeat(texts: Texts) -> bool:
    n_values, n_cells = len(texts.distinct), int(np.count_nonzero(texts.codes >= 0))
    return n_values == n_cells > 1 or n_values > min(max(n_cells / 2, _FEW), MAX_CATEGORIES)


def are_id_numbers(name: str, numbers: NDArray) -> bool:
    """Whether the numbers are integer ids: named like user_id, row numbers, or huge."""
    if not (is_whole(present(numbers[:64])) and is_whole(known := present(numbers))):
        return False
    if has_id_name(name):
        return True
    low, high = int(known.min()), int(known.max())
    counts_rows = len(known) >= _FEW and len(known) <= high - low + 1 <= 2 * len(known)
    if not counts_rows and max(-low, high) < 10**MAX_DIGITS:
        return False
    return not counts_rows or bool(tally(known).sizes.max() == 1)
