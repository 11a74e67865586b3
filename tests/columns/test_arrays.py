import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from evensplit.api.frame_tables import compact_frame
from evensplit.columns.from_arrays import variables_from_arrays
from evensplit.errors import InputError
from evensplit.model.union_find import link_rows
from evensplit.options.columns import ColumnOptions
from tests.columns.tables import label_rows, tag_sets

RNG = np.random.default_rng
FLAGS = (RNG(0).random((203, 7)) < 0.3).astype(np.int8)
TAGS = [["a"]] * 5 + [["b"]] * 3 + [["a", "b"]] * 2 + [[]]


def assert_layout(matrix):
    assert (matrix.data.dtype, matrix.indices.dtype, matrix.indptr.dtype) == (np.int32,) * 3
    assert (matrix.data > 0).all()
    assert sp.csr_array((matrix.data, matrix.indices, matrix.indptr)).has_canonical_format


@pytest.mark.parametrize(
    "given",
    [
        *(FLAGS.astype(kind) for kind in (bool, np.uint8, np.int64, np.float16, np.float64)),
        np.asfortranarray(FLAGS),
        np.asfortranarray(FLAGS.astype(np.float16)),
        np.repeat(FLAGS, 2, axis=1)[:, ::2],
        FLAGS.astype(object),
        FLAGS.tolist(),
        list(FLAGS),
        2 * FLAGS - 1,
        0.9 * FLAGS + 0.05,
        *(form(FLAGS) for form in (sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_matrix)),
        pd.DataFrame(FLAGS, index=[7] * len(FLAGS)),
        pd.DataFrame(FLAGS).astype("boolean"),
        pd.DataFrame(FLAGS).astype(pd.SparseDtype(int, 0)),
        pd.DataFrame(np.where(FLAGS, " Yes", "NO")),
        pd.Series(list(FLAGS)),
        pa.table({str(place): column for place, column in enumerate(FLAGS.T)}),
    ],
)
def test_every_form_of_a_flag_matrix_gives_the_same_labels(given):
    labels = variables_from_arrays(given).labels
    np.testing.assert_array_equal(labels.counts.toarray(), FLAGS)
    assert labels.unknown is None
    assert_layout(labels.counts)


@pytest.mark.parametrize("shape", [(1, 2), (64, 2), (3, 64), (5, 129), (1000, 49)])
def test_dense_counts_keep_their_values(shape):
    counts = RNG(1).poisson(0.7, shape) * 1000
    np.testing.assert_array_equal(variables_from_arrays(counts).labels.counts.toarray(), counts)


PALETTES = [
    [0, 1],
    [1, -1],
    [1, np.nan],
    [0, 1, -1],
    [0, 1, np.nan],
    [1, -1, np.nan],
    [0, 0.2, 0.5, 1, np.nan],
    [0, 0, 0, 0, 1, 3],
    [0, 1, 2, np.nan],
    [1, 2, 3],
    [0.5, 2.5, -7],
    [0],
    [np.nan],
]


def random_matrix(seed):
    """Columns from one to three palettes, so that many matrices are all of one kind."""
    rng = RNG(seed)
    palettes = rng.choice(len(PALETTES) - 1, rng.integers(1, 4))
    columns = [PALETTES[one] for one in rng.choice(palettes, rng.integers(1, 6))]
    columns += [PALETTES[-1]] * (seed % 10 == 0)
    return np.column_stack([rng.choice(palette, 40) for palette in columns])


def described(variables):
    """Each label's cells and each binned column's codes, whatever their names and order."""
    labels = variables.labels
    unknown = 0 if labels.unknown is None else labels.unknown.toarray()
    kinds = [(column.kind, column.is_target) for column in variables.columns]
    return (
        sorted((labels.counts.toarray() - unknown).T.tolist()),
        sorted(zip(kinds, variables.codes.T.tolist(), strict=True)),
    )


@pytest.mark.parametrize("seed", range(150))
def test_a_matrix_of_labels_is_read_as_a_table_is(seed):
    matrix = random_matrix(seed)
    frame = pd.DataFrame(matrix)
    expected = described(compact_frame(frame, ColumnOptions(labels="*")).variables)
    for given in (frame, frame.astype("Float64")):
        assert described(variables_from_arrays(given)) == expected

    cells, forms = np.nan_to_num(matrix), [matrix, np.asfortranarray(matrix)]
    if matrix.shape[1] > 1 and np.isin(cells, (-1, 0, 1)).all():
        forms.append(sp.csr_array(matrix))
    elif matrix.shape[1] > 1 and np.isin(cells, (0, 1, 2, 3)).all():
        forms.append(sp.csr_array(matrix))
        options = ColumnOptions(labels="*", kinds={"*": "count"})
        expected = described(compact_frame(frame, options).variables)
    for given in forms:
        assert described(variables_from_arrays(given)) == expected


