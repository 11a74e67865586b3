import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.pictures import EDITS, encoded, framed, letterboxed, scene, watermarked
from evensplit.inputs.samples import opening
from evensplit.links.images import image_sketches
from evensplit.links.images.image_records import fields_of, pixels_were_read
from evensplit.links.images.image_sketches import ImageSource, sketch_image, sketch_images
from evensplit.links.images.linking import link_images

SCENES = [scene(seed) for seed in range(12)]
FILES = [encoded(picture) for picture in SCENES]


def sketched(files):
    return fields_of(sketch_images([ImageSource("a", lambda file=file: file) for file in files]))


def linked(files):
    first, second, _ = link_images(sketched(files))
    return set(zip(first.tolist(), second.tolist(), strict=True))


@pytest.mark.parametrize("edit", EDITS)
def test_a_copy_links_to_its_source_alone(edit):
    assert linked([*FILES, encoded(EDITS[edit](SCENES[3]))]) == {(3, 12)}


def in_a_template(picture):
    page = scene(99, (400, 300))
    page.paste(picture.resize((300, 220)), (50, 40))
    return page


@pytest.mark.parametrize("decorate", [watermarked, framed, letterboxed, in_a_template])
def test_shared_decoration_and_blanks_link_nothing(decorate):
    blanks = [Image.new("RGB", size, "white") for size in [(1, 1), (64, 64), (900, 2)]]
    pictures = [*map(decorate, SCENES), *blanks, watermarked(Image.new("RGB", (320, 240)))]
    assert linked([encoded(picture) for picture in pictures]) == set()


def test_row_order_changes_nothing():
    files = FILES + [encoded(edit(SCENES[0])) for edit in EDITS.values()]
    order = np.random.default_rng(0).permutation(len(files))
    shuffled = {tuple(sorted(order[list(pair)])) for pair in linked([files[row] for row in order])}
    assert shuffled == linked(files)
    assert len(shuffled) >= len(EDITS)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "LA", "CMYK", "I;16", "F"])
def test_every_kind_of_pixel_is_read(mode):
    deep = Image.fromarray(np.asarray(SCENES[0].convert("L"), np.uint16) * 257)
    picture = (deep if mode in ("I;16", "F") else SCENES[0]).convert(mode)
    assert linked([*FILES[:3], encoded(picture, "TIFF")]) == {(0, 3)}


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways = encoded(SCENES[0].rotate(90, expand=True), "PNG", exif=exif)
    assert sketch_image(sideways, "a")[2:] == sketch_image(encoded(SCENES[0], "PNG"), "b")[2:]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF"])
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_a_truncated_file_is_named(kind, share):
    content = encoded(SCENES[0], kind)
    assert "cats/1" in sketch_image(content[: int(len(content) * share)], "cats/1").fault


def test_too_many_pixels_are_refused_from_the_header(monkeypatch):
    monkeypatch.setattr(opening, "PIXEL_LIMIT", 1000)
    fault = sketch_image(encoded(SCENES[0], "PNG")[:100], "big").fault
    assert "big has more than 1,000 pixels" in fault


def test_equal_bytes_link_without_the_extra(monkeypatch):
    files = [FILES[0], encoded(SCENES[0], "PNG"), FILES[0]]
    assert pixels_were_read(sketched(files))
    monkeypatch.setattr(image_sketches, "can_read_pixels", lambda: False)
    assert not pixels_were_read(sketched(files))
    assert linked(files) == {(0, 2)}


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_images_have_no_links(count):
    assert linked(FILES[:count]) == set()


def slow_pan(seed, n_frames=100):
    """Frames of 96 pixels, each one pixel further along a plain, blurry scene."""
    colours = np.random.default_rng(seed).integers(0, 255, (4, 8, 3), dtype=np.uint8)
    view = Image.fromarray(colours).resize((98 + n_frames, 96), Image.Resampling.BICUBIC)
    return [encoded(view.crop((left, 0, left + 96, 96))) for left in range(n_frames)]


def test_more_copies_never_weaken_a_link():
    frames = [frame for seed in range(5) for frame in slow_pan(seed)]
    first, second, _ = link_images(sketched(frames))
    links = coo_array((np.ones(len(first)), (first, second)), shape=(500, 500))
    pans = connected_components(links, directed=False)[1]
    assert pans.tolist() == np.arange(5).repeat(100).tolist()
