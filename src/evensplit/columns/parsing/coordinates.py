"""Reads the coordinates for a split by place. A missing or invalid one is an error."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.errors import InputError, counted, some_of
from evensplit.inputs.text_numbers import are_words, read_numbers
from evensplit.model.column_names import fold, words_of
from evensplit.model.compact import Schema, draw_rows, first_rows
from evensplit.model.places import (
    PLANE_REACH,
    SMALLEST_BLOCK,
    PlaceRule,
    Places,
    block_numbers,
    choose_block_size,
)
from evensplit.options.columns import ColumnOptions
from evensplit.options.lengths import METRES, measure

RANGES = {"latitude": (-90, 90), "longitude": (-180, 360)}

_SPELLINGS = {"latitude": ("lat", "latitude"), "longitude": ("lon", "lng", "long", "longitude")}
_PLANAR = "For planar coordinates, give block as a bare number in their unit (--block 100)."
_DEGREES = f"Give decimal degrees, such as 48.85 and -2.35. {_PLANAR}"
_ALONE, _COARSER = 0.95, 100
"""The unit is taken to be wrong if 95% of places are alone even in blocks 100 times as wide.

Lower values catch more wrong units, and refuse more data that is only sparse.
"""
_MOST_TRIED = 1000
"""The distinct texts searched for a bad coordinate to quote. More slows the error."""
_SAMPLE = 20_000
"""The places sampled to choose a block size. More counts blocks better, and is slower."""


def axis_of(name: str) -> tuple[str, str] | None:
    """`latitude` or `longitude` and the name's other words, if a column name says so, or None.

    >>> axis_of("pickupLng"), axis_of("latency")
    (('longitude', 'pickup'), None)
    """
    words = words_of(name)
    axes = [axis for axis, spellings in _SPELLINGS.items() if set(spellings) & set(words)]
    if len(axes) != 1:
        return None
    return axes[0], " ".join(word for word in words if word not in _SPELLINGS[axes[0]])


def read_places(
    names: Sequence[str],
    cells: Sequence[StackedColumn],
    partitions: Mapping[str, int],
    block: str | None,
) -> Places:
    degrees = [_read_degrees(*column, partitions) for column in zip(names, cells, strict=True)]
    if _is_bare(block) or (block and not _name_degrees(names) and _cannot_be_degrees(*degrees)):
        return Places(degrees[1], degrees[0], is_planar=True)
    swap = f"The latitude comes first: --place {names[1]},{names[0]}"
    if [(axis_of(name) or [""])[0] for name in names] == ["longitude", "latitude"]:
        raise InputError(f"place: by their names, {some_of(names)} are swapped. {swap}")
    for name, own, (axis, (low, high)) in zip(names, degrees, RANGES.items(), strict=True):
        if len(rows := np.flatnonzero((own < low) | (own > high))):
            seem_swapped = np.abs(degrees[1]).max() <= 90 and 2 * len(rows) > len(own)
            remedy = f"The columns seem swapped. {swap}" if seem_swapped else _DEGREES
            if not seem_swapped and np.abs(degrees[1][rows]).max() <= 90:
                remedy = "Correct them: their latitude and longitude may be swapped."
            fault = f"a {axis} outside {low} to {high}, such as {own[rows[0]]:g}"
            raise _refusal(name, rows, fault, partitions, remedy)
    return Places(degrees[0], np.where(degrees[1] >= 180, degrees[1] - 360, degrees[1]))


def place_rule(
    names: Sequence[str],
    places: Places,
    key_order: NDArray | None,
    options: ColumnOptions,
    known: Schema | None,
) -> PlaceRule:
    """Build and validate the settings of a geographic split: columns, grid block size and gap.

    `names` are the two coordinate columns. Without `options.block`, the size is the previous run's
    (`known`), or is chosen from a sample of `places`.
    """
    units = {"": 1.0} if _is_bare(options.block) else METRES
    gap, block = measure("gap", options.gap, units), measure("block", options.block, units)
    if places.is_planar:
        _require_grid(names, places, block)
        return PlaceRule(names[0], names[1], block, gap, is_planar=True)
    if options.block and block < SMALLEST_BLOCK:
        raise InputError(f"block is {options.block!r}, but it must be at least 1m.")
    before = known.place if known else None
    if not block and before and fold(before.columns) == fold(",".join(names)):
        return PlaceRule(names[0], names[1], before.block, gap, before.is_block_chosen)
    sample = places.take(draw_rows(len(places), key_order, _SAMPLE, np.random.default_rng(0)))
    if block and not _name_degrees(names) and _are_alone(sample, block * _COARSER):
        raise InputError(
            f"place: as degrees, {some_of(names)} put nearly every place in a block of its own "
            f"at {options.block}. Choose larger blocks. {_PLANAR}"
        )
    return PlaceRule(names[0], names[1], block or choose_block_size(sample, gap), gap, not block)


def _is_bare(length: str | None) -> bool:
    return bool(length) and not str(length)[-1].isalpha()


def _name_degrees(names: Sequence[str]) -> bool:
    return all(map(axis_of, names))


def _cannot_be_degrees(one: NDArray, other: NDArray) -> bool:
    """Whether most places are off the globe, whichever of the two columns is the latitude."""
    low, high = RANGES["longitude"]
    return all(
        ((np.abs(north) > 90) | (east < low) | (east > high)).mean() > 0.5
        for north, east in ((one, other), (other, one))
    )


def _are_alone(sample: Places, block: float) -> bool:
    n_places = len(np.unique(sample.latitudes + 1j * sample.longitudes))
    return len(np.unique(block_numbers(sample, block))) > _ALONE * n_places


def _require_grid(names: Sequence[str], places: Places, block: float) -> None:
    farthest = max(np.abs(places.latitudes).max(), np.abs(places.longitudes).max())
    if not farthest < block * (PLANE_REACH - 1):
        raise InputError(
            f"block is {block:g}, which is too small for {some_of(names)}, as they reach "
            f"{farthest:g}. Choose larger blocks."
        )


def _read_degrees(name: str, cells: StackedColumn, partitions: Mapping[str, int]) -> NDArray:
    if cells.numbers is None:
        texts = cells.texts.distinct
        is_stray = np.array(are_words(texts))
        for place in range(min(len(texts), _MOST_TRIED)):
            is_stray[place] = read_numbers(texts[place : place + 1]) is None
        rows = np.flatnonzero(cells.texts.spread(is_stray | ~is_stray.any(), False))
        fault = f"no number, such as {texts[cells.texts.codes[rows[0]]].as_py()[:60]!r}"
        raise _refusal(name, rows, fault, partitions, _DEGREES)
    if len(rows := np.flatnonzero(np.isnan(cells.numbers))):
        raise _refusal(name, rows, "no value", partitions, "Fill them in, or remove those rows.")
    return cells.numbers.astype(np.float64, copy=False)


def _refusal(
    name: str, rows: NDArray[np.intp], fault: str, partitions: Mapping[str, int], remedy: str
) -> InputError:
    subject = counted(len(rows), "row has", "rows have")
    return InputError(
        f"place: in {name!r}, {subject} {fault}: {first_rows(partitions, rows)}. {remedy}"
    )
