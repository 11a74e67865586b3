"""Links texts whose character 5-grams have a high Jaccard index, by MinHash LSH.

Texts that agree in a band of their MinHash values ("minima") share a bucket. Those in a bucket that
agree in enough of all their values are compared exactly, so no link is below the threshold.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.forest import (
    Forest,
    Pairs,
    collapse,
    join,
    merged,
    new_forest,
    pairs_of,
)
from evensplit.links.text.chunks import gather
from evensplit.links.text.grams import (
    ODD,
    Utf8,
    arrow_of,
    gram_buffer,
    gram_table,
    jaccard,
    mixed,
    span,
    utf8_of,
)
from evensplit.links.text.sketches import N_MINIMA, minima_of
from evensplit.model.buffers import TEXT, plain
from evensplit.model.union_find import root_of

_WANTED_MISSES, _MOST_MISSES = 0.0005, 0.004
"""The target and the highest chance that LSH misses a pair right at the similarity threshold."""
_WIDEST_BAND = 8
"""The most MinHash values in an LSH band, since a band is read as one 8-byte word.

Narrower bands put more unrelated texts in a bucket, which is slower.
"""
_N_WORDS = np.uint64(N_MINIMA // 8)
_DEVIATIONS = 3.3
"""A pair is compared unless its equal MinHash values are this many standard deviations too few."""
_TIE_MINIMA, _TIE_BITS = 4, 4
"""The extra MinHash values, and bits of each, that sort a bucket so similar texts lie close."""
_LEAST_WINDOW, _WINDOW_BUDGET = 24, 4_000_000
"""Limits on how many earlier texts in its LSH bucket a text is compared with.

The limit is the budget divided by the number of texts, but at least the first number. More finds
more copies in crowded buckets, and is slower.
"""
_PATIENCE_BUDGET = 200_000
"""Limits the exact comparisons that are spent on texts which keep failing them.

After this many failures, divided by the number of texts, a text's next pair needs one more equal
MinHash value. More finds more borderline copies among look-alikes, and is slower.
"""
_BYTES_WORTH_TWO_PASSES = 500
"""Above this mean text length, a MinHash-only pass first picks the texts to copy and compare."""


class _Search(NamedTuple):
    """The settings and working arrays of one MinHash LSH search. Item `i` is text `rows[i]`."""

    texts: Utf8
    minima: NDArray[np.uint8]
    rows: NDArray[np.int32]
    similarity: float
    item_bits: int
    window: int
    """How many neighbours in its bucket a text is compared with. It keeps large buckets linear."""
    least_equal: int
    patience: int
    """The failed comparisons after which a text's pairs need one more equal MinHash value."""
    failures: NDArray[np.int32]
    failed_pairs: NDArray[np.int64]
    """A cache of pairs that failed the exact comparison, since they may recur in other buckets."""
    grams: NDArray[np.uint32]
    table: NDArray[np.int64]


def link_near(sketches: pa.Table, places: NDArray, similarity: float) -> Pairs:
    """Find near-duplicate texts among the rows `places` of `sketches`, by MinHash LSH.

    Returns pairs of positions in `places` whose Jaccard index is at least `similarity`, but only
    enough of them to connect each group of copies.
    """
    distinct, equal = collapse(sketches["hash"].to_numpy()[places])
    rows, texts = places[distinct].astype(np.int32), sketches["folded"]
    minima = minima_of(sketches)
    if texts.num_chunks > 1 and texts.nbytes > _BYTES_WORTH_TWO_PASSES * len(texts):
        whole = _texts_worth_comparing(texts, minima, rows, similarity)
    else:
        whole = utf8_of(plain(texts))
    return merged(
        equal, _link_distinct(whole, minima, rows, similarity, similarity).among(distinct)
    )


def _texts_worth_comparing(
    texts: pa.ChunkedArray, minima: NDArray, rows: NDArray[np.int32], similarity: float
) -> Utf8:
    """The texts in one array, left empty where the MinHash is like no other's, to save memory."""
    blank = utf8_of(pa.nulls(len(texts), TEXT))
    alike = _link_distinct(blank, minima, rows, similarity, least=0)
    chosen, lengths = (
        np.unique(rows[np.append(alike.first, alike.second)]),
        np.zeros(len(texts) + 1, np.int64),
    )
    content, offsets = utf8_of(gather(texts, chosen))
    lengths[chosen + 1] = np.diff(offsets)
    return utf8_of(arrow_of(Utf8(content, lengths.cumsum())))


def _link_distinct(
    texts: Utf8, minima: NDArray, rows: NDArray[np.int32], similarity: float, least: float
) -> Pairs:
    """Find near-duplicates among the texts `rows` by MinHash LSH, as pairs of positions in `rows`.

    A pair's MinHash values (`minima`) must suggest a Jaccard index of `similarity`, and its exact
    index must reach `least`. Only enough pairs to connect each cluster are returned.
    """
    search = _new_search(texts, minima, rows, similarity)._replace(similarity=float(least))
    forest = new_forest(len(rows))
    item_of_row = np.full(len(minima), -1, np.int32)
    item_of_row[rows] = np.arange(len(rows))
    width, n_bands = _bands(similarity)
    words, keys = minima.view(np.uint64), np.empty(len(rows), np.uint64)
    for band in range(n_bands):
        _write_keys(words, item_of_row, band * width, width, search.item_bits, keys)
        keys.sort()
        _search_buckets(search, keys, forest)
    return pairs_of(forest, np.arange(len(rows), dtype=np.int32))


