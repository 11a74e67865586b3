"""Finds the templates and system prompts that many texts share, and cuts them out.

A phrase is any 12 characters in a row. A template is wording that a family of texts has intact,
so its phrases occur in just the same texts. That tells it from a much-copied text, whose copies
are edited here and there.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.text.folding import SPACE, append
from evensplit.links.text.grams import (
    Utf8,
    arrow_of,
    gram_table,
    slot_of,
    span,
    write_grams,
)
from evensplit.model.buffers import to_numpy

_PHRASE = np.int64(12)
"""The length of the character n-grams ("phrases") by which templates are found.

Fewer finds shorter shared wording, and more that is shared by chance.
"""
_SAMPLE_TEXTS, _SAMPLE_BYTES, _LONGEST_SAMPLED = 1000, 2_000_000, 100_000
"""The most texts and bytes sampled to find templates, and the bytes of the longest text taken.

More finds templates more surely, also in long texts, and is slower.
"""
_MOST_FAMILIES = 200
"""The most sets of texts tested for a shared template. More finds more templates, and is slower."""

FAMILY_TEXTS, _FAMILY_SHARE = 12, 0.03
"""The least number, and the least share, of texts that must have some wording for a template."""
_LARGE_SHARE = 0.15
"""Wording that this share of the sampled texts has intact counts as a template.

If fewer texts have it, most of those must also have `_REST_BYTES` of their own, or they count as
near copies.

Lower takes more real copies for templates and misses them. Higher links more texts that only share
a template.
"""
_TEMPLATED_SHARE = 0.2
"""Templates are cut only if at least this share of the sampled texts has one."""
_INTACT_PER_EDITED = 4
"""A template needs this many n-grams that all its texts have, per n-gram that only most have."""
_EDIT_PHRASES = 40
"""If the same texts lack more n-grams than this, that is an optional paragraph, not an edit."""
_TEMPLATE_PHRASES = 13
"""The fewest 12-character n-grams in a template, which makes 24 characters."""
_REST_BYTES = 16
"""The fewest bytes that must remain of a text, once its template is cut, for it to be compared."""
_LONGEST_INSTRUCTION, _LEAST_OWN_SHARE = 1200, 0.04
"""Wording that a few texts share is a copied document, not a template, if it has more bytes than
the first limit, or their own wording is a smaller share of it than the second.
"""
_IN_PASSAGE, _ALONE = 1, 2


class SharedWording(NamedTuple):
    """The hashed character n-grams of the templates, such as prompts, that many texts share."""

    phrases: NDArray[np.uint32]
    between_slots: NDArray[np.uint32]
    """The n-grams of a template's short parts, cut wherever they occur. Others need a long run."""


def sample_of(rows: NDArray, lengths: NDArray) -> NDArray[np.int64]:
    """Take a sample from the start of the shuffled `rows`, within limits on texts and bytes."""
    rows = rows[:_SAMPLE_TEXTS].astype(np.int64)
    rows = rows[lengths[rows] <= _LONGEST_SAMPLED]
    return rows[np.cumsum(lengths[rows]) <= _SAMPLE_BYTES]


def find_templates(
    texts: Utf8, sample: NDArray[np.int64], is_one_family: bool = False
) -> SharedWording | None:
    """Find templates, such as a system prompt, that many texts in `sample` share. None if none.

    The sample is of a whole column, or with `is_one_family` of a few texts picked for being alike.
    """
    phrases, holders = _frequent_phrases(texts, sample)
    if not len(phrases):
        return None
    sets, set_of_phrase, n_phrases = _distinct_rows(np.packbits(holders, axis=1))
    is_template, is_templated = np.zeros(len(sets), bool), np.zeros(len(sample), bool)
    between_slots = []
    for members in _largest_first(sets, n_phrases):
        family = np.unpackbits(members, count=len(sample)).view(bool)
        shares = np.bitwise_count(sets & members).sum(axis=1) / family.sum()
        if _is_intact(shares[~is_template], n_phrases[~is_template]):
            wording = _wording(texts, sample[family][0], phrases[(shares == 1)[set_of_phrase]])
            is_large = family.mean() >= _LARGE_SHARE and not is_one_family
            if is_large or _most_have_a_rest(texts, sample[family], wording, is_one_family):
                is_template, is_templated = is_template | (shares == 1), is_templated | family
                between_slots.append(wording.between_slots)
        if is_one_family and not between_slots:  # Some copies always have a passage intact.
            return None
    if is_templated.mean() < _TEMPLATED_SHARE:
        return None
    return SharedWording(phrases[is_template[set_of_phrase]], np.concatenate(between_slots))


