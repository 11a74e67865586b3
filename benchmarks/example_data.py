"""Writes the synthetic example in data/01_raw: `python -m benchmarks.example_data`."""

from pathlib import Path

import numpy as np
import pandas as pd

LABEL_RATES = {
    "tree": 0.55, "road": 0.38, "building": 0.3, "water": 0.2, "field": 0.16, "car": 0.11,
    "bridge": 0.05, "boat": 0.035, "railway": 0.025, "solar_farm": 0.018, "quarry": 0.015,
    "lighthouse": 0.0012,
}  # fmt: skip
COMPANIONS = {"car": "road", "bridge": "water", "boat": "water", "lighthouse": "water"}
MONTHS = ("2026-03", "2026-04", "2026-05", "2026-06")


def image_manifest(n_scenes: int = 3400, seed: int = 0) -> pd.DataFrame:
    """Aerial images in scenes, whose images resemble each other."""
    rng = np.random.default_rng(seed)
    scene = np.repeat(np.arange(n_scenes), rng.geometric(0.7, n_scenes))
    n_rows = len(scene)
    flags = {
        label: np.where(rng.random(n_rows) < 0.6, rng.random(n_scenes)[scene], rng.random(n_rows))
        < rate
        for label, rate in LABEL_RATES.items()
    }
    for label, companion in COMPANIONS.items():
        flags[companion] |= flags[label] & (rng.random(n_rows) < 0.8)
    camera = rng.choice(["wide", "standard", "zoom"], n_scenes, p=[0.3, 0.55, 0.15])[scene]
    altitude = rng.lognormal(6, 0.5, n_scenes)[scene] + rng.normal(0, 8, n_rows)
    return pd.DataFrame(
        {
            "img_url": [f"https://images.example/{row:05}.jpg" for row in range(n_rows)],
            "scene": [f"scene-{number:04}" for number in scene],
            **{label: flag.astype(int) for label, flag in flags.items()},
            "camera": np.where(rng.random(n_rows) < 0.04, None, camera),
            "altitude_m": np.where(rng.random(n_rows) < 0.07, np.nan, altitude.round(1)),
            "cloud_cover": rng.beta(1.2, 5, n_rows).round(2),
        }
    )


if __name__ == "__main__":
    images = image_manifest()
    folder = Path(__file__).parents[1] / "data/01_raw/example"
    for month, rows in zip(MONTHS, np.array_split(images.index, len(MONTHS)), strict=True):
        images.loc[rows].to_csv(folder / f"{month}.csv", index=False)
