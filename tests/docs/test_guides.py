"""Each guide's commands and code run, in order, and do what the guide says."""

import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from sklearn.feature_extraction.text import HashingVectorizer

from evensplit import load
from tests.docs import guide_data
from tests.pipelines.host_support import write_project
from tests.pipelines.support import PROJECT, evensplit, kedro

GUIDES = PROJECT / "docs/guides"


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paste(command):
    program, *arguments = shlex.split(command, comments=True)
    assert program.endswith("evensplit")
    return evensplit(*arguments)


def follow(guide):
    """Returns the variables that the guide's code leaves."""
    page, variables = (GUIDES / f"{guide}.md").read_text(), {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        if language == "python":
            exec(block, variables)
        else:
            for command in block.splitlines():
                paste(command)
    return SimpleNamespace(**variables)


def sizes(parts):
    return [len(rows) for rows in parts.values()]


def is_whole(parts, group_of):
    groups = [set(group_of(rows)) for rows in parts.values()]
    return all(groups) and sum(map(len, groups)) == len(set.union(*groups))


def test_table():
    guide_data.reviews()
    left = follow("table")

    assert sizes(left.parts) == [240, 30, 30]
    assert set(left.val["stars"].value_counts()) == {6}


def test_patients():
    guide_data.visits()
    left = follow("patients")

    assert is_whole(left.parts, lambda rows: rows["patient"])
    assert is_whole(load("by_hospital"), lambda rows: rows["hospital"])
    assert [len(set(left.train["patient"][it])) * 5 == len(it) for _, it in left.folds] == [1] * 5


def test_images():
    guide_data.photos()
    left = follow("images")

    assert left.train["label"].value_counts().to_dict() == {"cat": 16, "dog": 16}
    assert len(list(Path("split/current/train/cat").iterdir())) == 16
    assert left.picture.size == (48, 40)


def test_masks():
    guide_data.scenes()
    left = follow("masks")

    assert is_whole(left.parts, lambda rows: rows["source"].str.extract(r"(slide\d+)")[0])
    assert Path(left.first["image"]).stem == Path(left.first["mask"]).stem
    assert Path("split/current/train/masks", Path(left.first["mask"]).name).exists()


def test_audio():
    guide_data.clips()
    left = follow("audio")

    assert sizes(left.parts) == [32, 4, 4]
    assert is_whole(left.parts, lambda rows: rows["source"].str.extract(r"/(\w+)_")[0])
    assert left.rate == 8000


class BagOfWords:
    """Stands in for the guide's model, which tests cannot download."""

    def __init__(self, name):
        self.words = HashingVectorizer(n_features=256)

    def encode(self, texts):
        return self.words.transform(texts).toarray()


def test_tuning_data(monkeypatch):
    stand_in = SimpleNamespace(SentenceTransformer=BagOfWords)
    monkeypatch.setitem(sys.modules, "sentence_transformers", stand_in)
    guide_data.chats()
    left = follow("tuning-data")

    assert sizes(left.parts) == [99, 11, 40]
    assert {*left.train["id"], *left.dev["id"]} == set(range(10, 120))
    assert left.clean.set_aside["id"].tolist() == list(range(20))


def test_recommender():
    guide_data.ratings()
    left = follow("recommender")

    by_row = load("split")
    for column in ("userId", "movieId"):
        assert set(by_row["val"][column]) <= set(by_row["train"][column])
    assert left.train["timestamp"].max() < left.dev["timestamp"].min()
    assert len(left.known) > 90


def test_walk_forward():
    guide_data.sales()
    left = follow("walk-forward")

    assert [set(fold["test"]["day"].dt.month) for fold in left.folds] == [{6}, {7}, {8}]
    for fold in left.folds:
        assert (fold["test"]["day"].min() - fold["train"]["day"].max()).days == 8


def test_tagged_sentences():
    guide_data.corpus()
    counts = follow("tagged-sentences").parts.label_counts

    assert counts.loc["PER"].tolist() == [160, 20, 20]
    assert counts.loc["LOC"].tolist() == [40, 5, 5]


def test_molecules():
    guide_data.molecules()
    left = follow("molecules")

    assert len(left.unreadable) == len(guide_data.BAD_SMILES)
    assert sizes(left.parts) == [192, 24, 24]
    assert is_whole(left.parts, lambda rows: set(rows["scaffold"]) - {""})
    alcohols = left.table["smiles"].str.fullmatch("C+O|OC+")
    by_length = left.parts.assignment[alcohols].groupby(left.table["smiles"].str.len())
    assert by_length.nunique().tolist() == [1] * 40


def test_folds():
    guide_data.reviews()
    left = follow("folds")

    assert sizes(left.parts) == [48, 48, 48, 48, 48, 60]
    assert [len(rows) for _, rows in left.cv.split()] == [48] * 5
    assert set(left.sample["stars"].value_counts()) == {10}
    assert list(map(len, left.curve)) == [25, 50, 100, 300]


def test_nightly():
    guide_data.reviews("incoming/monday.csv")
    first = follow("nightly").parts

    page = (GUIDES / "nightly.md").read_text()
    cron = re.search(r"^17 3 \* \* \* (.*) >>", page, re.M)[1].replace("/data/", "")
    stage = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])["stages"]["split"]
    guide_data.reviews("incoming/tuesday.csv", start=300, count=100)
    paste(cron)
    assert "Nothing new" in paste(stage["cmd"])

    grown = load("split")
    assert sizes(grown) == [320, 40, 40]
    assert all(pd.Index(first[name]["id"]).isin(grown[name]["id"]).all() for name in first)


def test_kedro(tmp_path):
    page = (GUIDES / "kedro.md").read_text()
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.S))
    catalog = "reviews: {type: pandas.CSVDataset, filepath: data/reviews.csv}"
    write_project(tmp_path, files | {"conf/base/catalog.yml": catalog})
    guide_data.reviews("data/reviews.csv")

    assert "Fitting on 240 rows, and tuning on 30." in kedro("run", cwd=tmp_path)
    assert Path("data/splits/current/reports/report.html").exists()


def test_every_guide_has_a_test():
    names = {f"test_{page.stem.replace('-', '_')}" for page in GUIDES.glob("*.md")}
    assert names <= globals().keys()
