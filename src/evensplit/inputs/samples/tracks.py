"""Finds, from names alone, the ways in which files pair up: images/7.jpg with masks/7_mask.png."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from evensplit.inputs.samples.paths import (
    drawn_from,
    extension_of,
    parent_of,
    split_subset,
    stem_of,
)

_PROBES = 100
"""The files sampled per extension to infer pairing rules. More finds rarer kinds of pair."""
_MOST_COMPARISONS = 50_000
"""The most file pairs tried per extension, in case thousands of folders repeat their names."""
_MOST_RULES = 48
"""How many pairing rules are tried. More finds rarer kinds of side file, and is slower."""
_SMALL_FOLDER = 8
"""In a folder of at most this many images, any two files may pair. Higher tries more rules."""
_MARK = re.compile(r"[-_. ](?=[^\W\d_]|0+$)")
_PREFIX = re.compile(r"[^\W\d_]+[-_. ]?")


class Shelf(NamedTuple):
    """What sets one file's path apart from that of the file paired with it, such as a mask's.

    For masks/7_mask.png paired with images/7.jpg, `folders` is ("masks",) and `mark`, the ending of
    the stem, is "_mask". `prefix` is any extra text at the start of the stem.
    """

    folders: tuple[str, ...]
    prefix: str
    mark: str
    extension: str = ""
    """The file extension, or empty for any image or audio extension in the set."""


class Rule(NamedTuple):
    main: Shelf
    side: Shelf

    @property
    def has_marks(self) -> bool:
        return any(shelf.prefix or shelf.mark for shelf in self)

    @property
    def distance(self) -> int:
        return sum(len(it.folders) + bool(it.prefix) + bool(it.mark) for it in self)


class Track(NamedTuple):
    """The file pairs, such as images and their masks, that one naming rule matches."""

    rule: Rule
    pairs: dict[str, str]
    """Maps the path of each image or recording to that of the file paired with it."""
    n_mains: int = 0
    """How many files match the rule's `main` pattern, paired or not. Likewise `n_sides`."""
    n_sides: int = 0


