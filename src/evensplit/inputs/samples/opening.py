"""Opens an image with Pillow, and turns its failures into an `InputError` that names the file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, UnidentifiedImageError

from evensplit.errors import InputError

PIXEL_LIMIT = 80_000_000
"""The most pixels in an image. Higher admits larger scans, and decompression bombs too."""
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "JPEG2000", "PPM")
"""The only formats that Pillow may open. It hands some others to outside programs."""


@contextmanager
def open_image(content: bytes, name: str) -> Iterator[Image.Image]:
    """Open an image with Pillow. A decoding error in the `with` block names the file too."""
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > PIXEL_LIMIT:
                raise Image.DecompressionBombError
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(
            f"{name} has more than {PIXEL_LIMIT:,} pixels, so it was not decoded."
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{name} is not an image in a known format ({', '.join(FORMATS)})."
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        raise InputError(f"{name} is broken or cut short ({error}).") from None