def without_templates(texts: Utf8, rows: NDArray[np.int64], wording: SharedWording) -> pa.Array:
    """The texts of `rows` with the template `wording` cut out, or empty if too little remains."""
    table, buffer = gram_table(len(wording.phrases)), _phrase_buffer(texts, rows)
    _fill(table, wording.phrases, _IN_PASSAGE)
    _fill(table, wording.between_slots, _ALONE)
    n_bytes = _lengths(texts, rows).sum() + 1
    rests = Utf8(np.empty(n_bytes, np.uint8), np.zeros(len(rows) + 1, np.int64))
    _cut_all(texts, rows, table, buffer, np.empty(len(buffer), bool), rests)
    return arrow_of(rests)


def _wording(texts: Utf8, row: int, shared: NDArray[np.uint32]) -> SharedWording:
    """Return a text template's n-gram hashes, `shared`, along with those of its short passages.

    Those are the n-grams that are in no long unbroken stretch of the template in text `row`.
    """
    text = texts.content[texts.offsets[row] : texts.offsets[row + 1]]
    phrases = np.empty(len(text), np.uint32)
    phrases = phrases[: write_grams(text, _PHRASE, phrases)]
    is_shared = np.isin(phrases, shared)
    passages = np.cumsum(~is_shared)[is_shared]
    is_long = np.bincount(passages)[passages] >= _TEMPLATE_PHRASES
    return SharedWording(shared, np.setdiff1d(shared, phrases[is_shared][is_long]))


