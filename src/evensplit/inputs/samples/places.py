"""Chooses the output path of each image, recording or side file within its subset's folder."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache

from evensplit.inputs.samples.layout import ANNOTATION, Layout, Sample, marked_names
from evensplit.inputs.samples.paths import (
    base_of,
    extension_of,
    folders_of,
    shared_length,
    split_subset,
    stem_of,
    subset_named,
)

Parts = tuple[str, ...]


class Places:
    """Computes output paths from input paths, dropping old subset folders and any common prefix."""

    def __init__(self, layout: Layout, samples: Sequence[Sample]) -> None:
        self._layout, self._pooled = layout, cache(_pooled)
        self._is_parallel = any(sample.has_parallel_files for sample in samples)
        pooled = {parts for sample in samples for parts in self._pooled_folders(sample)}
        self._n_shared = shared_length(pooled) if self._is_parallel else 0
        self.folders = {folder for sample in samples for folder in self._folders(sample)}
        """The folders made in every subset, even if empty, so that loaders number classes alike."""

    def paths(self, samples: Sequence[Sample]) -> list[list[str]]:
        """Return a list per sample of its files' paths within the subset's folder.

        Each is in the order of `Sample.files`. Names that would clash get a hash added.
        """
        wanted = [self._paths(it, [base_of(path) for path in it.files]) for it in samples]
        rivals = list(map(self._rival_names, wanted))
        uses = Counter(name for names in rivals for name in names)
        return [
            paths
            if all(uses[name] == 1 for name in names)
            else self._paths(sample, marked_names(sample, _mark_of(sample)))
            for sample, paths, names in zip(samples, wanted, rivals, strict=True)
        ]

    def _rival_names(self, paths: list[str]) -> list[str]:
        """Case-fold a sample's output paths, to detect clashes with those of other samples.

        If samples have companion files, such as masks, the first path (the image or recording) also
        loses its extension.
        """
        main = paths[0].rpartition(".")[0] if self._layout.sides else paths[0]
        return [path.casefold() for path in (main, *paths[1:])]

    def _paths(self, sample: Sample, names: list[str]) -> list[str]:
        if ANNOTATION in sample.sides:
            place = 1 + list(sample.sides).index(ANNOTATION)
            names[place] = f"{stem_of(names[0])}.{extension_of(names[place])}"
        pairs = zip(self._folders(sample), names, strict=True)
        return [f"{folder}/{name}".lstrip("/") for folder, name in pairs]

    def _folders(self, sample: Sample) -> list[str]:
        main, *sides = self._pooled_folders(sample)
        if self._layout.fixed_folders:
            images, annotations = self._layout.fixed_folders
            own = {
                column: side[-1] if side and side[-1] not in main else column
                for column, side in zip(sample.sides, sides, strict=True)
            }
            return [images, *(annotations if it == ANNOTATION else own[it] for it in own)]
        if not (self._is_parallel or self._layout.metadata):
            return [sample.label or ""] * len(sample.files)
        # Beside train/ and trainannot/, the images have no folder of their own.
        bare = ("images" if self._layout.medium == "image" else "audio") * self._is_parallel
        return ["/".join(parts[self._n_shared :]) or bare for parts in (main, *sides)]

    def _pooled_folders(self, sample: Sample) -> list[Parts]:
        main = folders_of(sample.path)
        return [self._pooled(folders_of(path), main, sample.label) for path in sample.files]


def _pooled(parts: Parts, main: Parts, label: str | None) -> Parts:
    """Remove the input's subset names, such as `train`, from the folder names `parts`.

    Only subsets named in `main`, the folders of the sample's image or recording, are removed. A
    folder named `label`, the sample's class, is kept.
    """
    subsets = {subset_named(part) for part in main if part != label}
    split = ((part, *split_subset(part)) for part in parts)
    kept = (rest if word in subsets and part != label else part for part, word, rest in split)
    return tuple(filter(None, kept))


def _mark_of(sample: Sample) -> str:
    """Return 8 hex digits of a hash of the sample's name, to add to a file name that would clash.

    A hash is used because data loaders would take a word such as `test` for the name of a subset.
    """
    return hashlib.sha256(sample.name.encode()).hexdigest()[:8]
