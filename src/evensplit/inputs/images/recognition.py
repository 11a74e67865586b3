"""Whether a folder is a set of images, and in which layout."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.errors import InputError, some_of
from evensplit.inputs.images.class_folders import recognise_classes
from evensplit.inputs.images.divisions import subset_lists
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.image_set import ImageSet
from evensplit.inputs.images.samples import (
    AnnotatedLayout,
    extension_of,
    stem_of,
)
from evensplit.inputs.images.voc import recognise_voc
from evensplit.inputs.images.yolo import recognise_yolo
from evensplit.inputs.tables.table_file import TableFile
from evensplit.model.file_suffixes import IMAGE_SUFFIXES

FEWEST_IMAGES = 10
"""In class folders beside a table. Fewer are its figures."""

_EXPECTED = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$|\.cache$", re.IGNORECASE)


class FoundImages(NamedTuple):
    images: ImageSet
    skipped: list[str]
    warnings: list[str]


def find_images(folder: Folder, names: Collection[str]) -> FoundImages | None:
    """The set that the files `names` make up, or None if none of them is an image."""
    images = sorted(name for name in names if extension_of(name) in IMAGE_SUFFIXES)
    if not images:
        return None
    others = sorted(set(names).difference(images))
    layout, samples, used, orphans = (
        recognise_yolo(folder, images, others)
        or recognise_voc(folder, images, others)
        or recognise_classes(images)
    )
    lists = subset_lists(others)
    taken = {name for sample in samples for name in (sample.path, sample.annotation)}
    skipped = sorted(set(names).difference(taken, used, orphans, lists))
    found = ImageSet(folder, layout, samples, lists=lists)
    return FoundImages(found, skipped, list(_warnings(found, skipped, orphans)))


def _warnings(images: ImageSet, skipped: list[str], orphans: Sequence[str]) -> Iterator[str]:
    if orphans:
        yield f"Annotation files with no image, so in no subset: {some_of(orphans, limit=100)}"
    if missed := [name for name in skipped if not _EXPECTED.search(name)]:
        yield f"No part of the set ({images.layout.kind}), so skipped: {some_of(missed, limit=20)}"
    if not any(sample.label or sample.annotation for sample in images.samples):
        yield (
            "The images have no class folders and no annotations. If those lie elsewhere, "
            "give the folder that holds both."
        )


def are_the_data(images: ImageSet, tables: Sequence[TableFile], size: int) -> bool:
    """Whether `tables` are strays among `size` bytes of images, rather than the input."""
    if not tables or isinstance(images.layout, AnnotatedLayout):
        return True
    return (
        len({sample.label for sample in images.samples}) > 1
        and len(images.samples) >= FEWEST_IMAGES
        and sum(table.size for table in tables) < size
        and not _name_most(tables, images)
    )


def _name_most(tables: Sequence[TableFile], images: ImageSet) -> bool:
    stems = pa.array({stem_of(sample.name) for sample in images.samples}, pa.string())
    named = set()
    for column in (column for table in tables for column in _id_columns(table)):
        bare = pc.replace_substring_regex(column, r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "")
        named.update(stems.filter(pc.is_in(stems, bare)).to_pylist())
    return len(named) > len(stems) / 2


def _id_columns(file: TableFile) -> list[pa.ChunkedArray]:
    try:
        columns = file.read().table.columns
    except InputError:
        return []
    kinds = (pa.types.is_string, pa.types.is_large_string, pa.types.is_integer)
    return [it.cast(pa.string()) for it in columns if any(is_kind(it.type) for is_kind in kinds)]
