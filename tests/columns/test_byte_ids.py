import numpy as np
import pandas as pd
import pytest

import evensplit


@pytest.mark.parametrize("name", ["patient_id", "c0"])
@pytest.mark.parametrize(
    "spell", [lambda it: b"P%04d" % it, lambda it: np.random.default_rng(it).bytes(16)]
)
def test_ids_that_are_stored_as_bytes_are_kept_whole(name, spell):
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.arange(150).repeat(6))
    table = pd.DataFrame(
        {
            name: [spell(int(it)) for it in patients],
            "age": rng.integers(20, 90, 150)[patients],
            "height": rng.normal(170, 10, 150)[patients],
            "pulse": rng.normal(size=900),
            "ill": rng.random(900) < 0.3,
        }
    )
    subsets = evensplit.split(table, labels="ill").assignment
    assert subsets.groupby(patients).nunique().max() == 1
