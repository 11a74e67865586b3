import numpy as np
import pytest
from sklearn.metrics.pairwise import haversine_distances

from evensplit.links.nearness import are_near
from evensplit.model.places import (
    EARTH_RADIUS,
    Places,
    block_names,
    block_numbers,
    choose_block_size,
)


def anywhere(n, rng):
    return Places(np.degrees(np.arcsin(rng.uniform(-1, 1, n))), rng.uniform(-180, 180, n))


def test_blocks_have_about_equal_areas_from_pole_to_pole():
    places = anywhere(400_000, np.random.default_rng(0))
    _, rows = np.unique(block_numbers(places, 1e6), return_counts=True)
    areas = rows / rows.sum() * 4 * np.pi * EARTH_RADIUS**2
    assert areas == pytest.approx(1e12, rel=0.2)


@pytest.mark.parametrize(("latitudes", "longitudes"), [((5, 5), (180, -180)), ((90, 90), (0, 99))])
def test_a_place_has_one_block_however_it_is_written(latitudes, longitudes):
    first, second = block_numbers(Places(np.array(latitudes), np.array(longitudes)), 5000)
    assert first == second


def test_the_names_that_ledgers_hold_never_change():
    places = Places(np.array([37.33, -0.001]), np.array([-122.03, 0.001]))
    names = block_names(block_numbers(places, 55_000), 55_000)
    assert names.to_pylist() == ["37.34,-121.87 (55km)", "-0.25,0.25 (55km)"]


@pytest.mark.parametrize("size", [1, 9, 99, 100, 999, 5000, 99_000, 1e6, 5e7])
@pytest.mark.parametrize("latitude", [0, 60, 90])
def test_neighbouring_blocks_have_names_of_their_own(size, latitude):
    rng, reach = np.random.default_rng(0), min(size / 10_000, 90)
    places = Places(latitude - rng.uniform(0, reach, 2000), rng.uniform(-reach, reach, 2000))
    numbers = np.unique(block_numbers(places, size))
    assert len(block_names(numbers, size).unique()) == len(numbers)


@pytest.mark.parametrize(
    ("latitudes", "longitudes", "distance"),
    [
        ((88, 90), (0, 360), 20_000),
        ((-90, -80), (0, 360), 100_000),
        ((-2, 2), (178, 182), 20_000),
        ((70, 72), (0, 10), 15_000),
        ((48, 48.001), (2, 2.001), 5),
        ((10, 10), (0, 5), 2000),
        ((-90, 90), (0, 360), 1e6),
    ],
)
@pytest.mark.parametrize("n_others", [3, 100])
def test_nearness_is_that_of_all_pairs(latitudes, longitudes, distance, n_others):
    rng = np.random.default_rng(0)
    points = np.stack([rng.uniform(*latitudes, 20_000), rng.uniform(*longitudes, 20_000)], axis=1)
    points[:, 1] = (points[:, 1] + 180) % 360 - 180
    is_other = np.arange(len(points)) < n_others
    nearest = haversine_distances(np.radians(points), np.radians(points[is_other])).min(axis=1)
    expected = ~is_other & (nearest * EARTH_RADIUS < distance)
    assert 0 < expected.sum() < 19_000
    assert (are_near(Places(*points.T), ~is_other, is_other, distance) == expected).all()


def test_a_chosen_size_gives_a_hold_out_several_blocks_and_grows_with_the_gap():
    rng = np.random.default_rng(0)
    places = Places(rng.uniform(40, 44, 5000), rng.uniform(0, 5, 5000))
    size = choose_block_size(places, 0)
    assert 100 <= len(set(block_numbers(places, size))) <= 700
    assert choose_block_size(places, size / 2) >= 2 * size
