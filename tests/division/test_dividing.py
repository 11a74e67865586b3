import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse.csgraph import connected_components

from evensplit.division.dividing import divide
from evensplit.division.pins import pin_rows
from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SET_ASIDE, list_set_aside
from evensplit.engine.units import FREE
from evensplit.history.ledger.entries import Ledger
from evensplit.history.ledger.known_groups import group_claims, with_new_groups
from evensplit.links.link_sets import Links, LinkSet
from evensplit.options.split import SplitOptions
from tests.columns.tables import compact

NAMES = ("train", "dev", "val")


def holding(column, cells):
    """A link set in which each row holds a list of ids."""
    rows = np.repeat(np.arange(len(cells), dtype=np.int32), [len(cell) for cell in cells])
    ids = pa.array([one for cell in cells for one in cell], pa.string()).dictionary_encode()
    return LinkSet("group", column, ids.indices.to_numpy(), rows, ids.dictionary)


def random_cells(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    return [[str(it) for it in rng.integers(400, size=rng.integers(3))] for _ in range(n_rows)]


def components(cells):
    touching = [[bool({*one} & {*other}) for other in cells] for one in cells]
    return pd.factorize(connected_components(np.array(touching))[1])[0].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_units_are_the_components_among_the_rows_that_are_kept(seed):
    cells = random_cells(seed)
    links = Links.of([holding("a", cells)], len(cells))
    assert links.units.tolist() == components(cells)

    is_kept = np.random.default_rng(seed).random(len(cells)) < 0.7
    kept = [cell for cell, keep in zip(cells, is_kept, strict=True) if keep]
    assert links.take(is_kept).units.tolist() == components(kept)


def test_an_id_held_by_a_row_beyond_the_table_is_refused():
    with pytest.raises(ValueError, match="none of the 1 rows"):
        Links.of([holding("a", [["x"], ["x"]])], 1)


def test_known_ids_pin_their_rows_and_a_bridge_is_set_aside_with_its_reason():
    published = Links.of([holding("author", [["ann"], ["bo"]])], 2)
    groups = with_new_groups(Ledger.empty().groups, published, np.array([0, 2]), NAMES)
    cells = [["ann", "cy"], ["cy"], ["bo"], ["ann", "bo"], *[[]] * 16]
    table, links = compact({"n": range(20)}), Links.of([holding("author", cells)], 20)

    unplaced = [np.full(20, FREE, np.int16)]
    pins = pin_rows(links, unplaced, lambda one: group_claims(groups, NAMES, one), NAMES)
    division = divide(table, links, SplitOptions(), pins)

    assert division.assignment[:4].tolist() == [0, 0, 2, SET_ASIDE]
    keys = pa.chunked_array([list("abcdefghijklmnopqrst")])
    assert list_set_aside(division.set_aside, table, links, keys).to_numpy().tolist() == [
        ["p0", 4, "d", "author=ann, author=bo", "train and val", Reason.BRIDGE]
    ]
    after = with_new_groups(groups, links, division.assignment, NAMES).to_pydict()
    assert (after["id"], after["subset"]) == (["ann", "bo", "cy"], ["train", "val", "train"])
