"""The synthetic files that the guides start from, each written into the working folder."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tests.pipelines import sample_sets

SPEAKERS = ["anna", "ben", "cleo", "dan", "eva", "finn", "gus", "hana", "ivo", "jo"]
BAD_SMILES = ["C1CC", "c1cccc1n(C)(C)C", None]


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    words = ["".join(it) for it in rng.choice(list("abcdefghijklmnop"), (2000, 5))]
    return [" ".join(it).capitalize() + "." for it in rng.choice(words, (count, 16))]


def reviews(path="reviews.csv", start=0, count=300):
    stars = np.random.default_rng(start).permutation(np.arange(count) % 5 + 1)
    table = {"id": range(start, start + count), "text": sentences(count, start), "stars": stars}
    Path(path).parent.mkdir(exist_ok=True)
    pd.DataFrame(table).to_csv(path, index=False)


def visits():
    rng, patients = np.random.default_rng(0), np.arange(600) // 5
    table = {
        "patient": [f"P{number:03}" for number in patients],
        "hospital": [f"H{number}" for number in patients % 20],
        "pulse": rng.normal(70, 10, 600).round(2),
        "diagnosis": rng.choice(["well", "ill"], 600),
    }
    pd.DataFrame(table).to_csv("visits.csv", index=False)


def photos():
    cat, dog = sample_sets.photo, sample_sets.other(sample_sets.photo, 100)
    sample_sets.fill(Path("photos"), {"cat/{}.jpg": cat, "dog/{}.jpg": dog})


def scenes():
    for slide in range(10):
        files = {
            f"images/slide{slide}_{{}}.jpg": sample_sets.other(sample_sets.photo, 4 * slide),
            f"masks/slide{slide}_{{}}.png": sample_sets.other(sample_sets.mask, 4 * slide),
        }
        sample_sets.fill(Path("scenes"), files, size=4)


def clips():
    for number, (word, speaker) in enumerate(product(["yes", "no"], SPEAKERS)):
        takes = sample_sets.other(sample_sets.recording, 2 * number)
        sample_sets.fill(Path("clips"), {f"{word}/{speaker}_{{}}.wav": takes}, size=2)


def chats():
    """Of 120 chats, ten quote a question of the benchmark, and ten have its words backwards."""
    questions = sentences(40, seed=1)
    benchmark = pd.DataFrame({"question": questions, "answer": range(40)})
    benchmark.to_json("gsm8k.jsonl", orient="records", lines=True)
    asked = [f"{more} {it}" for more, it in zip(sentences(10, 2), questions, strict=False)]
    asked += [" ".join(it.split()[::-1]) for it in questions[10:20]] + sentences(100, 3)
    messages = [
        [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        for question, answer in zip(asked, sentences(120, 4), strict=True)
    ]
    table = pd.DataFrame({"id": range(120), "messages": messages})
    table.to_json("chats.jsonl", orient="records", lines=True)


def ratings():
    rng = np.random.default_rng(0)
    users, films = np.divmod(rng.choice(100 * 150, 1000, replace=False), 150)
    table = {"userId": users, "movieId": films, "rating": rng.integers(1, 6, 1000)}
    table["timestamp"] = 1_500_000_000 + rng.choice(10**7, 1000, replace=False)
    pd.DataFrame(table).to_csv("ratings.csv", index=False)


def sales():
    sold = np.random.default_rng(0).gamma(2, 50, 300)
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300), "sold": sold})
    table.to_csv("sales.csv", index=False)


def corpus():
    """200 sentences, with 200 people and 50 places."""
    blocks = []
    for number, sentence in enumerate(sentences(200)):
        tags = ["B-PER", "I-PER"] * (number % 2 * 2) + ["B-LOC"] * (number % 4 == 0) + ["O"] * 16
        blocks.append("\n".join(map("\t".join, zip(sentence.split(), tags, strict=False))))
    Path("corpus.conll").write_text("\n\n".join(blocks) + "\n\n")


def molecules():
    """Molecules with rings, alcohols that are each spelt two ways, and unreadable ones."""
    ends, joints = ["C", "O", "N", "F"], ["C", "CC", "CO", "C(=O)"]
    rings = ["c1ccc(cc1)", "c1ccc(nc1)", "C1CCC(CC1)", "C1CCN(CC1)", "c1ccc(s1)"]
    smiles = ["".join(it) for it in product(ends, rings, joints, ["c1ccccc1", "C1CCOC1"])]
    smiles += [it for size in range(1, 41) for it in ("C" * size + "O", "O" + "C" * size)]
    smiles += BAD_SMILES
    active = np.random.default_rng(0).random(len(smiles)) < 0.2
    pd.DataFrame({"smiles": smiles, "active": active}).to_csv("molecules.csv", index=False)
