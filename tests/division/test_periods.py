import numpy as np
import pytest

from evensplit.errors import InputError
from evensplit.model.periods import find_cuts, subsets_at
from evensplit.model.timeline import Timeline

SHARES = (0.8, 0.1, 0.1)


def subsets_of(times, gap=0, units=None, floor=()):
    timeline = Timeline("t", np.asarray(times, float), gap=gap)
    return subsets_at(timeline, find_cuts(timeline, SHARES, units, floor), units)


@pytest.mark.parametrize("gap", [0, 7])
def test_hold_outs_keep_their_sizes(gap):
    subsets = subsets_of(np.random.default_rng(0).permutation(1000), gap)
    assert np.bincount(subsets, minlength=4).tolist() == [800 - 2 * gap, 100, 100, 2 * gap]


@pytest.mark.parametrize("seed", range(40))
def test_subsets_follow_each_other_however_times_are_tied(seed):
    rng = np.random.default_rng(seed)
    times = np.append(rng.zipf(1.5, 200) * rng.choice([-1, 1]), [-20, 0, 20]) / 10
    gap = seed % 3 / 10
    subsets = subsets_of(times, gap)
    for earlier in (0, 1):
        assert times[subsets == earlier].max() < times[subsets == earlier + 1].min() - gap


def test_too_few_times_are_refused():
    with pytest.raises(InputError, match="cannot fill 3 subsets"):
        subsets_of(np.repeat([1, 2], 50))


def test_a_cut_stays_at_its_floor_and_the_one_before_makes_room():
    assert np.bincount(subsets_of(range(100), floor=(0, 95))).tolist() == [85, 10, 5]


def test_the_cuts_make_up_for_rows_that_stay_with_their_unit():
    units = np.arange(1000)
    units[-200::4] = np.arange(50)
    subsets = subsets_of(range(1000), units=units)
    assert np.bincount(subsets).tolist() == [750, 100, 100, 50]
    assert (subsets[-200::4] == 3).all()