def _lengths(texts: Utf8, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return texts.offsets[rows + 1] - texts.offsets[rows]


def _phrase_buffer(texts: Utf8, rows: NDArray[np.int64]) -> NDArray[np.uint32]:
    return np.empty(_lengths(texts, rows).max(initial=0) + 1, np.uint32)


def _most_have_a_rest(texts: Utf8, rows: NDArray, wording: SharedWording, are_few: bool) -> bool:
    rests = without_templates(texts, rows, wording)
    lengths = to_numpy(pc.binary_length(rests))
    if not are_few:
        return bool(np.median(lengths))
    shared = _lengths(texts, rows) - lengths
    # The messages of a campaign differ in their numbers, and are copies all the same.
    in_words = to_numpy(pc.binary_length(pc.replace_substring_regex(rests, r"\d+ ?", "")))
    has_rest = in_words >= np.maximum(_REST_BYTES, _LEAST_OWN_SHARE * shared)
    is_mostly_shared = (shared >= lengths).any()  # Less would link none of them.
    return bool(is_mostly_shared and np.median(has_rest & (shared <= _LONGEST_INSTRUCTION)))


def _frequent_phrases(texts: Utf8, sample: NDArray[np.int64]) -> tuple[NDArray, NDArray[np.bool_]]:
    """Return the n-grams that many sampled texts contain, and a mask of n-grams by texts."""
    entries = np.empty(_lengths(texts, sample).sum(), np.int64)
    entries = np.sort(
        entries[: _list_phrases(texts, sample, _phrase_buffer(texts, sample), entries)]
    )
    phrases, holder = np.divmod(entries[np.diff(entries, prepend=-1) != 0], _SAMPLE_TEXTS)
    starts = np.flatnonzero(np.diff(phrases, prepend=-1))
    counts = np.diff(starts, append=len(phrases))
    is_frequent = counts >= max(FAMILY_TEXTS, _FAMILY_SHARE * len(sample))
    holders = np.zeros((is_frequent.sum(), len(sample)), bool)
    places = np.repeat(np.arange(len(holders)), counts[is_frequent])
    holders[places, holder[np.repeat(is_frequent, counts)]] = True
    return phrases[starts[is_frequent]].astype(np.uint32), holders


def _distinct_rows(bits: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray, NDArray]:
    """Return unique rows, the inverse and the counts, as `np.unique(axis=0)` does but faster."""
    keys = bits.view(f"V{bits.shape[1]}").ravel()
    distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return distinct.view(np.uint8).reshape(-1, bits.shape[1]), inverse, counts


def _largest_first(sets: NDArray[np.uint8], n_phrases: NDArray) -> NDArray[np.uint8]:
    """Select the sets of texts that share the most n-grams, and sort them largest first.

    Each row of `sets` is a bit mask of texts, and `n_phrases` counts the n-grams that just those
    texts have. A set within a larger one is then judged only by the wording that it adds.
    """
    sets = sets[np.argsort(n_phrases, kind="stable")[-_MOST_FAMILIES:]]
    return sets[np.argsort(np.bitwise_count(sets).sum(axis=1), kind="stable")[::-1]]


def _is_intact(shares: NDArray, n_phrases: NDArray) -> bool:
    """Whether the wording that some texts share is unedited enough to be a template, like a prompt.

    The n-grams come in sets: set i has `n_phrases[i]` of them, and occurs in `shares[i]` of the
    texts. N-grams that all the texts have must far outnumber those that only most have.
    """
    n_intact = n_phrases[shares == 1].sum()
    n_edited = n_phrases[(shares > 0.5) & (shares < 1) & (n_phrases <= _EDIT_PHRASES)].sum()
    return n_intact >= max(_TEMPLATE_PHRASES, _INTACT_PER_EDITED * n_edited)


@inner_kernel
def _list_phrases(texts: Utf8, sample: NDArray, phrases: NDArray, entries: NDArray) -> int:
    n_entries = 0
    for holder in range(len(sample)):
        text = texts.content[span(texts, sample[holder])]
        for place in range(write_grams(text, _PHRASE, phrases)):
            entries[n_entries] = phrases[place] * _SAMPLE_TEXTS + holder
            n_entries += 1
    return n_entries


@inner_kernel
def _fill(table: NDArray[np.int64], phrases: NDArray[np.uint32], flag: int) -> None:
    for phrase in phrases:
        table[slot_of(table, phrase)] = phrase << 2 | flag


@kernel_step
def _mark_passages(phrases: NDArray, table: NDArray[np.int64], is_cut: NDArray[np.bool_]) -> int:
    """Mark in `is_cut` the characters of a text that belong to a shared template, such as a prompt.

    `phrases` has the text's n-gram hashes in order, and `table` is a hash table of the templates'.
    Returns how many n-grams were marked.
    """
    start = flags = n_marked = 0
    for end in range(len(phrases) + 1):
        entry = table[slot_of(table, phrases[end])] if end < len(phrases) else 0
        flags |= entry
        if entry == 0:
            if end - start >= _TEMPLATE_PHRASES or flags & _ALONE:
                is_cut[start : end + _PHRASE - 1] = True
                n_marked += end - start
            start, flags = end + 1, 0
    return n_marked


@inner_kernel
def _cut_all(
    texts: Utf8, rows: NDArray, table: NDArray, phrases: NDArray, is_cut: NDArray, rests: Utf8
) -> None:
    for item in range(len(rows)):
        text, start = texts.content[span(texts, rows[item])], rests.offsets[item]
        is_cut[: len(text)] = False
        n_marked = _mark_passages(phrases[: write_grams(text, _PHRASE, phrases)], table, is_cut)
        has_template = n_marked >= _TEMPLATE_PHRASES
        character, end, last = -1, start, SPACE
        for byte in text:
            character += byte & 0xC0 != 0x80
            kept = SPACE if has_template and is_cut[np.uint64(character)] else byte
            end, last = append(rests.content, end, last, kept)
        end -= end > start and last == SPACE
        rests.offsets[item + 1] = start if has_template and end - start < _REST_BYTES else end
