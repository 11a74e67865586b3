import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.columns.binning import bin_categories, bin_numbers
from evensplit.model.variables import MISSING

RNG = np.random.default_rng


def assert_codes_describe(values, column, codes):
    np.testing.assert_array_equal(codes == MISSING, np.isnan(values))
    own = [values[codes == code] for code in range(len(column.sizes))]
    assert column.sizes.tolist() == [len(part) for part in own]
    assert column.lows.tolist() == [part.min() for part in own]
    assert column.highs.tolist() == [part.max() for part in own]
    assert (column.highs[:-1] < column.lows[1:]).all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(), max_size=30), st.sampled_from([0, 2000]), st.integers(1, 64))
@pytest.mark.filterwarnings("error")
def test_codes_describe_their_values_in_any_row_order(odd_values, n_usual, width_bins):
    values = np.concatenate([odd_values, RNG(0).normal(size=n_usual)])
    column, codes, _ = bin_numbers("x", values, width_bins=width_bins)
    assert_codes_describe(values, column, codes)
    assert ((column.lows <= column.means) & (column.means <= column.highs)).all()
    reverse = bin_numbers("x", values[::-1], width_bins=width_bins)
    np.testing.assert_array_equal(reverse.codes, codes[::-1])


@pytest.mark.parametrize("width_bins", [20, 64])
def test_quantile_and_equal_width_bins_are_merges_of_codes(width_bins):
    values = RNG(1).lognormal(size=4000)
    column, _, _ = bin_numbers("x", values, width_bins=width_bins)
    ends = set(np.cumsum(column.sizes))
    assert ends >= {*range(200, 4001, 200), *range(125, 4001, 125)}
    assert ends >= set(np.cumsum(np.histogram(values, width_bins)[0]))


def test_a_common_value_has_a_code_to_itself():
    column, _, _ = bin_numbers("x", np.concatenate([np.zeros(9001), RNG(2).random(1000)]))
    assert column.sizes[0] == 9001


def test_rare_categories_are_pooled():
    codes = np.concatenate([np.arange(300), [299, -1]])
    column, binned, _ = bin_categories("x", codes, [f"c{code}" for code in range(300)])
    assert (column.categories[0], column.categories[-1]) == ("c299", "(other)")
    assert np.bincount(binned).tolist() == [*column.sizes, 1] == [2, *[1] * 253, 46, 1]
