"""Finds a data set's existing split, from its folders, lists such as train.txt, or a config."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import yaml

from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.paths import (
    FileFinder,
    endings_of,
    extension_of,
    folders_of,
    parent_of,
    split_subset,
    stem_of,
    subset_named,
)

Subsets = dict[str, set[str]]
"""The file paths of each subset, by its name. A file may be in two, which the audit reports."""

_CONFIGS = ("yaml", "yml", "data")


def describing_files(names: Iterable[str]) -> list[str]:
    """Select the files that may define an existing split: configs, and lists of file names.

    These are all .yaml, .yml and .data files, and every .txt in a folder that has one named after a
    subset, such as train.txt.
    """
    texts = [name for name in names if extension_of(name) == "txt"]
    places = {parent_of(name) for name in texts if split_subset(stem_of(name))[0]}
    configs = [name for name in names if extension_of(name) in _CONFIGS]
    return configs + [name for name in texts if parent_of(name) in places]


class Division:
    """Finds the existing split, such as train/ and val/, of a folder of images or audio.

    `classes` maps each image or recording to its class folder, or None. `others` are the files that
    belong to none of them.
    """

    def __init__(
        self, folder: Folder, classes: dict[str, str | None], others: Sequence[str]
    ) -> None:
        self._folder, self._classes, self._others = folder, classes, others

    def subsets(self) -> Subsets:
        by_folder, configured = self._by_folder(), self._by_config()
        found = by_folder if len(by_folder) > 1 else self._by_lists() or by_folder
        if len(configured) < 2:
            return found
        subsets: Subsets = {}
        for role, paths in configured.items():
            same = (name for name in found if found[name] == paths and name not in configured)
            subsets[next((it for it in same if subset_named(it) and it not in subsets), role)] = (
                paths
            )
        named = set().union(*configured.values())
        for name, paths in found.items():
            if rest := paths - named:
                subsets[f"other {name}" if name in subsets else name] = rest
        return subsets

    def _by_folder(self) -> Subsets:
        """Group the files into subsets by the folders in their paths, such as train/ and val/.

        Any sibling of such a folder counts as a subset too. Files under neither are left out.
        """
        by_parts = defaultdict(set)
        for path, label in self._classes.items():
            parts = list(folders_of(path))
            if label in parts:  # It may be the class of trains.
                parts.remove(label)
            by_parts[tuple(parts)].add(path)
        places = {it[:n] for it in by_parts for n in range(len(it)) if subset_named(it[n])}
        subsets: Subsets = defaultdict(set)
        for own, paths in sorted(by_parts.items()):
            beside = (own[n] for n in reversed(range(len(own))) if own[:n] in places)
            if name := next(filter(None, map(subset_named, own)), None) or next(beside, None):
                subsets[name] |= paths
        return dict(subsets)

    def _by_lists(self) -> Subsets:
        """Read each subset's files from lists such as train.txt.

        A list that contains others, such as trainval.txt, keeps only the files that they lack.
        """
        lists = [it for it in describing_files(self._others) if extension_of(it) == "txt"]
        # VOC keeps a division for each task, of which Main is that of the boxes.
        lists = [name for name in lists if "ImageSets/Main/" in name] or lists
        by_stem: Subsets = defaultdict(set)
        for name in lists:
            by_stem[stem_of(name)] |= self._listed_in(name)
        kept: Subsets = {}
        named = sorted((stem for stem in by_stem if split_subset(stem)[0]), key=len)
        unnamed = sorted((it for it in by_stem if it not in named), key=lambda it: len(by_stem[it]))
        for stem in named + unnamed:
            paths = by_stem[stem]
            is_union = len(kept) > 1 and all(other <= paths for other in kept.values())
            if rest := paths.difference(*(kept[it] for it in kept if is_union or it in stem)):
                kept[stem] = rest
        subsets: Subsets = {}
        for stem, paths in kept.items():
            name = subset_named(stem) or stem
            subsets[stem if name in subsets else name] = paths
        return subsets

    def _listed_in(self, name: str) -> set[str]:
        """The files that a text file lists, one a line. Empty if it is not such a list."""
        lines = [it for it in self._text_of(name).splitlines() if it.strip()]
        found = [self._finder.named_by(it.split()[0]) or self._finder.named_by(it) for it in lines]
        is_list = split_subset(stem_of(name))[0] or 2 * sum(map(bool, found)) > len(lines)
        return {path for paths in found for path in paths} if is_list else set()

    def _by_config(self) -> Subsets:
        """Read each subset's files from the shallowest config, such as data.yaml, that has several.

        Only subsets whose files are found count. Empty if no config has two.
        """
        configs = [name for name in self._others if extension_of(name) in _CONFIGS]
        for name in sorted(configs, key=lambda it: (it.count("/"), stem_of(it) != "data", it)):
            subsets: Subsets = defaultdict(set)
            for role, place in self._places_in(name):
                subsets[role] |= self._found_at(place, parent_of(name))
            if len(found := {role: paths for role, paths in subsets.items() if paths}) > 1:
                return found
        return {}

    def _places_in(self, name: str) -> Iterator[tuple[str, str]]:
        text = self._text_of(name)
        try:
            config = yaml.safe_load(text.replace("=", ": ") if name.endswith(".data") else text)
        except yaml.YAMLError:
            return
        for role, places in config.items() if isinstance(config, dict) else ():
            for place in places if isinstance(places, list) else [places]:
                if split_subset(str(role))[0] and isinstance(place, str):
                    yield role, place

    def _found_at(self, place: str, beside: str) -> set[str]:
        """Return the images or recordings at `place`, a config's path to a folder or file list.

        It is looked for in the config's folder, `beside`, and at the top of the input, by its last
        parts, since it may be from another machine. A folder that holds all the files gives none.
        """
        for path in (f"{it}/{end}".lstrip("/") for end in endings_of(place) for it in (beside, "")):
            if path in self._others:
                return self._listed_in(path)
            if within := {it for it in self._classes if it.startswith(f"{path}/")}:
                return within if len(within) < len(self._classes) else set()
        return set()

    def _text_of(self, name: str) -> str:
        return self._folder.read(name).decode("utf-8-sig", "replace")

    @cached_property
    def _finder(self) -> FileFinder:
        return FileFinder(self._classes)
