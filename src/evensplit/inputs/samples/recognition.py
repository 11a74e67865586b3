"""Detects whether a folder is an image or audio data set, and its format, such as YOLO."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from evensplit.errors import some_of
from evensplit.inputs.samples.class_folders import find_classes, without_parallel_folders
from evensplit.inputs.samples.divisions import describing_files
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.glances import can_glance
from evensplit.inputs.samples.layout import ANNOTATION, MASK, Layout, Sample
from evensplit.inputs.samples.masks import with_masks
from evensplit.inputs.samples.metadata import FILE_NAME, Metadata, read_metadata
from evensplit.inputs.samples.pairing import Pairing
from evensplit.inputs.samples.paths import (
    IMAGE_FOLDER,
    MEDIA,
    extension_of,
    folders_of,
    medium_of,
    parent_of,
    subset_named,
)
from evensplit.inputs.samples.side_columns import Sides, annotation_track, name_columns
from evensplit.inputs.samples.tracks import Names
from evensplit.inputs.samples.voc import recognise_voc
from evensplit.inputs.samples.yolo import recognise_yolo
from evensplit.options.reading import ReadOptions

_EXPECTED = re.compile(
    r"(^|/)(readme|licen[cs]e)[^/]*$|\.(cache|names|labels)$|classes\.txt$", re.IGNORECASE
)


class Recognised(NamedTuple):
    layout: Layout
    samples: list[Sample]
    others: list[str]
    """The files that belong to no sample."""
    skipped: list[str]
    """The files that belong to no sample, and are not configs or lists of subsets either."""
    warnings: list[str]


def recognise(folder: Folder, names: Collection[str], options: ReadOptions) -> Recognised | None:
    """Detect a folder's image or audio format, such as YOLO, and group its files into samples.

    A sample is an image or recording with its labels and paired files, such as a mask. `names` are
    the folder's files. Returns None if none is an image or a recording.
    """
    images, audio = (sorted(n for n in names if extension_of(n) in it) for it in MEDIA.values())
    # Recordings may each have a spectrogram or two, but images seldom have recordings.
    medium, media = (
        ("audio", audio) if audio and 3 * len(audio) >= len(images) else ("image", images)
    )
    if not media:
        return None
    metadata = read_metadata(folder, names, media, options)
    sides = _listed_sides(metadata, names)
    claimed = {*(metadata.files if metadata else ()), *_files_in(sides)}
    media = [name for name in media if name not in claimed]
    others = sorted(set(names).difference(media, claimed))
    rows = metadata.records if metadata else ()
    pairing = Pairing(folder, Names(media, others), rows, options.folders)

    layout, tracks = Layout(), pairing.tracks
    for extension, recognise_format in (("txt", recognise_yolo), ("xml", recognise_voc)):
        pairs, rest = annotation_track(pairing.tracks, extension)
        if pairs and medium == "image" and (found := recognise_format(folder, pairs, others)):
            layout, tracks, sides = found, rest, {ANNOTATION: pairs} | sides
            break
    paired = {side for track in pairing.tracks for side in track.pairs.values()}
    mains = [name for name in media if name not in paired]
    sides, mask_style = name_columns(tracks, sides), ""
    if medium == "image":
        sides, mask_style = with_masks(sides, pairing.glance, len(mains))
    layout = replace(layout, medium=medium, mask_style=mask_style)
    if metadata:
        layout = replace(layout, metadata=metadata.name, file_columns=metadata.file_columns)

    if not (sides or metadata or options.folders):
        pairing.refuse_unpaired_masks(find_classes(mains))
    samples = _samples(layout, mains, sides, metadata, options)
    columns = {column for sample in samples for column in sample.sides}
    layout = replace(layout, sides=[column for column in sides if column in columns])
    return _with_leftovers(layout, samples, names, metadata)


def _listed_sides(metadata: Metadata | None, names: Collection[str]) -> Sides:
    if metadata is None:
        return {}
    return {
        column.removesuffix(f"_{FILE_NAME}"): {
            main: record[column]
            for main, record in metadata.records.items()
            if isinstance(record.get(column), str) and record[column] in names
        }
        for column in metadata.file_columns[1:]
    }


def _files_in(sides: Sides) -> set[str]:
    return {side for pairs in sides.values() for side in pairs.values()}


def _samples(
    layout: Layout,
    mains: list[str],
    sides: Sides,
    metadata: Metadata | None,
    options: ReadOptions,
) -> list[Sample]:
    records = metadata.records if metadata else {}
    labelled = {*sides.get(ANNOTATION, ()), *(sides[MASK] if layout.mask_style else ())}
    if labelled:
        # Beside tumour/, whose images have masks next to them, healthy/ needs none.
        masks = {} if layout.fixed_folders else sides[MASK]
        are_classes = any(parent_of(main) == parent_of(mask) for main, mask in masks.items())
        home = cache(partial(_home, are_classes=are_classes))
        homes = {home(parent_of(name)) for name in labelled}
        mains = [it for it in mains if it in records or home(parent_of(it)) in homes]
    elif records:
        mains = [name for name in mains if name in records]
    classes = {} if layout.fixed_folders else find_classes(mains)
    if layout.folder_column == "label":
        classes = classes if options.folders == "classes" else without_parallel_folders(classes)
        mains = list(classes) or mains
    if layout.folder_column != "label" or sides:
        classes = classes if len(set(classes.values())) > 1 else {}
    return [
        Sample(
            main,
            main,
            {column: pairs[main] for column, pairs in sides.items() if main in pairs},
            classes.get(main),
            records.get(main, {}),
        )
        for main in mains
    ]


def _home(folder: str, are_classes: bool) -> tuple[str, ...]:
    """Return a folder path's parts, up to the last one like images/ or train/.

    If there is none, returns them all, or () if the folders are classes (`are_classes`). The caller
    groups images by this, and drops groups with no labels, such as an unlabelled test set or plots.
    """
    parts = folders_of(f"{folder}/")
    ends = [
        n + 1 for n, part in enumerate(parts) if IMAGE_FOLDER.fullmatch(part) or subset_named(part)
    ]
    return parts[: max(ends, default=0 if are_classes else len(parts))]


def _with_leftovers(
    layout: Layout, samples: list[Sample], names: Collection[str], metadata: Metadata | None
) -> Recognised:
    taken = {path for sample in samples for path in sample.files}
    others = sorted(set(names).difference(taken, metadata.files if metadata else ()))
    skipped = sorted(set(others).difference(describing_files(others)))
    warnings = list(_warnings(layout, samples, skipped, metadata.unmatched if metadata else ()))
    return Recognised(layout, samples, others, skipped, warnings)


def _warnings(
    layout: Layout, samples: Sequence[Sample], skipped: Sequence[str], unmatched: Sequence[str]
) -> Iterator[str]:
    main = "image" if layout.medium == "image" else "recording"
    shelves = {(parent_of(it), extension_of(it)) for one in samples for it in one.sides.values()}
    reasons: Mapping[str, list[str]] = defaultdict(list)
    for name in (name for name in skipped if not _EXPECTED.search(name)):
        if (parent_of(name), extension_of(name)) in shelves:
            reasons[f"Files with no {main}, so in no subset"].append(name)
        elif medium_of(name) == layout.medium:
            reasons["Files with no labels where the others have some, so in no subset"].append(name)
        else:
            reasons["No part of any sample, so skipped"].append(name)
    for reason, names in reasons.items():
        yield f"{reason}: {some_of(names, limit=20)}"
    if unmatched:
        yield f"Rows that name no file, so in no subset: {some_of(unmatched, limit=20)}"
    if layout.medium == "audio" and not can_glance("audio"):
        yield "Durations are not balanced. For that, install evensplit[audio]."
    if any(extension in MEDIA["image"] for _, extension in shelves) and not can_glance("image"):
        yield "Masks are not read, and so not balanced. For that, install evensplit[images]."
    if not (layout.sides or layout.metadata or any(sample.label for sample in samples)):
        yield (
            f"The {main}s have no class folders and no annotations. If those lie elsewhere, "
            "give the folder that holds both."
        )
