"""Masks as labels: the pixels of each class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean, median

import numpy as np

from evensplit.inputs.samples.glances import Glance, share_of

BY_VALUE, BY_COLOUR, ROUNDED = "values", "colours", "rounded"
"""A palette's indexes are the classes, unless the files' palettes differ. Masks that JPEG or a
resize has blurred are rounded to black or white."""

MOSTLY = 0.75


def choose_masks(glances: Mapping[str, Sequence[Glance]]) -> str | None:
    """Of several columns of masks, that with the fewest values has classes rather than objects."""
    masks = [column for column, own in glances.items() if share_of("mask", own) >= MOSTLY]
    return min(masks, key=lambda it: mean(one.n_values for one in glances[it]), default=None)


def style_of(glances: Sequence[Glance]) -> str:
    is_blurred = (it.is_lossy or (it.extremes > 0.9 and it.n_values > 16) for it in glances)
    if median(is_blurred) > 0.5:
        return ROUNDED
    longest = max((glance.palette for glance in glances), key=len)
    is_shared = all(longest.startswith(it.palette) and bool(it.palette) for it in glances)
    return BY_VALUE if is_shared or not longest else BY_COLOUR


def count_pixels(style: str, content: bytes, name: str) -> list[tuple[str, int]]:
    """By class, which is named by its value or grey level, or by a colour such as `#804080`."""
    from evensplit.inputs.samples.opening import open_image

    with open_image(content, name) as image:
        if image.mode.startswith(("I", "F")):
            values, counts = np.unique(np.asarray(image), return_counts=True)
            return [(f"{it:.10g}", int(n)) for it, n in zip(values, counts, strict=True)]
        is_plain = image.mode in ("L", "RGB", "RGBA") or (image.mode == "P" and style == BY_VALUE)
        mask = image if is_plain else image.convert("L" if image.mode == "1" else "RGBA")
        if style == ROUNDED:
            mask = mask.point(lambda level: 255 * (level > 127))
        colours = mask.getcolors(1024) or mask.getcolors(mask.width * mask.height) or []
    pixels: Counter[str] = Counter()
    for count, colour in colours:
        pixels[_class_name(colour)] += count
    return sorted(pixels.items())


def _class_name(colour: float | tuple[int, ...]) -> str:
    if not isinstance(colour, tuple):
        return str(colour)
    if colour[3:] == (0,):
        return "transparent"
    return str(colour[0]) if len(set(colour[:3])) == 1 else "#" + bytes(colour[:3]).hex()
