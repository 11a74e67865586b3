"""Groups the files paired with images or recordings into named columns, such as `mask`."""

from collections.abc import Sequence

from evensplit.inputs.samples.layout import ANNOTATION
from evensplit.inputs.samples.paths import ANNOTATION_FOLDER, IMAGE_FOLDER
from evensplit.inputs.samples.tracks import Rule, Shelf, Track

Sides = dict[str, dict[str, str]]
"""Paired files, as {column name: {path of an image or recording: path of its side file}}."""

_RESERVED = (ANNOTATION, "image", "audio", "label", "folder", "objects", "source")


def annotation_track(tracks: Sequence[Track], extension: str) -> tuple[dict[str, str], list[Track]]:
    """Choose each image's annotation file from the candidate file pairings in `tracks`.

    Returns the annotations' paths by image, and the other pairings. The usual locations are
    preferred, so that predictions in a trainer's runs/ folder are not taken for labels.
    """
    own = [track for track in tracks if track.rule.side.extension == extension]
    chosen = [track for track in own if _is_usual(track.rule)]
    chosen = chosen or sorted(own, key=lambda it: (it.rule.distance > 3, -len(it.pairs)))[:1]
    pairs = {main: side for track in reversed(chosen) for main, side in track.pairs.items()}
    return pairs, [it for it in tracks if it not in chosen and len(it.rule.side.folders) <= 2]


def _is_usual(rule: Rule) -> bool:
    """Whether annotations lie beside their images, or in labels/ parallel to images/."""
    main, side = (" ".join(shelf.folders) for shelf in rule)
    are_parallel = IMAGE_FOLDER.fullmatch(main) and ANNOTATION_FOLDER.fullmatch(side)
    return not rule.has_marks and bool(are_parallel or not (main or side))


def name_columns(tracks: Sequence[Track], known: Sides) -> Sides:
    """Add each set of paired files in `tracks` to the `known` columns, and return all columns.

    A new column is named after its files' affix, folder or extension.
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
