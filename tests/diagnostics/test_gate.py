import numpy as np
import pandas as pd
import pytest

import evensplit
from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.engine.assignment import assign_rows
from evensplit.engine.gaps import find_gaps
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions
from tests.columns.tables import linked

SUBSETS = np.array(["train"] * 80 + ["val"] * 20)


def leaks_of(audit):
    return audit.leaks[["kind", "value", "subsets"]].to_numpy().tolist()


def own_audit(frame, columns, plan, pinned=None, **options):
    table, links = linked(frame, ColumnOptions(**columns))
    assignment = assign_rows(table.variables, plan, pinned)
    gaps = find_gaps(table.variables, assignment, plan, pinned)
    settings = AuditOptions(**options)
    origin = Origin(plan, gaps, None if pinned is None else pinned >= 0)
    return audit_split(table, links, assignment, plan.names, settings, origin=origin)


def test_a_recording_on_both_sides_fails_and_is_named():
    recordings = [f"clip_{row // 10}" for row in range(100)]
    recordings[99], recordings[1], recordings[98] = "clip_0", None, None
    audit = evensplit.audit(pd.DataFrame({"recording": recordings}), SUBSETS, groups="recording")
    assert not audit.passed
    assert leaks_of(audit) == [["shared_group", "clip_0", "train, val"]]
    assert "'clip_0'" in audit.headline


def test_the_largest_of_like_folds_is_not_owed_a_rare_label():
    table = pd.DataFrame({"class": ["common"] * 100 + ["rare"]})
    audit = evensplit.audit(table, np.arange(101) % 3, labels="class")
    assert audit.passed
    assert leaks_of(audit) == [["rare_label", "rare", "0, 2"]]
    assert evensplit.audit(table[::-1], np.minimum(np.arange(101) // 33, 2), labels="class").passed


def test_a_key_leaks_only_across_subsets():
    keys = [f"{row:03}" for row in range(100)]
    keys[1], keys[90] = "000", "007"
    audit = evensplit.audit(pd.DataFrame({"id": keys}), SUBSETS, key="id")
    assert not audit.passed
    assert leaks_of(audit) == [["shared_key", "007", "train, val"]]


def test_a_few_identical_rows_warn_unless_the_user_makes_them_fail():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)))
    table.iloc[95] = table.iloc[4]
    audit = evensplit.audit(table, SUBSETS, copy_tolerance=0.05)
    assert audit.passed
    assert not evensplit.audit(table, SUBSETS).passed
    assert leaks_of(audit) == [["identical_rows", "row 5", "train, val"]]
    assert not evensplit.audit(table, SUBSETS, fail_on="identical_rows").passed


def test_images_with_the_same_tags_are_not_duplicates():
    table = pd.DataFrame({"id": range(100), "tags": ["a", "b", "a|b", "a"] * 25})
    assert evensplit.audit(table, SUBSETS, key="id", labels="tags").leaks.empty


def test_a_lost_label_fails_though_its_distance_is_small():
    rows = np.arange(5000)
    table, subsets = pd.DataFrame({"rare": rows < 50}), np.where(rows < 4000, "train", "val")
    audit = evensplit.audit(table, subsets)
    assert audit.variables["variable"].tolist() == ["rare"]
    assert audit.variables.loc[0, "js_distance"] < 0.1
    assert leaks_of(audit) == [["missing_label", "rare", "val"]]
    assert not audit.passed
    assert evensplit.audit(table, subsets, fail_on=[]).passed


@pytest.mark.parametrize(
    ("rows", "groups", "kind", "lacking"),
    [
        ([0], None, "rare_label", "val"),
        ([0, 1], None, "missing_label", "val"),
        ([99], None, "missing_label", "train"),
        ([0, 1, 2], np.arange(100) // 5, "rare_label", "val"),
        ([0, 5], np.arange(100) // 5, "missing_label", "val"),
        ([0, 40], np.arange(100) // 40, "rare_label", "val"),
    ],
    ids=["one row", "two rows", "not in train", "one group", "two groups", "two huge groups"],
)
def test_a_missing_label_fails_only_where_that_was_avoidable(rows, groups, kind, lacking):
    table = pd.DataFrame({"rare": np.isin(np.arange(100), rows), "group": groups})
    audit = evensplit.audit(table, SUBSETS, groups=None if groups is None else "group")
    assert leaks_of(audit) == [[kind, "rare", lacking]]
    assert audit.passed == (kind == "rare_label")


@pytest.mark.parametrize(("labels_per_row", "passed"), [(1, True), (2, False)])
def test_a_subset_too_small_for_all_labels_is_not_blamed(labels_per_row, passed):
    classes = np.arange(100) % (40 // labels_per_row)
    classes[99] = 0
    tags = [[f"{one}_{copy}" for copy in range(labels_per_row)] for one in classes]
    audit = evensplit.audit(pd.DataFrame({"tags": tags}), SUBSETS, labels="tags")
    assert not audit.leaks.empty
    assert audit.passed == passed


def test_a_category_that_train_lacks_warns():
    audit = evensplit.audit(pd.DataFrame({"site": ["a", "b", "c"] * 33 + ["new"]}), SUBSETS)
    assert leaks_of(audit) == [["unseen_category", "new", "train"]]
    assert audit.passed


@pytest.mark.parametrize("seed", range(8))
def test_our_own_split_of_hard_data_passes(seed):
    rng = np.random.default_rng(seed)
    groups = rng.zipf(1.3, 600) % 40
    flags = (rng.random((40, 30)) < 0.4 / np.arange(1, 31))[groups]
    frame = pd.DataFrame(flags).assign(group=groups, x=rng.normal(groups))
    plan = SplitOptions(seed=seed, effort=0.05, cover_rare_labels=seed % 2 == 0)
    audit = own_audit(frame, {"groups": "group"}, plan)
    assert audit.passed
    assert any(finding.severity == "warning" for finding in audit.findings)


def test_pinned_history_does_not_block_later_runs():
    rng = np.random.default_rng(0)
    pinned = np.repeat([0, 1, -1], [800, 200, 10])
    frame = pd.DataFrame({"x": rng.normal(2.0 * (pinned == 1)), "rare": np.arange(1010) < 9})
    plan = SplitOptions(fractions=(0.8, 0.2))
    audit = own_audit(frame, {}, plan, pinned)
    assert audit.passed
    assert {"forced_shift", "rare_label"} <= {finding.check for finding in audit.findings}
    assert not own_audit(frame, {}, plan, pinned, fail_on="forced_shift").passed
    assert not own_audit(frame, {}, plan, pinned, fail_on="gap").passed
