"""Finds candidate pairs in which one text quotes another, in one pass over the texts.

A *needle* is a text that is looked for, and a *host* is one that is looked in. An *anchor* is 24
bytes from the start of a word, or of a character in a script without spaces. An index holds up to
twelve anchors of each needle, so its size follows their number and not their length. Every anchor
of a host is looked up, and a few hits that line up make a candidate.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.text.chunks import over_blocks
from evensplit.links.text.folding import SPACE
from evensplit.links.text.grams import Utf8, eight_bytes, mixed, span

SHORTEST_QUOTE = 60
"""The fewest normalised characters in a text that counts as a quote. A CJK one counts three.

Shorter texts occur in others by chance, as the `texts` benchmark's precision on Banking77 would
show.
"""
_ANCHOR_BYTES, _MOST_ANCHORS, _BYTES_PER_ANCHOR = 24, 12, 8
"""The bytes in an indexed snippet ("anchor"), the most anchors per text, and their least spacing.

`_anchor_at` fixes the first, and the second must fit `_NUMBER_BITS`. More anchors find more edited
quotes, in a larger index.
"""
_MOST_NEEDLES = 4
"""The most texts indexed under one snippet, shortest first. This keeps the search linear."""
_FIRST_OF_THREE_BYTES, _FIRST_OF_CJK = 0xE0, 0xE3
_BATCH = 4096
"""The bytes of a text scanned at once. It affects only speed and the size of a buffer."""
_NEEDLE_BITS, _NUMBER_BITS = 32, 4
"""The bit widths of two fields of an index entry: a text's number plus one, and its snippet's.

The remaining bits hold a hash of the snippet.
"""
_TAG_SHIFT = _NEEDLE_BITS + _NUMBER_BITS
_MARKS_PER_ENTRY = 16
"""The Bloom filter's bits per slot of the index. More saves futile look-ups, in more memory."""


