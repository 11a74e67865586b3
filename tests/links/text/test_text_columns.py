import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import evensplit
from benchmarks.text_sets import ALPHABETS, edited, exact_pairs, sentences
from evensplit.links.digests import digest_partition, merge_digests
from evensplit.links.embeddings.kind import EmbeddingLinks
from evensplit.links.text.kind import TextLinks
from evensplit.options.columns import ColumnOptions

N_ROWS = 600
TEXTS = sentences(N_ROWS, 80)
PROMPT = sentences(1, 500, seed=5)[0]


def frame(seed=0, **columns):
    n_rows = len(next(iter(columns.values())))
    labels = np.random.default_rng(seed).choice(["cat", "dog", "owl"], n_rows)
    return pd.DataFrame({"id": [f"r{row}" for row in range(n_rows)], "label": labels, **columns})


def link_sets(table, cuts=(), **given):
    options = ColumnOptions.of(**{"labels": "label"} | given)
    parts = np.split(np.arange(len(table)), cuts)
    whole = pa.Table.from_pandas(table, preserve_index=False)
    digests = {
        str(at): digest_partition(whole.take(rows), str(at), options)
        for at, rows in enumerate(parts)
    }
    compact = merge_digests(digests, options)
    return [*TextLinks().link(compact, options), *EmbeddingLinks().link(compact, options)]


def units(table, cuts=(), **given):
    """Each row's first linked row."""
    n_rows, graph = len(table), 0
    for one in link_sets(table, cuts, **given):
        shape = n_rows, len(one.similarity)
        holds = coo_array((np.ones(len(one.codes)), (one.rows, one.codes)), shape).tocsr()
        graph = graph + holds @ holds.T
    if isinstance(graph, int):
        return list(range(n_rows))
    found = connected_components(graph)[1]
    return np.unique(found, return_index=True)[1][found].tolist()


def n_divided(result, values):
    subsets = np.resize(result.assignment.to_numpy(), len(values))
    return (pd.Series(subsets).groupby(np.asarray(values)).nunique() > 1).sum()


def drawn(values, n_rows=N_ROWS, seed=0):
    return np.random.default_rng(seed).choice(np.array(values, object), n_rows)


@pytest.mark.parametrize("name", ["text", "x"])
def test_sentences_that_occur_twice_stay_together(name):
    table = frame(**{name: TEXTS[:300] * 2}).drop(columns="id")
    result = evensplit.split(table, labels="label")
    assert n_divided(result, table[name]) == 0
    assert list(result.sizes.values()) == [480, 60, 60]


@pytest.mark.parametrize("features", [None, []])
@pytest.mark.parametrize(
    "wording", ["Flat {} is now empty.", "the quick brown fox number {} jumps"]
)
def test_a_few_sentences_over_many_rows_stay_together(features, wording):
    table = frame(line=drawn([wording.format(number) for number in range(41)], 5000))
    result = evensplit.split(table, labels="label", features=features)
    assert n_divided(result, table["line"]) == 0
    assert abs(result.sizes["val"] - 500) <= 50


@pytest.mark.parametrize("key", [None, "id"])
@pytest.mark.parametrize("script", ALPHABETS)
def test_recased_and_edited_copies_stay_together(key, script):
    texts = sentences(450, 120, script)
    texts += [text.upper() + "!" for text in texts[:25]] + edited(texts[25:50], 1, script)
    result = evensplit.split(frame(body=texts), labels="label", key=key)
    pairs, subsets = exact_pairs(texts, 0.7), result.assignment.to_numpy()
    assert len(pairs) == 50
    assert (subsets[pairs[:, 0]] == subsets[pairs[:, 1]]).all()
    assert list(result.sizes.values()) == [400, 50, 50]