@pytest.mark.parametrize("palette", PALETTES[:-2])
def test_a_vector_of_features_is_read_as_a_table_is(palette):
    frame = pd.DataFrame({"x": RNG(0).choice(palette, 40)})
    table = compact_frame(frame, ColumnOptions(labels=[], features="x"))
    assert described(variables_from_arrays(None, None, frame.x.array.to_numpy())) == described(
        table.variables
    )


def test_untidy_sparse_input_is_tidied_and_left_as_it_was():
    parts = np.array([100, 1, 100, 0], np.int8), np.array([2, 0, 2, 1]), np.array([0, 3, 4])
    given = sp.csr_array(tuple(part.copy() for part in parts), shape=(2, 3))
    counts = variables_from_arrays(given).labels.counts
    assert counts.toarray().tolist() == [[1, 0, 200], [0, 0, 0]]
    assert_layout(counts)
    for now, before in zip((given.data, given.indices, given.indptr), parts, strict=True):
        np.testing.assert_array_equal(now, before)


@pytest.mark.parametrize("unknown", [np.nan, -1])
@pytest.mark.parametrize("form", [np.array, pd.DataFrame, lambda rows: np.array(rows, object)])
def test_unknown_flags_are_neither_yes_nor_no(unknown, form):
    labels = variables_from_arrays(form([[1, unknown], [0, 1], [unknown, 0]])).labels
    assert labels.counts.toarray().tolist() == [[1, 0], [0, 1], [0, 0]]
    assert labels.unknown.toarray().tolist() == [[0, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    "given",
    [
        TAGS,
        [set(tags) for tags in TAGS],
        [tuple(tags) for tags in TAGS],
        [np.array(tags, dtype=str) for tags in TAGS],
        [tags or None for tags in TAGS],
        [tags[0] if len(tags) == 1 else tags for tags in TAGS],
        [dict.fromkeys(tags, 1) for tags in TAGS],
        ["|".join(tags) for tags in TAGS],
        np.array([" ".join(tags) for tags in TAGS]),
        pd.Series(TAGS, index=range(11, 0, -1)),
        pd.DataFrame({"tags": ["|".join(tags) for tags in TAGS]}, dtype="category"),
    ],
)
def test_every_form_of_tags_gives_the_same_labels(given):
    variables = variables_from_arrays(given)
    assert tag_sets(variables) == [set(tags) for tags in TAGS]
    assert_layout(variables.labels.counts)


@pytest.mark.parametrize("tags", [[[3, 7], [7], []], [[3, 7], [7, 9], [9, 3]], [[], [0, 1], [1]]])
def test_lists_of_ids_are_tags(tags):
    assert tag_sets(variables_from_arrays(tags)) == [set(map(str, row)) for row in tags]


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda y: np.array(y, dtype=float),
        lambda y: np.array(y, dtype="S"),
        lambda y: np.array(y)[:, None],
        lambda y: sp.csr_array(np.array(y)[:, None]),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Series(y).astype("string"),
        pd.Categorical,
        pd.Index,
        pa.array,
    ],
)
def test_a_vector_of_classes(form):
    classes = [5, 2, 2, 900_000, 5, 2]
    assert tag_sets(variables_from_arrays(form(classes))) == [{str(one)} for one in classes]


def test_a_lone_flag_is_two_classes():
    counts = variables_from_arrays(np.arange(10) > 0).labels.counts
    assert counts.sum(axis=0).tolist() == [1, 9]


