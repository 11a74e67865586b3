"""What the plugin does, and leaves alone, in another Kedro project."""

import json
import re
import shlex

import pandas as pd
import pytest

from evensplit import load
from evensplit.options.kedro_words import for_kedro, kedro_command
from tests.pipelines.host_support import PARAMETERS, Host
from tests.pipelines.support import published, rows

CSV = {"table": {"type": "pandas.CSVDataset", "filepath": "data/table.csv"}}
EARLY_READER = """
from kedro.framework.hooks import hook_impl
from evensplit.hooks import RunHooks


class Reader:
    @hook_impl
    def after_context_created(self, context):
        context.params


HOOKS = (Reader(), RunHooks("splits"))
"""


def host_of(folder, table=None, **rest):
    host = Host(folder, rest.pop("catalog", CSV), **rest)
    (rows(0, 400) if table is None else table).to_csv(folder / "data/table.csv", index=False)
    return host


def test_a_project_without_the_pipeline_is_left_alone(tmp_path):
    registry = """
import sys
from kedro.pipeline import Node, Pipeline

def tell(parameters):
    print("SEEN", parameters, [it for it in sys.modules if it.startswith("evensplit.inputs")])

def register_pipelines():
    return {"__default__": Pipeline([Node(tell, "parameters", None, namespace="splits")])}
"""
    files = {"src/my_project/pipeline_registry.py": registry}
    said = Host(tmp_path, {}, parameters={"splits": 1}, files=files).run()
    assert "SEEN {'splits': 1} []" in said
    assert [path.name for path in (tmp_path / "data").iterdir()] == [".gitkeep"]


def test_what_is_no_table_is_named_in_one_line(tmp_path):
    text = {"table": {"type": "text.TextDataset", "filepath": "data/table.csv"}}
    said = host_of(tmp_path, catalog=text).run(status=2)
    assert said.splitlines()[-1].startswith("Error: The dataset 'table' is of type str. Give a")
    assert "Traceback" not in said


@pytest.mark.thorough
def test_a_mixed_column_a_short_log_and_a_remedy_that_works(tmp_path):
    pickled = {"table": {"type": "pickle.PickleDataset", "filepath": "data/table.pkl"}}
    host, table = Host(tmp_path, pickled), rows(0, 400).assign(postcode=[10115, "SW1A"] * 200)
    table.to_pickle(tmp_path / "data/table.pkl")
    said = host.run()
    assert set(load(host.out)["train"]["postcode"]) == {"10115", "SW1A"}
    assert len(re.findall(r"\bINFO\b", said)) < 35
    assert "splits.ledger" not in said
    advice = json.loads((published(host.out) / "reports/summary.json").read_text())["advice"]
    assert "splits.split.fractions" in advice["text"]

    table[:100].to_pickle(tmp_path / "data/table.pkl")
    remedy = re.search(r"give (--params \S+),", host.run(status=2))[1]
    assert "100 rows" in host.run(*shlex.split(remedy))


@pytest.mark.thorough
def test_two_namespaces_run_once_each_beside_hooks_in_the_settings(tmp_path):
    both = 'namespaced_pipeline("splits", "table", {"train": "rows"})'
    both += ' + namespaced_pipeline("inner", "rows")'
    parameters = {"splits": PARAMETERS, "inner": PARAMETERS}
    files = {"src/my_project/settings.py": EARLY_READER}
    host = host_of(tmp_path, pipeline=both, parameters=parameters, files=files)
    assert host.run().count("Verdict:") == 2
    inner = pd.concat(load(tmp_path / "data/inner").values())
    assert set(inner["id"]) == set(load(host.out)["train"]["id"])
    assert host.run().count("Nothing new") == 2


@pytest.mark.thorough
@pytest.mark.parametrize("runner", ["ThreadRunner", "ParallelRunner"])
def test_other_runners(tmp_path, runner):
    host = host_of(tmp_path)
    host.run("--runner", runner)
    first = load(host.out)["train"]
    assert ("Nothing new" in host.run("--runner", runner)) == (runner == "ThreadRunner")
    assert load(host.out)["train"].equals(first)
    assert host.recorded()[0] == published(host.out).name


