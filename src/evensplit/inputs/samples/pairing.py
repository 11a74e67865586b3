"""Pairs each image or recording (a main file) with its side files, such as masks or labels.

File names suggest the pairs. But cat/1.jpg and dog/1.jpg match as well as images/1.jpg and
masks/1.png do, so two images, or two recordings, are also compared by content.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from itertools import permutations
from statistics import mean, median

from evensplit.errors import InputError
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.glances import (
    GLANCES,
    MOSTLY,
    Glance,
    count_matches,
    glance_at,
    share_of,
)
from evensplit.inputs.samples.paths import IMAGE_FOLDER, drawn_from, medium_of, stem_of
from evensplit.inputs.samples.tracks import Names, Rule, Shelf, Track, best_rules

_ALIKE, _IN_DOUBT = 0.5, 6
"""The share and the number of sampled pairs that must look alike for two folders to be paired. Of
`GLANCES` unrelated pairs, 6 match by chance once in 2,000 sets.
"""
_NEARLY_ALL = 0.9
"""The share of two folders' files that must pair up. Lower allows more gaps, and false pairs."""
_FEWEST_MARKED, _FEWEST_JUDGED = 3, 8
"""The pairs needed to trust an affix such as `_mask`, and to compare contents.

Lower pairs the files of smaller sets, and pairs more files by chance.
"""
_MANY_FOLDERS = 4
"""A folder whose file names recur in this many others is taken for a class, not for side files.

Higher allows more files per sample, and pairs more classes that number their files alike.
"""


