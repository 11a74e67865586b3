"""Benchmarks among training text: what is found, and how it is shown."""

import json
import re
import shlex
from html import unescape

import numpy as np
import pandas as pd
import pytest

import evensplit as api
from tests.division.test_fixed import WORDS
from tests.pipelines.support import QUICK, evensplit, published

MARKUP = "Is <script>alert(1)</script> & {{ 2 }}"


def sentences(count, seed):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, 24)).capitalize() + "?" for _ in range(count)]


def write(path, **columns):
    pd.DataFrame(columns).to_json(path, orient="records", lines=True)
    return path


def shown_pairs(page):
    """Per pair and side: the whole text, and its marked parts."""
    pairs = re.findall(r'data-test="text-pair">(.*?)</div>', page.read_text(), re.DOTALL)
    return [
        [
            (unescape(re.sub("</?mark>", "", it)), re.findall("<mark>(.*?)<", it))
            for it in re.findall(r'<p dir="auto">(.*?)</p>', pair, re.DOTALL)
        ]
        for pair in pairs
    ]


def test_a_failed_audit_opens_with_the_leak_and_shows_both_texts_as_plain_text(tmp_path):
    train, test = sentences(200, 0), sentences(20, 1)
    test[3] = f"{MARKUP} {train[7].upper()}"
    given = {"train": train, "test": test}
    files = [f"{name}={write(tmp_path / f'{name}.jsonl', text=it)}" for name, it in given.items()]
    output = evensplit("audit", *files, "--out", tmp_path / "out", status=1)
    assert "1 of the 20 rows of test (5.0%)" in output
    (page,) = (tmp_path / "out").rglob("report.html")
    assert shown_pairs(page) == [[(test[3], [train[7][:-1].upper()]), (train[7], [train[7][:-1]])]]
    assert MARKUP not in page.read_text()
    body = page.read_text().partition('data-test="verdict"')[2]
    assert body.index("1 of 20 held-out rows") < body.index("No leak in")


def test_the_summary_has_the_share_of_a_fixed_subset_that_was_found(tmp_path):
    train, test, out = sentences(200, 0), sentences(20, 1), tmp_path / "out"
    fixed = write(tmp_path / "test.jsonl", text=test)
    source = write(tmp_path / "in.jsonl", text=[*train, *test[:5], f"{test[0]} Say."])
    output = evensplit("run", source, "--fixed", f"test={fixed}", "--out", out, *QUICK)
    assert "5 of the 20 rows of test (25.0%)" in output
    summary = json.loads((published(out) / "reports/summary.json").read_text())
    assert summary["found"] == [{"subset": "test", "rows": 20, "found_rows": 5, "share": 0.25}]
    pairs = shown_pairs(published(out) / "reports/report.html")
    assert [pair[0][0] for pair in pairs] == test[:5]


@pytest.fixture
def corpus(tmp_path):
    """Chats 0 to 9 quote the maths questions 0 to 9, and chats 10 to 12 quote quiz items."""
    maths, quiz, prompts = sentences(40, 1), sentences(30, 2), sentences(400, 3)
    asked = [*maths[:10], *quiz[:3], *sentences(387, 4)]
    chats = [
        [{"role": "user", "content": f"{prompt} {ask}"}, {"role": "assistant", "content": reply}]
        for prompt, ask, reply in zip(prompts, asked, sentences(400, 5), strict=True)
    ]
    ids, users = [f"c{row}" for row in range(400)], np.arange(400) // 2
    write(tmp_path / "chats.jsonl", id=ids, user=users, topic=[*"ab"] * 200, messages=chats)
    pd.DataFrame({"question": maths, "answer": range(40)}).to_csv(
        tmp_path / "maths.csv", index=False
    )
    write(tmp_path / "quiz.jsonl", item=[{"stem": it, "choices": ["yes", "no"]} for it in quiz])
    return tmp_path


BENCHMARKS = {"maths": "maths.csv", "quiz": "quiz.jsonl"}
FOUND = "10 of the 40 rows of maths (25.0%); 3 of the 30 rows of quiz (10.0%)"
ROLES = ("--key", "id", "--labels", "topic", "--groups", "user")


def test_chats_are_cleaned_of_several_benchmarks_with_other_columns(corpus, monkeypatch):
    fixed, out = (
        [f"--fixed={name}={corpus / it}" for name, it in BENCHMARKS.items()],
        corpus / "out",
    )
    command = ("run", corpus / "chats.jsonl", "--out", out, *ROLES, *QUICK)
    assert FOUND in evensplit(*command, *fixed)
    loaded = api.load(out)
    assert {*loaded["train"]["id"], *loaded["dev"]["id"]} == {f"c{row}" for row in range(13, 400)}
    assert loaded["maths"].equals(pd.read_csv(corpus / "maths.csv"))
    assert list(loaded["quiz"]) == ["item"]
    for (_, marked), (chat, quoted) in shown_pairs(published(out) / "reports/report.html"):
        assert marked == quoted
        assert len(chat) > 2 * len(quoted[0]) > 200
    assert "Nothing new" in evensplit(*command)
    assert "The split passes" in evensplit("audit", "--out", out)

    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(corpus / "home"))
    from datasets import load_dataset

    folder, cache = str(out / "current"), corpus / "cache"
    assert load_dataset(folder, cache_dir=cache).num_rows.keys() == {"train", "dev"}
    assert load_dataset(folder, "quiz", cache_dir=cache).num_rows == {"quiz": 30}
    assert load_dataset(f"{folder}/maths", split="train", cache_dir=cache).num_rows == 40


def test_an_audit_takes_files_with_other_columns_and_its_command_cleans_train(corpus):
    files = [
        f"{name}={corpus / it}" for name, it in (BENCHMARKS | {"train": "chats.jsonl"}).items()
    ]
    output = evensplit("audit", *files, "--out", corpus / "out", *ROLES, status=1)
    assert FOUND in output
    assert "'messages" not in output.partition("No leak in")[2].partition("Not checked")[0]
    assert "different from train" not in output
    command = shlex.split(output.partition("To mend:")[2].splitlines()[0])
    assert "train 387" in evensplit(*command[1:], *QUICK)


def test_from_python_a_benchmark_hides_no_group_of_the_input(corpus):
    chats = pd.read_json(corpus / "chats.jsonl", lines=True).rename(columns={"user": "user_id"})
    maths = pd.concat(
        [pd.read_csv(corpus / "maths.csv"), pd.DataFrame({"question": sentences(960, 9)})]
    )
    parts = api.split(chats, labels="topic", fixed={"maths": maths})
    assert parts.found == {"maths": 0.01}
    assert parts.set_aside.index.tolist() == list(range(10))
    assert parts.assignment.groupby(chats["user_id"]).nunique().max() == 1


def test_a_first_question_that_is_in_every_subset_is_named_as_not_checked():
    asked = [it if row % 4 else "What is up?" for row, it in enumerate(sentences(200, 1))]
    chats = [
        [{"role": "user", "content": ask}, {"role": "assistant", "content": reply}]
        for ask, reply in zip(asked, sentences(200, 0), strict=True)
    ]
    table = pd.DataFrame({"messages": chats, "label": [*"ab"] * 100})
    verdict = api.audit(table, ["train"] * 160 + ["test"] * 40, labels="label")
    assert "50 rows whose 'messages (first question)' is short or common" in verdict.unchecked
