"""Random histories of data with found groups, texts and images, judged by the published files."""

import json
import random
import shutil
from itertools import count

import pandas as pd
import pytest

import evensplit
from tests.pipelines.content import image, text
from tests.pipelines.image_sets import put
from tests.pipelines.support import Project, manifest, published

NAMES = {
    "patient": ["patient_id", "subject_id", "person"],
    "text": ["text", "body", "review"],
    "image": ["file", "picture"],
}


class Data:
    """Each row has a patient, a text and an image, all made from numbers."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.names = {part: names[0] for part, names in NAMES.items()}
        self.partitions, self.gone = {}, []
        for _ in range(3):
            self.append()

    @property
    def rows(self):
        return [row for rows in self.partitions.values() for row in rows]

    def append(self):
        patients = [next(self.numbers) for _ in range(15)]
        self._add([self._row(patient=it) for it in patients for _ in range(2)])

    def delete(self):
        if len(self.partitions) > 2:
            self.gone += self.partitions.pop(self.random.choice(list(self.partitions)))

    def come_back(self):
        """Under a new key, and with only one thing of the old row's: no other link helps."""
        parts = (self.random.choice(list(NAMES)) for _ in count())
        self._add(
            [
                self._row(**{part: row[part]}) | {"is_copy": self.random.random() < 0.7}
                for row, part in zip(self.gone or self.rows[:20], parts, strict=False)
            ]
        )

    def rename(self):
        """With every name changed at once, it would pass for another data set."""
        for part in ("patient", self.random.choice(["text", "image"])):
            self.names[part] = self.random.choice(NAMES[part][1:])

    def grow_one_group(self):
        patient = self.random.choice(self.rows + self.gone)["patient"]
        self._add([self._row(patient=patient) for _ in range(len(self.rows))])

    def convert_images(self):
        for row in self.random.choice(list(self.partitions.values())):
            row["is_copy"] = True

    def _row(self, **given):
        number = next(self.numbers)
        row = {"id": f"{self.random.getrandbits(48):x}x", "label": self.random.choice("ab")}
        return row | dict.fromkeys(NAMES, number) | {"is_copy": False} | given

    def _add(self, rows):
        self.partitions[f"p{next(self.numbers)}"] = rows


class AsTable:
    """CSV files that name the images beside them."""

    options = ("--key", "id")

    def write(self, data, folder):
        files = {
            f"{name}.csv": self._csv(rows, data.names) for name, rows in data.partitions.items()
        }
        images = {self._path(row): image(row["image"], row["is_copy"]) for row in data.rows}
        synchronise(folder, files | images)

    def read(self, frame, data):
        """What the rows show, whatever they are called now."""
        cells = {part: frame[name] for part, name in data.names.items()}
        texts = {text(it["text"], it["is_copy"]): it["text"] for it in data.rows}
        images = {self._path(it): it["image"] for it in data.rows}
        return {
            *(("key", it) for it in frame["id"]),
            *(("patient", it) for it in cells["patient"]),
            *(("text", texts[it]) for it in cells["text"]),
            *(("image", images[it]) for it in cells["image"]),
        }

    def _path(self, row):
        return f"images/{row['id']}.{'png' if row['is_copy'] else 'jpg'}"

    def _csv(self, rows, names):
        cells = {
            "patient": [f"P{it['patient']:04}" for it in rows],
            "text": [text(it["text"], it["is_copy"]) for it in rows],
            "image": list(map(self._path, rows)),
        }
        frame = pd.DataFrame(rows)[["id", "label"]].assign(**{names[it]: cells[it] for it in cells})
        return frame.to_csv(index=False).encode()


class AsFolders:
    """A folder for each class."""

    options = ()

    def write(self, data, folder):
        synchronise(folder, {self._path(it): image(it["image"], it["is_copy"]) for it in data.rows})

    def read(self, frame, data):
        images = {self._path(it): it["image"] for it in data.rows}
        return {("image", images["/".join(path.split("/")[-2:])]) for path in frame["image"]}

    def _path(self, row):
        return f"{row['label']}/{row['id']}.{'png' if row['is_copy'] else 'jpg'}"


def synchronise(folder, files):
    """Leaves the unchanged files alone, so that the caches are used."""
    for path in folder.rglob("*.*"):
        if files.get(path.relative_to(folder).as_posix()) != path.read_bytes():
            path.unlink()
    for name, content in files.items():
        if not (folder / name).exists():
            put(folder, name, content)


def outcome(project, options):
    project.run(*options, "--labels", "label", "--allow-removals", key=None)
    summary = json.loads((published(project.out) / "reports/summary.json").read_text())
    findings = [it["message"] for it in summary["findings"]]
    return manifest(project.out)["assignment_checksums"], summary["headline"], findings


@pytest.mark.parametrize(
    ("form", "seed"), [*((AsTable, it) for it in range(4)), (AsFolders, 4), (AsFolders, 5)]
)
@pytest.mark.first_case_is_enough
def test_nothing_once_in_train_is_held_out_with_or_without_caches(tmp_path, form, seed):
    project, data, form, trained = Project(tmp_path), Data(seed), form(), set()
    out, others = project.out, ["append", "rename", "grow_one_group", "convert_images", "delete"]
    data.random.shuffle(others)
    steps = [
        [],
        ["delete", others[0]],
        others[1:3],
        ["come_back", others[3]],
        [others[4], "come_back"],
    ]
    for step, changes in enumerate(steps):
        for change in changes:
            getattr(data, change)()
        form.write(data, project.input)
        if step:
            project.out = shutil.copytree(out, tmp_path / f"uncached{step}", symlinks=True)
            shutil.rmtree(published(project.out) / "intermediate")
            uncached, project.out = outcome(project, form.options), out
            assert outcome(project, form.options) == uncached, changes
        else:
            outcome(project, form.options)

        frames = evensplit.load(out)
        shown = {subset: form.read(frame, data) for subset, frame in frames.items()}
        trained |= shown["train"]
        assert not trained & (shown["dev"] | shown["val"]), changes
        assert sum(map(len, frames.values())) == len(data.rows), changes
