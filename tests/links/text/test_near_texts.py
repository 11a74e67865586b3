import itertools
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.text_sets import ALPHABETS, edited, exact_pairs, gram_set, sentences, with_copies
from evensplit.links.forest import group_numbers
from evensplit.links.text import near_texts
from evensplit.links.text.folding import fold
from evensplit.links.text.linking import link_texts
from evensplit.links.text.sketches import sketch

PROMPTS = sentences(8, 500, seed=9)


def groups_of(texts, similarity=0.7):
    pairs = link_texts(sketch(pa.array(texts, pa.string())), similarity)
    return group_numbers(pairs.first, pairs.second, len(texts))


def recall(groups, pairs):
    assert len(pairs) >= 20
    return np.mean(groups[pairs[:, 0]] == groups[pairs[:, 1]])


@cache
def texts_and_similarities(script):
    originals = sentences(100, 120, script)
    texts = originals + edited(originals, 3, script) + edited(originals, 20, script, seed=1)
    sets, similarities = [gram_set(text) for text in texts], np.zeros((len(texts), len(texts)))
    for one, other in itertools.combinations(range(len(texts)), 2):
        n_both = len(sets[one] & sets[other])
        similarities[one, other] = n_both / (len(sets[one]) + len(sets[other]) - n_both)
    return texts, similarities


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("similarity", [0.1, 0.3, 0.5, 0.7, 0.85])
def test_links_agree_with_an_exact_join(script, similarity):
    texts, exact = texts_and_similarities(script)
    first, second, found = link_texts(sketch(pa.array(texts)), similarity)
    # Grams are 32-bit hashes, so now and then two of them count as one.
    assert np.mean(np.isclose(found, exact[first, second])) >= 0.99
    assert found == pytest.approx(exact[first, second], abs=0.01)
    assert exact[first, second].min() >= similarity
    groups = group_numbers(first, second, len(texts))
    assert recall(groups, np.argwhere(exact >= similarity)) >= 0.99
    assert len(first) == len(texts) - len(set(groups))


def test_long_documents_are_linked_by_their_whole_text():
    one, other = sentences(2, 150_000)
    texts = [one, other, *edited([one], 300), one[:20_000] + other[20_000:75_000]]
    assert groups_of(texts).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("  Hello,\t WORLD_2!! ", "hello world 2"),
        ("Straße «ΟΔΟΣ» Ёж", "strasse οδοσ ёж"),
        ("\uff21\uff22\uff23\uff0c你好。\u3000吗", "abc 你好 吗"),
        (unicodedata.normalize("NFD", "Café 한글"), "café 한글"),
        ("हिन्दी में।", "हिन्दी में"),
        ("soft\u00adware 👍", "software 👍"),
        (" :-) ", ":-)"),
        (" \n", ""),
        (None, ""),
    ],
)
def test_folding(text, folded):
    assert fold(pa.array(["skipped", text, "X"]).slice(1)).to_pylist() == [folded, "x"]


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.lists(st.none() | st.text(max_size=12), max_size=6))
def test_a_sketch_depends_on_its_own_text_alone(texts):
    together = sketch(pa.array(texts, pa.string()))
    together.validate(full=True)
    assert together.to_pylist() == [sketch(pa.array([text])).to_pylist()[0] for text in texts]


def test_short_texts_link_when_equal_and_empty_ones_never():
    texts = ["ok", "OK!", "ko", "okay", "", "", None, None, " ", " ", "你好", "你好。", "你们"]
    assert groups_of(texts).tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 10]
    assert groups_of([]).tolist() == []


@pytest.mark.parametrize("prompt", ["", PROMPTS[0]], ids=["plain", "template"])
def test_groups_ignore_order_and_partitions_even_when_the_search_is_cut_short(prompt, monkeypatch):
    monkeypatch.setattr(near_texts, "_WINDOW_BUDGET", 0)
    monkeypatch.setattr(near_texts, "_LEAST_WINDOW", 2)
    monkeypatch.setattr(near_texts, "_PATIENCE_BUDGET", 0)
    crowd = edited(edited(sentences(1, 100) * 600, 2), 6, seed=1)
    texts = [f"{prompt} {text}" for text in crowd + crowd[:50]]
    expected = groups_of(texts)
    assert 20 < len(set(expected)) < 580

    order = np.random.default_rng(0).permutation(len(texts))
    parts = [sketch(pa.array(texts).take(rows)) for rows in np.array_split(order, 200)]
    first, second, _ = link_texts(pa.concat_tables(parts))
    assert np.array_equal(group_numbers(order[first], order[second], len(texts)), expected)


