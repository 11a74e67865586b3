"""Texts to find near copies in, and the exact join that says which are."""

import csv
import gzip
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

ALPHABETS = {
    "Latin": "etaoinshrdlucmfwypvbgkjqxz",
    "Cyrillic": "".join(map(chr, range(0x430, 0x450))),
    "Chinese": "".join(map(chr, range(0x4E00, 0x5600))),
}
_NOT_A_WORD = re.compile(r"[\W_]+")


def public_texts(data: Path | None) -> dict[str, list[str]]:
    if data is None:
        return {}
    with gzip.open(data / "raw/sms.tsv.gz", "rt", encoding="utf-8") as lines:
        sets = {"SMS": [line.split("\t", 1)[1].strip() for line in lines], "Banking77": []}
    for part in ("train", "test"):
        with gzip.open(data / f"raw/banking77_{part}.csv.gz", "rt", encoding="utf-8") as lines:
            sets["Banking77"] += [row["text"] for row in csv.DictReader(lines)]
    return sets


def sentences(n_texts: int, length: int, script: str = "Latin", seed: int = 0) -> list[str]:
    """Unrelated texts of `length` characters, from 20,000 words with Zipf frequencies."""
    generator, letters = np.random.default_rng(seed), list(ALPHABETS[script])
    longest, space = (3, "") if script == "Chinese" else (9, " ")
    spellings = np.random.default_rng(0).choice(letters, (20_000, longest)).tolist()
    words = np.array(
        ["".join(word[: 2 + rank % (longest - 1)]) for rank, word in enumerate(spellings)], object
    )
    weights = 1 / np.arange(2, len(words) + 2)
    texts: list[str] = []
    for start in range(0, n_texts, 5000):
        shape = min(5000, n_texts - start), length // (4 if space else 2) + 2
        drawn = generator.choice(words, shape, p=weights / weights.sum())
        texts += [space.join(row)[:length] for row in drawn.tolist()]
    return texts


def edited(texts: list[str], most_edits: int, script: str = "Latin", seed: int = 0) -> list[str]:
    """Each text with three characters replaced, in one to `most_edits` places."""
    generator, letters = np.random.default_rng(seed), list(ALPHABETS[script])
    counts = generator.integers(1, most_edits + 1, len(texts)).tolist()
    places = iter(generator.random(sum(counts)).tolist())
    patches = map("".join, generator.choice(letters, (sum(counts), 3)).tolist())
    copies = []
    for text, count in zip(texts, counts, strict=True):
        for _ in range(count):
            start = int(next(places) * (len(text) - 2))
            text = text[:start] + next(patches) + text[start + 3 :]
        copies.append(text)
    return copies


def functions(n_texts: int, length: int, seed: int = 0) -> list[str]:
    """Unrelated source files, with the keywords and layout that all code shares."""
    shape = (
        "def {0}_{1}(self, {2}, {3}=None):\n    if {2} is not None and len({3}) > 0:\n"
        "        return self.{4}[{2}] + {5}({3})\n    raise ValueError('{6} {7}')\n\n"
    )
    files = []
    for text in sentences(n_texts, length // 3, seed=seed):
        words = text.split()
        files.append("".join(shape.format(*words[at:]) for at in range(0, len(words) - 7, 8)))
    return files


def planted(quotes: list[str], pages: list[str], seed: int = 0) -> list[str]:
    """Each page with its quote put in at some place, even in the middle of a word."""
    places = np.random.default_rng(seed).integers(0, list(map(len, pages))).tolist()
    return [
        page[:at] + quote + page[at:] for quote, page, at in zip(quotes, pages, places, strict=True)
    ]


def with_copies(n_texts: int, length: int, script: str = "Latin", seed: int = 0) -> list[str]:
    """A tenth of the texts are edited copies, on both sides of a Jaccard index of 0.7."""
    texts = sentences(n_texts - n_texts // 10, length, script, seed)
    return texts + edited(texts[: n_texts // 10], max(1, length // 25), script, seed)


def gram_set(text: str) -> set[str]:
    folded = _NOT_A_WORD.sub(" ", text.casefold()).strip()
    return {folded[start : start + 5] for start in range(len(folded) - 4)}


def jaccard(one: set[str], other: set[str]) -> float:
    n_both = len(one & other)
    return n_both / max(len(one) + len(other) - n_both, 1)


def exact_pairs(texts: list[str], similarity: float) -> NDArray:
    """Every pair of texts with that Jaccard index or more, a row each."""
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(gram, len(numbers)) for gram in gram_set(text)] for text in texts]
    sizes = np.array([len(row) for row in rows])
    columns = np.array([number for row in rows for number in row])
    holds = sparse.csr_array((np.ones(len(columns), np.int32), columns, np.r_[0, sizes.cumsum()]))
    held, pairs = holds.T.tocsr(), []
    for start in range(0, len(texts), 1000):
        shared = (holds[start : start + 1000] @ held).tocoo()
        one, other = shared.row + start, shared.col
        index = shared.data / (sizes[one] + sizes[other] - shared.data)
        pairs.append(np.column_stack([one, other])[(index >= similarity) & (one < other)])
    return np.concatenate(pairs)
