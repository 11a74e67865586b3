import dataclasses
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression

import evensplit
from benchmarks.divergence import RATIOS, plain_loop
from evensplit import InputError
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.diagnostics.stats.equal_widths import equal_width_variables
from evensplit.diagnostics.sweep.ratio_sweep import sweep_ratios
from evensplit.options.sweep import SweepOptions
from evensplit.options.workers import WorkerOptions

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def regression():
    return make_regression(1000, 5, noise=0.1, random_state=42)


def flags(n_rows, **positives):
    return pd.DataFrame({name: np.arange(n_rows) < count for name, count in positives.items()})


def test_the_classic_function_gives_the_known_figures(regression):
    found = evensplit.evaluate_split_divergence(*regression, RATIOS, num_trials=np.int64(300))
    assert list(found) == [f"Train:{train}, Test:{test}" for train, test in RATIOS]
    assert list(found["Train:0.8, Test:0.2"]) == [f"Variable_{place}" for place in range(5)]
    means = [np.mean(list(percentages.values())) for percentages in found.values()]
    assert means == pytest.approx([55, 32, 10, 0], abs=4)


def test_the_classic_function_agrees_with_a_plain_loop_on_bundled_rows():
    matrix = np.random.default_rng(0).gamma(2, size=(9000, 3))
    found = evensplit.evaluate_split_divergence(matrix, None, RATIOS[1:3], 300, 0.04)
    expected = plain_loop(matrix, RATIOS[1:3], 300, 0.04)
    assert expected.min() > 5
    assert expected.max() < 95
    assert pd.DataFrame(found).T.to_numpy() == pytest.approx(expected, abs=12)


def test_equal_width_bins_are_numpys_even_on_the_edges():
    rng = np.random.default_rng(1)
    matrix = np.stack([rng.integers(0, top + 1, 3000) for top in (20, 60, 100, 7)], axis=1)
    codes = equal_width_variables(matrix, 20).codes
    for values, found in zip(matrix.T, codes.T, strict=True):
        expected = np.histogram(values / values.max(), bins=20, range=(0, 1))[0]
        assert np.bincount(found).tolist() == expected.tolist()


def test_the_classic_function_takes_constants_gaps_and_infinities():
    table = pd.DataFrame({"same": 1, "odd": [np.inf, np.nan, 0, 1] * 2000, "none": np.nan})
    found = evensplit.evaluate_split_divergence(table, None, np.array([[0.5, 0.5]]))
    assert list(found["Train:0.5, Test:0.5"].values()) == [100, 100, 100]


@pytest.mark.parametrize(
    ("matrix", "ratios", "cause"),
    [
        ([["a"], ["b"]], RATIOS, "numbers only"),
        ([[1.0]], RATIOS, "at least 2 rows"),
        ([[1], [2]], [(0.8, 0.8)], "sum to 1"),
        ([[1], [2]], [0.8, 0.2], "pair"),
    ],
)
def test_the_classic_function_refuses_bad_input(matrix, ratios, cause):
    with pytest.raises(InputError, match=cause):
        evensplit.evaluate_split_divergence(matrix, None, ratios)


def test_balanced_splits_stay_low_where_random_ones_do_not(regression):
    sweep = evensplit.sweep(pd.DataFrame(regression[0]))
    percent_low = sweep.summary.set_index(["ratio", "method"])["percent_low"]
    assert percent_low["90/10", "random"] < 3
    assert percent_low["90/10", "balanced"] == 100
    assert sweep.lowest_divergence == (0.5, 0.5)


def test_random_scores_follow_the_sample_size():
    table = pd.DataFrame(np.random.default_rng(2).normal(size=(8000, 10)))
    scores = evensplit.sweep(table, [(0.8, 0.2)], balanced_trials=0).scores["score"]
    assert (scores**2).mean() == pytest.approx(19 / 8 * (1 / 6400 + 1 / 1600), rel=0.08)


@pytest.mark.parametrize("measure", ["js_distance", "kl_divergence"])
def test_the_tables_summarise_the_scores(regression, measure):
    table, ratios = pd.DataFrame(regression[0]), [(0.6, 0.2, 0.2), "70/30"]
    sweep = evensplit.sweep(table, ratios, trials=40, threshold=0.09, measure=measure)
    assert len(sweep.scores) == (40 + 3) * 5 * (2 + 1)
    worst = sweep.scores.groupby(["ratio", "method", "trial", "variable"])["score"].max()
    low = 100 * (worst < 0.09)
    for frame, keys in [
        (sweep.splits, ["trial"]),
        (sweep.variables, ["variable"]),
        (sweep.summary, []),
    ]:
        keys = ["ratio", "method", *keys]
        frame = frame.set_index(keys)
        assert frame["percent_low"].to_dict() == pytest.approx(low.groupby(keys).mean().to_dict())
        assert frame["mean_score"].to_dict() == pytest.approx(worst.groupby(keys).mean().to_dict())


