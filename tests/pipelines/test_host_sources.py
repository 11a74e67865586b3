"""`kedro run` in real projects, whose own entries give the source and save a subset."""

import os
import sqlite3
import sys
from contextlib import closing

import deltalake
import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from evensplit import load
from tests.pipelines.host_support import Host, typed_rows
from tests.pipelines.support import published

GRADES = pl.Enum(["low", "unused", "high"])
SPARK_SETTINGS = """
from pyspark.sql import SparkSession

SparkSession.builder.master("local[2]").config(map={
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
}).getOrCreate()
"""


class Store:
    """Where a project keeps `table` and `train`. The test reaches both without evensplit."""

    files = None
    kind = "pandas.DataFrame"

    def __init__(self, data):
        self.data = data

    def catalog(self):
        return {name: self.entry(name) for name in ("table", "train")}

    def put(self, table):
        pq.write_table(table, self.data / "table.parquet")

    def get(self, name):
        return pl.read_parquet(self.data / f"{name}.parquet")


class LazyPolars(Store):
    kind, dataset = "polars.LazyFrame", "polars.LazyPolarsDataset"

    def entry(self, name):
        return {"type": self.dataset, "filepath": f"data/{name}.parquet", "file_format": "parquet"}

    def put(self, table):
        in_paris = pl.col("seen").dt.convert_time_zone("Europe/Paris")
        frame = pl.from_arrow(table).cast({"grade": GRADES})
        frame = frame.with_columns(in_paris, both=pl.struct("a", "grade"))
        frame.write_parquet(self.data / "table.parquet")


class EagerPolars(LazyPolars):
    kind, dataset = "polars.DataFrame", "polars.EagerPolarsDataset"


class Sql(Store):
    def entry(self, name):
        return {"type": "pandas.SQLTableDataset", "table_name": name, "credentials": "db"} | {
            "save_args": {"if_exists": "replace"}
        }

    @property
    def files(self):
        return {"conf/local/credentials.yml": f"db: {{con: 'sqlite:///{self.data}/shop.db'}}"}

    def put(self, table):
        frame = table.drop_columns(["parts", "cost", "seen"]).to_pandas()  # SQLite lacks them.
        with closing(sqlite3.connect(self.data / "shop.db")) as database:
            frame.to_sql("table", database, index=False, if_exists="replace")

    def get(self, name):
        with closing(sqlite3.connect(self.data / "shop.db")) as database:
            return pl.from_pandas(pd.read_sql(f'select * from "{name}"', database))


class Delta(Store):
    def entry(self, name):
        saving = {"save_args": {"mode": "overwrite"}}
        return {"type": "pandas.DeltaTableDataset", "filepath": f"data/{name}"} | saving

    def put(self, table):
        deltalake.write_deltalake(self.data / "table", table, mode="overwrite")

    def get(self, name):
        # pandas holds decimals as objects, which have no precision.
        frame = pl.DataFrame(deltalake.DeltaTable(self.data / name).scan())
        return frame.cast({"cost": pl.Decimal(10, 2)})


class Partitions(Store):
    def catalog(self):
        dataset = "pandas.ParquetDataset"
        parts = {"type": "partitions.PartitionedDataset", "path": "data/table", "dataset": dataset}
        return {"table": parts, "train": {"type": dataset, "filepath": "data/train.parquet"}}

    def put(self, table):
        (self.data / "table").mkdir(exist_ok=True)
        for number, part in enumerate(table.sort_by("seen").to_batches(200)):
            part.to_pandas().astype({"grade": "category"}).to_parquet(
                self.data / f"table/{number}.parquet"
            )

    def get(self, name):
        frame = pl.read_parquet(self.data / ("table" if name == "table" else "train.parquet"))
        return frame.cast({"cost": pl.Decimal(10, 2)})


class Ibis(Store):
    kind = "ibis.Table"

    def entry(self, name):
        connection = {"backend": "duckdb", "database": str(self.data / "shop.duckdb")}
        saving = {"save_args": {"materialized": "table"}}
        return {"type": "ibis.TableDataset", "table_name": name, "connection": connection} | saving

    def put(self, table):
        with duckdb.connect(self.data / "shop.duckdb") as database:
            database.register("given", table)
            database.sql('create or replace table "table" as from given')

    def get(self, name):
        with duckdb.connect(self.data / "shop.duckdb") as database:
            return database.sql(f'from "{name}"').pl()


class Spark(Store):
    kind = "pyspark.DataFrame"

    @property
    def files(self):
        return {"src/my_project/settings.py": SPARK_SETTINGS}

    def entry(self, name):
        place = {"filepath": str(self.data / f"{name}.parquet"), "save_args": {"mode": "overwrite"}}
        return {"type": "spark.SparkDatasetV2"} | place

    def get(self, name):
        return pl.from_arrow(pq.read_table(self.data / f"{name}.parquet"))


@pytest.mark.parametrize("kind", [LazyPolars, EagerPolars, Sql, Delta, Partitions, Ibis, Spark])
@pytest.mark.first_case_is_enough
def test_a_run_a_rerun_in_another_order_and_more_rows(kind, tmp_path, monkeypatch):
    if kind is Spark:
        pytest.importorskip("pyspark")
        monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    store = kind(tmp_path / "data")
    host = Host(tmp_path, store.catalog(), files=store.files)

    def train_after_run(table, said):
        store.put(table)
        assert said in host.run()
        assert host.recorded() == (published(host.out).name, store.kind)
        train, whole = store.get("train").sort("id"), store.get("table").sort("id")
        assert train.schema == whole.schema
        assert train.equals(whole.filter(pl.col("id").is_in(train["id"].to_list())))
        assert set(train["id"]) == set(load(host.out)["train"]["id"])
        return set(train["id"])

    first = train_after_run(typed_rows(400), "train 320")
    assert train_after_run(typed_rows(400)[::-1], "Nothing new") == first
    grown = train_after_run(typed_rows(600)[::-1], "train 480")
    assert {key for key in grown if int(key[1:]) < 400} == first
    assert len(os.listdir(host.out / "runs")) == 2
