"""Decodes an image file into a small, upright greyscale array and a JPEG preview."""

import io
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from evensplit.inputs.samples.opening import open_image

WORKING_SIDE = 240
"""Large images are shrunk to about this side or more. Higher keeps more detail, and is slower."""
PREVIEW_SIDE = 112
"""A preview's longer side, in pixels. More is clearer, and enlarges sketches and the report."""
FLAT_RANGE = 0.04
"""A row or column of pixels is blank margin if it spans at most this share of the grey range."""
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""The transpose that undoes each EXIF orientation.

Pillow's `exif_transpose` is not used, since it rewrites every tag and fails on a bad one.
"""


def decode(content: bytes, name: str) -> tuple[NDArray[np.float32], bytes]:
    """Decode an image into a greyscale array (0 to 255) without blank margins, and a JPEG preview.

    Only the first frame is read. The array is shrunk if the image is twice `WORKING_SIDE` or more.
    """
    with open_image(content, name) as stored:
        image = _small_and_upright(stored)
        grey = _grey(image).reduce(_excess(image))
        return _without_margins(np.asarray(grey)).astype(np.float32), _preview(image, grey)


def stretched(pixels: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The pixels rescaled to span 0 to 255."""
    return ((pixels - pixels.min()) * (255 / (np.ptp(pixels) or 1))).round().astype(np.uint8)


def _excess(image: Image.Image) -> int:
    return max(1, int((image.width * image.height) ** 0.5 / WORKING_SIDE))


def _small_and_upright(image: Image.Image) -> Image.Image:
    excess = _excess(image)
    image.draft(None, (-(-image.width // excess), -(-image.height // excess)))
    image.load()
    with suppress(Exception):  # No orientation, or a broken EXIF block: the pixels are whole.
        return image.transpose(_UPRIGHT[image.getexif()[ExifTags.Base.Orientation]])
    return image


def _preview(image: Image.Image, grey: Image.Image) -> bytes:
    is_in_colour = image.mode in ("YCbCr", "RGB", "RGBA", "P", "CMYK")
    scale = min(1, PREVIEW_SIDE / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    small = (image if is_in_colour else grey).resize(size, Image.Resampling.BOX, reducing_gap=1)
    if small.mode not in ("YCbCr", "RGB", "L"):
        small = Image.alpha_composite(Image.new("RGBA", size, "white"), small.convert("RGBA"))
        small = small.convert("RGB")
    small.save(file := io.BytesIO(), "JPEG", quality=50, optimize=True, comment=b"")
    return file.getvalue()


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits.
        depths = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        return Image.fromarray(stretched(depths))
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image.convert("L")
    grey, alpha = image.convert("RGBA").convert("LA").split()
    return Image.composite(grey, Image.new("L", image.size, "white"), alpha)


def _without_margins(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Crop flat margins repeatedly, since a letterbox may lie inside another border."""
    tolerance = FLAT_RANGE * np.ptp(pixels)
    while True:
        rows = np.flatnonzero(np.ptp(pixels, axis=1) > tolerance)
        columns = np.flatnonzero(np.ptp(pixels, axis=0) > tolerance)
        if not (rows.size and columns.size):
            return pixels
        inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        if inner.shape == pixels.shape:
            return pixels
        pixels = inner
