"""Reports the size and label targets that a split missed, and whether any split could meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.engine.covering import must_appear, without_harmful_covering
from evensplit.engine.distance import distances, random_distance
from evensplit.engine.proofs import out_of_reach
from evensplit.engine.quotas import Quotas, quotas_of
from evensplit.engine.units import (
    FREE,
    label_counts,
    placed_elsewhere,
    unit_labels,
    unit_pins,
    unit_sizes,
)
from evensplit.errors import counted, quoted, some_of
from evensplit.model.counts import Counts
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount

_NEARLY_EXACT = 0.01
"""More effort is advised if the chi-square distance is under this share of a random split's.

Further off, more effort takes only a few percent off the distance.
"""


@dataclass(frozen=True)
class Gap:
    """A target that the split missed: a subset's size, or a label's presence or share."""

    promise: Literal["size", "coverage", "share"]
    label: str | None
    """The label whose target was missed. None for the sizes, or a summary of several labels."""
    proven: bool
    """True only when it is certain that no split could meet the target."""
    message: str
    effort_may_help: bool = False


class _Stratum(NamedTuple):
    """A label's count (or the size) per subset, with its allowed range and preassigned part."""

    counts: NDArray[np.int64]
    low: NDArray[np.int64]
    high: NDArray[np.int64]
    pinned: NDArray[np.int64]
    free: NDArray[np.int64]
    """What each row or group that is not pinned adds to the count."""
    is_all_known: bool
    """False if unpinned rows outside this table add to the count. No proof is then possible."""

    def is_out_of_reach(self, can_take: NDArray) -> bool:
        return self.is_all_known and out_of_reach(self.free, self.low - self.pinned, can_take)


class _Split(NamedTuple):
    """A finished split to check for missed targets. The arrays have an entry per row or group."""

    sizes: NDArray[np.int64]
    labels: csr_array
    subsets: NDArray
    pins: NDArray | None
    options: SplitOptions
    unit: str
    elsewhere: Counts
    pinned_elsewhere: Counts

    @property
    def has_pins(self) -> bool:
        return self.pins is not None or bool(self.pinned_elsewhere.sizes.any())

    def stratum(
        self, label: int | None, units: NDArray | slice, amounts: NDArray, *ranges: NDArray
    ) -> _Stratum:
        """Count one label in each subset, or the subsets' sizes if `label` is None.

        The rows or groups `units` add `amounts` to the count. `ranges` is the lowest and the
        highest allowed count per subset, which are returned with it.
        """
        (low, high), both = ranges, (self.elsewhere, self.pinned_elsewhere)
        others, pinned = (it.sizes if label is None else it.amounts[label] for it in both)
        counts = bincount(self.subsets[units], amounts, len(low)) + others
        is_all_known = bool((others == pinned).all())
        if self.pins is not None:
            pins = self.pins[units]
            pinned = pinned + bincount(pins + 1, amounts, len(low) + 1)[1:]
            amounts = amounts[pins == FREE]
        free = amounts.astype(np.int64, copy=False)
        return _Stratum(counts, low, high, pinned, free, is_all_known)


def find_gaps(
    variables: Variables,
    assignment: NDArray,
    options: SplitOptions,
    pinned: NDArray | None = None,
    pinned_elsewhere: Counts | None = None,
) -> list[Gap]:
    """List the subset sizes and label counts that `assignment`, a subset per row, gets wrong.

    Sizes come first, then a summary of the labels, then each label, the furthest off first.
    `pinned` has each row's preassigned subset, or -1. `pinned_elsewhere` counts the preassigned
    rows outside this table, and defaults to all of `variables.elsewhere`.
    """
    elsewhere = placed_elsewhere(variables, options)
    sizes, subsets = unit_sizes(variables, options), np.asarray(assignment)
    if variables.units is not None:
        subsets = np.empty(len(sizes), np.int32)
        subsets[variables.units] = assignment
    split = _Split(
        sizes=sizes,
        labels=unit_labels(variables),
        subsets=subsets,
        pins=unit_pins(variables, pinned, options),
        options=without_harmful_covering(variables, options),
        unit="row" if variables.units is None else "group",
        elsewhere=elsewhere,
        pinned_elsewhere=pinned_elsewhere or elsewhere,
    )
    quotas = quotas_of(variables, sizes, split.labels, split.options)
    size = split.stratum(None, slice(None), sizes, quotas.size_low, quotas.size_high)
    counts = label_counts(split.labels, subsets, len(options.shares)) + elsewhere.amounts
    gaps = list(_label_gaps(variables.labels.names, counts, quotas, size.high - size.pinned, split))
    return [*_size_gaps(size, split), *_taken_together(gaps, counts, split), *gaps]


def _size_gaps(size: _Stratum, split: _Split) -> Iterator[Gap]:
    if misses := _misses(size, (size.counts < size.low) | (size.counts > size.high), split):
        proven = size.is_out_of_reach(size.high - size.pinned)
        message = f"Sizes in {split.options.fractions_count}: {misses}.{_why(proven, split)}"
        gap = Gap("size", None, proven, message)
        yield _with_advice(gap, split) if not proven and split.options.effort <= 1 else gap


