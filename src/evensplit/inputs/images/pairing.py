"""Gives each image its annotation file, wherever the set keeps those."""

import re
from collections import Counter
from collections.abc import Sequence

from evensplit.inputs.images.samples import IMAGE_FOLDER, Sample, parent_of, stem_of

ANNOTATION_FOLDER = re.compile(r"labels?|annotations?|annots?|anns?|xmls?", re.IGNORECASE)


def pair_up(images: Sequence[str], annotations: Sequence[str]) -> tuple[list[Sample], list[str]]:
    """The images that are rows, and the annotations that have no image.

    An image with no annotation is a row if it lies among the set's images. Masks and plots do not.
    """
    if not annotations:
        return [], []
    by_place = {_place(name): name for name in annotations}
    paired = {image: name for image in images if (name := by_place.get(_place(image)))}
    taken = set(paired.values())
    paired |= _by_stem(
        [image for image in images if image not in paired],
        [name for name in annotations if name not in taken],
    )
    folders = set(map(parent_of, paired))
    samples = [
        Sample(image, image, paired.get(image))
        for image in images
        if parent_of(image) in folders or lies_in(image, IMAGE_FOLDER)
    ]
    return samples, sorted(set(annotations) - set(paired.values()))


def lies_in(path: str, folder: re.Pattern[str]) -> bool:
    return any(map(folder.fullmatch, path.split("/")[:-1]))


def _place(path: str) -> tuple[str, ...]:
    """The same for images/train/a.jpg and labels/train/a.txt."""
    folders = (
        part
        for part in path.split("/")[:-1]
        if not (IMAGE_FOLDER.fullmatch(part) or ANNOTATION_FOLDER.fullmatch(part))
    )
    return *folders, stem_of(path)


def _by_stem(images: Sequence[str], annotations: Sequence[str]) -> dict[str, str]:
    """For folders with names of their own: the pairs that a stem alone leaves in no doubt."""
    uses = Counter(map(stem_of, [*images, *annotations]))
    by_stem = {stem: name for name in annotations if uses[stem := stem_of(name)] == 2}
    return {image: by_stem[stem] for image in images if (stem := stem_of(image)) in by_stem}
