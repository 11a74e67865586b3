"""Tells prose from ids, codes, tags and file names, and sketches it.

Each cell is judged alone, and a column by the share of its cells that are prose. So the verdict
does not depend on how the rows are partitioned. Kernels are imported only once prose is seen.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.sketching.messages import message_text
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, bytes_and_offsets, codes_of, matches, to_numpy

SHORT, WORDS, SENTENCE = range(3)
"""A cell's form. A name or a category may be several words too, but seldom a sentence."""

_PROSE_SHARE = 0.25
"""Of the rows. A column with less holds names, codes or occasional remarks."""
_SURELY_OTHER_SHARE, _FEW_ROWS = 0.05, 1000
"""A large partition with so little prose keeps only that, and not its millions of names."""
_LEAST_BYTES, _SENTENCE_BYTES = 12, 60
_FIRST_OF_THREE_BYTES = 0xE0

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_THREE_WORDS = rf"[\pL\pM] +\pL[^\s,;|]* +\pL|[{_UNSPACED}]{{6}}"
_TWO_WORDS = rf"[\pL\pM]\S*\s+\S|\s\pL|[{_UNSPACED}]{{4}}"
_FILE = r"(?i)^[^\n]{1,250}\.(?:jpe?g|png|tiff?|bmp|gif|webp|dcm|wav|mp[34]|flac|npy|txt|pdf)$"
_STOP = "[.!?\u3002\uff01\uff1f\u061f\u0964][\"')\u201d]?\\s*$"
_TEXT_NAMES = {
    *("text", "sentence", "premise", "hypothesis", "question", "query", "prompt", "instruction"),
    *("context", "passage", "document", "review", "tweet", "message", "utterance", "caption"),
    *("headline", "token", "conversation"),
}
_OTHER_NAMES = {"tag", "keyword", "genre", "category", "categorie", "name", "addres"}
_OTHER_NAMES |= {"path", "url", "agent", "author", "id", "type"}


def sketch_prose(cells: pa.Array, name: str) -> pa.DictionaryArray | None:
    """A partition's distinct texts, as sketches with their `form`. None if it has no text.

    A small partition without prose keeps its plain texts, as other partitions may have prose.
    """
    texts = cells if pa.types.is_dictionary(cells.type) else message_text(cells)
    if texts is None:
        return None
    is_small, is_coded = len(texts) <= _FEW_ROWS, pa.types.is_dictionary(texts.type)
    if not (is_small or _may_hold_prose(texts.dictionary if is_coded else texts)):
        return None
    encoded = texts.dictionary_encode()
    forms = _forms(encoded.dictionary, name)
    if not forms.any():
        return encoded if is_small else None
    is_prose = np.append(forms, SHORT)[codes_of(encoded)] != SHORT
    if not is_small and is_prose.mean() < _SURELY_OTHER_SHARE:
        encoded = pc.if_else(is_prose, encoded.dictionary_decode(), None).dictionary_encode()
        forms = _forms(encoded.dictionary, name)
    return _sketched(encoded, forms)


def join_prose(pieces: Sequence[pa.Array]) -> list[pa.DictionaryArray]:
    """The sketches of a whole column in one piece, or in none if too few of its cells are prose."""
    if sum(map(_count_prose, pieces)) < _PROSE_SHARE * sum(map(len, pieces)):
        return []
    pieces = [piece if _is_sketched(piece) else _sketched_as_short(piece) for piece in pieces]
    if len(pieces) == 1:
        return list(pieces)
    starts = np.cumsum([0, *(len(piece.dictionary) for piece in pieces[:-1])], dtype=np.int32)
    codes = [pc.add(piece.indices, start) for piece, start in zip(pieces, starts, strict=True)]
    sketches = pa.concat_arrays([piece.dictionary for piece in pieces])
    return [pa.DictionaryArray.from_arrays(pa.concat_arrays(codes), sketches)]


def _may_hold_prose(texts: pa.Array) -> bool:
    """Rules out ids and codes at the speed of memory."""
    content, offsets = bytes_and_offsets(texts)
    content = content[offsets[0] : offsets[-1]]
    if np.diff(offsets).max(initial=0) < _LEAST_BYTES:
        return False
    return bool(content.min() <= ord(" ") or content.max() >= _FIRST_OF_THREE_BYTES)


def _forms(texts: pa.Array, name: str) -> NDArray[np.int8]:
    """The last word of the column's name gives the benefit of the doubt, or takes it away."""
    if not _may_hold_prose(texts):
        return np.zeros(len(texts), np.int8)
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    noun = next((word.lower().removesuffix("s") for word in words[::-1] if len(word) > 1), "")
    lengths, is_text = to_numpy(pc.binary_length(texts)), noun in _TEXT_NAMES
    is_prose = matches(texts, _TWO_WORDS if is_text else _THREE_WORDS) & (lengths >= _LEAST_BYTES)
    if not is_prose.any():
        return np.zeros(len(texts), np.int8)
    is_prose &= ~matches(texts, _FILE)
    if noun in _OTHER_NAMES:
        is_prose &= matches(texts, _STOP) & (lengths >= _SENTENCE_BYTES)
    is_sentence = is_text | (lengths >= _SENTENCE_BYTES) | matches(texts, _STOP)
    return np.where(is_prose, np.where(is_sentence, SENTENCE, WORDS), SHORT).astype(np.int8)


def _sketched(encoded: pa.DictionaryArray, forms: NDArray[np.int8]) -> pa.DictionaryArray:
    from evensplit.columns.sketching.sketches import sketch

    texts, is_blank = encoded.dictionary, forms == SHORT
    is_blank[is_blank] = are_missing(texts.filter(is_blank))
    sketches = sketch(pc.if_else(is_blank, None, texts) if is_blank.any() else texts)
    fields = {name: sketches[name].chunk(0) for name in sketches.column_names} | {"form": forms}
    distinct = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.DictionaryArray.from_arrays(encoded.indices.cast(pa.int32()), distinct)


def _sketched_as_short(piece: pa.Array) -> pa.DictionaryArray:
    encoded = piece.cast(TEXT).fill_null("").dictionary_encode()
    return _sketched(encoded, np.zeros(len(encoded.dictionary), np.int8))


def _is_sketched(piece: pa.Array) -> bool:
    return pa.types.is_dictionary(piece.type) and pa.types.is_struct(piece.type.value_type)


def _count_prose(piece: pa.Array) -> int:
    if not _is_sketched(piece):
        return 0
    return np.count_nonzero(np.append(piece.dictionary.field("form"), SHORT)[codes_of(piece)])
