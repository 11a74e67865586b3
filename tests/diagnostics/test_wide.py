import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import evensplit
from evensplit.columns import merging
from evensplit.diagnostics.stats import bins
from evensplit.inputs.tables.formats import parquet
from evensplit.inputs.tables.table_file import TableFile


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


@pytest.mark.thorough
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


def test_a_wide_parquet_file_is_written_back_as_it_came(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_MOST_OPEN_COLUMNS", 2)
    cells = {"x": np.arange(9.0), "nested": [{"a": 1, "b": [row]} for row in range(9)]}
    table = pa.table(cells | {"kind": pa.array(list("abcabcabc")).dictionary_encode()})
    pq.write_table(table, tmp_path / "wide.parquet", row_group_size=4)
    file = TableFile.at(tmp_path / "wide.parquet")

    file.write(str(tmp_path), {"train": [0, 3, 4, 8], "test": [1, 2, 5, 6, 7]})

    written = pq.read_table(tmp_path / "train/wide.parquet")
    assert file.read().table.to_pylist() == table.to_pylist()
    assert written.to_pylist() == table.take([0, 3, 4, 8]).to_pylist()
    assert written.schema == pq.read_schema(tmp_path / "wide.parquet")


def test_coarser_codes_keep_the_scores_and_nearly_the_ks_statistic(monkeypatch):
    table, subsets = wide_table(400, 3).dropna()[:320], np.repeat(["train", "test"], 160)

    def scores():
        return evensplit.audit(table, subsets, labels="y").variables.set_index("variable")

    fine = scores()
    monkeypatch.setattr(merging, "MANY_COLUMNS", 2)
    coarse = scores().loc[fine.index]

    assert np.allclose(coarse["js_distance"], fine["js_distance"])
    assert (fine["ks_statistic"] - coarse["ks_statistic"]).between(-1e-9, 2 / 40).all()
    assert not np.allclose(coarse["wasserstein"], fine["wasserstein"])
