import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.errors import InputError
from evensplit.inputs.tables import lines as text
from evensplit.inputs.tables.table_file import TableFile

LINES = [
    '{"id": 123456789012345678901234, "day": "2024-01-31", "mixed": 1, "x": 0.950, "tags": []}\n',
    '{ "mixed":"one","id":2,"tags":["a","b"],"x":1,"long":9007199254740993}\r\n',
    '{"id": 3, "mixed": ["a"], "note": "caf\\u00e9\u2028"}\n',
]


@pytest.mark.parametrize("block_size", [1, 1 << 20])
def test_values_keep_their_types_or_become_text(saved, monkeypatch, block_size):
    monkeypatch.setattr(text, "BLOCK_SIZE", block_size)
    assert saved("\n".join(LINES), "data.jsonl").read().table.to_pydict() == {
        "id": ["123456789012345678901234", "2", "3"],
        "day": ["2024-01-31", None, None],
        "mixed": ["1", "one", '["a"]'],
        "x": [0.95, 1.0, None],
        "tags": [[], ["a", "b"], None],
        "long": [None, 2**53 + 1, None],
        "note": [None, None, "café\u2028"],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("rows", [[0, 1], [2], []])
def test_lines_come_back_as_they_were(saved, subset, rows, encoding):
    output = subset(saved(" \n".join(LINES).encode(encoding), "data.ndjson"), rows)
    assert output.read_bytes() == "".join(LINES[row] for row in rows).encode(encoding)
    assert len(TableFile.at(output).frame()) == len(rows)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": 2, "a', "line 2: the line is truncated"),
        ('{"id": 2}{"id": 3}', "line 2: .*one whole object"),
        ("[1, 2]", "line 2: each line must be an object"),
        ('{"a": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
        pytest.param('{"a": ' + "[" * 9999 + "]" * 9999 + "}", "nested more than 32", id="deep"),
    ],
)
def test_refusals(saved, line, message):
    with pytest.raises(InputError, match=rf"^data\.jsonl.*{message}"):
        saved('{"id": 1}\n' + line, "data.jsonl").read()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=5), st.booleans())
def test_any_values_round_trip(saved, subset, values, ascii_only):
    lines = [
        json.dumps({"id": number, "value": value}, ensure_ascii=ascii_only) + "\n"
        for number, value in enumerate(values)
    ]
    file = saved("".join(lines), "data.jsonl")
    assert file.frame()["id"].tolist() == list(range(len(values)))
    assert subset(file, range(0, len(lines), 2)).read_bytes() == "".join(lines[::2]).encode()
