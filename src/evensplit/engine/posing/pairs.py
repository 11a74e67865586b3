"""Lists the pairs of labels that occur on the same row, up to a limit on memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from evensplit.compiled import inner_kernel, kernel_step
from evensplit.engine.posing.profiles import as_int32

LONGEST_PAIRED_ROW = 100
"""Rows with more labels than this are skipped when pairs of labels are listed.

Each has thousands of pairs, which would crowd out those of all other rows.
"""

_SMALL_BUDGET = 200_000
"""The base limit on the non-zero entries in the matrix of label pairs, for any input.

More balances the pairs of rarer labels too, in more time and memory: see the `labels` benchmark.
"""
_ENTRIES_PER_LABEL = 3
"""The further entries allowed in the matrix of label pairs, per entry of the label matrix.

More balances the pairs of rarer labels in large inputs, in more time and memory.
"""
_LARGEST_BUDGET = 12_000_000
"""The cap on the non-zero entries in the matrix of label pairs.

Higher keeps more pairs of the largest inputs, in more time and memory.
"""

# One label's pair with the label in hand.
_PARTNER = np.dtype([("rows", "i8"), ("profiles", "i4"), ("next", "i4")], align=True)


class _Holdings(NamedTuple):
    """Which profiles (sets of interchangeable rows) have which labels, in CSC and CSR form.

    Commoner labels have lower numbers.
    """

    label_starts: NDArray[np.int32]
    holders: NDArray[np.int32]
    profile_starts: NDArray[np.int32]
    labels: NDArray[np.int32]
    copies: NDArray[np.int64]


def label_pairs(labels: csc_array, copies: NDArray[np.int64], max_pairs: int) -> csc_array:
    """A 0/1 matrix with a column per chosen pair of labels, marking the rows of `labels` with both.

    Each row stands for `copies` rows of the data. Pairs of common labels are chosen first, up to
    `max_pairs` and a limit on memory. A pair on a single row is left out, since any split gives it
    its share. Rows with over `LONGEST_PAIRED_ROW` labels are skipped.
    """
    holdings = _holdings(labels, copies)
    budget = min(_SMALL_BUDGET + _ENTRIES_PER_LABEL * labels.nnz, _LARGEST_BUDGET)
    starts = np.zeros(min(budget, max_pairs) + 1, np.int32)
    members = np.empty(budget, np.int32)
    partners = np.zeros(labels.shape[1], _PARTNER)
    n_pairs = _list_pairs(holdings, partners, np.empty(len(partners), np.int32), starts, members)
    size = starts[n_pairs]
    return csc_array(
        (np.ones(size, np.int8), members[:size], starts[: n_pairs + 1]),
        shape=(labels.shape[0], n_pairs),
    )


def _holdings(labels: csc_array, copies: NDArray[np.int64]) -> _Holdings:
    present = csc_array((np.ones(labels.nnz, np.int8), labels.indices, labels.indptr), labels.shape)
    by_label = present[:, np.argsort(-(copies @ present), kind="stable")]
    by_profile: csr_array = by_label.tocsr()
    parts = (by_label.indptr, by_label.indices, by_profile.indptr, by_profile.indices)
    label_starts, holders, profile_starts, held = map(as_int32, parts)
    return _Holdings(label_starts, holders, profile_starts, held, copies)


@inner_kernel
def _list_pairs(
    holdings: _Holdings,
    partners: NDArray,
    met: NDArray[np.int32],
    starts: NDArray[np.int32],
    members: NDArray[np.int32],
) -> int:
    """Build a CSC matrix with a column per pair of labels, marking the distinct rows with both.

    Writes its pointers to `starts` and its indices to `members`, and returns its column count. Each
    label is paired with the commoner ones, until the arrays are full. `partners` and `met` are
    scratch.
    """
    n_pairs = 0
    for label in range(len(partners)):
        n_met = _visit_partners(holdings, label, partners, met, members, np.bool_(False))
        n_before = n_pairs
        for other in met[:n_met]:
            partner = partners[other]
            partner["next"] = -1
            if partner["rows"] > 1:
                end = starts[n_pairs] + partner["profiles"]
                if end > len(members) or n_pairs + 1 == len(starts):
                    return n_before
                partner["next"] = starts[n_pairs]
                n_pairs += 1
                starts[n_pairs] = end
            partner["rows"], partner["profiles"] = 0, 0
        _visit_partners(holdings, label, partners, met, members, np.bool_(True))
    return n_pairs


@kernel_step
def _visit_partners(
    holdings: _Holdings,
    label: int,
    partners: NDArray,
    met: NDArray[np.int32],
    members: NDArray[np.int32],
    filling: np.bool_,
) -> int:
    n_met = 0
    for held in range(holdings.label_starts[label], holdings.label_starts[label + 1]):
        profile = holdings.holders[held]
        entry = holdings.profile_starts[profile]
        if holdings.profile_starts[profile + 1] - entry > LONGEST_PAIRED_ROW:
            continue
        while holdings.labels[entry] < label:
            partner = partners[holdings.labels[entry]]
            if not filling:
                if partner["profiles"] == 0:
                    met[n_met] = holdings.labels[entry]
                    n_met += 1
                partner["profiles"] += 1
                partner["rows"] += holdings.copies[profile]
            elif partner["next"] >= 0:
                members[partner["next"]] = profile
                partner["next"] += 1
            entry += 1
    return n_met
