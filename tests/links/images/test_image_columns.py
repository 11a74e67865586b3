import threading
from decimal import Decimal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import UUID

import pandas as pd
import pytest

import evensplit
from benchmarks.pictures import augmented, encoded, scene
from evensplit.errors import InputError
from evensplit.links.images import image_sketches

FILES = [*(encoded(scene(seed)) for seed in range(10)), encoded(augmented(scene(3))), b""]
FILES[-1] = FILES[5]
NAMES = [f"{number}.jpg" for number in range(len(FILES))]
SUBSETS = ["train"] * 9 + ["val"] * 3


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    for name, content in zip(NAMES, FILES, strict=True):
        (tmp_path / "images" / name).write_bytes(content)
    return tmp_path / "images"


@pytest.fixture
def server(folder):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.paths.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    server.paths = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def audited(cells, **options):
    table = pd.DataFrame({"photo": cells, "id": [f"r{row}" for row in range(len(cells))]})
    return evensplit.audit(table, SUBSETS, key="id", labels=[], groups=[], features=[], **options)


def leaks(audit):
    found = audit.leaks[audit.leaks["kind"] == "near_copy"]
    return set(zip(found["value"], found["copy"], strict=True))


@pytest.mark.parametrize(
    "cells",
    [
        NAMES,
        [Path("images", name) for name in NAMES],
        pd.Categorical(NAMES),
        FILES,
        [{"bytes": content, "path": None} for content in FILES],
        [{"bytes": None if row % 2 else FILES[row], "path": NAMES[row]} for row in range(12)],
    ],
    ids=["names", "paths", "categories", "bytes", "structs", "structs with paths"],
)
def test_images_at_hand_are_found_unasked(folder, cells):
    audit = audited(cells)
    assert leaks(audit) == {("r3", "r10"), ("r5", "r11")}
    assert set(audit.pictures["row"]) == {"r3", "r10", "r5", "r11"}
    assert not audit.passed


@pytest.mark.parametrize("options", [{"images": ""}, {"near_copies": "apart"}, {"ignore": "photo"}])
def test_images_can_be_left_alone(folder, options):
    assert not leaks(audited(NAMES, **options))


@pytest.mark.parametrize("kind", [Decimal, lambda row: UUID(int=row), lambda row: {"bytes": row}])
def test_other_columns_are_not_taken_for_images(kind):
    assert "images" not in audited([kind(row) for row in range(12)]).unchecked


def test_rows_of_one_file_link_and_it_is_decoded_once(folder, monkeypatch):
    names, sketch = [], image_sketches.sketch_image
    monkeypatch.setattr(
        image_sketches, "sketch_image", lambda *given: names.append(given[1]) or sketch(*given)
    )
    assert leaks(audited([*NAMES[:9], "0.jpg", "0.jpg", None])) == {("r0", "r10")}
    assert sorted(names) == NAMES[:9]


def test_urls_are_opened_only_when_the_column_is_named(server):
    urls = [f"http://127.0.0.1:{server.server_port}/{name}?key=secret" for name in NAMES]
    urls[0] = urls[0].replace("/0.jpg", "/gone.jpg")
    assert "the images in 'photo' (not at hand" in audited(urls).unchecked
    assert not server.paths
    audit = audited(urls, images="photo")
    assert leaks(audit) == {("r3", "r10"), ("r5", "r11")}
    assert "gone.jpg cannot be opened" in repr(audit)
    assert "secret" not in repr(audit)


def test_missing_and_broken_files_are_named_and_stop_nothing(folder):
    (folder / "1.jpg").unlink()
    (folder / "2.jpg").write_bytes(FILES[2][:900])
    audit = audited(NAMES)
    (finding,) = (it for it in audit.findings if it.check == "unreadable_image")
    assert finding.severity == "warning"
    assert "1.jpg was not found" in finding.message
    assert "2.jpg is broken or cut short" in finding.message
    assert len(leaks(audit)) == 2


def test_a_named_column_must_lead_to_images(folder):
    with pytest.raises(InputError, match=r"'photo'.*'elsewhere/0\.jpg'"):
        audited([f"elsewhere/{name}" for name in NAMES], images="photo")
    with pytest.raises(InputError, match="no column 'foto'"):
        audited(NAMES, images="foto")


def test_exported_names_link_without_the_pixels():
    names = [f"train/cats/{row}_jpg.rf.a{row}.jpg" for row in range(9)]
    names += ["valid/cats/1_jpg.rf.b0.jpg", "valid/dogs/2_jpg.rf.b1.jpg", "valid/cats/3.jpg"]
    audit = audited(names)
    assert leaks(audit) == {("r1", "r9")}
    assert "the images in 'photo'" in audit.unchecked


def test_without_the_extra_the_verdict_says_what_was_left(monkeypatch):
    monkeypatch.setattr(image_sketches, "can_read_pixels", lambda: False)
    assert leaks(audited(FILES)) == {("r5", "r11")}
    audit = audited([*FILES[:-1], None])
    assert "equal files in 'photo'" in audit.checked
    assert "edited copies of the images in 'photo' (install evensplit[images])" in audit.unchecked


def test_find_copies_takes_paths(folder):
    paths = [folder / name for name in NAMES]
    assert evensplit.find_copies([*paths, None]).tolist() == [*range(10), 3, 5, 10]
    assert evensplit.find_copies(pd.Series(paths), similarity=1).tolist() == [*range(11), 5]
    with pytest.raises(InputError, match=r"gone\.jpg was not found"):
        evensplit.find_copies([*paths, Path("gone.jpg")])


def test_rows_with_no_image_are_no_copies_of_each_other(folder):
    assert not leaks(audited([*NAMES[:7], *[None] * 5]))
