"""No cache answers for the image files that a table names, once they have changed."""

import shutil

import pytest

from evensplit.links.images import image_sketches
from tests.pipelines.content import image
from tests.pipelines.image_sets import put
from tests.pipelines.support import Project, published, rows, subsets_by


def listing(start, stop):
    return rows(start, stop).assign(file=[f"images/{it}.jpg" for it in range(start, stop)])


def save(project, row, number):
    put(project.input, f"images/{row}.jpg", image(number))


@pytest.fixture
def gallery(tmp_path):
    """Not yet run. The table is the input, though there are many images beside it."""
    project = Project(tmp_path)
    project.put("jan", listing(0, 60))
    for row in range(60):
        save(project, row, row)
    return project


@pytest.mark.parametrize("also", ["a new partition", "nothing", "no cache"])
@pytest.mark.first_case_is_enough
def test_held_out_images_that_are_overwritten_with_train_ones_are_set_aside(gallery, also):
    gallery.run()
    before = subsets_by(gallery.out)
    train, val = ([int(it[1:]) for it in before if before[it] == name] for name in ("train", "val"))
    for row, number in zip(val[:3], train, strict=False):
        save(gallery, row, number)
    if also == "a new partition":
        gallery.put("feb", listing(60, 70))
        for row in range(60, 70):
            save(gallery, row, row)
    if also == "no cache":
        shutil.rmtree(published(gallery.out) / "intermediate")
    gallery.run()

    assert before.keys() - subsets_by(gallery.out).keys() == {f"r{row}" for row in val[:3]}


@pytest.mark.thorough
def test_only_the_changed_images_are_read_again(gallery, monkeypatch):
    gallery.run()
    assert "Nothing new" in gallery.run()
    sketch, read = image_sketches.sketch_image, []
    monkeypatch.setattr(
        image_sketches, "sketch_image", lambda *it: read.append(it[1]) or sketch(*it)
    )
    save(gallery, 7, 1000)
    gallery.run()

    assert read == ["images/7.jpg"]


@pytest.mark.thorough
def test_images_that_arrive_after_their_table_are_compared(gallery):
    away = shutil.move(gallery.input / "images", gallery.input.parent / "away")
    assert "not at hand" in gallery.run()
    assert "Nothing new" in gallery.run()
    shutil.move(away, gallery.input / "images")

    assert "copies of 'file'" in gallery.run()
