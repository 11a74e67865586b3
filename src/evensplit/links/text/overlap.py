"""Measures how much of one text is quoted in another."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.links.text.anchors import Candidates
from evensplit.links.text.chunks import gather, over_blocks
from evensplit.links.text.grams import Utf8, eight_bytes, mixed, slot_of, span, utf8_of

_PHRASE_BYTES = 12
"""The length of the byte n-grams by which a quote is matched.

Shorter ones would match by chance in long texts, and longer ones lose more to each edit.
"""


def shares_found(texts: pa.ChunkedArray, needles: NDArray, pairs: Candidates) -> NDArray:
    """For each candidate quote, measure the share of the quoted text that the other text contains.

    A byte counts if it lies in a 12-byte n-gram that the other text has near the expected offset.
    """
    order, shares = np.argsort(pairs.hosts), np.zeros(len(pairs.hosts))
    if not len(order):
        return shares
    distinct, numbers = np.unique(pairs.needles[order], return_inverse=True)
    quoted = utf8_of(gather(texts, needles[distinct]))
    lengths, hosts, starts = np.diff(quoted.offsets), pairs.hosts[order], pairs.starts[order]

    def measure(places: slice, block: Utf8) -> None:
        some = slice(*hosts.searchsorted([places.start, places.stop]))
        own = Candidates(numbers[some], hosts[some] - places.start, starts[some])
        longest, found = lengths[own.needles].max(initial=0), np.empty(len(own.hosts))
        _measure(quoted, block, own, np.empty(8 * longest, np.int64), found)
        shares[order[some]] = found

    over_blocks(measure, texts)
    return shares


@kernel_step
def _phrase_at(text: NDArray[np.uint8], place: int) -> int:
    state = mixed(eight_bytes(text, place)) + eight_bytes(text, place + _PHRASE_BYTES - 8)
    return np.int64(mixed(state) >> np.uint64(32))  # type: ignore[return-value]


@inner_kernel
def _count_shared(text: NDArray, other: NDArray, room: NDArray) -> int:
    """Count the bytes of `text` that lie in n-grams which `other` has too.

    The count is one less if any n-gram is missing, so only a whole quote gets its full length.

    `room` has four slots for each byte of `other`.
    """
    size = 8
    while size < 2 * len(other):
        size *= 2
    table, end, n_shared, n_phrases = room[:size], 0, 0, 0
    table[:] = 0
    for place in range(len(other) - _PHRASE_BYTES + 1):
        phrase = _phrase_at(other, place)
        table[slot_of(table, phrase)] = phrase << 2 | 1
    for place in range(len(text)):
        if place <= len(text) - _PHRASE_BYTES and table[slot_of(table, _phrase_at(text, place))]:
            end, n_phrases = place + _PHRASE_BYTES, n_phrases + 1
        n_shared += place < end
    return n_shared - (n_phrases <= len(text) - _PHRASE_BYTES)


@inner_kernel
def _measure(needles: Utf8, hosts: Utf8, pairs: Candidates, room: NDArray, shares: NDArray) -> None:
    for pair in range(len(shares)):
        needle = needles.content[span(needles, pairs.needles[pair])]
        host, slack = hosts.content[span(hosts, pairs.hosts[pair])], len(needle) // 2
        start, stop = pairs.starts[pair] - slack, pairs.starts[pair] + len(needle) + slack
        shares[pair] = _count_shared(needle, host[max(start, 0) : stop], room) / len(needle)
