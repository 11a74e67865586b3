"""The promises that a split did not keep, and whether any split could have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evensplit.engine.covering import must_appear
from evensplit.engine.proofs import out_of_reach
from evensplit.engine.quotas import Quotas, quotas_of
from evensplit.engine.units import FREE, label_counts, unit_labels, unit_pins, unit_sizes
from evensplit.errors import quoted, some_of
from evensplit.model.variables import Variables
from evensplit.options.split import SplitOptions
from evensplit.workers.blocks import bincount


@dataclass(frozen=True)
class Gap:
    promise: Literal["size", "coverage", "share"]
    label: str | None
    """None for a size."""
    proven: bool
    """True when no split could keep the promise; False when the search ran out."""
    message: str


class _Units(NamedTuple):
    sizes: NDArray[np.int64]
    labels: csr_array
    subsets: NDArray
    pins: NDArray


class _Stratum(NamedTuple):
    """One count to explain. The arrays have a number per subset, but for `free`."""

    counts: NDArray[np.int64]
    low: NDArray[np.int64]
    high: NDArray[np.int64]
    pinned: NDArray[np.int64]
    free: NDArray[np.int64]
    """What each free unit adds to it."""


class _Setting(NamedTuple):
    options: SplitOptions
    unit: str
    obstacles: str
    """What may stand in the way of an exact count."""
    room: NDArray[np.int64]
    """Per subset, the size that pinned rows leave."""


def find_gaps(
    variables: Variables, assignment: NDArray, options: SplitOptions, pinned: NDArray | None = None
) -> list[Gap]:
    """Sizes first, then labels that a subset lacks, then labels off their share."""
    units = _units(
        variables, np.asarray(assignment), unit_pins(variables, pinned, options), options
    )
    quotas = quotas_of(units.sizes, units.labels, options)
    size = _stratum(units.sizes, units.subsets, units.pins, quotas.size_low, quotas.size_high)
    setting = _setting(variables, options, size)
    gaps = [
        *_size_gaps(size, setting),
        *_label_gaps(variables.labels.names, units, quotas, setting),
    ]
    return sorted(gaps, key=lambda gap: ("size", "coverage", "share").index(gap.promise))


def _units(
    variables: Variables, assignment: NDArray, pins: NDArray | None, options: SplitOptions
) -> _Units:
    sizes, subsets = unit_sizes(variables, options), assignment
    if variables.units is not None:
        subsets = np.empty(len(sizes), np.int32)
        subsets[variables.units] = assignment
    pins = np.full(len(sizes), FREE, np.int32) if pins is None else pins
    return _Units(sizes, unit_labels(variables), subsets, pins)


def _label_gaps(
    names: Sequence[str], units: _Units, quotas: Quotas, setting: _Setting
) -> Iterator[Gap]:
    options, low, high = setting.options, quotas.label_low, quotas.label_high
    counts = label_counts(units.labels, units.subsets, len(options.shares))
    holders = bincount(units.labels.indices, None, len(counts))
    required = must_appear(holders, options) & ~quotas.contested
    is_rare = (holders > 0) & (holders < len(options.shares)) & bool(options.cover_rare_labels)
    is_bare = (required & (counts == 0)).any(axis=1)
    is_left_out = (quotas.contested & (counts == 0)).any(axis=1)
    is_allowed = (quotas.allowed_low <= counts) & (counts <= quotas.allowed_high)
    crowded = _crowded_subsets(units, required, quotas.size_high) if is_bare.any() else False
    suspects = np.flatnonzero(
        is_rare | is_left_out | ((counts < low) | (counts > high)).any(axis=1)
    )
    if not len(suspects):
        return
    spare = _spare_rows(units, required, quotas.size_high)
    columns = units.labels[:, suspects].tocsc()
    for place, label in enumerate(suspects.tolist()):
        entries = slice(*columns.indptr[place : place + 2])
        own, amounts = columns.indices[entries], columns.data[entries]
        stratum = _stratum(amounts, units.subsets[own], units.pins[own], low[label], high[label])
        if is_rare[label]:
            yield _too_rare(names[label], len(own), stratum, setting)
        elif is_bare[label]:
            yield _uncovered(names[label], stratum, crowded, setting)
        elif is_left_out[label]:
            yield _left_out(names[label], stratum, setting)
        most = spare + required[label]
        yield from _share_gaps(names[label], stratum, most, bool(is_allowed[label].all()), setting)


def _stratum(
    amounts: NDArray, subsets: NDArray, pins: NDArray, low: NDArray, high: NDArray
) -> _Stratum:
    counts, pinned = bincount(subsets, amounts, len(low)), np.zeros(len(low), np.int64)
    if pins.max(initial=FREE) != FREE:
        pinned, amounts = bincount(pins + 1, amounts, len(low) + 1)[1:], amounts[pins == FREE]
    return _Stratum(counts, low, high, pinned, amounts.astype(np.int64, copy=False))


def _setting(variables: Variables, options: SplitOptions, size: _Stratum) -> _Setting:
    unit = "row" if variables.units is None else "group"
    obstacles = f"whole {unit}s" + (" and pinned rows" if size.pinned.any() else "")
    return _Setting(options, unit, obstacles, size.high - size.pinned)


def _crowded_subsets(units: _Units, required: NDArray, largest: NDArray) -> NDArray[np.bool_]:
    """The subsets that are too small for all their labels, even with the richest units."""
    richness = np.diff(units.labels.indptr)
    order = np.argsort(-richness / units.sizes)
    rows, labels = (np.append(0, np.cumsum(part[order])) for part in (units.sizes, richness))
    return np.interp(largest, rows, labels) + 1e-9 < required.sum(axis=0)


def _spare_rows(units: _Units, required: NDArray, largest: NDArray) -> NDArray:
    """Per subset, the size left once each class has its one row. No limit if rows share labels."""
    spare = largest - required.sum(axis=0)
    may_be_classes = units.labels.data.sum() <= units.sizes.sum()  # Spares a sum for each row.
    are_classes = may_be_classes and (units.labels.sum(axis=1) <= units.sizes).all()
    return np.where(are_classes & (spare >= 0), spare, np.inf)


def _size_gaps(size: _Stratum, setting: _Setting) -> Iterator[Gap]:
    if misses := _misses(size, (size.counts < size.low) | (size.counts > size.high), setting):
        proven = out_of_reach(size.free, size.low - size.pinned, size.high - size.pinned)
        counted = setting.options.fractions_count
        yield Gap("size", None, proven, f"Sizes in {counted}: {misses}. {_why(proven, setting)}")


def _too_rare(name: str, holders: int, stratum: _Stratum, setting: _Setting) -> Gap:
    units = f"{holders} {setting.unit}{'s' if holders > 1 else ''}"
    message = (
        f"Label {quoted(name)} has only {units}, too few for {len(stratum.counts)} subsets. "
        f"It is not evaluable: it is missing from {_names(stratum.counts == 0, setting)}."
    )
    return Gap("coverage", name, True, message)


def _uncovered(name: str, stratum: _Stratum, crowded: NDArray | bool, setting: _Setting) -> Gap:
    empty, needy = stratum.counts == 0, stratum.pinned == 0
    proven = bool(len(stratum.free) < needy.sum() or (setting.room[needy] <= 0).any())
    why = _why(proven, setting)
    if not proven and (empty & crowded).any():
        proven, why = (
            True,
            f"There is no room for every label in {_names(empty & crowded, setting)}.",
        )
    message = f"Label {quoted(name)} is missing from {_names(empty, setting)}. {why}"
    return Gap("coverage", name, proven, message)


def _left_out(name: str, stratum: _Stratum, setting: _Setting) -> Gap:
    message = (
        f"Label {quoted(name)} is missing from {_names(stratum.counts == 0, setting)}. "
        "Covering every rare label would take too many rows from the others, "
        "unless cover_rare_labels is true."
    )
    return Gap("coverage", name, True, message)


def _share_gaps(
    name: str, stratum: _Stratum, most: NDArray, made_way: bool, setting: _Setting
) -> Iterator[Gap]:
    counts, low, high = stratum.counts, stratum.low, stratum.high
    # A lone example that is lacking is a gap in coverage, and is told once.
    lacking = (counts < low) & ((low > 1) | (not setting.options.cover_rare_labels))
    if misses := _misses(stratum, lacking | (counts > high), setting):
        reach = np.maximum(setting.room, 0) * stratum.free.max(initial=0)
        can_take = np.minimum(high - stratum.pinned, reach)
        proven = out_of_reach(stratum.free, low - stratum.pinned, can_take)
        why = _why(proven, setting)
        is_squeezed = (most < low).any() or np.minimum(most, high).sum() < counts.sum()
        is_auto = setting.options.cover_rare_labels == "auto"
        if not proven and (made_way if is_auto else is_squeezed):
            proven, why = True, "Rarer labels need its rows' places, so no split can meet this."
        yield Gap("share", name, proven, f"Label {quoted(name)}: {misses}. {why}")


def _misses(stratum: _Stratum, off: NDArray[np.bool_], setting: _Setting) -> str:
    told = []
    for subset in np.flatnonzero(off)[:3]:
        low, high = stratum.low[subset], stratum.high[subset]
        wanted = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        told.append(f"{setting.options.names[subset]} has {stratum.counts[subset]:,}, not {wanted}")
    return "; ".join(told)


def _names(subsets: NDArray[np.bool_], setting: _Setting) -> str:
    return some_of([setting.options.names[subset] for subset in np.flatnonzero(subsets)])


def _why(proven: bool, setting: _Setting) -> str:
    if proven:
        return f"With {setting.obstacles}, no split can meet this."
    if setting.options.method != "balanced":
        return f"The {setting.options.method} method does not promise this."
    return "The search ran out; a higher effort may help."
