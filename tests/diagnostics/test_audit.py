import dataclasses
import io

import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit import InputError
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.diagnostics.audit.comparison import compare_new_rows
from evensplit.options.audit import AuditOptions

pytestmark = pytest.mark.filterwarnings("error")

SUBSETS = np.array(["train"] * 1000 + ["test"] * 200)
IS_HELD = SUBSETS == "test"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(1200, 3)), columns=["x", "y", "z"])


def row_of(audit, variable):
    return audit.variables.set_index("variable").loc[variable]


def test_a_fair_split_passes(table):
    audit = evensplit.audit(table, SUBSETS)
    assert audit.passed
    assert set(audit.variables["verdict"]) == {"ok"}
    assert audit.leaks.empty
    assert audit.sizes["rows"].tolist() == [1000, 200]


def test_an_outlier_does_not_hide_a_shift(table):
    table["x"] += 3 * IS_HELD
    table.loc[0, "x"] = 1e6
    audit = evensplit.audit(table, SUBSETS)
    assert not audit.passed
    assert audit.variables.loc[0, ["variable", "shifted_in"]].tolist() == ["x", "location"]
    assert "'x' in test" in audit.headline


def test_a_column_that_the_hold_out_lacks_is_shifted_in_missingness(table):
    table.loc[IS_HELD, "x"] = np.nan
    audit = evensplit.audit(table, SUBSETS)
    assert row_of(audit, "x")["shifted_in"] == "missingness"
    assert row_of(audit, "y")["verdict"] == "ok"
    assert not audit.variables.isna().any(axis=None)


def test_many_small_changes_among_categories_add_up():
    counts = {"train": [100] * 10, "test": [29, 11] * 5}
    sites = np.concatenate([np.repeat(list("abcdefghij"), sizes) for sizes in counts.values()])
    audit = evensplit.audit(pd.DataFrame({"site": sites}), SUBSETS)
    assert row_of(audit, "site")["shifted_in"] == "shape"


def test_a_shift_between_groups_is_caught():
    rng = np.random.default_rng(1)
    groups = np.arange(1200) // 8
    x = rng.normal(size=150)[groups] + rng.normal(size=1200) + 2 * IS_HELD
    audit = evensplit.audit(pd.DataFrame({"x": x, "group": groups}), SUBSETS, groups="group")
    assert row_of(audit, "x")["verdict"] == "shifted"


def test_a_shift_under_the_threshold_only_warns():
    rng = np.random.default_rng(2)
    is_held = np.arange(40_000) < 10_000
    audit = evensplit.audit(pd.DataFrame({"x": rng.normal(0.1 * is_held)}), is_held)
    assert row_of(audit, "x")["verdict"] == "shifted"
    assert audit.passed
    assert audit.findings[0].check == "small_shift"


def test_a_tiny_hold_out_is_too_small(table):
    audit = evensplit.audit(table, ["train"] * 1196 + ["test"] * 4)
    assert set(audit.variables["verdict"]) == {"too_small"}
    assert audit.passed


def test_the_classifier_sees_what_no_single_variable_shows(table):
    table["y"] = np.where(IS_HELD, np.sign(table["x"]) * table["y"].abs(), table["y"])
    audit = evensplit.audit(table, SUBSETS)
    assert set(audit.variables["verdict"]) == {"ok"}
    assert audit.joint.loc[0, "verdict"] == "shifted"
    assert audit.joint.loc[0, "auc"] > 0.65
    assert audit.passed


def test_a_balanced_split_is_no_finding(table):
    audit = evensplit.audit(table, evensplit.assign(None, (0.8, 0.1, 0.1), features=table))
    assert audit.findings == ()
    assert (audit.variables["js_distance"] < audit.variables["chance_low"]).all()


@pytest.mark.parametrize("binning", ["quantile", "width"])
def test_unusable_columns_are_set_aside_and_infinities_are_scored(table, binning):
    table["same"] = 7
    table["name"] = [f"image_{row}.png" for row in range(1200)]
    table.loc[::50, "x"], table.loc[1::50, "x"] = np.inf, -np.inf
    table.loc[:1, "y"] = np.finfo(float).max, np.finfo(float).min
    audit = evensplit.audit(table, SUBSETS, binning=binning)
    assert dict(audit.set_aside.to_numpy()) == {"same": "constant", "name": "id"}
    assert set(audit.variables["variable"]) == {"x", "y", "z"}
    assert np.isfinite(audit.variables.select_dtypes("number")).all(axis=None)