class Pairing:
    """Pairs images or recordings with companion files, such as masks or annotations.

    The result is `tracks`: a set of pairs for each file-naming rule that was accepted. `rows` are
    files that a metadata table lists as samples, which are never companions. `reading` is the
    user's choice of whether folders with matching file names are "classes" or parts of "samples".
    """

    def __init__(
        self, folder: Folder, names: Names, rows: Collection[str], reading: str | None
    ) -> None:
        self._names, self._rows, self._reading = names, rows, reading
        self.glance = cache(partial(glance_at, folder))
        self.tracks: list[Track] = []
        self._taken: set[str] = set()
        rules = list(best_rules(names.likely_rules()))
        of_media = [it for it in rules if names.is_media(it[0].side)]
        undecided = [
            (track, n_rivals)
            for rule, sides, n_rivals in of_media
            if (track := self._follow(rule, sides))
            and not self._take(track, self._is_derived(track, n_rivals))
        ]
        for rule, sides, _ in (it for it in rules if not names.is_media(it[0].side)):
            if track := self._follow(rule, sides):
                self._take(track, True)
        for track, n_rivals in undecided:
            self._take(track, self._are_versions(track, n_rivals) and self._is_forward(track))

    def refuse_unpaired_masks(self, classes: Mapping[str, str]) -> None:
        """Raise `InputError` if one class folder seems to hold masks of another's images.

        `classes` maps each file to its class folder. Call it when no files were paired by name.
        Only folders of equal size are compared, and only if there are at most three classes.
        """
        members = defaultdict(list)
        for path, label in classes.items():
            members[label].append(path)
        for mains, sides in permutations(members.values() if len(members) <= 3 else (), 2):
            if len(mains) == len(sides) >= _FEWEST_JUDGED and medium_of(mains[0]) == "image":
                glances = self._glances(dict(zip(mains[:4], sides, strict=False)))
                if any(it.n_values > 1 for it in glances[1]) and _are_maps(
                    *glances, is_added=False
                ):
                    raise InputError(
                        f"Files such as {sides[0]} look like masks of those such as {mains[0]}, "
                        "but their names do not pair. Give each mask its image's name. If the "
                        "folders are classes, add --set load_args.folders=classes."
                    )

    def _follow(self, rule: Rule, some_sides: Sequence[str]) -> Track | None:
        """Pair images or recordings with the unused companion files that the naming `rule` matches.

        Returns None if few pairs remain, or if an earlier rule already took most of `some_sides`, a
        sample of this rule's companion files.
        """
        if 2 * len(self._taken.intersection(some_sides)) > len(some_sides):
            return None
        track = self._names.follow(rule, self._taken)
        pairs = {
            main: side
            for main, side in track.pairs.items()
            if side not in self._taken and side not in self._rows
        }
        fewest = max(len(track.pairs) / 2, _FEWEST_MARKED if rule.has_marks else 1)
        return track._replace(pairs=pairs) if len(pairs) >= fewest else None

    def _take(self, track: Track, is_chosen: bool) -> bool:
        if is_chosen:
            self.tracks.append(track)
            self._taken.update(track.pairs.values())
        return is_chosen

    def _is_derived(self, track: Track, n_rivals: int) -> bool:
        """Whether the second file of each pair in `track` is derived from the first, as a mask is.

        Masks and depth maps are recognised by content, and others by a folder parallel to images/.
        `n_rivals` counts other naming rules that match the same second files: many suggest classes.
        """
        main, side = track.rule
        if (self._reading == "classes" and side.folders) or not _are_near(track.rule):
            return False
        if _names_images(side) and not _names_images(main):
            return False
        if _is_named_parallel(track.rule) and self._share_subsets(track):
            return 2 * len(track.pairs) >= track.n_sides
        is_crowded = n_rivals >= _MANY_FOLDERS and not (side.mark or _are_distinctive(track))
        is_audio = medium_of(next(iter(track.pairs))) == "audio"
        if is_crowded or is_audio or 2 * len(track.pairs) < track.n_sides:
            return False
        mains, sides = self._glances(track.pairs)
        return bool(mains) and _are_maps(mains, sides, is_added=main == Shelf((), "", ""))

    def _is_forward(self, track: Track) -> bool:
        """Whether the first file of each pair in `track`, not the second, is the main file.

        The main file stands for the sample. Colour images are preferred, and then the shorter
        folder path.
        """
        main, side = (
            (-round(share_of("colour", own)), len(shelf.folders), shelf)
            for own, shelf in zip(self._glances(track.pairs), track.rule, strict=True)
        )
        return main < side

    def _are_versions(self, track: Track, n_rivals: int) -> bool:
        """Whether the same-named files of two folders are versions of one sample, not two classes.

        `track` holds the pairs. `n_rivals` counts other naming rules that match the second folder:
        many suggest classes. Raises `InputError` if the evidence is unclear, so that the user
        decides.
        """
        rule, n_pairs = track.rule, len(track.pairs)
        is_whole = n_pairs >= _NEARLY_ALL * max(track.n_mains, track.n_sides)
        is_free = self._taken.isdisjoint([*track.pairs, *track.pairs.values()])
        if self._reading == "classes" or rule.has_marks or not rule.side.folders:
            return False
        if not (is_free and _are_near(rule) and self._share_subsets(track)):
            return False
        if self._reading == "samples":
            return 2 * n_pairs >= track.n_sides
        are_distinctive, is_crowded = _are_distinctive(track), n_rivals >= _MANY_FOLDERS
        if not is_whole or n_pairs < _FEWEST_JUDGED or (is_crowded and not are_distinctive):
            return False
        # A/ and B/ that share one folder of masks are parallel, and those with masks each are not.
        have_sides = [self._have_parallel_sides(it) for it in (track.pairs, track.pairs.values())]
        if any(have_sides):
            return not all(have_sides)
        mains, sides = self._glances(track.pairs)
        n_matches = count_matches(mains, sides) if mains else 0
        if n_matches >= max(_ALIKE * len(mains), _IN_DOUBT):
            return True
        kinds_differ = {it.kind for it in mains}.isdisjoint(it.kind for it in sides)
        if n_matches >= _IN_DOUBT or are_distinctive or kinds_differ:
            raise _two_readings(track, were_read=bool(mains))
        return False

    def _have_parallel_sides(self, files: Collection[str]) -> bool:
        tracks = (track for track in self.tracks if track.rule.side.folders)
        return any(not track.pairs.keys().isdisjoint(files) for track in tracks)

    def _share_subsets(self, track: Track) -> bool:
        """Whether the two files of every pair have the same existing subset, such as train/.

        Equal names in different subsets may be a leak rather than a pair.
        """
        subset_of = self._names.subset_of
        return all(subset_of(main) == subset_of(side) for main, side in track.pairs.items())

    def _glances(self, pairs: Mapping[str, str]) -> tuple[list[Glance], list[Glance]]:
        drawn = drawn_from(pairs, GLANCES)
        both = [(self.glance(main), self.glance(pairs[main])) for main in drawn]
        read = [(main, side) for main, side in both if main and side]
        return [main for main, _ in read], [side for _, side in read]


