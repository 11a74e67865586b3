"""Detects segmentation masks, and counts their pixels per class to use as labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean, median

import numpy as np

from evensplit.inputs.samples.glances import GLANCES, MOSTLY, Glance, share_of
from evensplit.inputs.samples.layout import MASK
from evensplit.inputs.samples.paths import drawn_from
from evensplit.inputs.samples.side_columns import Sides

BY_VALUE, BY_COLOUR, ROUNDED = "values", "colours", "rounded"
"""The ways to read a mask: by palette index or value, by colour if the palettes differ, or rounded
to black and white if JPEG or resizing has blurred it.
"""

_LEAST_SHARE = 0.05
"""Masks count as labels only if at least this share of images has one. VOC has a sixth.

Lower lets a few stray masks replace the real labels.
"""


def with_masks(
    sides: Sides, glance_at: Callable[[str], Glance | None], n_samples: int
) -> tuple[Sides, str]:
    """Find which of the files paired with images are segmentation masks, by decoding a few.

    `sides` maps column names to {image: paired file}, and `glance_at` decodes and summarises a
    file. Returns `sides` with the masks in the column `mask`, and how to read their pixels: by
    value, by colour or rounded. If too few of the `n_samples` images have masks, returns `sides`
    and "".
    """
    glances = {
        column: list(filter(None, (glance_at(pairs[it]) for it in drawn_from(pairs, GLANCES))))
        for column, pairs in sides.items()
    }
    masks = [column for column in sides if share_of("mask", glances[column]) >= MOSTLY]
    most = max((len(sides[column]) for column in masks), default=0)
    if most < max(_LEAST_SHARE * n_samples, 1):
        return sides, ""
    chosen, pairs = [], dict[str, str]()
    # Parts of a set may each keep their masks in a way of their own.
    for column in sorted(masks, key=lambda it: (2 * len(sides[it]) < most, _rank(glances[it]))):
        if pairs.keys().isdisjoint(sides[column]):
            chosen.append(column)
            pairs |= sides[column]
    rest = {f"other_{it}" if it == MASK else it: sides[it] for it in sides if it not in chosen}
    styles = [_style_of(glances[column]) for column in chosen]
    return {MASK: pairs} | rest, ROUNDED if ROUNDED in styles else styles[0]


def _rank(glances: Sequence[Glance]) -> tuple[int, float]:
    """Return a sort key for one set of masks, from summaries of a few, that puts class masks first.

    Sets with fewer pixel values come first, as instance masks have more. Then come those that vary
    more between images, as field-of-view masks are all the same.
    """
    sameness = np.linalg.norm(np.mean([it.pattern for it in glances], axis=0))
    return round(2 * mean(it.n_values for it in glances)), round(float(sameness), 1)


def _style_of(glances: Sequence[Glance]) -> str:
    is_blurred = (it.is_lossy or (it.extremes > 0.9 and it.n_values > 16) for it in glances)
    if median(is_blurred) > 0.5:
        return ROUNDED
    longest = max((glance.palette for glance in glances), key=len)
    is_shared = all(longest.startswith(it.palette) and bool(it.palette) for it in glances)
    return BY_VALUE if is_shared or not longest else BY_COLOUR


def count_pixels(style: str, content: bytes, name: str) -> list[tuple[str, int]]:
    """Decode the mask image `content`, and return (class, number of pixels) pairs.

    A class is named by its pixel value, or by a colour such as `#804080`. `style` says whether to
    read palette indexes, colours, or levels rounded to black and white. `name` is for errors.
    """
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
