"""Synthetic pictures, masks and recordings."""

import io
import wave

import numpy as np
from PIL import Image

from tests.pipelines.image_sets import put

SIZE = 48, 40


def saved(image, kind="PNG", **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def scene(seed):
    """Smooth blobs of colour, as a photo has."""
    coarse = np.random.default_rng(seed).integers(30, 226, size=(6, 6, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize(SIZE, Image.Resampling.BICUBIC)


def photo(seed):
    return saved(scene(seed), "JPEG")


def classes(seed, count=4):
    """Each pixel's class: a box for some of the classes, on class 0."""
    rng, pixels = np.random.default_rng([seed, 1]), np.zeros(SIZE[::-1], np.uint8)
    for number in range(1, count):
        if number == 1 or rng.random() < 1 / number:
            (top, left), (height, width) = rng.integers(20, size=2), rng.integers(8, 20, size=2)
            pixels[top : top + height, left : left + width] = number
    return pixels


def mask(seed):
    return saved(Image.fromarray(classes(seed)))


def depth(seed):
    return saved(Image.fromarray(np.asarray(scene(seed + 999).convert("L"), np.uint16) * 200))


def recording(seed, frames=None):
    rng = np.random.default_rng(seed)
    frames = frames or int(rng.integers(800, 4000))
    loudness = np.interp(np.linspace(0, 9, frames), range(10), rng.random(10))
    with wave.open(stream := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((rng.normal(0, 5000, frames) * loudness).astype("<i2").tobytes())
    return stream.getvalue()


def fill(folder, files, size=20):
    """`files` has, for each path with a place for the sample's number, what makes the content."""
    for pattern, make in files.items():
        for number in range(size):
            put(folder, pattern.format(number), make(number) if callable(make) else make)
    return folder


def other(make, offset):
    """Contents that have nothing to do with those of `make`."""
    return lambda number: make(number + offset)