class Candidates(NamedTuple):
    needles: NDArray[np.int64]
    """Per pair, the text that may be quoted, as a position in the list of texts searched for."""
    hosts: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Per pair, the approximate byte offset of the quote in the text that contains it."""

    def where(self, chosen: NDArray) -> "Candidates":
        return Candidates(self.needles[chosen], self.hosts[chosen], self.starts[chosen])


class _Index(NamedTuple):
    entries: NDArray[np.uint64]
    marks: NDArray[np.uint8]
    """A one-hash Bloom filter of indexed snippets. It fits in cache, and rejects most misses."""
    lengths: NDArray[np.int64]
    n_anchors: NDArray[np.int8]


def find_candidates(
    texts: pa.ChunkedArray, needles: NDArray, lengths: NDArray, hosts: NDArray, own: NDArray
) -> Candidates:
    """Find pairs in which a text (the host) may quote another (the needle), by shared snippets.

    `needles` and `hosts` are indices into the normalised `texts`, with the shortest needle first.
    `lengths` has each needle's bytes, and `own` each host's position among the needles, or -1.
    """
    index = _build_index(texts, needles, lengths)
    own_needles = np.full(len(texts), -2, np.int64)
    own_needles[hosts] = own

    def scan(places: slice, block: Utf8) -> NDArray[np.int64]:
        room, n_found = -1, 16 * len(block.offsets) + len(needles)
        while n_found > room:  # Twice, if the first pass found more than it had room for.
            room, votes = n_found, np.zeros((len(needles), 4), np.int64)
            found, batch = np.empty((room, 3), np.int64), np.empty((2, _BATCH), np.uint64)
            n_found = _scan(block, own_needles[places], index, votes, batch, found)
        return found[:n_found] + np.array([0, places.start, 0])

    found = over_blocks(scan, texts) if index.n_anchors.any() else []
    return Candidates(*np.concatenate([np.empty((0, 3), np.int64), *found]).T)


def _build_index(texts: pa.ChunkedArray, needles: NDArray, lengths: NDArray) -> _Index:
    positions = np.full(len(texts), -1, np.int64)
    positions[needles] = np.arange(len(needles))
    anchors = np.zeros((len(needles), _MOST_ANCHORS), np.uint64)
    write = partial(_write_anchors, anchors)
    over_blocks(lambda places, block: write(block, positions[places]), texts)
    n_entries = 64 + 3 * np.count_nonzero(anchors) // 2
    index = _Index(
        np.zeros(n_entries, np.uint64),
        np.zeros(n_entries * _MARKS_PER_ENTRY // 8, np.uint8),
        lengths.astype(np.int64),
        np.zeros(len(needles), np.int8),
    )
    _fill(index, anchors)
    return index


@kernel_step
def _starts_word(text: NDArray[np.uint8], place: Any) -> bool:
    at = np.uint64(place)
    return (text[at - np.uint64(1)] == SPACE) | (text[at] >= _FIRST_OF_THREE_BYTES)


@kernel_step
def _anchor_at(text: NDArray[np.uint8], place: Any) -> np.uint64:
    state = mixed(mixed(eight_bytes(text, place)) + eight_bytes(text, place + 8))
    return mixed(state + eight_bytes(text, place + 16))


@kernel_step
def _scaled(anchor: np.uint64, length: int) -> np.uint64:
    """Map a 64-bit hash to an index below `length`, using its highest bits."""
    return (anchor >> np.uint64(36)) * np.uint64(length) >> np.uint64(28)


@kernel_step
def _next_slot(entries: NDArray[np.uint64], slot: Any) -> Any:
    return slot + 1 if slot + 1 < len(entries) else 0


@kernel_step
def _tag(anchor: np.uint64) -> np.uint64:
    return mixed(anchor) >> np.uint64(_TAG_SHIFT)


@kernel_step
def _offset(number: Any, length: Any) -> int:
    """Return the byte offset of snippet `number`, of those spaced evenly over `length` bytes."""
    room = length - _ANCHOR_BYTES
    return 1 + number * room // min(_MOST_ANCHORS, room // _BYTES_PER_ANCHOR)


@inner_kernel
def _write_anchors(anchors: NDArray[np.uint64], texts: Utf8, positions: NDArray[np.int64]) -> None:
    for row in range(len(positions)):
        text, weight = texts.content[span(texts, row)], 0
        for byte in text[: 4 * SHORTEST_QUOTE * (positions[row] >= 0)]:
            weight += (byte & 0xC0 != 0x80) + 2 * (byte >= _FIRST_OF_CJK)
        place, last = 0, len(text) - _ANCHOR_BYTES
        for number in range(_MOST_ANCHORS if weight >= SHORTEST_QUOTE else 0):
            place = max(place + 1, _offset(number, len(text)))
            while place <= last and not _starts_word(text, place):
                place += 1
            if place <= last:
                anchors[positions[row], number] = _anchor_at(text, place)


@inner_kernel
def _fill(index: _Index, anchors: NDArray[np.uint64]) -> None:
    entries = index.entries
    for needle in range(len(anchors)):
        for number in range(_MOST_ANCHORS):
            anchor = anchors[needle, number]
            if anchor == 0:
                continue
            slot, tag, n_holders = np.int64(_scaled(anchor, len(entries))), _tag(anchor), 0
            while entries[slot] != 0:
                is_same = entries[slot] >> np.uint64(_TAG_SHIFT) == tag
                is_repeat = np.uint32(entries[slot]) == needle + 1
                n_holders += is_same * (1 + is_repeat * _MOST_NEEDLES)
                slot = _next_slot(entries, slot)
            if n_holders < _MOST_NEEDLES:
                place = np.uint64(number << _NEEDLE_BITS | needle + 1)
                entries[slot] = tag << np.uint64(_TAG_SHIFT) | place
                mark = np.int64(_scaled(anchor, 8 * len(index.marks)))
                index.marks[mark >> 3] |= 1 << (mark & 7)
                index.n_anchors[needle] += 1


@inner_kernel
def _marked_anchors(
    text: NDArray[np.uint8], first: int, marks: NDArray[np.uint8], places: NDArray, anchors: NDArray
) -> int:
    """Hash the snippets at word starts in `text`, and keep those in the Bloom filter `marks`.

    Only `_BATCH` starting bytes, from `first` on, are tried. Writes the offsets to `places` and the
    hashes to `anchors`, and returns how many there are. The loops have no branch: they write every
    value, and advance only past those to keep.
    """
    n_words = n_marked = np.uint64(0)
    for place in range(first, min(first + _BATCH, len(text) - _ANCHOR_BYTES + 1)):
        places[n_words] = place
        n_words += np.uint64(_starts_word(text, place))
    for place in places[:n_words]:
        anchor = _anchor_at(text, np.int64(place))
        mark = _scaled(anchor, 8 * len(marks))
        places[n_marked], anchors[n_marked] = place, anchor
        n_marked += np.uint64(marks[mark >> np.uint64(3)] >> (mark & np.uint64(7))) & np.uint64(1)
    return int(n_marked)


@kernel_step
def _vote(index: _Index, votes: NDArray[np.int64], entry: np.uint64, row: int, place: Any) -> bool:
    """Record that text `row` contains a snippet of an indexed text, at byte `place`.

    Returns True only for the hit that makes enough snippets line up to suggest a quote. `entry`
    identifies the indexed text and its snippet. Per indexed text, `votes` has the last `row` plus
    one, where the quote would begin there, how many snippets were found, and a bit for each.
    """
    needle, number = np.uint32(entry) - 1, np.int64(entry) >> _NEEDLE_BITS & 2**_NUMBER_BITS - 1
    length, n_anchors = index.lengths[needle], index.n_anchors[needle]
    start = place - _offset(number, length)
    if votes[needle, 0] != row + 1 or abs(start - votes[needle, 1]) > length // 2:
        votes[needle, 0], votes[needle, 1], votes[needle, 2], votes[needle, 3] = (
            row + 1,
            start,
            0,
            0,
        )
    if votes[needle, 3] >> number & 1:
        return False
    votes[needle, 2] += 1
    votes[needle, 3] |= 1 << number
    return votes[needle, 2] == min(n_anchors, max(2, n_anchors // 4))


@inner_kernel
def _scan(
    texts: Utf8, own_needles: NDArray, index: _Index, votes: NDArray, batch: NDArray, found: NDArray
) -> int:
    """Find which `texts` may quote an indexed text, by its snippets, and write them to `found`.

    Each is (quoted text, quoting text, byte offset). Returns their number, which may exceed the
    room in `found`. `own_needles` has each text's own number in `index`, -1 if it has none, or less
    to skip the text. `votes` and `batch` are scratch.
    """
    entries, places, anchors, n_found = index.entries, batch[0], batch[1], 0
    for row in range(len(own_needles)):
        text = texts.content[span(texts, row)]
        for first in range(1, len(text) if own_needles[row] >= -1 else 0, _BATCH):
            for hit in range(_marked_anchors(text, first, index.marks, places, anchors)):
                slot, tag = np.int64(_scaled(anchors[hit], len(entries))), _tag(anchors[hit])
                while entries[slot] != 0:
                    entry, slot = entries[slot], _next_slot(entries, slot)
                    needle = np.int64(np.uint32(entry)) - 1
                    is_hit = entry >> np.uint64(_TAG_SHIFT) == tag and needle != own_needles[row]
                    if is_hit and _vote(index, votes, entry, row, np.int64(places[hit])):
                        line = found[min(n_found, len(found) - 1)]
                        line[0], line[1], line[2] = needle, row, votes[needle, 1]
                        n_found += 1
    return n_found
