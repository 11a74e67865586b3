import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.model_selection import GroupKFold

from benchmarks.text_sets import sentences
from evensplit.api.copies import find_copies
from evensplit.columns.parsing.messages import message_text
from evensplit.errors import InputError

TEXTS = ["Where is my new card?", None, "Top up failed", "where is my new card now", None]
VECTORS = [[1, 0], [0, 0], [0, 1], [9, 1], [0, 0]]
EXPECTED = [0, 1, 2, 0, 3]


@pytest.mark.parametrize(
    "items",
    [
        TEXTS,
        (text for text in TEXTS),
        [text or np.nan for text in TEXTS],
        np.array(TEXTS, object),
        np.array([text or "" for text in TEXTS]),
        pd.Series(TEXTS, index=[4, 4, 2, 1, 0]),
        pd.Series(TEXTS, dtype="category"),
        pa.array(TEXTS, pa.string_view()),
        pa.chunked_array([TEXTS[:3], TEXTS[3:]]),
        [text and [{"role": "user", "content": text}] for text in TEXTS],
        VECTORS,
        np.array(VECTORS, np.float16),
        np.asfortranarray(VECTORS),
        pd.DataFrame(VECTORS),
        pd.Series([np.array(vector) if any(vector) else None for vector in VECTORS]),
        pa.array(VECTORS, pa.list_(pa.float32(), 2)),
    ],
    ids=lambda items: type(items).__name__,
)
def test_every_usual_container_gives_the_same_groups(items):
    assert find_copies(items).tolist() == EXPECTED


@pytest.mark.parametrize("items", [[], [None, None], np.empty((0, 3)), np.empty((2, 0)), [[], []]])
def test_items_that_hold_nothing_stand_alone(items):
    assert find_copies(items).tolist() == list(range(len(items)))


@pytest.mark.parametrize("items", [TEXTS, VECTORS])
def test_similarity_is_the_threshold(items):
    assert find_copies(items, similarity=0.999).tolist() == [0, 1, 2, 3, 4]


def test_the_result_serves_as_groups_in_scikit_learn():
    texts = np.array(sentences(30, 50) * 3)
    for train, test in GroupKFold(3).split(texts, groups=find_copies(texts)):
        assert set(texts[train]).isdisjoint(texts[test])


@pytest.mark.parametrize(
    ("items", "similarity", "message"),
    [
        ("one text", None, "of type str"),
        ([1.0, 2.0], None, "holds double"),
        (["text", 1], None, "all of one kind"),
        (["lone \ud800"], None, "all of one kind"),
        ([[1, 2], [1, 2, 3]], None, "2 to 3 numbers"),
        (pd.DataFrame({"text": ["a"]}), None, "one column"),
        (pa.array([b"\xf0"]).view(pa.string()), None, "not valid UTF-8"),
        (TEXTS, 0, "`similarity` is 0"),
        (TEXTS, 70, "`similarity` is 70"),
        (TEXTS, "0.7", "`similarity` is '0.7'"),
    ],
)
def test_bad_input_is_explained(items, similarity, message):
    with pytest.raises(InputError, match=message):
        find_copies(items, similarity)


def test_chats_that_share_a_system_prompt_are_linked_by_the_rest():
    system = {"role": "system", "content": sentences(1, 500, seed=1)[0]}
    questions = sentences(40, 50)
    asked = [*questions, questions[7] + " pls"]
    chats = [[system, {"role": "user", "content": text}] for text in asked]
    assert find_copies(chats).tolist() == [*range(40), 7]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([[{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}], None]),
        pa.array([[{"role": "user", "content": [{"type": "text", "text": "a b"}]}], []]),
        pa.array([{"turns": ["b", None], "score": 1, "prompt": "a"}, None]),
        pa.array(
            [[[("role", "user"), ("content", "a b")]], None],
            pa.list_(pa.map_(pa.string(), pa.string())),
        ),
    ],
)
def test_nested_cells_give_their_wording(cells):
    sliced = pa.concat_arrays([cells, cells]).slice(1)
    assert [text.split() for text in message_text(sliced).to_pylist()] == [[], ["a", "b"], []]


def test_nested_cells_without_strings_give_no_text():
    assert message_text(pa.array([[{"role": "user", "tokens": [1, 2]}]])) is None