def test_groups_move_whole():
    groups = np.arange(4000) // 100
    table = pd.DataFrame({"x": np.random.default_rng(3).normal(groups), "group": groups})
    sweep = evensplit.sweep(table, groups="group", max_interval_width=1)
    assert sweep.summary["mean_score"].min() > 0.1
    assert (sweep.recommended, sweep.binding_limit) == (None, "divergence")


@pytest.mark.parametrize(
    ("table", "recommended", "limit"),
    [
        (flags(5000, a=500), (0.9, 0.1), None),
        (flags(5000, a=500, b=25), (0.8, 0.2), "label_examples"),
        (flags(5000, a=4975), (0.8, 0.2), "label_examples"),
        (flags(1000, a=500), (0.7, 0.3), "interval_width"),
        (flags(200, a=100), None, "interval_width"),
    ],
)
def test_the_advice_names_the_limit_that_binds(table, recommended, limit):
    sweep = evensplit.sweep(table, trials=2)
    assert (sweep.recommended, sweep.binding_limit) == (recommended, limit)
    assert ("k folds" in sweep.advice) == (recommended is None)


@pytest.mark.parametrize("examples", [4, 10, 24])
def test_a_rare_label_has_no_veto(examples):
    sweep = evensplit.sweep(flags(5000, a=500, rare=examples), trials=2)
    assert sweep.recommended == (0.9, 0.1)
    needs = sweep.unservable_labels.set_index("label")["more_needed"]
    assert needs.to_dict() == {"rare": 50 - examples}
    assert sweep.limits["ratio"].tolist() == ["50/50", "70/30", "80/20", "90/10"]
    unmeasured = [int(examples * tenths < 50) for tenths in (5, 3, 2, 1)]
    assert sweep.limits["labels_unmeasured"].tolist() == unmeasured
    assert "90/10 cannot measure 1 of the 2 labels" in sweep.advice


def test_a_large_table_is_sampled_openly_and_scored_at_full_size():
    rng = np.random.default_rng(4)
    variables = variables_from_arrays(
        rng.random((200_000, 2)) < 0.2, None, rng.normal(size=(200_000, 5))
    )
    sweep = sweep_ratios(variables, SweepOptions(ratios=[0.9], balanced_trials=1))
    assert "of the 200,000 rows" in sweep.notes[0]
    random, balanced = sweep.summary["mean_score"]
    assert 0 < balanced < random


@pytest.mark.parametrize("grouped", [False, True])
def test_neither_threads_nor_row_order_change_the_scores(grouped):
    rng = np.random.default_rng(5)
    groups = rng.integers(0, 300, 3000) if grouped else None
    variables = variables_from_arrays(rng.random((3000, 3)) < 0.2, groups, rng.normal(size=3000))
    options, order = SweepOptions(trials=40, balanced_trials=1), rng.permutation(3000)
    first = sweep_ratios(
        variables, options, row_order=np.arange(3000), workers=WorkerOptions(threads=1)
    )
    second = sweep_ratios(variables.take(order), options, row_order=np.argsort(order))
    pd.testing.assert_frame_equal(first.scores, second.scores)
    other = sweep_ratios(variables, options.model_copy(update={"seed": 1}))
    assert not first.scores.equals(other.scores)


@pytest.mark.parametrize(
    "columns", [{"x": [1.5, 2.5, 4.0]}, {"x": [1.5, 2.5]}, {"x": [1.5]}, {"same": [1] * 9}]
)
def test_tiny_tables_get_an_answer_that_can_be_stored(columns):
    sweep = evensplit.sweep(pd.DataFrame(columns), [(0.9, 0.1), (0.8, 0.1, 0.1)])
    assert sweep.recommended is None
    assert len(sweep.limits) == 2
    for field in dataclasses.fields(sweep):
        if isinstance(frame := getattr(sweep, field.name), pd.DataFrame):
            stored = pd.read_parquet(io.BytesIO(frame.to_parquet()))
            assert stored.shape == frame.shape


@pytest.mark.parametrize(
    ("given", "ratios"),
    [
        ((0.8, 0.2), ((0.8, 0.2),)),
        ([0.7, 0.9], ((0.7, 0.3), (0.9, 0.1))),
        ("70/30, 80/10/10", ((0.7, 0.3), (0.8, 0.1, 0.1))),
        ([{"val": 0.2, "train": 0.8}], ((0.8, 0.2),)),
    ],
)
def test_ratios_may_be_written_in_several_ways(given, ratios):
    assert SweepOptions.of(ratios=given).ratios == ratios


@pytest.mark.parametrize("options", [{"ratios": []}, {"ratios": [(1, 0)]}, {"trials": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        evensplit.sweep(flags(10, a=5), **options)


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"trials": 10**9}, "100000"),
        ({"balanced_trials": 10**9}, "1000"),
        ({"trials": 100_000}, "limit is 20,000,000. Set it to 50,000 or less"),
    ],
)
def test_more_trials_than_memory_holds_are_refused_with_the_limit(options, limit):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 100)))
    with pytest.raises(InputError, match=f"trials is .*{limit}"):
        evensplit.sweep(table, **options)
