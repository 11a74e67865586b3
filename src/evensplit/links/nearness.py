"""Finds the points that lie within a distance of other points, on the globe or on a plane."""

import numpy as np
from numpy.typing import NDArray

from evensplit.model.places import EARTH_RADIUS, Places

_MOST_CELLS_A_SIDE = 2048
"""The cap on the grid's side. Finer rules out more places before the exact test, in more memory."""


def are_near(
    places: Places, is_asked: NDArray[np.bool_], is_other: NDArray[np.bool_], distance: float
) -> NDArray[np.bool_]:
    """Mask the points in `is_asked` that lie nearer than `distance` to some point in `is_other`.

    On the globe, a coarse grid first rules out the many points that are far from the other set.
    """
    from scipy.spatial import KDTree

    is_near = np.zeros(len(places), dtype=bool)
    if not (is_asked.any() and is_other.any()):
        return is_near
    if places.is_planar:
        asked, others, chord = np.flatnonzero(is_asked), np.flatnonzero(is_other), distance
    else:
        angle = min(distance / EARTH_RADIUS, np.pi)
        raster, chord = _Raster(places, angle), 2 * np.sin(angle / 2)
        asked = raster.in_reach(is_asked, of=is_other)
        others = raster.in_reach(is_other, of=asked)
    tree = KDTree(_in_space(places.take(others)), 32, compact_nodes=False, balanced_tree=False)
    found, _ = tree.query(_in_space(places.take(asked)), distance_upper_bound=chord, workers=-1)
    is_near[asked] = np.isfinite(found)
    return is_near


class _Raster:
    """A coarse grid over the places, to rule out quickly those that are far from the others."""

    def __init__(self, places: Places, angle: float) -> None:
        self._side = side = min(int(len(places) ** 0.5) + 1, _MOST_CELLS_A_SIDE)
        rows, south, height = _steps(places.latitudes, side)
        columns, _, width = _steps(places.longitudes, side)
        self._cells = rows * side + columns
        self._rows_reached = int(min(np.degrees(angle) / height + 1, side))
        edges = np.radians(np.abs(south + height * np.arange(side + 1)))
        polemost = np.maximum(edges[:-1], edges[1:])
        sines = np.sin(angle) / np.cos(polemost)
        # A circle that holds a pole takes in every longitude.
        spans = np.where(polemost + angle < np.pi / 2, np.arcsin(np.clip(sines, 0, 1)), np.inf)
        self._columns_reached = np.minimum(np.degrees(spans) / width + 1, side).astype(int)

    def in_reach(self, is_chosen: NDArray[np.bool_], of: NDArray) -> NDArray[np.intp]:
        """Return the indices of the points in `is_chosen` that may be near a point in `of`.

        Those are the points whose grid cell lies within the grid's set distance of such a point's
        cell. They are sorted by cell.
        """
        from scipy.ndimage import maximum_filter1d

        grid = np.zeros((self._side, self._side), dtype=np.uint8)
        grid.ravel()[self._cells[of]] = 1
        grid = maximum_filter1d(grid, 2 * self._rows_reached + 1, axis=0)
        for reach in np.unique(self._columns_reached):
            alike = self._columns_reached == reach
            grid[alike] = maximum_filter1d(grid[alike], 2 * reach + 1, mode="wrap")
        rows = np.flatnonzero(is_chosen & grid.view(bool).ravel()[self._cells])
        # Neighbours in turn find their part of the tree in the cache.
        return np.sort(self._cells[rows].astype(np.intp) << 32 | rows) & 0xFFFFFFFF


def _steps(degrees: NDArray[np.float64], count: int) -> tuple[NDArray[np.int32], float, float]:
    """Cut the range of `degrees` into `count` equal bins.

    Returns each value's bin, the start of the first bin, and the width of a bin.
    """
    first = degrees.min()
    length = max(degrees.max() - first, 1e-9) / count
    return np.minimum(((degrees - first) / length).astype(np.int32), count - 1), first, length


def _in_space(places: Places) -> NDArray[np.float64]:
    if places.is_planar:
        return np.column_stack([places.longitudes, places.latitudes])
    latitudes, longitudes = np.radians(places.latitudes), np.radians(places.longitudes)
    across = np.cos(latitudes)
    parts = across * np.cos(longitudes), across * np.sin(longitudes), np.sin(latitudes)
    return np.stack(parts, axis=1)