def _bands(similarity: float) -> tuple[int, int]:
    """Choose the LSH band width and count: the widest that miss few pairs at `similarity`."""
    for width in range(_WIDEST_BAND, 0, -1):
        misses = (1 - similarity**width) ** np.arange(1, N_MINIMA // width + 1)
        if misses[-1] <= _MOST_MISSES:
            break
    return width, min(len(misses), int(np.sum(misses > _WANTED_MISSES)) + 1)


def _new_search(
    texts: Utf8, minima: NDArray, rows: NDArray[np.int32], similarity: float
) -> _Search:
    n_items, grams = max(len(rows), 1), gram_buffer(texts)
    deviation = math.sqrt(N_MINIMA * similarity * (1 - similarity))
    return _Search(
        texts=texts,
        minima=minima,
        rows=rows,
        similarity=float(similarity),
        item_bits=n_items.bit_length(),
        window=max(_LEAST_WINDOW, _WINDOW_BUDGET // n_items),
        least_equal=int(N_MINIMA * similarity - _DEVIATIONS * deviation),
        patience=max(1, _PATIENCE_BUDGET // n_items),
        failures=np.zeros(n_items, np.int32),
        failed_pairs=np.zeros(1 << max(16, n_items.bit_length()), np.int64),
        grams=grams,
        table=gram_table(len(grams)),
    )


@kernel_step
def _eight_minima(words: NDArray[np.uint64], row: int, start: int) -> np.uint64:
    word, shift = np.uint64(start // 8), np.uint64(start % 8 * 8)
    low, high = words[row, word % _N_WORDS], words[row, (word + np.uint64(1)) % _N_WORDS]
    return low >> shift | high << np.uint64(1) << np.uint64(63) - shift


@inner_kernel
def _write_keys(
    words: NDArray, item_of_row: NDArray, start: int, width: int, item_bits: int, keys: NDArray
) -> None:
    """Fill `keys` with each text's sort key for one LSH band: `width` MinHash values from `start`.

    From the highest bits down, a key holds the bucket, the order within it, and the text's number
    from `item_of_row`, where -1 skips the text. `words` has the MinHash values, packed in eights.
    """
    n_keys = 0
    for row in range(len(words)):
        if item_of_row[row] < 0:
            continue
        band = _eight_minima(words, row, start) << np.uint64(64 - 8 * width)
        key = mixed(mixed(band)) >> np.uint64(item_bits + _TIE_MINIMA * _TIE_BITS)
        further = _eight_minima(words, row, start + width)
        for step in range(_TIE_MINIMA):
            bits = further >> np.uint64(8 * step) & np.uint64((1 << _TIE_BITS) - 1)
            key = key << np.uint64(_TIE_BITS) | bits
        keys[np.uint64(n_keys)] = key << np.uint64(item_bits) | np.uint64(item_of_row[row])
        n_keys += 1


@inner_kernel
def _search_buckets(search: _Search, keys: NDArray[np.uint64], forest: Forest) -> None:
    bucket_shift = np.uint64(search.item_bits + _TIE_MINIMA * _TIE_BITS)
    item_mask = np.uint64((1 << search.item_bits) - 1)
    bucket_start = group_start = 0
    for place in range(1, len(keys)):
        if keys[place] >> bucket_shift != keys[place - 1] >> bucket_shift:
            bucket_start = group_start = place
            continue
        item, previous = np.int32(keys[place] & item_mask), np.int32(keys[place - 1] & item_mask)
        # The items from `group_start` on are in one group, which its own members need not meet.
        if not _meet(search, forest, item, previous):
            group_start = place
        for earlier in range(max(bucket_start, place - search.window), min(group_start, place - 1)):
            _meet(search, forest, item, np.int32(keys[earlier] & item_mask))


@kernel_step
def _meet(search: _Search, forest: Forest, one: Any, other: Any) -> bool:
    """Link two texts if they are similar enough. Returns whether they are known to be linked."""
    n_equal = _count_equal(search.minima[search.rows[one]], search.minima[search.rows[other]])
    if n_equal < search.least_equal:
        return False
    if root_of(forest.parent, one) == root_of(forest.parent, other):
        return True
    failures = min(search.failures[one], search.failures[other])
    if (n_equal - search.least_equal + 1) * search.patience <= failures:
        return False
    return _compare(search, forest, one, other)


@kernel_step
def _count_equal(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> int:
    count = np.uint8(0)
    for place in range(len(one)):
        count = np.uint8(count + (one[place] == other[place]))
    return int(count)


@inner_kernel
def _compare(search: _Search, forest: Forest, one: int, other: int) -> bool:
    pair = min(one, other) << 32 | max(one, other)
    slot = mixed(np.uint64(pair) * ODD) >> np.uint64(32) & np.uint64(len(search.failed_pairs) - 1)
    if search.failed_pairs[slot] == pair:
        return False
    texts, rows = search.texts, search.rows
    first, second = texts.content[span(texts, rows[one])], texts.content[span(texts, rows[other])]
    similarity = jaccard(first, second, search.grams, search.table)
    if similarity >= search.similarity:
        join(forest, one, other, similarity)
        return True
    search.failed_pairs[slot] = pair
    search.failures[one] += 1
    search.failures[other] += 1
    return False
