"""Infers class labels from folder names, as torchvision's ImageFolder and Hugging Face do."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from evensplit.inputs.samples.paths import IMAGE_FOLDER, folders_of, subset_named

Parts = tuple[str, ...]


def find_classes(files: Sequence[str]) -> dict[str, str]:
    """Map each file's path to the name of its class folder. Files with none are omitted."""
    classes = _classes(set(map(folders_of, files)))
    return {file: classes[parts] for file in files if (parts := folders_of(file)) in classes}


def without_parallel_folders(classes: dict[str, str]) -> dict[str, str]:
    """Filter a map of file to class name, so that a folder like images/ is not one class of many.

    If there are at most three classes, and such a folder is at least half the size of the largest,
    only its files are kept. Otherwise its files are taken for illustrations, and dropped.
    """
    sizes = Counter(classes.values())
    named = set(filter(IMAGE_FOLDER.fullmatch, sizes))
    holds_set = 2 * max((sizes[it] for it in named), default=0) >= max(sizes.values(), default=0)
    kept = named if holds_set and len(sizes) <= 3 else sizes.keys() - named
    return {file: label for file, label in classes.items() if label in kept}


def _classes(folders: set[Parts]) -> dict[Parts, str]:
    """Map each folder path to its class: the first folder in which the paths differ.

    Subset folders, such as train/, are ignored. Paths with no class are omitted.
    """
    depth, subsets = _subset_folders(folders)
    if not subsets:
        return _first_to_differ({parts: parts for parts in folders})
    divided = [parts for parts in folders if parts[depth:] and parts[depth] in subsets]
    below = _without_unsorted(_first_to_differ({it: it[depth + 1 :] for it in divided}), depth)
    classes = below or _first_to_differ({parts: parts[:depth] for parts in divided})
    known = set(classes.values())
    # New files may lie beside the subsets, in folders of the same classes.
    beside = {parts: part for parts in folders - set(divided) for part in parts if part in known}
    return classes | beside


def _subset_folders(folders: set[Parts]) -> tuple[int, set[str]]:
    """Find folders such as train/ and val/ in the paths, and return their depth and names.

    Returns (0, empty set) if there are none. A lone train/ among other folders is taken for a class
    (of trains), unless a sibling has the same subfolders.
    """
    for depth in range(max(map(len, folders), default=0)):
        within: dict[str, set[str]] = defaultdict(set)
        for parts in (parts for parts in folders if parts[depth:]):
            within[parts[depth]].update(parts[depth + 1 : depth + 2])
        named = {name for name in within if subset_named(name)}
        inner = {folder for name in named for folder in within[name]}
        alike = {name for name in within if len(within[name] & inner) > 1}
        if named == within.keys() or len(set(map(subset_named, named))) > 1 or alike - named:
            return depth, named | alike
    return 0, set()


def _without_unsorted(classes: dict[Parts, str], depth: int) -> dict[Parts, str]:
    """Drop from `classes`, a map of folder path to class, the folders that hold unlabelled files.

    Such a folder, like val/images, is the only one in its subset, and is not among the classes of
    any subset that has several. `depth` is the position of the subset's name in each path.
    """
    by_subset = defaultdict(set)
    for parts, label in classes.items():
        by_subset[parts[depth]].add(label)
    known = {label for own in by_subset.values() if len(own) > 1 for label in own}
    return {parts: label for parts, label in classes.items() if label in known or not known}


def _first_to_differ(rests: dict[Parts, Parts]) -> dict[Parts, str]:
    rests = {parts: rest for parts, rest in rests.items() if rest}
    if len({rest[0] for rest in rests.values()}) == 1:
        deeper = _first_to_differ({parts: rest[1:] for parts, rest in rests.items()})
        if len(set(deeper.values())) > 1:
            return deeper
    return {parts: rest[0] for parts, rest in rests.items()}
