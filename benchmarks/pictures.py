"""Synthetic pictures, and the edits that make copies of a picture."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

Picture = Image.Image


def scene(seed: int, size: tuple[int, int] = (320, 240)) -> Picture:
    """Overlapping shapes of all sizes, whose statistics are much like a photo's."""
    generator = np.random.default_rng(seed)
    picture = Image.new("RGB", size, "grey")
    draw = ImageDraw.Draw(picture)
    radii = np.sort(max(size) / 60 / generator.uniform(0.004, 1, 400) ** 0.6)[::-1]
    corners = generator.uniform(-1, 1, (400, 4, 2)) * radii[:, None, None] * 1.5
    corners += generator.uniform(0, size, (400, 1, 2))
    colours = generator.integers(0, 256, (400, 3)).tolist()
    for shape, colour in zip(corners.reshape(400, 8).tolist(), colours, strict=True):
        draw.polygon(shape, fill=tuple(colour))
    return picture


def encoded(picture: Picture, kind: str = "JPEG", **settings: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def cropped(picture: Picture, *shares: float) -> Picture:
    """To the left, top, right and bottom given as shares of the sides."""
    left, top, right, bottom = np.multiply(shares, picture.size * 2).round().tolist()
    return picture.crop((left, top, right, bottom))


def watermarked(picture: Picture) -> Picture:
    marked, (width, height) = picture.copy(), picture.size
    ImageDraw.Draw(marked).text(
        (width / 2, height * 0.7),
        "© Stock 24",
        anchor="mm",
        font_size=min(width / 6, height / 4),
        fill="white",
        stroke_width=2,
        stroke_fill="black",
    )
    return marked


def framed(picture: Picture) -> Picture:
    """In a patterned frame, the same for every picture."""
    frame = scene(10**9, (400, 320))
    frame.paste(picture.resize((320, 240)), (40, 40))
    return frame


def letterboxed(picture: Picture) -> Picture:
    return ImageOps.pad(picture, (416, 416), color=(114, 114, 114))


def recoloured(picture: Picture) -> Picture:
    hue, *rest = picture.convert("HSV").split()
    shifted = Image.merge("HSV", [hue.point(lambda value: (value + 18) % 256), *rest])
    return ImageEnhance.Brightness(shifted.convert("RGB")).enhance(0.6)


def augmented(picture: Picture) -> Picture:
    turned = ImageOps.mirror(picture).rotate(12, Image.Resampling.BILINEAR)
    return recoloured(cropped(turned, 0.1, 0.05, 0.95, 0.9))


EDITS: dict[str, Callable[[Picture], Picture]] = {
    "JPEG quality 15": lambda picture: Image.open(io.BytesIO(encoded(picture, quality=15))),
    "a third of the size": lambda picture: picture.reduce(3),
    "shrunk to 32 x 32": lambda picture: picture.resize((32, 32)),
    "stretched to a square": lambda picture: picture.resize((416, 416)),
    "letterboxed": letterboxed,
    "cropped to 64%": lambda picture: cropped(picture, 0.15, 0.05, 0.95, 0.85),
    "cropped to 36%": lambda picture: cropped(picture, 0.1, 0.3, 0.7, 0.9),
    "turned 90°": lambda picture: picture.rotate(90, expand=True),
    "turned 30°": lambda picture: picture.rotate(30, Image.Resampling.BILINEAR, expand=True),
    "mirrored": ImageOps.mirror,
    "grey": ImageOps.grayscale,
    "recoloured": recoloured,
    "watermarked": watermarked,
    "mirrored, turned, cropped and recoloured": augmented,
}
