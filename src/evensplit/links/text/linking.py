"""Links texts that are near copies, or of which one quotes the other.

Templates that many texts share are cut out first. A whole column's template is found in a sample of
the column, and a rarer one where many texts contain most of one text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.links.forest import Pairs, collapse, merged, union
from evensplit.links.text.anchors import SHORTEST_QUOTE, Candidates, find_candidates
from evensplit.links.text.boilerplate import (
    FAMILY_TEXTS,
    SharedWording,
    find_templates,
    sample_of,
    without_templates,
)
from evensplit.links.text.chunks import gather, lengths_of, over_blocks
from evensplit.links.text.grams import Utf8, utf8_of
from evensplit.links.text.near_texts import link_near
from evensplit.links.text.overlap import shares_found
from evensplit.links.text.sketches import sketch_folded
from evensplit.options.columns import TEXT_SIMILARITY

_STOCK_SHARE, _STOCK_SHARE_IF_FIXED = 0.02, 0.25
"""A text that this share of the rows quote is boilerplate, such as a licence, and links none. The
limit is higher for a fixed subset's texts, which must stay out of train.
"""
_SHORT_HOST = 300
"""A text of fewer bytes must contain a quote whole, unless it is at least twice the quote's length.

Short texts on one subject share most of their phrases, and their Jaccard index judges them better.
"""
_FAMILY_OVERLAP, _FAMILY_SAMPLE = 0.5, 48
"""The share of a text that others must contain to be checked for a common template.

The second number is the most such texts that are sampled.
"""
_MOST_LEFT = 0.95
"""A template is cut from a text only if under this share of the text remains.

