"""Groups the files paired with images or recordings into named columns, such as `mask`."""

from collections.abc import Sequence

from evensplit.inputs.samples.layout import ANNOTATION
from evensplit.inputs.samples.paths import ANNOTATION_FOLDER, IMAGE_FOLDER
from evensplit.inputs.samples.tracks import Rule, Shelf, Track

Sides = dict[str, dict[str, str]]
"""Paired files, as {column name: {path of an image or recording: path of its side file}}."""

_RESERVED = (ANNOTATION, "image", "audio", "label", "folder", "objects", "source")


def annotation_track(tracks: Sequence[Track], extension: str) -> tuple[dict[str, str], list[Track]]:
    """Choose each image's annotation file, of type `extension`, from sets of file pairs (`tracks`).

    Returns {image: annotation}, and the other sets, except those in distant folders. Files beside
    the images or in labels/ are preferred, so that predictions in runs/ are not taken for labels.
    """
    own = [track for track in tracks if track.rule.side.extension == extension]
    chosen = [track for track in own if _is_usual(track.rule)]
    chosen = chosen or sorted(own, key=lambda it: (it.rule.distance > 3, -len(it.pairs)))[:1]
    pairs = {main: side for track in reversed(chosen) for main, side in track.pairs.items()}
    return pairs, [it for it in tracks if it not in chosen and len(it.rule.side.folders) <= 2]


def _is_usual(rule: Rule) -> bool:
    """Whether `rule` pairs images with same-named files beside them, or in a folder like labels/.

    That folder must be parallel to one like images/.
    """
    main, side = (" ".join(shelf.folders) for shelf in rule)
    are_parallel = IMAGE_FOLDER.fullmatch(main) and ANNOTATION_FOLDER.fullmatch(side)
    return not rule.has_marks and bool(are_parallel or not (main or side))


def name_columns(tracks: Sequence[Track], known: Sides) -> Sides:
    """Return a copy of `known` with each set of file pairs in `tracks` added under a column name.

    Both `known` and the result map column names to {image or recording: paired file}. A new column
    is named after the paired files' affix (such as `_mask`), folder or extension.
    """
    main_of = {side: main for track in tracks for main, side in track.pairs.items()}
    columns = dict(known)
    for track in tracks:
        pairs = {}
        for main, side in track.pairs.items():
            while main in main_of:  # The mask of B/1.png goes with A/1.png if that image does.
                main = main_of[main]
            pairs[main] = side
        name = _name_of(track.rule.side)
        while name in _RESERVED or not columns.get(name, {}).keys().isdisjoint(pairs):
            name += f"_{track.rule.side.extension or 'file'}"
        columns[name] = columns.get(name, {}) | pairs
    return columns


def _name_of(shelf: Shelf) -> str:
    marks = (shelf.prefix.strip("-_ ."), shelf.mark.strip("-_ ."))
    words = "_".join(filter(None, marks)) or "_".join(shelf.folders[-1:])
    return words or shelf.extension or "file"
