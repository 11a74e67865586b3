"""Decodes a few files cheaply, to tell masks from photos, and paired files from unrelated ones."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.paths import medium_of

GLANCES = 16
"""How many files of each kind are decoded to judge it. More is surer, and slows every run."""
MOSTLY = 0.75
"""The share of the sampled files that must be of one kind for all to count as that kind.

Lower tolerates more odd files, and misjudges more mixed folders.
"""

_MOST_CLASSES = 40
"""A picture with more distinct values is no mask, unless nearly all are black or white.

Higher accepts masks of more classes, and takes more plain pictures for masks.
"""
_VALUES_SIDE, _PATTERN_SIDE = 64, 24
"""The sizes at which pixel values and edges are sampled. Larger sees more, and is slower."""
_MOST_FRAMES = 500_000
"""The audio frames read from a recording. More compares more of it, and is slower."""


class Glance(NamedTuple):
    kind: str
    """What the file seems to be: "mask", "depth", "grey", "colour" or "sound"."""
    shape: float
    """An image's width over its height, or a recording's length."""
    pattern: NDArray
    """An image's edge map, or a recording's loudness over time, as a unit vector."""
    n_values: int = 0
    extremes: float = 0
    """The share of the image's pixels that are nearly black or white."""
    is_lossy: bool = False
    palette: bytes = b""
    has_indexes: bool = False
    """Whether the pixel values look like class numbers: small, with perhaps 255 for void."""


def can_glance(medium: str) -> bool:
    """Whether the library that decodes this medium is installed: Pillow or soundfile."""
    return bool(find_spec("PIL" if medium == "image" else "soundfile"))


def glance_at(folder: Folder, name: str) -> Glance | None:
    """Decode an image or recording, and summarise its type, shape and coarse content.

    Returns None if it cannot be decoded. The full read reports why.
    """
    medium = medium_of(name)
    if not (medium and can_glance(medium)):
        return None
    try:
        return (_at_image if medium == "image" else _at_audio)(folder.read(name), name)
    except InputError:
        return None


def share_of(kind: str, glances: Sequence[Glance]) -> float:
    return sum(glance.kind == kind for glance in glances) / max(len(glances), 1)


def count_matches(mains: Sequence[Glance], sides: Sequence[Glance]) -> int:
    """Count the pairs in which `sides[i]` resembles `mains[i]` more than any other of `mains`.

    Both hold summaries of images or recordings, compared by edges or loudness, and by aspect ratio
    or length. Unrelated files give a count of about 1 by chance.
    """
    likeness = np.array([it.pattern for it in sides]) @ np.array([it.pattern for it in mains]).T
    likeness += np.isclose([[it.shape] for it in sides], [it.shape for it in mains], rtol=0.002)
    own = likeness.diagonal().copy()
    np.fill_diagonal(likeness, -np.inf)
    return int((own > likeness.max(axis=1) + 1e-6).sum())


def _at_image(content: bytes, name: str) -> Glance:
    from PIL import Image

    from evensplit.inputs.samples.opening import open_image

    with open_image(content, name) as image:
        shape, is_lossy = image.width / image.height, image.format in ("JPEG", "MPO")
        palette = bytes(image.getpalette() or ()) if image.mode == "P" else b""
        image.draft(None, (4 * _VALUES_SIDE, 4 * _VALUES_SIDE))
        is_deep = image.mode.startswith(("I", "F"))
        full = image.convert("F" if is_deep else "RGB")
    few = full.resize((_VALUES_SIDE, _VALUES_SIDE), Image.Resampling.NEAREST)
    pixels = np.asarray(few, np.float64).reshape(_VALUES_SIDE**2, -1)
    n_values = len(np.unique(pixels @ 256.0 ** np.arange(pixels.shape[1])))
    extremes = 0.0 if is_deep else float((np.abs(pixels - 127.5) > 115).all(axis=1).mean())
    # JPEG leaves a plain photo few values too, but it cannot keep the numbers of classes.
    is_mask = extremes > 0.9 or (n_values <= _MOST_CLASSES and not is_lossy)
    tone = "depth" if is_deep else "colour" if np.ptp(pixels, axis=1).max() > 8 else "grey"
    small = full.convert("F").resize((_PATTERN_SIDE, _PATTERN_SIDE), Image.Resampling.BOX)
    edges = np.hypot(*np.gradient(np.nan_to_num(np.asarray(small), posinf=0, neginf=0)))
    kind = "mask" if is_mask else tone
    others = pixels[pixels != 255]
    has_indexes = is_mask and not is_lossy and 0 < float(others.max(initial=0)) < _MOST_CLASSES
    return Glance(kind, shape, _unit(edges), n_values, extremes, is_lossy, palette, has_indexes)


def _at_audio(content: bytes, name: str) -> Glance:
    from evensplit.inputs.samples.audio import open_audio

    with open_audio(io.BytesIO(content), name) as sound:
        seconds = sound.frames / sound.samplerate
        wave = np.abs(sound.read(_MOST_FRAMES, always_2d=True)).sum(axis=1)
    return Glance("sound", seconds, _unit(np.array([it.sum() for it in np.array_split(wave, 128)])))


def _unit(values: NDArray) -> NDArray:
    centred = values.ravel().astype(np.float64) - values.mean()
    return centred / (np.linalg.norm(centred) or 1)