def test_a_premise_keeps_its_hypotheses():
    premises = np.repeat(sentences(200, 90, seed=1), [2, 3, 4, 3] * 50)
    result = evensplit.split(frame(premise=premises, hypothesis=TEXTS), labels="label")
    assert n_divided(result, premises) == 0
    assert list(result.sizes.values()) == [480, 60, 60]


def test_a_sentence_links_rows_from_one_column_to_another():
    first, second = TEXTS[0::3] + TEXTS[1::3], TEXTS[1::3] + TEXTS[2::3]
    result = evensplit.split(frame(a=first, b=second), labels="label")
    assert n_divided(result, first + second) == 0
    assert list(result.sizes.values()) == [320, 40, 40]


@pytest.mark.parametrize("stored", [list, json.dumps])
def test_chats_are_linked_by_what_follows_their_system_prompt(stored):
    questions = TEXTS[:500] + edited(TEXTS[:20], 1)
    chats = [
        stored([{"role": "system", "content": PROMPT}, {"role": "user", "content": question}])
        for question in questions
    ]
    assert units(frame(messages=chats), [100]) == [*range(500), *range(20)]


def test_rare_system_prompts_link_nothing():
    prompts = drawn(sentences(60, 900, seed=6))
    chats = [
        [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
        for prompt, question in zip(prompts, TEXTS, strict=True)
    ]
    assert units(frame(messages=chats)) == list(range(N_ROWS))


def test_chats_that_open_with_one_question_stay_together():
    questions, answers = [*TEXTS[:100] * 2, "Hi", "Hi"], sentences(202, 300, seed=4)
    chats = [
        [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]
        for question, answer in zip(questions, answers, strict=True)
    ]
    found = units(frame(chat=[*chats, None, [], chats[0][1:]]), [50, 202, 204])
    assert found[:204] == [*range(100), *range(100), *range(200, 204)]


NUMBERS = range(N_ROWS)
NOT_COPIES = {
    "system": [PROMPT] * N_ROWS,
    "instruction": drawn(sentences(4, 200, seed=3)),
    "context": [PROMPT if row % 2 else text for row, text in enumerate(sentences(600, 90, seed=2))],
    "answer": [
        text if row % 2 else ("Yes", "No", "Not sure", f"{row % 90} days")[row % 8 // 2]
        for row, text in enumerate(sentences(600, 90, seed=2))
    ],
    "reply": drawn(["I do not know the answer.", "Yes, that is right.", "No, it is not so."]),
    "office": drawn([f"Ministry of {word[:8].title()} and Trade" for word in TEXTS[:30]]),
    "tags": [" ".join(drawn(["clear", "primary", "water", "road"], 5, row)) for row in NUMBERS],
    "topics": [f"machine learning, deep learning, topic {row}" for row in NUMBERS],
    "street": [f"{row} North Maple Street Springfield" for row in NUMBERS],
    "uid": [f"customer-account-000000{row}" for row in NUMBERS],
    "link": [f"https://example.org/a/long/path/to/page/{row}" for row in NUMBERS],
    "photo": [f"my summer holiday by the sea {row // 2}.jpg" for row in NUMBERS],
    "smiles": ["CC(=O)Oc1ccccc1C(=O)O" + "C" * (row % 300) for row in NUMBERS],
    "seen": [f"Monday January 5, 2024 10:{row // 60}:{row % 60}" for row in NUMBERS],
    "remark": [None if row % 10 else TEXTS[row % 30] for row in NUMBERS],
}


@pytest.mark.parametrize("name", NOT_COPIES)
def test_what_repeats_without_being_a_copy_links_nothing(name):
    table = frame(question=TEXTS, **{name: NOT_COPIES[name]})
    assert units(table, [7, 300]) == list(NUMBERS)


def test_descriptions_of_the_classes_link_nothing():
    classes = drawn(range(40))
    table = frame(about=[TEXTS[number] for number in classes])
    assert len(set(units(table))) == 40
    assert units(table.assign(label=[f"c{number}" for number in classes])) == list(NUMBERS)


def test_a_short_text_links_where_it_is_all_that_a_row_says():
    texts = [*TEXTS, "Ok", "ok.", "N/A", "N/A", "", None]
    assert units(frame(text=texts))[N_ROWS:] == [600, 600, 602, 603, 604, 605]


@pytest.mark.parametrize(
    "options", [{"ignore": "text"}, {"labels": "text"}, {"near_copies": "apart"}]
)
def test_texts_can_be_left_alone(options):
    table = frame(text=TEXTS[:300] * 2)
    assert len(link_sets(table)) == 1
    assert link_sets(table, **options) == []


def test_similarity_sets_how_alike_copies_are():
    table = frame(text=TEXTS[:100] + edited(TEXTS[:100], 1))
    assert len(set(units(table))) == 100
    assert len(set(units(table, similarity=0.99))) == 200


@pytest.mark.parametrize("seed", range(5))
def test_links_do_not_depend_on_the_partitions(seed):
    texts = ["Ok", "Fine"] * 2 + [None] * 3 + TEXTS[:200] + edited(TEXTS[:50], 1) + ["ok"]
    names = TEXTS[300:330] * 2 + [f"name{row}" for row in range(len(texts) - 60)]
    table = frame(body=texts, other=names)
    cuts = sorted([4, 7, *np.random.default_rng(seed).integers(len(texts), size=seed)])
    assert units(table, cuts) == units(table)
    assert len(set(units(table))) == 205


def test_a_large_group_keeps_its_close_copies_when_weak_links_are_cut():
    cousins = edited([TEXTS[0] + TEXTS[1]] * 30, 2)
    texts = cousins + [text + "s" for text in cousins]
    (found,) = link_sets(frame(text=texts))
    strong = found.similarity[found.codes] >= 0.9
    holds = coo_array((np.ones(strong.sum()), (found.rows[strong], found.codes[strong]))).tocsr()
    groups = connected_components(holds @ holds.T)[1]
    assert (groups[:30] == groups[30:]).all()


def vectors_with_copies():
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(100, 32))
    return np.concatenate([vectors, vectors + generator.normal(0, 0.1, vectors.shape)])


@pytest.mark.parametrize("stored", [np.ndarray.tolist, str, lambda row: str(row.tolist())])
def test_embeddings_link_rows_as_lists_or_text(stored):
    table = frame(vector=[None, None, *map(stored, vectors_with_copies())])
    assert units(table, [2, 50], embeddings="vector") == [0, 1, *[*range(2, 102)] * 2]
    assert len(set(units(table, embeddings="vector", embedding_similarity=0.9999))) == 202


def test_split_and_audit_take_embeddings():
    table = frame(vector=list(vectors_with_copies()))
    result = evensplit.split(table, labels="label", embeddings="vector")
    assert n_divided(result, [*range(100)] * 2) == 0
    blind = evensplit.split(table, labels="label").assignment
    findings = evensplit.audit(table, blind, labels="label", embeddings="vector").findings
    assert "near_copy" in [finding.check for finding in findings]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["[1, 2]", "[1, 2, 3]"], "2 to 3 numbers"),
        (["[1, 2]", "[1 ... 3]"], "must be a list of numbers"),
        ([1.5, 2.5], "must be a list of numbers"),
    ],
)
def test_bad_embeddings_are_refused_by_name(cells, message):
    with pytest.raises(evensplit.InputError, match=message) as refusal:
        link_sets(frame(vector=cells), [1], embeddings="vector")
    assert "vector" in str(refusal.value)


def test_a_table_without_text_loads_no_search():
    program = """
import sys, pandas as pd, evensplit
table = pd.DataFrame({"label": ["a", "b"] * 50, "school": ["Some college no degree"] * 100})
evensplit.split(table.assign(uid=[f"customer-{row:08}" for row in range(100)]), labels="label")
print([name for name in sys.modules if name.endswith(("faiss", ".sketches", ".near_texts"))])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
