"""The paths that only long tables take, on short ones, beside the plain way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, ks_2samp

import evensplit
from evensplit.columns import binning
from evensplit.diagnostics.stats import fair_splits
from evensplit.diagnostics.stats.bins import BinRanges
from evensplit.engine.features import trades
from evensplit.workers import blocks
from tests.columns.test_binning import assert_codes_describe

N_ROWS = 12_000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    flags = (rng.random((N_ROWS, 3)) < [0.4, 0.1, 0.02]).astype(float)
    flags[::50, 0] = np.nan
    columns = {
        "key": [f"row {row}" for row in range(N_ROWS)],
        "site": rng.integers(0, N_ROWS // 2, N_ROWS),
        "price": rng.lognormal(size=N_ROWS),
        "weight": np.where(rng.random(N_ROWS) < 0.1, np.nan, rng.normal(size=N_ROWS)),
        "colour": rng.choice(["red", "green", "blue"], N_ROWS),
    }
    return pd.DataFrame(flags).add_prefix("y").assign(y_count=rng.poisson(0.3, N_ROWS), **columns)


@pytest.mark.parametrize("groups", ["", "site"])
def test_blocks_of_rows_change_no_result(table, monkeypatch, groups):
    def results():
        columns = {
            "key": "key",
            "labels": "y*",
            "groups": groups,
            "ignore": "" if groups else "site",
        }
        made = evensplit.split(table, **columns)
        audit = evensplit.audit(table, made.assignment, **columns)
        sweep = evensplit.sweep(table, **columns, trials=3, balanced_trials=1)
        return made.assignment, audit.variables, audit.labels, audit.label_measures, sweep.scores

    whole = results()
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 1001)
    assert all(one.equals(other) for one, other in zip(whole, results(), strict=True))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(), min_size=1, max_size=30), st.sampled_from([0, 3000]), st.booleans())
@pytest.mark.filterwarnings("error")
def test_codes_cut_by_a_sample_describe_all_values(odd_values, n_usual, are_few):
    usual = np.random.default_rng(0).normal(size=n_usual)
    values = np.concatenate([usual.round() if are_few else usual, odd_values])
    column, codes, _ = binning.bin_numbers("x", values, sample=np.arange(0, len(values), 5))
    assert_codes_describe(values, column, codes)
    assert (len(column.sizes) > 1) == (len(np.unique(values[values == values])) > 1)


def test_a_sample_keeps_equal_widths_and_a_common_value_apart():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(N_ROWS) < 0.3, 99, rng.lognormal(size=N_ROWS))
    column, _, _ = binning.bin_numbers("x", values, sample=np.arange(0, N_ROWS, 8))
    assert set(np.cumsum(column.sizes)) >= set(np.cumsum(np.histogram(values, 20)[0]))
    assert column.sizes[column.lows == 99].tolist() == [np.count_nonzero(values == 99)]


def test_sampled_quantiles_and_trades_balance_features_in_any_row_order(table, monkeypatch):
    monkeypatch.setattr(binning, "_SAMPLE_ROWS", 2000)
    monkeypatch.setattr(trades, "_AMPLE_UNITS", 4000)
    columns = {"key": "key", "labels": "y1", "features": "price"}
    made = evensplit.split(table, **columns).assignment
    shuffled = evensplit.split(table.sample(frac=1, random_state=0), **columns).assignment
    assert made.equals(shuffled.sort_index())
    by_chance = 0.87 / np.sqrt(0.09 * N_ROWS)
    prices = table["price"]
    assert ks_2samp(prices[made == "val"], prices[made == "train"]).statistic < by_chance / 2


def test_counts_drawn_from_totals_are_hypergeometric():
    totals, ranges = np.array([90, 10, 50, 0, 30, 20]), BinRanges.of_widths([2, 4])
    rng, sizes = np.random.default_rng(0), np.array([20, 10])
    held, train = fair_splits.draw_from_totals(totals, ranges, sizes, 20_000, rng)
    assert (held.sum(axis=0) + train == totals).all()
    for counts, size in zip(held, sizes, strict=True):
        assert (ranges.sum(counts) == size).all()
        assert counts.mean(axis=0) == pytest.approx(size * totals / 100, abs=0.05)
        filled = totals > 0
        assert counts.var(axis=0)[filled] == pytest.approx(
            hypergeom(100, totals[filled], size).var(), rel=0.05
        )


@pytest.mark.parametrize("groups", ["", "site"])
def test_chance_is_the_same_without_a_shuffle(table, monkeypatch, groups):
    columns = {"labels": "y*", "groups": groups, "features": "price,weight,colour"}
    subsets = np.where(
        table["site"] % 5 == 0, "val", np.where(table["site"] % 5 == 1, "dev", "train")
    )

    def chance():
        variables = evensplit.audit(table, subsets, **columns).variables
        return variables.groupby("variable")["chance_high"].mean().to_numpy()

    shuffled = chance()
    monkeypatch.setattr(fair_splits, "_MANY_UNITS", 100)
    assert (drawn := chance()) == pytest.approx(shuffled, rel=0.15)
    assert (drawn != shuffled).all()
