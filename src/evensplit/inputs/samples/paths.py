"""Path helpers for image and audio files: stems, extensions, media types and subset names."""

import heapq
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from evensplit.model.file_suffixes import AUDIO_SUFFIXES, IMAGE_SUFFIXES

MEDIA = {"image": IMAGE_SUFFIXES, "audio": AUDIO_SUFFIXES}
IMAGE_FOLDER = re.compile(r"(jpe?g|png)?_?(images?|imgs?)", re.IGNORECASE)
ANNOTATION_FOLDER = re.compile(r"labels?|annotations?|annots?|anns?|xmls?", re.IGNORECASE)

_SUBSET = "(train|validation|valid|val|dev|test|evaluation|eval)(?:ing)?"
_SUBSET_FOLDER = re.compile(rf"(?:\w+[_-])?{_SUBSET}[_ -]?(?:\d*|set|data|images)", re.IGNORECASE)
_SUBSET_WORD = re.compile(rf"(?<![a-z]){_SUBSET}\d*|{_SUBSET}\d*$", re.IGNORECASE)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_of(path: str) -> tuple[str, ...]:
    return tuple(path.split("/")[:-1])


def base_of(path: str) -> str:
    """Return the file's name, without its folders."""
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    """Return the file's name up to its last dot, or "" if it has no dot."""
    return base_of(path).rpartition(".")[0]


def extension_of(path: str) -> str:
    """Return what follows the path's last dot, in lower case, or "" if it has no dot."""
    return path.rpartition(".")[2].lower() if "." in path else ""


def medium_of(path: str) -> str | None:
    """Return the kind of media (a key of `MEDIA`) that the path's extension shows, or None."""
    extension = extension_of(path)
    return next((medium for medium, known in MEDIA.items() if extension in known), None)


def lies_in(path: str, folder: re.Pattern[str]) -> bool:
    return any(map(folder.fullmatch, folders_of(path)))


def shared_length(sequences: Iterable[Sequence[str]]) -> int:
    """The length of the common prefix of some strings, or of some lists of folders."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))


def subset_named(folder: str) -> str | None:
    """The subset that a folder's name means: `train` for Training, train2017 or seg_train."""
    return found[1].lower() if (found := _SUBSET_FOLDER.fullmatch(folder)) else None


def split_subset(name: str) -> tuple[str, str]:
    """Split a name into its subset word and the rest: "trainannot" gives ("train", "annot").

    A name with no such word gives ("", name).
    """
    if not (found := _SUBSET_WORD.search(name)):
        return "", name
    rest = (part.strip("-_ .") for part in (name[: found.start()], name[found.end() :]))
    return (found[1] or found[2]).lower(), "_".join(filter(None, rest))


def drawn_from(paths: Iterable[str], count: int) -> list[str]:
    """A pseudo-random sample of `count` paths, which changes little when files are added."""
    return heapq.nsmallest(count, paths, lambda it: zlib.crc32(it.encode("utf-8", "replace")))


def endings_of(path: str) -> list[str]:
    """The path, then the path without each leading folder in turn: a/b/c, b/c, c."""
    parts = path.strip().replace("\\", "/").strip("/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


class FileFinder:
    """Looks up files among `paths` by the last parts of a path, with or without its extension.

    It resolves entries of lists such as train.txt, which may be paths from another machine.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending = defaultdict(list)
        for path in paths:
            for ending in endings_of(path):
                self._by_ending[ending].append(path)
                self._by_ending[ending.rpartition(".")[0]].append(path)

    def named_by(self, text: str) -> list[str]:
        """The files whose paths share the longest ending with `text`."""
        return next(filter(None, map(self._by_ending.get, endings_of(text))), [])
