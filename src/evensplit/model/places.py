"""Coordinates, and the grid of spatial blocks that keeps nearby rows in one subset."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

EARTH_RADIUS = 6_371_008.8
"""The Earth's mean radius in metres, the unit of every distance on the globe."""
SMALLEST_BLOCK = 1.0
"""The smallest block on the globe, in metres."""

_BLOCKS_WANTED, _FEWEST_BLOCKS, _GAPS_PER_BLOCK = 100, 30, 5
"""The blocks to aim for, the fewest to accept, and a block's least width in gaps.

More blocks balance labels better, but leave held-out rows nearer to train.
"""
_ROUND_SIZES = [step * 10.0**power for power in range(6, -1, -1) for step in (5, 2, 1)]
_BAND_BITS = 32
PLANE_REACH = 1 << (_BAND_BITS - 1)
"""The number of blocks on each side of the origin in a planar grid."""


@dataclass(frozen=True)
class PlaceRule:
    """The settings of a split by place. Later runs reuse them."""

    latitude: str
    longitude: str
    block: float
    gap: float = 0
    is_block_chosen: bool = False
    """The block size was chosen automatically."""
    is_planar: bool = False
    """Whether the columns hold x and y, not degrees. `block` and `gap` are then in their unit."""

    @property
    def columns(self) -> str:
        return f"{self.latitude},{self.longitude}"

    def spell(self, distance: float) -> str:
        return spell_distance(distance, self.is_planar)

    def __str__(self) -> str:
        gap = f", with a gap of {self.spell(self.gap)}" if self.gap else ""
        return f"blocks of {self.spell(self.block)} in {self.columns!r}{gap}"


@dataclass(frozen=True)
class Places:
    """Each row's coordinates in degrees. Longitudes run from -180 to just under 180."""

    latitudes: NDArray[np.float64]
    longitudes: NDArray[np.float64]
    is_planar: bool = False
    """If set, `latitudes` hold y and `longitudes` hold x, in any unit and range."""

    def __len__(self) -> int:
        return len(self.latitudes)

    def take(self, rows: NDArray) -> "Places":
        return Places(self.latitudes[rows], self.longitudes[rows], self.is_planar)


def spell_distance(metres: float, is_planar: bool = False) -> str:
    """Format a distance as the options accept it.

    >>> spell_distance(500), spell_distance(55_000)
    ('500m', '55km')
    """
    if is_planar:
        return f"{metres:.9g}"
    return f"{metres:.9g}m" if metres < 1000 else f"{metres / 1000:.9g}km"


def block_numbers(places: Places, size: float) -> NDArray[np.int64]:
    """The grid block of each place. The grid depends only on `size`, so new data never moves it.

    Bands of latitude are `size` high, and each is cut into blocks of area about `size` squared.
    """
    if places.is_planar:
        rows, steps = (
            np.floor(it / size).astype(np.int64) for it in (places.latitudes, places.longitudes)
        )
        return (rows << _BAND_BITS) + steps + PLANE_REACH
    n_bands = _count_bands(size)
    bands = np.minimum(((places.latitudes + 90) * (n_bands / 180)).astype(np.int64), n_bands - 1)
    turns = (places.longitudes + 180) / 360
    turns[(np.abs(places.latitudes) == 90) | (turns >= 1)] = 0  # A pole is a single point.
    return (bands << _BAND_BITS) + (turns * _blocks_in(bands, size)).astype(np.int64)


def block_names(numbers: NDArray[np.int64], size: float, is_planar: bool = False) -> pa.Array:
    """Name each numbered map grid block by its centre and size, as in `37.34,-122.08 (55km)`.

    These names are saved in the record of row assignments. With `is_planar`, centres are x,y.
    """
    bands, steps = np.divmod(numbers, 1 << _BAND_BITS)
    if is_planar:
        centres = (np.column_stack([steps - PLANE_REACH, bands]) + 0.5) * size
        return pa.array([f"{x:.12g},{y:.12g} ({size:.9g})" for x, y in centres], pa.string())
    latitudes = (bands + 0.5) * (180 / _count_bands(size)) - 90
    longitudes = (steps + 0.5) * (360 / _blocks_in(bands, size)) - 180
    # A degree is 111 km at most, so these digits tell neighbouring blocks apart.
    digits = pa.decimal128(12, max(7 - len(str(int(size))), 0) + (size >= 1e5))
    parts = (pa.array(it).cast(digits).cast(pa.string()) for it in (latitudes, longitudes))
    centres = pc.binary_join_element_wise(*parts, ",")
    return pc.binary_join_element_wise(centres, f"({spell_distance(size)})", " ")


def choose_block_size(sample: Places, gap: float) -> float:
    """Choose the largest round block size that gives about 100 blocks, if the places allow it.

    A 10% hold-out then has about ten blocks. With a wide gap the blocks are made larger, since the
    gaps between small ones would remove most of train.
    """
    counts = {size: _effective_blocks(sample, size) for size in _ROUND_SIZES}
    wanted = min(_BLOCKS_WANTED, counts[SMALLEST_BLOCK] / 2)
    usual = next(size for size, count in counts.items() if count >= wanted)
    larger = [size for size, count in counts.items() if size > usual and count >= _FEWEST_BLOCKS]
    sizes = sorted([usual, *larger])
    return next((size for size in sizes if size >= _GAPS_PER_BLOCK * gap), sizes[-1])


def _count_bands(size: float) -> int:
    return max(round(np.pi * EARTH_RADIUS / size), 1)


def _blocks_in(bands: NDArray[np.int64], size: float) -> NDArray[np.float64]:
    n_bands = _count_bands(size)
    if len(bands) > n_bands:
        return _blocks_in(np.arange(n_bands), size)[bands]
    at_equator = 4 * np.pi * EARTH_RADIUS**2 * np.sin(np.pi / 2 / n_bands) / size**2
    return np.maximum(np.rint(np.sin((bands + 0.5) * (np.pi / n_bands)) * at_equator), 1)


def _effective_blocks(places: Places, size: float) -> float:
    """The effective number of blocks (Kish's formula): lower when a few hold most of the rows."""
    rows = np.unique(block_numbers(places, size), return_counts=True)[1]
    return float(rows.sum() ** 2 / (rows @ rows))
