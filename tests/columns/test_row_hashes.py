import tracemalloc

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


def test_long_lists_are_hashed_in_little_memory_and_each_by_itself(monkeypatch):
    vectors = np.random.default_rng(0).standard_normal((20_000, 768), dtype=np.float32)
    cells = pa.FixedSizeListArray.from_arrays(vectors.ravel(), 768)
    hashed(cells[:2])  # Compiling takes memory too.
    monkeypatch.setattr("evensplit.workers._usable_cores", lambda: 1)
    tracemalloc.start()
    hashes = hashed(cells)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < vectors.nbytes
    assert np.array_equal(hashes[::997], hashed(cells.take(np.arange(0, len(cells), 997))))
