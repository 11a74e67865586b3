"""Tells prose from ids, codes, tags and file names.

Each cell is judged alone, and a column by the share of its cells that are prose. So the verdict
does not depend on how the rows are partitioned.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.model.buffers import bytes_and_offsets, matches, to_numpy
from evensplit.model.column_names import words_of
from evensplit.model.file_suffixes import FILE_SUFFIX
from evensplit.model.sentences import STOP, THREE_WORDS, TWO_WORDS

SHORT, WORDS, SENTENCE = range(3)
"""What a cell looks like: not prose, a few words, or a sentence."""

_PROSE_SHARE = 0.25
"""The share of the rows that must be prose for a column to be free text.

Lower also searches columns of names, codes or occasional remarks for copies.
"""
_CATEGORY_ROWS, _FEWEST_TEXTS = 5, 10
"""A text column with over 5 rows per distinct text is a category, and not free text.

The exception is one with 10 or more texts that are mostly sentences. More rows, or fewer texts,
treat more categories as free text, whose copies are kept together.
"""
_LEAST_BYTES, _SENTENCE_BYTES = 12, 60
"""The shortest cell that can be prose, and the length from which it counts as a sentence.

Lower finds copies of shorter texts, and also links names and codes that are only alike.
"""
_FIRST_OF_THREE_BYTES = 0xE0
"""UTF-8 bytes from here up begin the characters of scripts without spaces, such as Chinese."""

_FILE = r"^[^\n]{1,250}" + FILE_SUFFIX
_SENTENCE = STOP + r"|\S \S+(?: \p{Ll}\S*){4}|(?:\p{Ll}\S* ){4}\S+ \S"
_COMMON_WORD = r"\s\p{Ll}|\p{Lo}"
"""Matches a word that has no capital, which names and addresses lack."""
_TEXT_NAMES = {
    *("text", "sentence", "premise", "hypothesis", "question", "query", "prompt", "instruction"),
    *("context", "passage", "document", "review", "tweet", "message", "utterance", "caption"),
    *("headline", "token", "conversation"),
}
_OTHER_NAMES = {
    *("tag", "keyword", "genre", "category", "categorie", "type", "name", "author", "addres"),
    *("id", "path", "url", "agent"),
}


def is_free_text(forms: NDArray[np.int8], n_texts: int) -> bool:
    """Whether a column is free text, and not ids or categories.

    `forms` marks each cell as `SHORT` (not prose), `WORDS` or `SENTENCE`, and `n_texts` counts the
    distinct prose cells.
    """
    n_prose = np.count_nonzero(forms)
    if n_prose < max(1, _PROSE_SHARE * len(forms)):
        return False
    are_sentences = 2 * np.count_nonzero(forms == SENTENCE) > n_prose
    return bool(n_prose <= _CATEGORY_ROWS * n_texts or (are_sentences and n_texts >= _FEWEST_TEXTS))


def may_hold_prose(texts: pa.Array) -> bool:
    """Whether any cell could be prose: a fast check on raw bytes that rules out ids and codes."""
    content, offsets = bytes_and_offsets(texts)
    content = content[offsets[0] : offsets[-1]]
    if np.diff(offsets).max(initial=0) < _LEAST_BYTES:
        return False
    return bool(content.min() <= ord(" ") or content.max() >= _FIRST_OF_THREE_BYTES)


def forms_of(texts: pa.Array, name: str) -> NDArray[np.int8]:
    """Classify each cell as `SHORT`, `WORDS` or `SENTENCE`.

    The test is looser for a column with a name such as `text`, and stricter for one such as
    `author`.
    """
    forms = np.full(len(texts), SHORT, np.int8)
    if not may_hold_prose(texts):
        return forms
    noun, lengths = _last_word(name), to_numpy(pc.binary_length(texts))
    is_text, is_long = noun in _TEXT_NAMES, lengths >= _SENTENCE_BYTES
    is_prose = (lengths >= _LEAST_BYTES) & matches(texts, TWO_WORDS if is_text else THREE_WORDS)
    if not is_prose.any():
        return forms
    is_prose &= ~matches(texts, _FILE)
    if noun in _OTHER_NAMES:
        is_prose &= is_long & matches(texts, STOP)
    elif not is_text and noun != "title":
        is_prose &= is_long | matches(texts, _COMMON_WORD)
    forms[is_prose] = SENTENCE
    if not is_text:
        in_doubt = is_prose & ~is_long
        forms[in_doubt] = np.where(matches(texts.filter(in_doubt), _SENTENCE), SENTENCE, WORDS)
    return forms


def _last_word(name: str) -> str:
    """A name's last word, lower case and singular: `sentence` for `userSentences_2`."""
    nouns = [word for word in words_of(name) if len(word) > 1 and not word.isdigit()]
    return nouns[-1].removesuffix("s") if nouns else ""
