"""Uses evensplit in other ways than `evensplit compile` does."""

import numpy as np
import pandas as pd

import evensplit

rng = np.random.default_rng(1)
table = pd.DataFrame(rng.normal(size=(700, 3)).astype(np.float32), columns=["x", "lat", "lon"])
table["tags"] = ["|".join(rng.choice(list("abcdef"), 2, replace=False)) for _ in range(700)]
table["patient"] = rng.integers(0, 200, 700)
table["day"] = pd.date_range("2024-01-01", periods=700)
table["note"] = [f"note {row} of a patient, who said {rng.random()} twice" for row in range(700)]

for options in ({"groups": "patient"}, {"time": "day"}, {"place": ["lat", "lon"]}):
    evensplit.split(table, labels="tags", **{"groups": [], **options})
evensplit.sweep(table, labels="x", trials=2)
list(evensplit.BalancedKFold(3).split(table[["x"]], table["patient"] % 4, table["patient"]))
evensplit.train_test_split(table[["lat"]], table["x"], test_size=0.2)
evensplit.find_copies(table["note"])
