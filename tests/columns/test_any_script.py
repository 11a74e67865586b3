"""A rule about cells or names gives one answer, whatever the script and whoever asks."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evensplit import split
from evensplit.columns.inference.categories import are_prose, are_sentences
from evensplit.model.column_names import words_of

OWNERS = np.random.default_rng(0).permutation(np.repeat(np.arange(200), 5))


def subsets_of(name, cells):
    generator = np.random.default_rng(1)
    table = pd.DataFrame({name: cells, "x": generator.normal(size=len(cells))})
    table["label"] = generator.choice(list("abc"), len(cells))
    return split(table, labels="label").assignment


def spelt(letters):
    return ["".join(letters[int(digit)] for digit in f"{owner:03}") for owner in OWNERS]


@pytest.mark.parametrize(
    "letters", ["王李张刘陈杨黄赵周吴", "абвгдежзик", "कखगघचछजझटठ", "ابتثجحخدذر"]
)
def test_authors_in_any_script_stay_whole(letters):
    assert subsets_of("author", spelt(letters)).groupby(OWNERS).nunique().max() == 1


@pytest.mark.parametrize("suffix", ["jpg", "gif", "avif", "OGG", "nii.gz"])
def test_rows_that_name_one_file_stay_together(suffix):
    names = [f"{stem}.{suffix}" for stem in spelt("bcdfghjklm")]
    assert subsets_of("source", names).groupby(OWNERS).nunique().max() == 1


@pytest.mark.parametrize("word", ["NA", r"\N", "n.a.", "#VALUE!", "(null)", "[deleted]", "—"])
def test_a_missing_id_is_nobody(word):
    subsets = subsets_of("patient_id", [word if one < 16 else f"p{one}" for one in OWNERS])
    assert subsets[OWNERS < 16].nunique() == 3
    assert subsets[OWNERS >= 16].groupby(OWNERS[OWNERS >= 16]).nunique().max() == 1


@pytest.mark.parametrize(
    "sentence",
    ["Room {} was clean.", "Номер {} был чистым.", "房间{}非常干净。", "कमरा {} बहुत साफ था।"],
)
def test_sentences_in_any_script_are_prose(sentence):
    texts = pa.array([sentence.format(number) for number in range(30)])
    assert are_sentences(texts)
    assert are_prose(texts)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Finding Labels", "finding labels"),
        ("patientIDs", "patient ids"),
        ("HTMLTags", "html tags"),
        ("qid2", "qid 2"),
        ("GrößeId", "größe id"),
        ("кодПациента", "код пациента"),
        ("रोगी_ID", "रोगी id"),
        ("# labels", "# labels"),
    ],
)
def test_the_words_of_a_name(name, words):
    assert words_of(name) == tuple(words.split())
