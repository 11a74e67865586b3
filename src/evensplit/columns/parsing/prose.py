"""Tells prose from ids, codes, tags and file names, and sketches it.

Each cell is judged alone, and a column by the share of its cells that are prose. So the verdict
does not depend on how the rows are partitioned. Kernels are imported only for free text.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import message_text
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, bytes_and_offsets, codes_of, matches, plain, to_numpy
from evensplit.model.column_names import words_of
from evensplit.model.file_suffixes import FILE_SUFFIX
from evensplit.model.sentences import STOP, THREE_WORDS, TWO_WORDS

SHORT, WORDS, SENTENCE = range(3)
"""A cell's form. A name or a category may be several words too, but seldom a sentence."""

_PROSE_SHARE = 0.25
"""Of the rows. A column with less holds names, codes or occasional remarks."""
_CATEGORY_ROWS, _FEWEST_TEXTS = 5, 10
"""With more rows to a text a column is a category, unless it has that many, mostly sentences."""
_SURELY_OTHER_SHARE, _FEW_ROWS = 0.05, 1000
"""A large partition with so little prose keeps only that, and not its millions of names."""
_LEAST_BYTES, _SENTENCE_BYTES = 12, 60
_FIRST_OF_THREE_BYTES = 0xE0

_FILE = r"^[^\n]{1,250}" + FILE_SUFFIX
_SENTENCE = STOP + r"|\S \S+(?: \p{Ll}\S*){4}|(?:\p{Ll}\S* ){4}\S+ \S"
_COMMON_WORD = r"\s\p{Ll}|\p{Lo}"
"""Names and addresses have none, as each of their words begins with a capital."""
_TEXT_NAMES = {
    *("text", "sentence", "premise", "hypothesis", "question", "query", "prompt", "instruction"),
    *("context", "passage", "document", "review", "tweet", "message", "utterance", "caption"),
    *("headline", "token", "conversation"),
}
_OTHER_NAMES = {
    *("tag", "keyword", "genre", "category", "categorie", "type", "name", "author", "addres"),
    *("id", "path", "url", "agent"),
}


def sketch_prose(cells: pa.Array, name: str) -> pa.DictionaryArray | None:
    """A partition's distinct texts, as sketches with their `form`. None if it has no text.

    Where they do not look like free text they stay plain, in case other partitions tip the scale.
    """
    is_coded = pa.types.is_dictionary(cells.type)
    if (texts := cells if is_coded else message_text(cells)) is None:
        return None
    is_small = len(texts) <= _FEW_ROWS
    if not (is_small or _may_hold_prose(texts.dictionary if is_coded else texts)):
        return None
    encoded = texts.dictionary_encode()
    forms = _forms(encoded.dictionary, name)
    of_rows = _per_row(forms, encoded)
    if is_free_text(of_rows, int(np.count_nonzero(forms))):
        return _sketched(encoded, forms)
    if is_small or np.count_nonzero(of_rows) >= _SURELY_OTHER_SHARE * len(texts):
        return encoded
    if not forms.any():
        return None
    return pc.if_else(of_rows != SHORT, encoded.dictionary_decode(), None).dictionary_encode()


def join_prose(pieces: Sequence[pa.Array], name: str) -> list[pa.DictionaryArray]:
    """The sketches of a whole column in one piece, or in none if it is surely not free text."""
    coded = [one.cast(TEXT).dictionary_encode() if one.type == pa.null() else one for one in pieces]
    forms = [
        to_numpy(one.dictionary.field("form"))
        if _is_sketched(one)
        else _forms(plain(one.dictionary), name)
        for one in coded
    ]
    most_texts = sum(map(np.count_nonzero, forms))
    if not is_free_text(np.concatenate(list(map(_per_row, forms, coded))), most_texts):
        return []
    coded = list(map(_sketched, coded, forms))
    if len(coded) == 1:
        return coded
    starts = np.cumsum([0, *map(len, forms[:-1])], dtype=np.int32)
    codes = pa.concat_arrays(list(map(pc.add, (one.indices for one in coded), starts)))
    sketches = pa.concat_arrays([one.dictionary for one in coded])
    return [pa.DictionaryArray.from_arrays(codes, sketches)]


def is_free_text(forms: NDArray[np.int8], n_texts: int) -> bool:
    """From each row's form, and the number of distinct texts in prose. More never make it false."""
    n_prose = np.count_nonzero(forms)
    if n_prose < max(1, _PROSE_SHARE * len(forms)):
        return False
    are_sentences = 2 * np.count_nonzero(forms == SENTENCE) > n_prose
    return bool(n_prose <= _CATEGORY_ROWS * n_texts or (are_sentences and n_texts >= _FEWEST_TEXTS))


def _per_row(forms: NDArray[np.int8], encoded: pa.DictionaryArray) -> NDArray[np.int8]:
    return np.append(forms, np.int8(SHORT))[codes_of(encoded)]


def _may_hold_prose(texts: pa.Array) -> bool:
    """Rules out ids and codes at the speed of memory."""
    content, offsets = bytes_and_offsets(texts)
    content = content[offsets[0] : offsets[-1]]
    if np.diff(offsets).max(initial=0) < _LEAST_BYTES:
        return False
    return bool(content.min() <= ord(" ") or content.max() >= _FIRST_OF_THREE_BYTES)


def _forms(texts: pa.Array, name: str) -> NDArray[np.int8]:
    """The last word of the column's name gives the benefit of the doubt, or takes it away."""
    forms = np.full(len(texts), SHORT, np.int8)
    if not _may_hold_prose(texts):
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
    """In lower case and without a final s: `sentence` for `userSentences_2` or `sentence_a`."""
    nouns = [word for word in words_of(name) if len(word) > 1 and not word.isdigit()]
    return nouns[-1].removesuffix("s") if nouns else ""


def _sketched(encoded: pa.DictionaryArray, forms: NDArray[np.int8]) -> pa.DictionaryArray:
    from evensplit.links.text.sketches import sketch

    if _is_sketched(encoded):
        return encoded
    texts, is_blank = encoded.dictionary, forms == SHORT
    is_blank[is_blank] = are_missing(texts.filter(is_blank))
    sketches = sketch(pc.if_else(is_blank, None, texts) if is_blank.any() else texts)
    fields = {name: plain(sketches[name]) for name in sketches.column_names} | {"form": forms}
    distinct = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.DictionaryArray.from_arrays(encoded.indices.cast(pa.int32()), distinct)


def _is_sketched(encoded: pa.DictionaryArray) -> bool:
    return bool(pa.types.is_struct(encoded.type.value_type))
