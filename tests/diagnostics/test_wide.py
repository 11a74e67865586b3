import tracemalloc

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.diagnostics.stats import bins


def wide_table(n_rows, n_columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    return table.mask(table > 2).assign(y=rng.choice(["a", "b", "c"], n_rows))


@pytest.mark.parametrize("groups", [[], "site"])
def test_blocks_of_columns_give_the_results_of_all_at_once(groups, monkeypatch):
    table = wide_table(200, 12).assign(site=np.arange(200) // 2)
    subsets = np.where(np.arange(200) < 160, "train", "test")

    def results():
        audit = evensplit.audit(table, subsets, labels="y", groups=groups)
        sweep = evensplit.sweep(table, labels="y", groups=groups, balanced_trials=0)
        return audit.variables, sweep.scores

    at_once = results()
    monkeypatch.setattr(bins, "_BLOCK_BINS", 30)

    for in_blocks, expected in zip(results(), at_once, strict=True):
        pd.testing.assert_frame_equal(in_blocks, expected)


def test_the_audit_takes_little_memory_for_each_further_column():
    def peak(n_columns):
        table = wide_table(300, n_columns)
        tracemalloc.start()
        evensplit.audit(table, np.where(np.arange(300) < 240, "train", "test"), labels="y")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    evensplit.audit(wide_table(300, 2), np.arange(300) % 2, labels="y")  # Loads the kernels.
    assert (peak(400) - peak(200)) / 200 < 100_000