@pytest.mark.parametrize(
    ("target", "is_continuous"),
    [
        (np.arange(100), True),
        (RNG(0).random(100), True),
        (RNG(0).integers(25, 350, 442), True),
        (RNG(0).lognormal(10, 1, 50_000).astype(int), True),
        (RNG(0).normal(0, 30, 50_000).astype(int), True),
        (np.minimum(RNG(0).lognormal(5, 0.7, 5000).round(), 450).astype(int), True),
        (RNG(0).geometric(0.01, 20_000), True),
        (RNG(0).zipf(1.8, 20_000), True),
        (RNG(0).normal(45, 12, 2000).clip(18, 90).astype(int), True),
        (RNG(0).integers(0, 1000, 20_000), False),
        (RNG(0).permutation(1000)[RNG(0).zipf(1.3, 20_000) % 1000], False),
        (RNG(0).zipf(1.2, 20_000) % 1000, False),
        (RNG(0).binomial(9, 0.65, 5000), False),
        (np.repeat(np.arange(10_000), 3), False),
        (np.repeat(np.arange(10_000), 1 + 2000 // np.arange(1, 10_001)), False),
        (np.repeat(RNG(0).integers(10**9, size=300), 20), False),
    ],
)
def test_whole_numbers_are_classes_unless_they_are_measurements(target, is_continuous):
    variables = variables_from_arrays(target)
    assert [column.is_target for column in variables.columns] == [True] * is_continuous
    assert len(variables.labels.names) == (0 if is_continuous else len(np.unique(target)))


def test_a_mixture_of_targets():
    frame = pd.DataFrame(
        {"flag": [1, 0, 0], "boxes": [0, 0, 4], "breed": ["x", "y", "x"], "age": [0.5, 3, 7]}
    )
    variables = variables_from_arrays(frame)
    expected = [{"flag": 1, "breed=x": 1}, {"breed=y": 1}, {"boxes": 4, "breed=x": 1}]
    assert label_rows(variables) == expected
    assert [(column.name, column.is_target) for column in variables.columns] == [("age", True)]


def test_features_of_every_type():
    frame = pd.DataFrame(
        {
            "number": pd.array([2, None, 1], dtype="Int64"),
            "colour": ["red", "Red ", None],
            "day": pd.to_datetime(["2024-01-02", "2024-01-01", None]),
            "band": pd.cut([1, 1, 9], 2),
            "same": ["x"] * 3,
        }
    )
    variables = variables_from_arrays(None, features=frame)
    expected = [[1, 255, 0], [0, 0, 255], [1, 0, 255], [0, 0, 1], [0, 0, 0]]
    assert variables.codes.T.tolist() == expected
    assert variables.codes.flags.c_contiguous


@pytest.mark.parametrize(
    "form",
    [
        lambda one, other: [one, other],
        lambda one, other: list(zip(one, other, strict=True)),
        lambda one, other: pd.DataFrame({"patient": one, "checksum": other}),
        lambda one, other: {"patient": one, "checksum": other},
    ],
)
def test_groups_link_through_other_rows_and_a_missing_id_links_nothing(form):
    groups = form([1, 1, 2, 2, None, None], ["a", "b", "b", None, None, ""])
    assert variables_from_arrays(None, groups, n_rows=6).units.tolist() == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("seed", range(10))
def test_linking_finds_the_connected_components(seed):
    ids = RNG(seed).integers(-60, 150, (3, 200)) * 10 ** (seed % 2 * 12)
    shares_an_id = ((ids[:, :, None] == ids[:, None, :]) & (ids[:, :, None] >= 0)).any(axis=0)
    _, components = connected_components(shares_an_id)
    np.testing.assert_array_equal(link_rows(list(ids), 200), pd.factorize(components)[0])


def test_taking_rows_renumbers_units_and_recounts_bins():
    whole = variables_from_arrays(np.eye(4), groups=[5, 6, 7, 6], features=[1.0, 2.0, np.nan, 2.0])
    part = whole.take(np.array([3, 2, 1]))
    assert part.units.tolist() == [0, 1, 0]
    assert part.columns[0].sizes.tolist() == [0, 2]
    assert part.labels.counts.indices.tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "number of rows"),
        (([],), "no rows"),
        (([0, 1], [1, 2, 3]), "groups has 3 rows, but labels has 2"),
        ((np.zeros((2, 2, 2)),), "3 dimensions"),
        (("tags",), "type str"),
        ((sp.csr_array([[2.5, 0], [0, 1]]),), "sparse"),
        (([[["a"]], [["b"]]],), "nested too deeply"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        variables_from_arrays(*arguments)


def test_numbers_load_neither_pandas_nor_arrow():
    script = (
        "import sys, numpy as np; from evensplit.columns.from_arrays import variables_from_arrays;"
        "variables_from_arrays(np.eye(3), [1, 1, 2], np.eye(3));"
        "sys.exit(bool({'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_long_ids_beside_a_gap_are_not_rounded():
    units = variables_from_arrays(None, [2**60, 2**60 + 1, 2**60, np.nan]).units
    assert units.tolist() == [0, 1, 0, 2]