@pytest.mark.thorough
def test_a_source_of_files_keeps_its_format_and_takes_fixed_subsets(tmp_path):
    files = {"{name}able": {"type": "evensplit.datasets.InputDataset", "path": "data/table.csv"}}
    parameters = {"splits": PARAMETERS | {"split": {"fixed": {"test": "data/test.csv"}}}}
    host = host_of(tmp_path, catalog=files, parameters=parameters)
    rows(900, 950).to_csv(tmp_path / "data/test.csv", index=False)
    host.run()
    assert (published(host.out) / "train/table.csv").exists()
    assert len(load(host.out)["test"]) == 50
    assert not (host.out / ".source").exists()
    assert "Nothing new" in host.run()


@pytest.mark.thorough
def test_the_audit_alone_of_the_projects_subsets(tmp_path):
    audit = 'namespaced_pipeline("splits", subsets={"train": "table", "val": "held"}, '
    catalog = CSV | {"held": {"type": "polars.LazyPolarsDataset", "filepath": "data/held.csv"}}
    catalog["held"]["file_format"] = "csv"
    host = host_of(tmp_path, catalog=catalog, pipeline=audit + 'pipeline="audit")')
    rows(400, 600).to_csv(tmp_path / "data/held.csv", index=False)
    assert "train 400 (66.7%), val 200" in host.run()
    rows(390, 600).to_csv(tmp_path / "data/held.csv", index=False)
    said = host.run(status=1)
    assert "'r390'" in said
    assert "evensplit run" not in said
    assert not (host.out / "CURRENT").exists()


@pytest.mark.thorough
def test_the_audit_alone_of_a_column(tmp_path):
    table = rows(0, 400).assign(part=["train", "train", "train", "val"] * 100)
    audit = 'namespaced_pipeline("splits", "table", pipeline="audit")'
    parameters = {"splits": {"columns": {"subset_column": "part"}}}
    assert "val 100" in host_of(tmp_path, table, pipeline=audit, parameters=parameters).run()


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("Name them with --labels.", "Name them with s.columns.labels."),
        ("under groups (--groups) instead", "under groups (s.columns.groups) instead"),
        ("with --fresh (fresh=true), or", "with --params s.fresh=true, or"),
        ("--key COL --keep-rows, or", "--params s.columns.key=COL,s.keep_rows=true, or"),
        ("or --groups ''.", """or --params 's.columns.groups=""'."""),
        ("Use --set load_args.header=0.", "Use --params s.load_args.header=0."),
        ("(--kind 'a b=tags')", "(--params 's.columns.kinds.a b=tags')"),
        ("--fractions 0.7,0.3.", "--params s.split.fractions=0.7/0.3."),
        ("(--groups who --fresh)", "(--params s.columns.groups=who,s.fresh=true)"),
        ("leave --set-aside-bridges out", "leave --params s.set_aside_bridges=true out"),
        ("a--key, --keyed or --pipelines", "a--key, --keyed or --pipelines"),
    ],
)
def test_options_become_parameters(text, reworded):
    assert for_kedro(text, "s") == reworded


def test_kedro_reads_a_command_as_its_changes():
    from kedro.framework.cli.utils import _split_params

    changes = {"split.seed": 1, "columns.groups": ["a b"], "fresh": True, "keep_rows": None}
    *command, params = shlex.split(kedro_command(changes, "s"))
    assert command == ["kedro", "run", "--params"]
    assert _split_params(None, None, params)["s"] == {
        "split": {"seed": 1},
        "columns": {"groups": ["a b"]},
        "fresh": True,
        "keep_rows": None,
    }
    params = shlex.split(kedro_command({"columns.groups": ["a", "b"]}, "s"))[-1]
    assert _split_params(None, None, params)["s"] == {"columns": {"groups": "a,b"}}
