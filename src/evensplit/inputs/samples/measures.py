"""Counts objects in annotations and pixels per class in masks, and reads audio headers."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from evensplit.errors import InputError, first_few
from evensplit.inputs.samples.audio import HEADER_COLUMNS, read_header
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.glances import can_glance
from evensplit.inputs.samples.layout import ANNOTATION, MASK, Layout, Sample
from evensplit.inputs.samples.masks import count_pixels
from evensplit.workers import run_each

logger = logging.getLogger(__name__)

OBJECTS, PIXELS = "objects", "pixels"
_COUNTS = pa.map_(pa.string(), pa.int32())


def count_objects(layout: Layout, folder: Folder, samples: Sequence[Sample]) -> pa.Array:
    """Read each sample's annotation file, and return an Arrow map of class to count per sample.

    The map is empty for a sample with no annotation.
    """

    def count(sample: Sample) -> list[tuple[str, int]]:
        name = sample.sides.get(ANNOTATION)
        return sorted(Counter(layout.classes_in(name, folder.read(name)) if name else ()).items())

    return pa.array(run_each(count, samples, title="Reading annotations"), _COUNTS)


def measure_key(layout: Layout, checksum: str) -> str:
    return f"{layout.mask_style}:{checksum}"


@dataclass(frozen=True)
class Measurer:
    """Counts the pixels of masks and reads audio headers, caching the results in `known`."""

    layout: Layout
    folder: Folder
    checksums: Mapping[str, str]
    known: MutableMapping[str, Any]

    def pixels(self, samples: Sequence[Sample]) -> pa.Array:
        masks = [sample.sides.get(MASK) for sample in samples]
        counts, faults = self._measure(
            masks, partial(count_pixels, self.layout.mask_style), "masks"
        )
        if faults:
            raise InputError(f"{_some(faults)} A mask holds its image's labels, so save it again.")
        return pa.array([list(map(tuple, it or ())) for it in counts], _COUNTS)

    def headers(self, samples: Sequence[Sample]) -> dict[str, pa.Array]:
        if not can_glance("audio"):
            return {}
        headers, faults = self._measure([it.path for it in samples], read_header, "recordings")
        if faults:
            logger.warning("%s Such files are split all the same.", _some(faults))
        return {
            name: pa.array([header and header[place] for header in headers], pa.float64())
            for place, name in enumerate(HEADER_COLUMNS)
        }

    def _measure(
        self, names: Sequence[str | None], measure: Callable[[bytes, str], Any], what: str
    ) -> tuple[list[Any], list[str]]:
        """Call `measure(content, name)` on each named file, caching the results by checksum.

        Returns a result per name (None if there is no file or it failed), and the error messages.
        `what` names the files in the progress display.
        """
        keys = [name and measure_key(self.layout, self.checksums[name]) for name in names]

        def learn(task: tuple[str, str]) -> str | None:
            name, key = task
            try:
                self.known[key] = measure(self.folder.read(name), name)
            except InputError as error:
                return str(error)
            return None

        unseen = [
            (a, b) for a, b in zip(names, keys, strict=True) if a and b and b not in self.known
        ]
        faults = run_each(learn, unseen, title=f"Reading {what}")
        return [self.known.get(key or "") for key in keys], list(filter(None, faults))


def _some(faults: Sequence[str]) -> str:
    return first_few((fault.rstrip(".") for fault in faults), len(faults), 20) + "."
