"""Synthetic plots of land, and their distances by an independent formula."""

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import haversine_distances


def plots(start, stop, corner=(45, 5)):
    """In a box one degree high, whose north grows another crop."""
    rng, size = np.random.default_rng(start), stop - start
    north, east = rng.random((2, size))
    east = corner[1] + east / np.cos(np.radians(corner[0]))
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(start, stop)],
            "lat": (corner[0] + north).round(6),
            "lon": ((east + 180) % 360 - 180).round(6),
            "crop": np.where(rng.random(size) < north, "rye", "maize"),
            "size": rng.normal(size=size).round(6),
        }
    )


def metres_apart(rows, others):
    """From each of the `rows` to the nearest of the `others`."""
    points = (np.radians(it[["lat", "lon"]].to_numpy(float)) for it in (rows, others))
    return haversine_distances(*points).min(axis=1) * 6_371_008.8
