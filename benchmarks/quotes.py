"""A benchmark inside training text, beside a Python set of the benchmark's runs of 13 words.

GSM8K's 1,319 test questions (Cobbe and others, 2021) are a fixed subset of `split`, and the figures
are the input rows set aside. A page is three of GSM8K's train answers. The Chinese text and the
source code are synthetic, as is the text that is timed: pages of 4,000 characters, with the
questions planted in some. *The search* goes from strings to the rows that quote a question.
*find_copies* also finds all near copies and quotes among the pages themselves.

Memory is the peak of `evensplit run --fixed` on Parquet files of 10 MB, without and with the pages
of mapped files, which the system takes back when it needs them (Linux only).
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import evensplit
from benchmarks.harness import best_time, markdown_table
from benchmarks.text_sets import edited, functions, planted, sentences
from evensplit.links.text.anchors import find_candidates
from evensplit.links.text.chunks import lengths_of
from evensplit.links.text.folding import fold
from evensplit.links.text.overlap import shares_found
from evensplit.workers import run_each

PAGE, PAGES_IN_A_FILE, RUN = 4000, 2500, 13


def run(data: Path | None, n_files: int = 20) -> str:
    test = train = None
    if data:
        test, train = (
            pd.read_json(data / f"raw/gsm8k_{it}.jsonl.gz", lines=True) for it in ("test", "train")
        )
    questions = sentences(1319, 240, seed=1) if test is None else test["question"].tolist()
    found = [
        [name, f"{len(rows):,}", f"{_set_aside(own, rows):,}", f"{len(_by_runs(own, rows)):,}"]
        for name, own, rows in _cases(questions, test, train)
    ]
    pages = sentences(n_files * PAGES_IN_A_FILE, PAGE, seed=2)
    step = len(pages) // len(questions)
    pages[: step * len(questions) : step] = planted(questions, pages[::step][: len(questions)])
    sizes = [pages[: len(pages) // 10], pages]
    return "\n\n".join(
        [
            markdown_table(["the input row is", "rows", "evensplit", "13 words"], found),
            markdown_table(
                ["text", "13 words", "the search", "find_copies", "memory, MB"],
                [_costs(questions, own) for own in sizes],
            ),
        ]
    )


def _cases(
    questions: list[str], test: pd.DataFrame | None, train: pd.DataFrame | None
) -> Iterator[tuple[str, list[str], list[str]]]:
    count = len(questions)
    if test is not None and train is not None:
        answers = train["answer"].tolist()
        pages = ["\n".join(answers[3 * row : 3 * row + 3]) for row in range(count)]
        yield "the question", questions, questions
        yield "the question and its answer", questions, list(questions + ("\n" + test["answer"]))
        yield "the question inside a page", questions, planted(questions, pages)
        yield "the same, with up to three typos", questions, planted(edited(questions, 3), pages)
        yield "another question", questions, train["question"].tolist()
    comments = [f'\n    """{question}"""\n' for question in questions]
    yield "the question in source code", questions, planted(comments, functions(count, 1500))
    yield "other source code", questions, functions(count, 1500, seed=1)
    chinese, pages = sentences(count, 40, "Chinese", 1), sentences(2 * count, 500, "Chinese", 2)
    yield "a Chinese question inside a page", chinese, planted(chinese, pages[:count])
    yield "another Chinese page", chinese, pages[count:]


def _table(texts: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"text": texts, "label": np.arange(len(texts)) % 2})


def _set_aside(questions: list[str], rows: list[str]) -> int:
    """Unrelated rows come after them, so that there is something left to split."""
    table = _table(rows + sentences(len(rows), 300, seed=3))
    result = evensplit.split(table, labels="label", fixed={"test": _table(questions)})
    return int(result.assignment.isna()[: len(rows)].sum())


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return zip(*(words[start:] for start in range(RUN)), strict=False)


def _by_runs(questions: list[str], pages: list[str]) -> list[int]:
    known = {words for question in questions for words in _runs(question)}
    return [row for row, page in enumerate(pages) if not known.isdisjoint(_runs(page))]


def _search(questions: list[str], pages: list[str]) -> list[int]:
    """The steps of a run that find quotes, on partitions of 10 MB."""
    parts = [pages[at : at + PAGES_IN_A_FILE] for at in range(0, len(pages), PAGES_IN_A_FILE)]
    texts = pa.chunked_array(
        run_each(lambda part: fold(pa.array(part, pa.large_string())), [questions, *parts])
    )
    lengths, hosts = lengths_of(texts), np.arange(len(questions), len(texts))
    needles = np.argsort(lengths[: len(questions)])
    pairs = find_candidates(texts, needles, lengths[needles], hosts, np.full(len(hosts), -1))
    is_quote = shares_found(texts, needles, pairs) >= 2 * 0.7 / 1.7
    return (np.unique(pairs.hosts[is_quote]) - len(questions)).tolist()


def _costs(questions: list[str], pages: list[str]) -> list[str]:
    _search(questions, pages[:10])
    peer, expected = best_time(partial(_by_runs, questions, pages))
    search, found = best_time(partial(_search, questions, pages))
    assert set(found) >= set(expected)
    whole, _ = best_time(partial(evensplit.find_copies, questions + pages))
    times = [f"{seconds:.2g} s ({peer / seconds:.0f}x)" for seconds in (search, whole)]
    return [f"{len(pages) * PAGE / 1e6:.0f} MB", f"{peer:.3g} s", *times, _memory(questions, pages)]


def _memory(questions: list[str], pages: list[str]) -> str:
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name) / "input").mkdir()
        for at in range(0, len(pages), PAGES_IN_A_FILE):
            _table(pages[at : at + PAGES_IN_A_FILE]).to_parquet(folder / f"{at}.parquet")
        _table(questions).to_parquet(fixed := Path(name) / "test.parquet")
        options = ["--labels", "label", "--fixed", f"test={fixed}", "--out", f"{name}/out"]
        command = [Path(sys.executable).with_name("evensplit"), "run", folder, *options]
        peaks = np.zeros(2, int)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                sizes = re.findall(r"(?:VmHWM|RssAnon):\s*(\d+)", status)
                peaks = np.maximum(peaks, [int(size) for size in sizes] or 0)
                time.sleep(0.01)
        assert process.returncode == 0
    return f"{peaks[1] // 1024} / {peaks[0] // 1024}"
