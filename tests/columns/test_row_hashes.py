import numpy as np
import pyarrow as pa
import pytest

from evensplit.columns.parsing.hashing import add_column


def hashed(cells):
    hashes = np.zeros((len(cells), 2), dtype=np.uint64)
    add_column(hashes, "count", pa.array(cells), None, False)
    return hashes


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [(bool, 0, 1), (np.int8, 0, 1), (np.int8, -1, 1), (np.uint8, 0, 255), (np.int64, 0, 256)],
)
def test_small_integers_hash_as_the_same_floats_do(kind, low, high):
    cells = np.random.default_rng(0).integers(low, high + 1, 10_000).astype(kind)
    assert np.array_equal(hashed(cells), hashed(cells.astype(float)))
