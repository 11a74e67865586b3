"""Assigns subsets to a long table's unplaced rows, a bucket (a range of hashes) at a time.

The engine splits each bucket on its own, which leaves the totals a few rows off. So each bucket
holds back a *reserve* of units (sets of rows that stay together), and the engine places all of
those last, to make the totals exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.columns.matrices import sparse_rows
from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.assignment import assign_rows
from evensplit.engine.units import FREE, count_rows
from evensplit.history.long_tables.packed_labels import LabelNames, unpack
from evensplit.history.long_tables.rows import Rows
from evensplit.history.long_tables.work import Piece, Work, joined, narrowed
from evensplit.model.counts import Counts
from evensplit.model.sorted_hashes import in_order, places_among, run_lengths, run_starts
from evensplit.model.variables import Labels, Variables
from evensplit.options.split import SplitOptions

DEALT = "dealt"
"""The name of the buckets' stored results: a subset for each entry from `sort_free_units`.

It is `FREE` for the units that are held back to be placed last.
"""

RESERVE_UNITS = 20_000
"""About how many units are held back to be placed last, whatever their labels. More is slower."""
_PER_LABEL, _MOST_PER_LABEL = 15, 2000
"""About how many units of each label are held back: for the smallest subset, and at most in all.

More can correct larger errors in the buckets' totals, and takes longer.
"""
_LARGE = 0.1
"""A unit is always held back if it is this share of a bucket's smallest subset, or more."""
_ROWS_WORTH_SUMMING = 200
"""The mean rows per unit above which `Units.summed` keeps only each label's total.

Pairs of labels are then not balanced: they would take too much memory.
"""
_LABEL_BITS = np.uint64(2**40 - 1)


class Sorted(NamedTuple):
    """The name of the file with a partition's rows that still need a subset, and its row counts.

    It has label and subset counts for the rows already placed, and label totals for the rest.
    """

    file: str
    numbers: NDArray[np.int32]
    """For each of the partition's target bins and labels, its index in the whole table's list."""
    published: Counts
    free_amounts: NDArray[np.int64]
    n_free: int


class Units(NamedTuple):
    """The sizes and labels of units, the sets of rows that go to one subset together.

    Each entry represents `repeats` rows of one unit that have the same labels.
    """

    hashes: NDArray[np.uint64]
    """The hash of each entry's unit. `numbers` and `summed` need them in rising order."""
    repeats: NDArray[np.int32]
    labels: csr_array

    def take(self, lines: NDArray) -> "Units":
        return Units(self.hashes[lines], self.repeats[lines], self.labels[lines])

    def summed(self) -> "Units":
        """Compress the units, if they are large on average, to one entry per unit and label.

        Sizes and label totals stay the same: a further entry with no label corrects each unit's
        size, so its `repeats` may be negative.
        """
        hashes = self.hashes[starts := run_starts(self.hashes)]
        if self.repeats.sum() <= _ROWS_WORTH_SUMMING * len(starts):
            return self
        members = self.repeats, np.arange(len(self.hashes)), np.append(starts, len(self.hashes))
        totals = csr_array(members) @ self.labels
        rest = np.add.reduceat(self.repeats, starts) - totals.sum(axis=1)
        ends = np.arange(totals.nnz + len(starts) + 1).clip(max=totals.nnz)
        labels = sparse_rows(np.ones(totals.nnz, np.int32), totals.indices, ends, totals.shape[1])
        hashes = np.append(hashes.repeat(np.diff(totals.indptr)), hashes)
        return Units(hashes, np.append(totals.data, rest).astype(np.int32), labels)

    def numbers(self) -> NDArray[np.int32]:
        return np.cumsum(np.append(False, self.hashes[1:] != self.hashes[:-1]), dtype=np.int32)[
            : len(self.hashes)
        ]

    def variables(self, names: Sequence[str], elsewhere: Counts) -> Variables:
        units, no_codes = self.numbers(), np.empty((len(self.hashes), 0), np.uint8)
        are_rows = self.repeats.sum() == units.max(initial=-1) + 1
        return Variables(
            Labels(self.labels, names),
            (),
            no_codes,
            None if are_rows else units,
            repeats=None if are_rows else self.repeats,
            elsewhere=elsewhere,
        )


class Dealt(NamedTuple):
    """The result of assigning to subsets the rows in one bucket (a range of row and group hashes).

    It has counts of the rows placed, and in `reserve` the rows held back to be placed last.
    """

    followed: Counts
    """The counts of the rows that took the subset which an earlier run gave their unit."""
    placed: Counts
    reserve: Units