def test_stored_sketches_of_two_columns_match_each_other(tmp_path):
    texts = sentences(30, 80)
    pq.write_table(sketch(pa.array(texts[:20])), tmp_path / "questions.parquet")
    answers = sketch(pa.array([*texts[20:], texts[3].upper() + " yes"]))
    both = pa.concat_tables([pq.read_table(tmp_path / "questions.parquet"), answers])
    assert [side.tolist() for side in link_texts(both)[:2]] == [[3], [30]]
    assert [side.tolist() for side in link_texts(both.combine_chunks()[2:])[:2]] == [[1], [28]]


def test_thousands_of_near_copies_of_one_text_are_one_group():
    texts = edited(sentences(1, 200) * 5000, 3) + sentences(100, 200, seed=1)
    assert groups_of(texts).tolist() == [0] * 5000 + list(range(1, 101))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda row, text: f"{PROMPTS[0]} {text}",
        lambda row, text: f"{PROMPTS[0]} {text} {PROMPTS[1]}",
        lambda row, text: f"{PROMPTS[row % 8]} {text}",
        lambda row, text: f"{PROMPTS[0]} {text}" if row % 3 == 0 else text,
        lambda row, text: f"Translate this sentence into French, please: {text}",
        lambda row, text: f"Patient's complaint: {text} Referred by doctor:",
        lambda row, text: " ".join([PROMPTS[0], *(PROMPTS[n] for n in (3, 5, 7) if row % n), text]),
    ],
    ids=[
        "prompt",
        "both ends",
        "eight prompts",
        "a third of the rows",
        "short",
        "form",
        "optional parts",
    ],
)
def test_a_template_links_nothing_and_hides_no_copy(wrap):
    rests = with_copies(1500, 60)
    groups = groups_of([wrap(row, text) for row, text in enumerate(rests)])
    assert recall(groups, exact_pairs(rests, 0.75)) >= 0.99
    assert recall(groups_of(rests, 0.55), pairs_within(groups)) == 1


def pairs_within(groups):
    return np.argwhere(np.triu(groups[:, None] == groups, 1))


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("n_texts", [12, 300])
def test_a_template_is_found_in_any_script_and_in_few_rows(script, n_texts):
    prompt = sentences(1, 500, script, seed=5)[0]
    texts = [prompt + text for text in sentences(n_texts, 30, script)]
    assert groups_of([*texts, texts[0]]).tolist() == [*range(n_texts), 0]


def test_a_template_with_only_numbers_in_its_slots_links_nothing():
    texts = [f"{PROMPTS[0]} What is {a} plus {b}?" for a in range(20) for b in range(20)]
    assert len(set(groups_of(texts))) == len(texts)


def test_words_of_the_prompt_still_count_in_the_rest():
    topics = ["exchange rates", "declined payments"]
    prompt = f"{PROMPTS[0]} Choose from {' or '.join(topics)} and so on {PROMPTS[1]}"
    rests = [*sentences(50, 40), *(f"tell me about {topic} now" for topic in topics)]
    assert len(set(groups_of([f"{prompt} {rest}" for rest in rests]))) == len(rests)


def test_campaigns_that_differ_in_a_number_are_copies():
    texts = [f"{text} call {7919 * n}" for text in sentences(10, 120) for n in range(40)]
    assert groups_of(texts).tolist() == np.repeat(range(10), 40).tolist()


def test_a_passage_that_few_rows_share_is_no_template():
    questions = [f"{PROMPTS[0]} {text}" for text in sentences(8, 30)]
    assert groups_of(questions + sentences(950, 60, seed=1))[:8].tolist() == [0] * 8


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("length", [150, 300])
def test_the_instruction_of_a_small_family_links_nothing_and_hides_no_copy(script, length):
    instruction = sentences(1, length, script, seed=3)[0]
    family = [f"{instruction} {text}" for text in sentences(20, 36, script, seed=4)]
    texts = [*family, *sentences(5000, 80, script), family[0] + "s"]
    assert groups_of(texts).tolist() == [*range(5020), 0]


def test_an_article_under_many_headings_is_one_group():
    copies = [f"{heading} {sentences(1, 3000)[0]}" for heading in sentences(20, 200, seed=2)]
    assert groups_of(copies + sentences(950, 60, seed=1))[:20].tolist() == [0] * 20


def test_group_numbers_are_connected_components():
    first, second = np.random.default_rng(0).integers(0, 300, (2, 200))
    graph = coo_array((np.ones(200), (first, second)), shape=(300, 300))
    assert np.array_equal(group_numbers(first, second, 300), connected_components(graph, False)[1])
