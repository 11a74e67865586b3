"""The split that a set of images came with: in its folders, or in lists such as train.txt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.samples import Sample, base_of, extension_of, stem_of

_NAMES = "train|validation|valid|val|dev|test"
_FOLDER = re.compile(rf"(?:\w+[_-])?({_NAMES})(?:ing)?[_ -]?(?:\d*|set|data|images)", re.IGNORECASE)
_LIST = re.compile(rf"({_NAMES})\d*\.txt", re.IGNORECASE)


def subset_named(folder: str) -> str | None:
    """`train` for train, Training, train2017 or seg_train."""
    return found[1].lower() if (found := _FOLDER.fullmatch(folder)) else None


def subset_lists(names: Iterable[str]) -> list[str]:
    """VOC keeps a division for each task, of which Main is that of the boxes."""
    lists = [name for name in names if _LIST.fullmatch(base_of(name))]
    return [name for name in lists if "ImageSets/Main/" in name] or lists


def given_subsets(
    folder: Folder, samples: Sequence[Sample], lists: Sequence[str]
) -> dict[str, list[Sample]]:
    """An image that two lists name is in both subsets, which is for the audit to report."""
    subsets = defaultdict(list)
    for sample in samples:
        if name := next(filter(None, map(subset_named, _folders_of(sample))), None):
            subsets[name].append(sample)
    return subsets if len(subsets) > 1 else _listed(folder, samples, lists)


def _folders_of(sample: Sample) -> list[str]:
    """Without the class, which may be that of trains."""
    folders = sample.name.split("/")[:-1]
    if sample.label in folders:
        folders.remove(sample.label)
    return folders


def _listed(
    folder: Folder, samples: Sequence[Sample], lists: Sequence[str]
) -> dict[str, list[Sample]]:
    by_ending = defaultdict(list)
    for sample in samples:
        for ending in _endings(sample.name):
            by_ending[ending].append(sample)
            by_ending[ending[: -len(extension_of(ending)) - 1]].append(sample)
    subsets: dict[str, set[Sample]] = defaultdict(set)
    for name in lists:
        for line in folder.read(name).decode("utf-8-sig", "replace").splitlines():
            endings = _endings(line.strip().replace("\\", "/"))
            found = next(filter(None, map(by_ending.get, endings)), [])
            subsets[subset_named(stem_of(name)) or name].update(found)
    return {name: sorted(found) for name, found in subsets.items() if found}


def _endings(path: str) -> list[str]:
    """Longest first. Lists hold paths of the machine that they were made on."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