@dataclass(frozen=True)
class Dealer:
    plan: SplitOptions
    labels: LabelNames
    partitions: Sequence[Sorted]
    claims: Sequence[str]
    published: Counts

    def deal(self, work: Work, bucket: int) -> Dealt:
        tables = work.gather([it.file for it in self.partitions], bucket)
        numbers, n_subsets = [it.numbers for it in self.partitions], len(self.plan.names)
        labels = unpack([it["labels"] for it in tables], numbers, self.labels.count)
        lines = Units(joined(tables, "unit"), joined(tables, "rows").astype(np.int32), labels)
        order, hashes = in_order(lines.hashes)
        starts = run_starts(hashes)
        claimed, lengths = (
            self._claimed(work, bucket, hashes[starts]),
            run_lengths(starts, len(order)),
        )
        chances = np.add.reduceat(self._chances(lines, work.n_buckets)[order], starts)
        n_free = max(int(np.count_nonzero(is_free := claimed == FREE)), 1)
        # Rounded, since a sum of floats depends on their order.
        chances = chances.round(9) + RESERVE_UNITS / (work.n_buckets * n_free)
        is_reserve = is_free & ((hashes[starts] & np.uint64(2**32 - 1)) < chances * 2**32)

        subsets = np.empty(len(order), np.int16)
        subsets[order] = claimed.repeat(lengths)
        followed = count_rows(lines.labels, subsets, n_subsets, lines.repeats)
        placed = Counts.none(self.labels.count, n_subsets)
        if len(dealt := order[(is_free & ~is_reserve).repeat(lengths)]):
            seed = int(np.random.SeedSequence([self.plan.seed, bucket]).generate_state(1)[0])
            plan = self.plan.model_copy(update={"seed": seed, "cover_rare_labels": False})
            own, elsewhere = (
                lines.take(dealt),
                self.published.part(bucket, work.n_buckets) + followed,
            )
            subsets[dealt] = chosen = assign_rows(
                own.variables([""] * self.labels.count, elsewhere), plan
            )
            placed = count_rows(own.labels, chosen, n_subsets, own.repeats)
        work.answer(DEALT, bucket, pa.table({"subset": subsets}), [len(it) for it in tables])
        return Dealt(followed, placed, lines.take(order[is_reserve.repeat(lengths)]).summed())

    def _claimed(self, work: Work, bucket: int, units: NDArray[np.uint64]) -> NDArray[np.int16]:
        """Return the subset that an earlier run gave each of `units`, or `FREE` if there is none.

        `units` are the sorted hashes of groups or lone rows, all in the hash range `bucket`.
        """
        subsets = np.full(len(units), FREE, np.int16)
        if tables := work.gather(self.claims, bucket):
            found, places = places_among(units, joined(tables, "value"))
            np.maximum.at(subsets, places, joined(tables, "subset")[found])
        return subsets

    def _chances(self, lines: Units, n_buckets: int) -> NDArray[np.float64]:
        """Return what each entry of `lines` adds to the chance that its group is assigned last.

        An entry stands for rows of one group, or a lone row. The sum over a group is 1 or more if
        it has a rare label or is large.
        """
        least, n_free = min(self.plan.shares), sum(it.n_free for it in self.partitions)
        totals = np.sum([it.free_amounts for it in self.partitions], axis=0).clip(1)
        for_labels = lines.labels @ (min(_PER_LABEL / least, _MOST_PER_LABEL) / totals)
        return (for_labels + n_buckets / (_LARGE * least * n_free)) * lines.repeats


def sort_free_units(
    work: Work,
    labels: LabelNames,
    tangled: NDArray[np.uint64],
    subsets: tuple[list[str] | None, int],
    piece: Piece,
) -> Sorted:
    """Write a partition's rows that have no subset yet to a file, ordered by their group's hash.

    Returns the file's name, and counts of those rows and of the rows that an earlier run placed.
    Groups whose hashes are in `tangled` are left out, as they are placed separately. `subsets` is a
    pair: the subsets' names (None to ignore earlier runs), and how many subsets there are.
    """
    rows = Rows.of(work, piece)
    published, units, numbers = rows.published(subsets[0]), rows.units, labels.numbers(rows.labels)
    published[places_among(tangled, units)[0]] = SET_ASIDE  # The central table has them.
    matrix = unpack([rows.labels_column], [numbers], labels.count)
    counts, is_free = count_rows(matrix, published, subsets[1]), published == FREE

    bins = np.zeros(labels.count, np.uint64)
    bins[: labels.n_target_bins] = np.random.default_rng(0).integers(
        2**63, size=labels.n_target_bins
    )
    kinds = rows.table["labels_hash"].to_numpy()
    kinds = kinds + matrix.astype(np.uint64) @ bins if labels.n_target_bins else kinds
    # One sort puts the buckets in order, and a unit's rows with the same labels side by side.
    free = np.flatnonzero(is_free)
    order = free[in_order((units & ~_LABEL_BITS | kinds & _LABEL_BITS)[free])[0]]
    starts = run_starts(units[order], kinds[order])
    repeats, firsts = run_lengths(starts, len(order)), order[starts]
    lines = {
        "unit": units[firsts],
        "rows": narrowed(repeats),
        "labels": rows.labels_column.take(firsts),
    }
    work.scatter(name := piece.scratch("free"), pa.table(lines))
    line_of = np.full(piece.n_rows, -1, np.int32)
    line_of[order] = np.arange(len(starts), dtype=np.int32).repeat(repeats)
    work.shelf.write(piece.scratch("lines"), pa.table({"line": line_of}))
    return Sorted(name, numbers, counts, is_free.astype(np.int64) @ matrix, len(free))


def dealt_subsets(rows: Rows, number: int, subsets: NDArray[np.int16]) -> NDArray[np.int16]:
    """Return a partition's subset numbers (`subsets`), with those just chosen for its new rows.

    The choices are read from the files that `Dealer.deal` wrote, in which `number` is the
    partition's index. Rows that were held back to be placed last stay `FREE`.
    """
    line_of = rows.work.shelf.read(rows.piece.scratch("lines"))["line"].to_numpy()
    if line_of.max() < 0:
        return subsets
    answers = np.append(rows.work.answers(DEALT, number)["subset"].to_numpy(), np.int16(FREE))
    return np.where(line_of < 0, subsets, answers[line_of])
