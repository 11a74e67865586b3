import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evensplit.inputs.tables.formats import parquet
from evensplit.inputs.tables.table_file import TableFile


@pytest.mark.parametrize("bytes_worth_threads", [0, 10**9])
def test_rows_keep_their_cells_and_order_across_batches(tmp_path, monkeypatch, bytes_worth_threads):
    monkeypatch.setattr(parquet, "_BYTES_WORTH_THREADS", bytes_worth_threads)
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 100_000)
    rng = np.random.default_rng(0)
    table = pa.table({"size": rng.normal(size=50_000), "site": rng.choice(["a", "b"], 50_000)})
    pq.write_table(table, tmp_path / "rows.parquet")
    drawn = rng.integers(0, 3, len(table))
    subsets = {name: np.flatnonzero(drawn == number) for number, name in enumerate("abc")}
    TableFile.at(tmp_path / "rows.parquet").write(str(tmp_path), subsets)
    for name, rows in subsets.items():
        written = pq.ParquetFile(tmp_path / name / "rows.parquet")
        assert written.read().equals(table.take(rows))
        first = written.metadata.row_group(0)
        assert [first.column(it).has_dictionary_page for it in range(2)] == [False, True]