def _label_gaps(
    names: Sequence[str], counts: NDArray, quotas: Quotas, room: NDArray, split: _Split
) -> Iterator[Gap]:
    """Yield a report of each label that is off its target or missing from a subset, worst first.

    `room` is the size that each subset has left after its preassigned rows.
    """
    options, low, high = split.options, quotas.label_low, quotas.label_high
    holders = bincount(split.labels.indices, None, len(counts)) + split.elsewhere.holders.sum(
        axis=1
    )
    is_lacking = must_appear(holders, options) & (counts == 0)
    is_too_rare = (holders > 0) & (holders < len(room)) & bool(options.cover_rare_labels)
    # A lone example that is lacking is a gap in coverage, and is told once.
    is_off = (counts > high) | ((counts < low) & ~(is_lacking & (low == 1)))
    suspects = np.flatnonzero(is_too_rare | (is_lacking | is_off).any(axis=1))
    if not len(suspects):
        return
    suspects = suspects[np.argsort(-distances(counts[suspects], options.shares), kind="stable")]
    columns = split.labels[:, suspects].tocsc()
    for place, label in enumerate(suspects.tolist()):
        name, entries = names[label], slice(*columns.indptr[place : place + 2])
        own = split.stratum(
            label, columns.indices[entries], columns.data[entries], low[label], high[label]
        )
        if misses := _misses(own, is_off[label], split):
            can_take = np.minimum(own.high - own.pinned, room.clip(0) * own.free.max(initial=0))
            proven = own.is_out_of_reach(can_take)
            yield Gap(
                "share", name, proven, f"Label {quoted(name)}: {misses}.{_why(proven, split)}"
            )
        if is_too_rare[label]:
            yield _too_rare(name, int(holders[label]), own, split)
        elif is_lacking[label].any():
            yield _uncovered(name, own, room, split)


def _taken_together(gaps: list[Gap], counts: NDArray, split: _Split) -> Iterator[Gap]:
    missed = [gap for gap in gaps if gap.promise == "share"]
    if len(missed) < 2:
        return
    distance = distances(counts, split.options.shares).sum()
    message = (
        f"{len(missed):,} of {len(counts):,} labels miss their exact shares. The split's distance "
        f"from exact (chi-square) is {_figure(distance)}"
    )
    by_chance = 0.0
    if not split.elsewhere.sizes.any():
        by_chance = random_distance(split.labels, split.sizes, split.options.shares)
        message += (
            f", and that of a random split of the same {split.unit}s is about {_figure(by_chance)}"
        )
    message += "."
    gap = Gap("share", None, any(one.proven for one in missed), message)
    is_near = not gap.proven and distance < _NEARLY_EXACT * by_chance
    yield _with_advice(gap, split) if is_near or split.options.effort < 1 else gap


def _with_advice(gap: Gap, split: _Split) -> Gap:
    if split.options.method != "balanced" or split.has_pins:
        return gap
    return replace(gap, message=f"{gap.message} A higher effort may help.", effort_may_help=True)


def _too_rare(name: str, holders: int, stratum: _Stratum, split: _Split) -> Gap:
    message = (
        f"Label {quoted(name)} has only {counted(holders, split.unit)}, too few for "
        f"{len(stratum.counts)} subsets. It is not evaluable: it is missing from "
        f"{_names(stratum.counts == 0, split)}."
    )
    return Gap("coverage", name, True, message)


def _uncovered(name: str, stratum: _Stratum, room: NDArray, split: _Split) -> Gap:
    needy = stratum.pinned == 0
    proven = bool(len(stratum.free) < needy.sum() or (room[needy] <= 0).any())
    why = _why(proven, split)
    if not why and split.options.cover_rare_labels == "auto":
        why = " Sizes and shares came first; cover_rare_labels true puts it before them."
    message = f"Label {quoted(name)} is missing from {_names(stratum.counts == 0, split)}.{why}"
    return Gap("coverage", name, proven, message)


def _misses(stratum: _Stratum, off: NDArray[np.bool_], split: _Split) -> str:
    told = []
    for subset in np.flatnonzero(off)[:3]:
        low, high = stratum.low[subset], stratum.high[subset]
        wanted = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        told.append(f"{split.options.names[subset]} has {stratum.counts[subset]:,}, not {wanted}")
    return "; ".join(told)


def _names(subsets: NDArray[np.bool_], split: _Split) -> str:
    return some_of([split.options.names[subset] for subset in np.flatnonzero(subsets)])


def _figure(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 10 else f"{distance:.2g}"


def _why(proven: bool, split: _Split) -> str:
    if proven:
        pins = " and pinned rows" if split.has_pins else ""
        return f" With whole {split.unit}s{pins}, no split can meet this."
    if split.options.method != "balanced":
        return f" The {split.options.method} method does not promise this."
    return ""
