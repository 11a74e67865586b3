"""A text that stands inside a longer one links the two rows. All texts are synthetic."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import evensplit
from benchmarks.text_sets import ALPHABETS, edited, functions, planted, sentences
from evensplit.links.forest import group_numbers
from evensplit.links.text import chunks
from evensplit.links.text.anchors import SHORTEST_QUOTE
from evensplit.links.text.folding import fold
from evensplit.links.text.linking import link_texts
from evensplit.links.text.sketches import sketch
from tests.pipelines.support import Project, subsets_by
from tests.pipelines.support import evensplit as command

QUESTIONS = sentences(100, 150, seed=1)
PAGES = sentences(300, 900, seed=2)
LICENCE = sentences(1, 400, seed=3)[0]


def groups_of(texts):
    return evensplit.find_copies(texts).tolist()


def labelled(**columns):
    table = pd.DataFrame(columns)
    return table.assign(label=np.random.default_rng(0).integers(0, 2, len(table)))


def set_aside(table, benchmark):
    result = evensplit.split(table, labels="label", fixed={"test": benchmark})
    return np.flatnonzero(result.assignment.isna()[: len(table)]).tolist()


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("n_edits", [0, 1])
def test_a_question_in_a_page_is_found_in_any_script(script, n_edits):
    questions, pages = sentences(100, 150, script, 1), sentences(300, 900, script, 2)
    quoted = edited(questions, n_edits, script) if n_edits else [it.upper() for it in questions]
    texts = questions + planted(quoted, pages[:100]) + pages[100:]
    assert groups_of(texts) == [*range(100), *range(300)]


def test_a_question_in_source_code_is_found():
    comments = [f'"""{it[:70]}\n    {it[70:]}"""' for it in QUESTIONS]
    files = functions(300, 900)
    assert groups_of(QUESTIONS + planted(comments, files[:100]) + files[100:]) == [
        *range(100),
        *range(300),
    ]


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("seed", range(3))
def test_whole_quotes_agree_with_a_search_for_substrings(script, seed):
    generator, weight = np.random.default_rng(seed), 3 if script == "Chinese" else 1
    pages = fold(pa.array(sentences(60, 1500, script, seed))).to_pylist()
    starts, lengths = generator.integers(0, 1000, 60), generator.integers(50, 90, 60) // weight
    parts = [it[at : at + n].strip() for it, at, n in zip(pages, starts, lengths, strict=True)]
    first, second, _ = link_texts(sketch(pa.array(parts + pages)))
    assert set(zip(first, second - 60, strict=True)) == {
        (one, other)
        for one, part in enumerate(parts)
        for other, page in enumerate(pages)
        if part in page and weight * len(part) >= SHORTEST_QUOTE
    }


def test_half_a_text_is_no_quote():
    texts = QUESTIONS + planted([it[:80] for it in QUESTIONS], PAGES[:100])
    assert groups_of(texts) == list(range(200))


def test_documents_of_a_megabyte_hold_quotes_and_are_quoted():
    one, other = sentences(2, 1_000_000)
    texts = [one, *planted(QUESTIONS[:1], [other]), *QUESTIONS[:2], *edited([one[:400_000]], 50)]
    assert groups_of(texts) == [0, 1, 1, 2, 0]


@pytest.mark.parametrize("n_files", [15, 150])
def test_a_licence_links_nothing_even_as_a_row_of_its_own(n_files):
    files = [f"{LICENCE} {page}" for page in PAGES[:n_files]] + PAGES[n_files:]
    stubs = [f"{LICENCE} {text}" for text in sentences(3, 40)]
    assert groups_of([LICENCE, *stubs, *files]) == list(range(304))


def test_a_question_that_many_rows_answer_is_no_stock_phrase():
    answers = [f"{QUESTIONS[0]} {page}" for page in PAGES[:30]]
    groups = groups_of([QUESTIONS[0], *answers, *sentences(3000, 80)])
    assert groups == [0] * 31 + list(range(1, 3001))
    table = labelled(text=answers + PAGES[30:])
    assert set_aside(table, labelled(text=QUESTIONS)) == list(range(30))


def test_a_benchmark_is_found_without_its_template():
    benchmark = labelled(text=[f"{LICENCE} {question}" for question in QUESTIONS])
    table = labelled(text=planted(QUESTIONS[:40], PAGES[:40]) + sentences(2000, 300, seed=5))
    assert set_aside(table, benchmark) == list(range(40))


@pytest.mark.parametrize("n_shared", [20, 300])
def test_an_instruction_that_a_fixed_subset_shares_sets_nothing_aside(n_shared):
    endings = [" ".join(it.split()[:6]) for it in sentences(n_shared + 10, 80, seed=6)]
    family = [f"{LICENCE[:200]} {ending}" for ending in endings]
    table = labelled(text=family[10:] + sentences(1000 - n_shared, 120, seed=7))
    assert set_aside(table, labelled(text=family[:10] + QUESTIONS[:90])) == []


def test_links_do_not_depend_on_order_partitions_or_blocks(monkeypatch):
    family = [f"{LICENCE} {text}" for text in sentences(14, 50)]
    texts = QUESTIONS + planted(QUESTIONS * 2, PAGES[:200]) + edited(PAGES[:20], 3) + family
    expected, order = groups_of(texts), np.random.default_rng(0).permutation(len(texts))
    monkeypatch.setattr(chunks, "BLOCK_BYTES", 5000)
    parts = [sketch(pa.array(texts).take(rows)) for rows in np.array_split(order, 7)]
    first, second, _ = link_texts(pa.concat_tables(parts))
    assert group_numbers(order[first], order[second], len(texts)).tolist() == expected
    assert len(set(expected)) == 114


def test_a_quote_links_one_column_to_another():
    table = labelled(question=QUESTIONS, page=planted(QUESTIONS[::-1], PAGES[:100]))
    subsets = evensplit.split(table, labels="label").assignment.to_numpy()
    assert (subsets == subsets[::-1]).all()
    halves = np.repeat(["train", "test"], 50)
    assert "near_copy" in [it.check for it in evensplit.audit(table, halves).findings]


def test_a_run_keeps_quotes_together_and_says_what_it_left_out(tmp_path):
    project = Project(tmp_path)
    pages = planted(QUESTIONS, PAGES[:100]) + [f"{LICENCE} {it}" for it in PAGES[100:]]
    project.put("pages", labelled(id=range(300), text=pages))
    project.put("questions", labelled(id=range(300, 401), text=[*QUESTIONS, LICENCE]))
    output = " ".join(project.run().split())
    assert "quotes of 1 text in 'text' that many rows hold" in output
    loaded = evensplit.load(project.out)
    subset_of = {int(it): name for name, rows in loaded.items() for it in rows["id"]}
    assert all(subset_of[row] == subset_of[300 + row] for row in range(100))
    assert "No leak" in command("audit", "--out", project.out)


def test_a_page_follows_the_question_that_it_quotes_after_that_has_left(tmp_path):
    project = Project(tmp_path)
    project.put("questions", labelled(id=range(100), text=QUESTIONS))
    project.run()
    before = subsets_by(project.out)
    (project.input / "questions.csv").unlink()
    project.put(
        "pages", labelled(id=range(100, 400), text=planted(QUESTIONS, PAGES[:100]) + PAGES[100:])
    )
    project.run("--allow-removals")
    after = subsets_by(project.out)
    assert all(after[str(100 + row)] == before[str(row)] for row in range(100))


def test_a_run_on_mapped_digests_finds_a_table_of_questions_in_chats(tmp_path):
    project, pages = Project(tmp_path), sentences(600, 4000, seed=8)
    pages[::6] = planted(QUESTIONS, pages[::6])
    table = labelled(id=range(600), messages=[[{"role": "user", "content": it}] for it in pages])
    for name, rows in (("a", table[:300]), ("b", table[300:])):
        rows.to_json(project.input / f"{name}.jsonl", orient="records", lines=True)
    pd.DataFrame({"question": QUESTIONS}).to_csv(tmp_path / "test.csv", index=False)
    project.run("--fixed", f"test={tmp_path / 'test.csv'}")
    loaded = evensplit.load(project.out)
    kept = {int(it) for name in ("train", "dev") for it in loaded[name]["id"]}
    assert kept == set(range(600)) - set(range(0, 600, 6))


def chats(system, user):
    roles = ("system", "user")
    return [
        [{"role": role, "content": it} for role, it in zip(roles, both, strict=True)]
        for both in zip(system, user, strict=True)
    ]


QUOTING, OTHERS = planted(QUESTIONS[:20], PAGES[:20]) * 2, sentences(300, 200, seed=9)
PLACES = {
    "repeated rows": {"text": QUOTING + PAGES[40:]},
    "a nested field": {"doc": [{"meta": {"parts": ["x", it]}} for it in QUOTING + PAGES[40:]]},
    "a column that few rows fill": {"text": OTHERS, "context": QUOTING + [None] * 260},
    "system messages": {"chat": chats(QUOTING + [LICENCE] * 260, OTHERS)},
}


@pytest.mark.parametrize("place", PLACES)
def test_a_benchmark_with_other_columns_is_found_in(place):
    benchmark = pd.DataFrame({"question": QUESTIONS})
    assert set_aside(labelled(**PLACES[place]), benchmark) == list(range(40))