def test_distributions_count_every_row_in_named_bins():
    table = pd.DataFrame(
        {
            "boxes": [0, 1, 9, 0] * 300,
            "toxic": [1, 0, None] * 400,
            "site": ["a", "a", "b", None] * 300,
            "day": pd.to_datetime(["2024-01-01", "2024-02-01"] * 600),
            "size": np.arange(1200) + 0.5,
        }
    )
    audit = evensplit.audit(
        table, SUBSETS, labels=["boxes", "toxic"], kinds={"boxes": "count"}, bins=2
    )
    rows = audit.distributions.groupby(["variable", "bin_name"])["rows"].sum()
    assert rows["boxes"].to_dict() == {"0": 600, "1 to 3": 300, "4 or more": 300}
    assert rows["toxic"].to_dict() == {"no": 400, "yes": 400, "(unknown)": 400}
    assert rows["site"].to_dict() == {"a": 600, "b": 300, "(missing)": 300}
    assert rows["day"].to_dict() == {"2024-01-01": 600, "2024-02-01": 600}
    assert rows["size"].to_dict() == {"0.5 to 599.5": 600, "600.5 to 1200": 600}
    boxes = audit.labels[audit.labels["label"] == "boxes"]
    assert boxes[["count", "rows"]].to_numpy().tolist() == [[2500, 500], [500, 100]]


def test_a_label_says_what_its_recall_is_worth():
    audit = evensplit.audit(
        pd.DataFrame({"rare": np.arange(1000) % 20 == 0}), np.arange(1000) < 200
    )
    reading = "10 rows held out: a recall of 0.8 would lie between 0.49 and 0.94"
    assert reading in audit.labels["reading"].tolist()
    assert reading in repr(audit)


def test_the_reference_is_train_or_else_the_largest(table):
    assert evensplit.audit(table, np.where(IS_HELD, "train", "other")).reference == "train"
    assert evensplit.audit(table, np.where(IS_HELD, "a", "b")).reference == "b"


def test_subsets_may_be_a_column_or_a_copy_of_one(table):
    table = table.assign(part=SUBSETS).set_axis(np.arange(1200)[::-1] // 2)
    named = evensplit.audit(table, "part", seed=np.int64(1), threshold=np.float32(0.5))
    for copy in (table["part"], SUBSETS, list(SUBSETS)):
        given = evensplit.audit(table, copy, seed=1, threshold=0.5)
        pd.testing.assert_frame_equal(given.variables, named.variables)


def test_the_subsets_may_be_the_groups(table):
    audit = evensplit.audit(table.assign(site=SUBSETS), "site", groups="site")
    assert audit.passed
    assert set(audit.variables["verdict"]) == {"too_small"}


@pytest.mark.parametrize("groups", [None, "group"])
def test_with_a_key_the_row_order_does_not_matter(table, groups):
    table = table.assign(id=np.arange(1200), part=SUBSETS, group=np.arange(1200) // 4)
    first, second = (
        evensplit.audit(rows, "part", key="id", groups=groups, features=["x", "y"])
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first.variables, second.variables)
    pd.testing.assert_frame_equal(first.joint, second.joint)


@pytest.mark.parametrize("columns", [{"<script>": [1.5, 2.5]}, {"same": [1, 1]}])
def test_the_smallest_audits_can_be_stored_and_shown(columns):
    audit = evensplit.audit(pd.DataFrame(columns), ["train", "<b>"])
    for field in dataclasses.fields(audit):
        if isinstance(frame := getattr(audit, field.name), pd.DataFrame):
            pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(frame.to_parquet())), frame)
    assert "<script>" not in audit._repr_html_()
    assert "<b>" not in audit._repr_html_()


@pytest.mark.parametrize(
    ("subsets", "options", "cause"),
    [
        ("xx", {}, "Did you mean 'x'"),
        (["train", "test"], {}, "1,200 rows, but subsets has 2"),
        (["train"] * 1200, {}, "from 2 to 100 subsets"),
        ([None, *SUBSETS[1:]], {}, "starting with row 1"),
        (SUBSETS, {"treshold": 1}, "Did you mean 'threshold'"),
        (SUBSETS, {"fail_on": ["shifts"]}, "fail_on"),
    ],
)
def test_bad_input_names_its_cause(table, subsets, options, cause):
    with pytest.raises(InputError, match=cause):
        evensplit.audit(table, subsets, **options)


def test_new_rows_are_compared_with_old_ones(table):
    variables = variables_from_arrays(None, None, table.assign(x=table["x"] + IS_HELD))
    found = compare_new_rows(variables, IS_HELD, AuditOptions())
    assert found.loc[found["verdict"] == "shifted", "variable"].tolist() == ["x"]
    first_run = compare_new_rows(variables, np.ones(1200, dtype=bool), AuditOptions())
    assert first_run.empty
    assert first_run.dtypes.equals(found.dtypes)