A smaller cut is not worth storing the text a second time.
"""
_BELOW_EQUAL = 0.999


@dataclass(frozen=True)
class Wording:
    """The fingerprints of some columns' texts, both whole and with shared templates removed.

    The columns are concatenated, and an *item* is a text's position among them.
    """

    sketches: pa.Table
    """The fingerprint of each whole text, followed by those of texts with a template removed."""
    hashes: NDArray[np.uint64]
    """The hash of each whole text, or 0 if the text must not be linked to any other."""
    own: NDArray[np.int64]
    """For each text, its row in `sketches` once any template has been removed from it."""

    @property
    def is_cut(self) -> NDArray[np.bool_]:
        return self.own >= len(self.own)

    def near_copies(self, items: NDArray, similarity: float) -> Pairs:
        """Find equal and near-duplicate texts among `items`, as pairs of positions in `items`.

        Only enough pairs to connect each group of copies are returned.
        """
        distinct, equal = collapse(self.hashes[items])
        return merged(
            equal, link_near(self.sketches, self.own[items[distinct]], similarity).among(distinct)
        )


def link_texts(sketches: pa.Table, similarity: float = TEXT_SIMILARITY) -> Pairs:
    """Find pairs of texts that are near copies, or of which one quotes the other.

    `sketches` has a row per text, as `sketch` gives it. The groups do not depend on row order.

    Not every pair within a group is listed. Texts that are equal once normalised are always linked,
    and empty ones never.

    >>> from evensplit.links.text.sketches import sketch
    >>> link_texts(sketch(pa.array(["Where is my card?", "Hi", "where is my card"]))).second
    array([2], dtype=int32)
    """
    items = np.arange(len(sketches))
    wording, candidates = own_wording([sketches], sketches["hash"].to_numpy())
    quotes, _ = find_quotes(wording, candidates, items, np.zeros(len(items), bool), similarity)
    return union(wording.near_copies(items, similarity), quotes)


def own_wording(columns: Sequence[pa.Table], hashes: NDArray) -> tuple[Wording, Candidates]:
    """Remove shared templates from the texts, and find pairs in which one may quote the other.

    `columns` has a table of fingerprints per column, and `hashes` a hash per text, or 0 to skip it.
    Returns the fingerprints with and without templates, and the pairs, which are yet to be
    confirmed.
    """
    wording = Wording(pa.concat_tables(columns), hashes, np.arange(len(hashes)))
    starts = np.cumsum([0, *map(len, columns)])
    for column, start, stop in zip(columns, starts, starts[1:], strict=False):
        rows = sample_of(collapse(hashes[start:stop])[0], lengths_of(column["folded"]))
        if templates := find_templates(
            utf8_of(gather(column["folded"], rows)), np.arange(len(rows))
        ):
            wording = _cut(wording, start + np.flatnonzero(hashes[start:stop]), templates)
    distinct = collapse(hashes)[0]
    candidates = _candidates(wording, distinct)
    templates, members = _family_templates(wording, candidates)
    if templates:
        wording = _cut(wording, members, templates, least_rest=1)
        candidates = _candidates(wording, distinct)
    return wording, candidates


def find_quotes(
    wording: Wording, pairs: Candidates, rows: NDArray, is_fixed: NDArray, similarity: float
) -> tuple[Pairs, NDArray]:
    """Confirm the candidate `pairs` in which a longer text contains all or most of the other.

    Returns those pairs, and the texts left out as boilerplate because too many others quote them.
    `rows` has each text's row, and `is_fixed` marks those of a ready-made subset, such as a
    benchmark.
    """
    texts, needles = wording.sketches["folded"], _needles(wording)
    # Two texts of one length share this much of each if they have that Jaccard index.
    least, lengths = 2 * similarity / (1 + similarity), lengths_of(texts)
    is_shorter = lengths[pairs.needles] < least * lengths[pairs.hosts]
    is_shorter |= lengths[needles[pairs.needles]] < least * lengths[wording.own[pairs.hosts]]
    pairs = pairs.where(is_shorter & (rows[pairs.needles] != rows[pairs.hosts]))
    shares = shares_found(texts, needles, pairs)
    # What is nearly all template must stand there whole, or the template alone would do.
    is_strict = (needles != wording.own)[pairs.needles]
    is_strict |= lengths[pairs.hosts] < np.minimum(_SHORT_HOST, 2 * lengths[needles[pairs.needles]])
    is_quote = shares >= np.where(is_strict, 1, least)
    quoted, hosts = pairs.needles[is_quote], pairs.hosts[is_quote]
    shares = np.minimum(shares[is_quote], _BELOW_EQUAL).astype(np.float32)
    firsts = np.unique(quoted << 32 | hosts, return_index=True)[1]
    n_rows = np.count_nonzero(np.bincount(rows[wording.hashes != 0]))
    most = np.where(is_fixed, _STOCK_SHARE_IF_FIXED, _STOCK_SHARE) * n_rows
    is_stock = np.bincount(quoted[firsts], minlength=len(rows)) >= np.maximum(most, FAMILY_TEXTS)
    quotes = Pairs(quoted.astype(np.int32), hosts.astype(np.int32), shares)
    return quotes.where(firsts[~is_stock[quoted[firsts]]]).among(
        np.arange(len(rows))
    ), np.flatnonzero(is_stock)


def _needles(wording: Wording) -> NDArray[np.int64]:
    """For each text, return the row of `wording.sketches` to look for as a quote in other texts.

    That row has the text without shared boilerplate, or the whole text if too little would remain.
    """
    is_long = lengths_of(wording.sketches["folded"])[wording.own] >= SHORTEST_QUOTE
    return np.where(is_long, wording.own, np.arange(len(wording.own)))


def _candidates(wording: Wording, distinct: NDArray) -> Candidates:
    """Find pairs of `distinct` texts in which one may quote the other.

    Their order does not depend on that of the rows.
    """
    texts, needles = wording.sketches["folded"], _needles(wording)
    lengths = lengths_of(texts)[needles]
    items = distinct[lengths[distinct] >= SHORTEST_QUOTE]
    items = items[np.argsort(lengths[items], kind="stable")]
    found = find_candidates(texts, needles[items], lengths[items], items, np.arange(len(items)))
    ranks = np.empty(len(needles), np.int64)
    ranks[distinct] = np.arange(len(distinct))
    found = found.where(np.argsort(found.needles << 32 | ranks[found.hosts], kind="stable"))
    return found._replace(needles=items[found.needles].astype(np.int64))


def _family_templates(wording: Wording, pairs: Candidates) -> tuple[SharedWording | None, NDArray]:
    """Find boilerplate wording that only a few texts share, among `pairs` that look like quotes.

    Returns its n-grams, or None, and the indices of the texts that may contain it.
    """
    is_new = np.diff(pairs.needles, prepend=-1) != 0
    pairs = pairs.where(is_new | (np.diff(pairs.hosts, prepend=-1) != 0))
    starts = np.flatnonzero(np.diff(pairs.needles, prepend=-1))
    counts = np.diff(starts, append=len(pairs.needles))
    is_tried = np.arange(counts.sum()) - starts.repeat(counts) < _FAMILY_SAMPLE
    tried = pairs.where(is_tried & (counts >= FAMILY_TEXTS - 1).repeat(counts))
    texts = wording.sketches["folded"]
    tried = tried.where(shares_found(texts, _needles(wording), tried) >= _FAMILY_OVERLAP)
    items, places = np.unique([tried.needles, tried.hosts], return_inverse=True)
    sample, is_judged = utf8_of(gather(texts, wording.own[items])), np.zeros(len(items), bool)
    lengths = np.diff(sample.offsets)
    found, has_template = [], np.zeros(len(wording.own), bool)
    for own in np.split(places, np.flatnonzero(np.diff(tried.needles)) + 1, axis=1):
        family = np.append(own[0, :1], own[1])
        if len(family) >= FAMILY_TEXTS and not is_judged[family].all():
            is_judged[family] = True
            if templates := find_templates(sample, sample_of(family, lengths), is_one_family=True):
                found.append(templates)
                has_template[items[family[0]]] = True
    if not found:
        return None, items
    has_template[pairs.hosts[has_template[pairs.needles]]] = True
    members = np.isin(wording.hashes, wording.hashes[has_template])
    return SharedWording(*map(np.concatenate, zip(*found, strict=True))), np.flatnonzero(members)


def _cut(
    wording: Wording, items: NDArray, templates: SharedWording, least_rest: int = 0
) -> Wording:
    """Return `wording` with `templates` removed from the texts `items`, and new fingerprints.

    A text is left as it is if fewer than `least_rest` bytes would remain, or nearly all of it
    (`_MOST_LEFT`).
    """
    item_at = np.full(len(wording.sketches), -1)
    item_at[wording.own[items]] = items

    def cut(places: slice, block: Utf8) -> tuple[NDArray, pa.Table]:
        rows = np.flatnonzero(item_at[places] >= 0)
        rests = without_templates(block, rows, templates)
        lengths = np.diff(utf8_of(rests).offsets)
        is_cut = (lengths < _MOST_LEFT * np.diff(block.offsets)[rows]) & (lengths >= least_rest)
        return item_at[places][rows[is_cut]], sketch_folded(rests.filter(is_cut))

    cut_items, rests = zip(*over_blocks(cut, wording.sketches["folded"]), strict=True)
    own, cut_items = wording.own.copy(), np.concatenate(cut_items)
    own[cut_items] = len(wording.sketches) + np.arange(len(cut_items))
    return replace(wording, sketches=pa.concat_tables([wording.sketches, *rests]), own=own)