def _are_near(rule: Rule) -> bool:
    """Whether each of the two paths that `rule` pairs has at most two folders that the other lacks.

    This rules out distant matches, such as a trainer's output in runs/detect/predict.
    """
    return all(len(shelf.folders) <= 2 for shelf in rule)


def _are_maps(mains: Sequence[Glance], sides: Sequence[Glance], is_added: bool) -> bool:
    """Whether the images `sides` look like masks or depth maps of the images `mains`.

    `is_added` says that their paths are those of `mains` with a folder or an affix added.
    """
    if mean(it.has_indexes for it in sides) > 0.5 and not any(it.has_indexes for it in mains):
        return True
    fit = mean(abs(a.shape / b.shape - 1) < 0.02 for a, b in zip(mains, sides, strict=True))
    if fit < MOSTLY or share_of("mask", sides) < MOSTLY:
        return fit >= MOSTLY and share_of("depth", sides) >= MOSTLY > share_of("depth", mains)
    # Plain images look like masks too. So do digits on black, and some classes more than others.
    is_clear = median(it.extremes for it in mains) < 0.6 or all(it.n_values <= 16 for it in sides)
    return is_added or (is_clear and share_of("mask", mains) < MOSTLY)


def _is_named_parallel(rule: Rule) -> bool:
    """Whether `rule` pairs files marked as images with files that are not, by folder or affix.

    An example is images/1.jpg with depth/1.jpg. The first may have at most one folder of its own.
    """
    main, side = rule
    is_plain = _names_images(main._replace(folders=())) or not rule.has_marks
    return is_plain and len(main.folders) <= 1 and _names_images(main) and not _names_images(side)


def _names_images(shelf: Shelf) -> bool:
    words = (*shelf.folders, shelf.prefix, shelf.mark)
    return any(IMAGE_FOLDER.fullmatch(word.strip("-_ .")) for word in words)


def _are_distinctive(track: Track) -> bool:
    """Whether the paired files have distinctive names, such as words or widely scattered ids.

    Plain counters (1, 2, 3...) are not, since unrelated folders share them too.
    """
    for words in zip(*(re.split(r"[-_. ]", stem_of(path)) for path in track.pairs), strict=False):
        if 2 * len(distinct := set(words)) > len(words):
            found = (re.fullmatch(r"\D*(\d{1,18})\D*", word) for word in distinct)
            numbers = {int(it[1]) for it in found if it}
            if 2 * len(numbers) < len(distinct) or max(numbers) - min(numbers) > 20 * len(numbers):
                return True
    return False


def _two_readings(track: Track, were_read: bool) -> InputError:
    main, side = next(iter(track.pairs.items()))
    why = "do not show" if were_read else "cannot be read (see the extras images and audio) to show"
    return InputError(
        f"{main} and {side} share a name, as {len(track.pairs) - 1:,} more pairs do, and their "
        f"contents {why} whether they belong together. If each pair is one sample, add "
        "--set load_args.folders=samples. If the folders are classes, add "
        "--set load_args.folders=classes."
    )
