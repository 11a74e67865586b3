"""Near copies of text at a Jaccard index of 0.7, from a list of strings to groups.

Texts that are equal once folded are collapsed before accuracy is measured. Recall is the share of
an exact join's pairs that end in one group. Precision is the share of a tool's direct links that
the join has. evensplit's other links, in brackets, are [quotes](#quoted-benchmarks), which such a
join does not look for. datasketch runs on its defaults, with no check of its candidates. rensa has
128 minima in 32 bands, and then an exact check. The peers' times include making 5-grams in Python.

Memory is the growth of the process's peak beyond the list of strings (Linux only). The sets other
than SMS and Banking77 are synthetic.
"""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
from datasketch import MinHash, MinHashLSH
from numpy.typing import NDArray
from rensa import RMinHash, RMinHashLSH

from benchmarks import text_sets
from benchmarks.harness import best_time, markdown_table
from benchmarks.text_sets import exact_pairs, gram_set, jaccard, public_texts, with_copies
from evensplit.api.copies import find_copies
from evensplit.links.forest import group_numbers
from evensplit.links.text.linking import link_texts
from evensplit.links.text.sketches import sketch

SIMILARITY = 0.7
SHORT, LONG = 60, 200
Linker = Callable[[list[str]], NDArray]


def run(data: Path | None, size: int = 100_000) -> str:
    find_copies(with_copies(100, SHORT))
    synthetic = {script: with_copies(size // 50, SHORT, script) for script in text_sets.ALPHABETS}
    accuracy = [
        [name, *_accuracy(texts)] for name, texts in (public_texts(data) | synthetic).items()
    ]
    speed = [_speed(n_texts) for n_texts in (size // 10, size)]
    return "\n\n".join(
        [
            markdown_table(["recall / precision", "pairs", *_TOOLS], accuracy),
            markdown_table([f"texts of {SHORT} characters", *_TOOLS], speed),
            markdown_table(
                [f"texts of {LONG} characters", "seconds", "against the first", "bytes a row"],
                _scaling(size),
            ),
        ]
    )


def _evensplit(texts: list[str]) -> NDArray:
    return np.column_stack(link_texts(sketch(pa.array(texts)), SIMILARITY)[:2])


def _datasketch(texts: list[str]) -> NDArray:
    index, pairs = MinHashLSH(threshold=SIMILARITY), []
    tokens = ([gram.encode() for gram in gram_set(text)] for text in texts)
    for row, minima in enumerate(MinHash.generator(tokens)):
        pairs += [(earlier, row) for earlier in index.query(minima)]
        index.insert(row, minima)
    return np.array(pairs, int).reshape(-1, 2)


def _rensa(texts: list[str]) -> NDArray:
    sets = [gram_set(text) for text in texts]
    minima, index = RMinHash.from_token_sets(sets, 128, 0), RMinHashLSH(SIMILARITY, 128, 32)
    index.insert_many(minima)
    pairs = [
        (earlier, row)
        for row, candidates in enumerate(index.query_all(minima))
        for earlier in candidates
        if earlier < row and jaccard(sets[earlier], sets[row]) >= SIMILARITY
    ]
    return np.array(pairs, int).reshape(-1, 2)


_TOOLS: dict[str, Linker] = {"evensplit": _evensplit, "rensa": _rensa, "datasketch": _datasketch}


def _groups(tool: Linker, texts: list[str]) -> NDArray:
    return group_numbers(*tool(texts).T, len(texts))


def _accuracy(texts: list[str]) -> list[str]:
    texts = list({frozenset(grams): text for text in texts if (grams := gram_set(text))}.values())
    truth = exact_pairs(texts, SIMILARITY)
    true_pairs, cells = set(map(tuple, truth.tolist())), [f"{len(truth):,}"]
    for tool in _TOOLS.values():
        links = tool(texts)
        groups = group_numbers(*links.T, len(texts))
        recall = np.mean(groups[truth[:, 0]] == groups[truth[:, 1]])
        are_true = [tuple(link) in true_pairs for link in links.tolist()]
        others = f" ({are_true.count(False)})" * (tool is _evensplit)
        cells.append(f"{recall:.3f} / {np.mean(are_true):.3f}{others}")
    return cells


def _speed(n_texts: int) -> list[str]:
    texts = with_copies(n_texts, SHORT)
    ours, _ = best_time(partial(find_copies, texts))
    peers = [best_time(partial(_groups, tool, texts))[0] for tool in (_rensa, _datasketch)]
    return [f"{n_texts:,}", f"{ours:.2g} s", *(f"{s:.3g} s ({s / ours:.0f}x)" for s in peers)]


def _one_text(n_texts: int, length: int) -> list[str]:
    return text_sets.edited(text_sets.sentences(1, length) * n_texts, most_edits=3)


def _scaling(size: int) -> list[list[str]]:
    cases = [
        (f"{size:,}", with_copies, size),
        (f"{10 * size:,}", with_copies, 10 * size),
        (f"{size:,} near copies of one", _one_text, size),
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        found = [fresh.submit(_cost, make, n_texts).result() for _, make, n_texts in cases]
    return [
        [name, f"{seconds:.2g}", f"{seconds / found[0][0]:.1f}x", f"{n_bytes / n_texts:.0f}"]
        for (name, _, n_texts), (seconds, n_bytes) in zip(cases, found, strict=True)
    ]


def _cost(make: Callable[[int, int], list[str]], n_texts: int) -> tuple[float, int]:
    texts = make(n_texts, LONG)
    find_copies(texts[:100])
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _peak_bytes()
    find_copies(texts)
    n_bytes = _peak_bytes() - before
    return best_time(partial(find_copies, texts))[0], n_bytes


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
