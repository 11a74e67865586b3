"""Detects columns of free text and fingerprints them, in each partition and then across all."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import message_text
from evensplit.columns.parsing.prose import SENTENCE, SHORT, forms_of, is_free_text, may_hold_prose
from evensplit.inputs.text_numbers import are_missing
from evensplit.model.buffers import TEXT, codes_of, plain, to_numpy

_SURELY_OTHER_SHARE, _FEW_ROWS = 0.05, 1000
"""In a partition over `_FEW_ROWS`, a column with less prose than this share keeps only its prose.

That saves memory.
"""
HOSTS = "hosts"
"""The key for fingerprints of texts that are only searched for quotes, such as system messages."""


def sketch_prose(cells: pa.Array, name: str) -> pa.DictionaryArray | None:
    """Dictionary-encode one partition's text column, and fingerprint it if it looks like free text.

    Otherwise the texts stay plain, since the column may still prove to be free text once all
    partitions are seen. In a large partition with little prose, the other texts become null.
    Returns None if the column has no text worth keeping.
    """
    is_coded = pa.types.is_dictionary(cells.type)
    if (texts := cells if is_coded else message_text(cells)) is None:
        return None
    is_small = len(texts) <= _FEW_ROWS
    if not (is_small or may_hold_prose(texts.dictionary if is_coded else texts)):
        return None
    encoded = texts.dictionary_encode()
    forms = forms_of(encoded.dictionary, name)
    of_rows = _per_row(forms, encoded)
    if is_free_text(of_rows, int(np.count_nonzero(forms))):
        return _sketched(encoded, forms)
    if is_small or np.count_nonzero(of_rows) >= _SURELY_OTHER_SHARE * len(texts):
        return encoded
    if not forms.any():
        return None
    return pc.if_else(of_rows != SHORT, encoded.dictionary_decode(), None).dictionary_encode()


def join_prose(
    pieces: Sequence[pa.Array], name: str, if_any_sentence: bool = False
) -> list[pa.DictionaryArray]:
    """Fingerprint each partition's piece of a column if it is free text overall, else return [].

    Only partitions that have text in the column are judged, since a benchmark's may be few among
    the rest. With `if_any_sentence`, one sentence is enough.
    """
    coded = [one.cast(TEXT).dictionary_encode() if one.type == pa.null() else one for one in pieces]
    forms = [
        to_numpy(one.dictionary.field("form"))
        if _is_sketched(one)
        else forms_of(plain(one.dictionary), name)
        for one in coded
    ]
    most_texts = sum(map(np.count_nonzero, forms))
    of_rows = [_per_row(*both) for both in zip(forms, coded, strict=True) if len(both[0])]
    is_wanted = if_any_sentence and any((own == SENTENCE).any() for own in forms)
    if is_wanted or (of_rows and is_free_text(np.concatenate(of_rows), most_texts)):
        return list(map(_sketched, coded, forms))
    return []


def _per_row(forms: NDArray[np.int8], encoded: pa.DictionaryArray) -> NDArray[np.int8]:
    return np.append(forms, np.int8(SHORT))[codes_of(encoded)]


def _sketched(encoded: pa.DictionaryArray, forms: NDArray[np.int8]) -> pa.DictionaryArray:
    from evensplit.links.text.sketches import sketch

    if _is_sketched(encoded):
        return encoded
    texts, is_blank = encoded.dictionary, forms == SHORT
    is_blank[is_blank] = are_missing(texts.filter(is_blank))
    sketches = sketch(pc.if_else(is_blank, None, texts) if is_blank.any() else texts)
    fields = [*(column.chunk(0) for column in sketches.columns), forms]
    distinct = pa.StructArray.from_arrays(fields, [*sketches.column_names, "form"])
    return pa.DictionaryArray.from_arrays(encoded.indices.cast(pa.int32()), distinct)


def _is_sketched(encoded: pa.DictionaryArray) -> bool:
    return bool(pa.types.is_struct(encoded.type.value_type))
