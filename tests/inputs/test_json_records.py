import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.errors import InputError
from evensplit.inputs.listing import find_partitions

CELLS = st.recursive(
    st.none() | st.integers() | st.text('{}[],"\\ é\n'),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)
RECORDS = st.lists(st.dictionaries(st.sampled_from("abc"), CELLS, min_size=1), max_size=6)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(RECORDS, st.sampled_from([None, 0, 2]), st.integers(0, 2))
def test_a_subset_is_an_array_of_its_records(saved, subset, records, indent, start):
    file = saved(json.dumps(records, indent=indent, ensure_ascii=False), "data.json")
    assert len(file.read().table) == len(records)
    written = subset(file, range(start, len(records), 2))
    assert json.loads(written.read_text()) == records[start::2]


def test_records_keep_their_spelling(saved, subset):
    text = '[\n  {"x": 1.10, "y": "\\u00e9"} ,\n  {"x": 1e400},\n  {"x": NaN, "y": "\\ud83d"}\n]\n'
    written = subset(saved(text, "data.json"), [0, 2])
    assert (
        written.read_text()
        == '[\n  {"x": 1.10, "y": "\\u00e9"},\n  {"x": NaN, "y": "\\ud83d"}\n]\n'
    )


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(b'[{"id": 1}, {"tag": "a"}]'), "data.json.gz"),
        (' [{"id": 1}, {"tag": "a"}]'.encode("utf-16"), "data.json"),
        ('[{"id": 1}, {"tag": "a"}]'.encode("utf-8-sig"), "data.json"),
    ],
)
def test_fields_become_columns(saved, content, name):
    assert saved(content, name).read().table.to_pydict() == {"id": [1, None], "tag": [None, "a"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [('[{"a": 1}, {"a"', "truncated"), ('[{"a": 1}, 2]', "item 2"), ("[[1, 2]]", "item 1")],
)
def test_other_arrays_are_refused(saved, content, message):
    with pytest.raises(InputError, match=rf"^data\.json: .*{message}"):
        saved(content, "data.json").read()


def test_an_array_beside_other_tables_is_a_partition_if_it_has_their_columns(tmp_path):
    (tmp_path / "classes.json").write_text('[{"id": 1, "name": "cat"}]')
    (tmp_path / "names.json").write_text('["cat", "dog"]')
    assert [file.name for file in find_partitions(tmp_path).files] == ["classes.json"]
    (tmp_path / "a.csv").write_text("id,kind\n1,a\n2,b\n")
    (tmp_path / "b.json").write_text('[{"id": 3, "kind": "a"}]')
    assert [file.name for file in find_partitions(tmp_path).files] == ["a.csv", "b.json"]
