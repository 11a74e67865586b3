"""The gate is handed bad assignments as if the engine had made them."""

import numpy as np
import pandas as pd
import pytest

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.engine.assignment import assign_rows
from evensplit.engine.gaps import find_gaps
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions
from tests.columns.tables import linked


def gate(frame, assignment=None, pinned=None, columns=(), **options):
    """The audit of `assignment`, or of the engine's, with the gaps that it would own up to."""
    table, links = linked(frame, ColumnOptions(**{"labels": "y", **dict(columns)}))
    plan = SplitOptions(**options)
    if assignment is None:
        assignment = assign_rows(table.variables, plan, pinned)
    gaps = find_gaps(table.variables, assignment, plan, pinned)
    origin = Origin(plan, gaps, None if pinned is None else pinned >= 0)
    return audit_split(table, links, assignment, plan.names, AuditOptions(), origin=origin)


def checks(audit, severity):
    return {finding.check for finding in audit.findings if finding.severity == severity}


def held_out_first(priority):
    """80/10/10, with the rows of the lowest priority dealt to dev and val in turn."""
    assignment = np.zeros(len(priority), dtype=np.int32)
    held = np.argsort(priority, kind="stable")[: len(priority) // 5]
    assignment[held] = 1 + np.arange(len(held)) % 2
    return assignment


def pins_of(assignment, rows):
    pinned = np.full(len(assignment), -1)
    pinned[rows] = assignment[rows]
    return pinned


@pytest.fixture(scope="module")
def crowded_out():
    """Two large classes have no held-out row, as 100 classes of three took every place."""
    classes = ["big"] * 400 + ["large"] * 300 + [f"rare {row // 3}" for row in range(300)]
    return pd.DataFrame({"y": classes}), np.concatenate([np.zeros(700, int), np.arange(300) % 3])


@pytest.fixture(scope="module")
def tilted():
    """Held-out targets are somewhat higher: plainly so, but by less than the threshold."""
    rng = np.random.default_rng(0)
    target = rng.normal(size=10_000)
    return pd.DataFrame({"y": target}), held_out_first(rng.normal(size=10_000) - 0.1 * target)


@pytest.fixture(scope="module")
def uneven_mix():
    """Each of 200 classes of 30 has all its six held-out rows in dev, or all in val."""
    place, label = np.arange(6000) % 30, np.arange(6000) // 30
    assignment = np.where(place < 6, 1 + label % 2, 0)
    return pd.DataFrame({"y": [f"class {one}" for one in label]}), assignment


def test_covering_excuses_only_what_the_option_allows(crowded_out):
    assert "shift" in checks(gate(*crowded_out), "failure")
    assert "shift" in checks(gate(*crowded_out, cover_rare_labels=False), "failure")
    at_any_cost = gate(*crowded_out, cover_rare_labels=True)
    assert at_any_cost.passed
    assert "forced_shift" in checks(at_any_cost, "warning")


def test_covering_takes_from_each_label_in_proportion_to_its_count():
    """No class has more than 5% of the rows, so the allowance could empty any one of them."""
    classes = [f"common {row // 500}" for row in range(5000)]
    classes += [f"rare {row // 5}" for row in range(5000)]
    assignment = np.append(np.zeros(5000, int), np.tile([0, 0, 0, 1, 2], 1000))
    frame = pd.DataFrame({"y": classes})
    assert "shift" in checks(
        gate(frame, assignment, columns={"kinds": {"y": "category"}}), "failure"
    )


def test_no_threshold_protects_our_own_target(tilted):
    audit = gate(*tilted)
    assert not audit.variables["above_threshold"].any()
    assert checks(audit, "failure") == {"shift"}
    assert gate(*tilted, method="random").passed


def test_labels_that_are_off_only_when_taken_together_fail(uneven_mix):
    audit = gate(*uneven_mix)
    assert "shifted" not in set(audit.variables["verdict"])
    assert "Taken together" in audit.headline


@pytest.mark.parametrize("case", ["crowded_out", "tilted", "uneven_mix"])
def test_pins_excuse_only_what_they_could_have_caused(case, request):
    frame, assignment = request.getfixturevalue(case)
    assert not gate(frame, assignment, pins_of(assignment, [0])).passed
    assert gate(frame, assignment, pins_of(assignment, slice(10, None))).passed


def test_fair_pinned_rows_do_not_excuse_badly_placed_new_ones():
    rng = np.random.default_rng(1)
    target = rng.normal(size=4000)
    old, new = held_out_first(rng.random(3000)), held_out_first(target[3000:])
    assignment = np.concatenate([old, new])
    audit = gate(pd.DataFrame({"y": target}), assignment, pins_of(assignment, slice(3000)))
    assert checks(audit, "failure") == {"shift"}


def test_one_pin_does_not_excuse_a_shifted_feature():
    frame = pd.DataFrame({"y": np.arange(1000) % 4 < 2, "x": np.arange(1000) + 0.5})
    assignment = held_out_first(frame["x"].to_numpy())
    assert "'x'" in gate(frame, assignment, pins_of(assignment, [0])).headline


def drawn_table(rng, n_rows, drift=0.0):
    classes = np.minimum(rng.zipf(1.5, n_rows), 400) + int(3 * drift)
    size = rng.normal(np.log(classes) + drift)
    return pd.DataFrame({"y": [f"c{one}" for one in classes], "t": np.exp(size), "x": size + 1})


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.first_case_is_enough
def test_the_engines_splits_of_long_tailed_and_drifting_data_pass(seed):
    rng = np.random.default_rng(seed)
    frame = drawn_table(rng, 3000)
    frame["group"] = frame["y"] + rng.integers(0, 300, 3000).astype(str)
    columns = {"labels": ["y", "t"], "features": "x", "groups": "group" if seed % 2 else []}
    options = {"cover_rare_labels": ["auto", True, False][seed % 3], "effort": 0.1, "seed": seed}
    variables = linked(frame, ColumnOptions(**columns))[0].variables
    first = assign_rows(variables, SplitOptions(**options))
    assert gate(frame, first, columns=columns, **options).passed

    # Half of val is deleted, so that the drifted rows must refill it.
    kept = (first != 2) | (rng.random(3000) < 0.5)
    new = drawn_table(rng, 500, drift=2).assign(group=np.arange(500).astype(str))
    pinned = np.append(first[kept], np.full(500, -1))
    assert gate(pd.concat([frame[kept], new]), None, pinned, columns, **options).passed


def test_fair_draws_are_not_blamed():
    rng = np.random.default_rng(2)
    frame, columns = drawn_table(rng, 400), {"labels": ["y", "t"]}
    audits = [gate(frame, held_out_first(rng.random(400)), None, columns) for _ in range(40)]
    assert not any("shift" in checks(audit, "failure") for audit in audits)


def test_exact_counts_excuse_only_the_rows_that_a_crowded_row_displaces():
    cans = np.concatenate([[100], np.ones(900, int), np.zeros(1099, int)])
    frame = pd.DataFrame({"y": cans})
    folds = {"fractions": [0.1] * 10, "columns": {"kinds": {"y": "count"}}}
    own = gate(frame, **folds)
    assert own.passed
    assert "forced_shift" in checks(own, "warning")

    # Fold 1 has no can, though the crowded row is in fold 0.
    others = np.delete(np.arange(10), 1)
    starved = np.concatenate([np.tile(others, 200), np.ones(200, int)])
    assert "shift" in checks(gate(frame, starved, **folds), "failure")