class Names:
    """Finds the naming rules by which a folder's files pair up, as images/7.jpg and masks/7.png do.

    `media` are the paths of the images or recordings, and `others` those of the remaining files.
    """

    def __init__(self, media: Sequence[str], others: Sequence[str]) -> None:
        self.media, self._folder = media, cache(_read_folder)
        self._by_extension: dict[str, list[str]] = defaultdict(list)
        for path in (*media, *others):
            self._by_extension[extension_of(path)].append(path)
        self._media_extensions = set(map(extension_of, media))

    def is_media(self, shelf: Shelf) -> bool:
        return not shelf.extension or shelf.extension in self._media_extensions

    def subset_of(self, path: str) -> str:
        return self._folder(parent_of(path))[0]

    def likely_rules(self) -> dict[Rule, list[str]]:
        """Infer from some file names the rules that pair images or recordings with other files.

        Maps each rule to the sampled companion files, such as masks, that suggested it. The
        commonest rules come first, and then the simplest.
        """
        by_core, by_folder = defaultdict(list), defaultdict(list)
        for path in self.media:
            by_folder[parent_of(path)].append(path)
            for prefix, core, mark in _readings(stem_of(path)):
                by_core[core].append((path, prefix, mark))
        rules: dict[Rule, list[str]] = defaultdict(list)
        for paths in self._by_extension.values():
            one_per_folder = {parent_of(path): path for path in paths}.values()
            probes = [*drawn_from(paths, _PROBES), *drawn_from(one_per_folder, _PROBES // 4)]
            n_compared = 0
            for side in dict.fromkeys(probes):
                for rule in self._rules_of(side, by_core, by_folder.get(parent_of(side), [])):
                    rules[rule].append(side)
                    n_compared += 1
                if n_compared > _MOST_COMPARISONS:
                    break
        return dict(sorted(rules.items(), key=lambda it: (-len(it[1]), it[0].distance, it[0])))

    def follow(self, rule: Rule, taken: Collection[str]) -> Track:
        """Pair the images or recordings not in `taken` with the files that a naming `rule` gives.

        Files in different existing subsets, such as train/ and val/, are never paired.
        """
        own = self._by_extension[rule.side.extension] if rule.side.extension else self.media
        sides = self._shelved(own, rule.side, rule.main)
        on_side = {path for paths in sides.values() for path in paths}
        media = [path for path in self.media if path not in on_side and path not in taken]
        mains, pairs = self._shelved(media, rule.main, rule.side), {}
        for place in (place for place in mains if place in sides):
            by_subset = {self.subset_of(side): side for side in sides[place]}
            is_lone = len(mains[place]) == len(by_subset) == 1
            for main in mains[place]:
                if (subset := self.subset_of(main)) in by_subset:
                    pairs[main] = by_subset[subset]
                elif is_lone and "" in (subset, *by_subset):
                    pairs[main] = sides[place][0]
        return Track(rule, pairs, sum(map(len, mains.values())), len(on_side))

    def _rules_of(self, side: str, by_core: dict[str, list], near: list[str]) -> Iterator[Rule]:
        stem = stem_of(side)
        for prefix, core, mark in _readings(stem):
            for main, main_prefix, main_mark in by_core.get(core, ()):
                is_new = core == stem or (prefix, mark) != (main_prefix, main_mark)
                if main != side and is_new:
                    yield self._rule(main, side, (main_prefix, main_mark), (prefix, mark))
        # A sample with a folder of its own may have names that share nothing: image.png, mask.png.
        for main in near if len(near) <= _SMALL_FOLDER and stem.isalpha() else ():
            if stem_of(main) != stem:
                yield self._rule(main, side, ("", stem_of(main)), ("", stem))

    def _rule(self, main: str, side: str, of_main: tuple, of_side: tuple) -> Rule:
        ours, theirs = self._folder(parent_of(main))[1], self._folder(parent_of(side))[1]
        first = Shelf(tuple(it for it in ours if it not in theirs), *of_main)
        second = Shelf(tuple(it for it in theirs if it not in ours), *of_side)
        if first == second or extension_of(side) not in self._media_extensions:
            second = second._replace(extension=extension_of(side))
        return Rule(first, second)

    def _shelved(self, paths: Sequence[str], shelf: Shelf, other: Shelf) -> dict[tuple, list[str]]:
        """Group paths that have the folders and affixes in `shelf` by what is left without them.

        The two files of a pair leave the same (folders, stem). Paths in the folders of `other`, the
        pattern of the pair's other file, are skipped.
        """

        @cache
        def rest_of(folder: str) -> tuple[str, ...] | None:
            parts = self._folder(folder)[1]
            is_on = set(parts) >= set(shelf.folders) and set(parts).isdisjoint(other.folders)
            return tuple(part for part in parts if part not in shelf.folders) if is_on else None

        places = defaultdict(list)
        for path in paths:
            folder, _, name = path.rpartition("/")
            stem = name.rpartition(".")[0]
            is_marked = stem.startswith(shelf.prefix) and stem.endswith(shelf.mark)
            if is_marked and (rest := rest_of(folder)) is not None:
                places[rest, stem[len(shelf.prefix) :].removesuffix(shelf.mark)].append(path)
        return places


def best_rules(rules: dict[Rule, list[str]]) -> Iterator[tuple[Rule, list[str], int]]:
    """Yield (rule, example files, number of rivals) for the first `_MOST_RULES` of `rules`.

    `rules` maps each rule for pairing files by name, commonest first, to companion files (such as
    masks) that it matches. A rival is another common rule with the same path pattern for those.
    """
    most: dict[Shelf, int] = {}
    fits: Counter[Shelf] = Counter()
    for rule, sides in rules.items():
        fits[rule.side] += 2 * len(sides) >= most.setdefault(rule.side, len(sides))
    for rule in list(rules)[:_MOST_RULES]:
        yield rule, rules[rule], fits[rule.side] - 1


def _read_folder(folder: str) -> tuple[str, tuple[str, ...]]:
    """Split a folder path into the first three letters of its subset's name and its other parts.

    "train/images" gives ("tra", ("images",)). The first is "" if the path names no subset.
    """
    split = [split_subset(part) for part in folder.split("/")]
    return "".join({word[:3]: None for word, _ in split}), tuple(it for _, it in split if it)


def _readings(stem: str) -> Iterator[tuple[str, str, str]]:
    """Yield likely (prefix, core, ending) cuts of a file's stem, to match files that share a core.

    "7_mask" gives ("", "7_mask", "") and ("", "7", "_mask").
    """
    yield "", stem, ""
    for found in list(_MARK.finditer(stem))[-3:]:
        yield "", stem[: found.start()], stem[found.start() :]
    if (first := _PREFIX.match(stem)) and first.end() < len(stem):
        yield first[0], stem[first.end() :], ""
