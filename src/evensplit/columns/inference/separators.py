"""Tells separated tags from class names that happen to hold spaces, commas or semicolons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from evensplit.columns.parsing.hashing import hash_keys
from evensplit.columns.parsing.tags import are_marked
from evensplit.model.buffers import any_holds
from evensplit.model.column_names import words_of

SEPARATORS = ("|", ";", ",", " ")
_SAMPLE = 5000
"""The distinct cells sampled to choose a separator. More sees rarer tags, and is slower."""
_FEW_CELLS = 5
"""A column with at most this many distinct cells counts as repeating, however few its rows.

Lower cuts more class names into tags.
"""
_TAG_WORDS = {"tags", "keywords"}


def find_separator(texts: pa.Array, n_rows: int, column: str, surely_tags: bool) -> str | None:
    """The character that separates the tags in the distinct cells `texts`. None for class names.

    With `surely_tags`, it is the first of `SEPARATORS` that occurs. Cells that are already encoded
    as lists are ignored.
    """
    texts = texts.filter(~are_marked(texts))
    sample, seldom_repeat = _even_sample(texts), len(texts) > max(n_rows / 2, _FEW_CELLS)
    for separator in SEPARATORS:
        if not any_holds(texts, separator):
            continue
        if surely_tags or separator == "|" or _recombine(sample, separator, seldom_repeat):
            return separator
        if _TAG_WORDS.intersection(words_of(column)[-1:]) and _any_part_recurs(sample, separator):
            return separator
    return None


def _even_sample(texts: pa.Array) -> list[str]:
    """The cells as a list, cut to about `_SAMPLE` by hash so that row order does not matter."""
    if len(texts) > _SAMPLE:
        hashes = hash_keys(pa.chunked_array([texts]))[:, 0]
        texts = texts.filter(hashes <= np.partition(hashes, _SAMPLE)[_SAMPLE])
    return texts.to_pylist()


def _parts(texts: Sequence[str], separator: str) -> list[frozenset[str]]:
    return [frozenset(map(str.strip, text.split(separator))) - {""} for text in texts]


def _any_part_recurs(texts: Sequence[str], separator: str) -> bool:
    cells = _parts(texts, separator)
    return len(frozenset().union(*cells)) < sum(map(len, cells))


def _recombine(texts: Sequence[str], separator: str, seldom_repeat: bool) -> bool:
    """Whether the texts, cut at `separator`, give parts that occur in many combinations.

    Tags do, and the words of class names do not. `seldom_repeat` says that most rows have a cell of
    their own.
    """
    cells = _parts(texts, separator)
    uses = Counter(part for cell in cells for part in cell)
    several = [cell for cell in cells if len(cell) > 1]
    if not several:
        return False
    alone = {part for cell in cells if len(cell) == 1 for part in cell}
    if all(part.isdigit() for part in uses) or _most(cell <= alone for cell in several):
        return True
    if len({len(cell) for cell in cells}) == 1:
        # Names such as "red car" keep each word in its place, and tags do not.
        firsts = {text.split(separator)[0].strip() for text in texts}
        lasts = {text.split(separator)[-1].strip() for text in texts}
        return len(firsts & lasts) > len(uses) / 4 and len(cells) >= len(uses)
    if separator != " ":
        return _most(any(uses[part] > 1 for part in cell) for cell in several)
    if len(cells) >= 1.5 * len(uses) or _words_move(texts) or _pile_up(set(cells)):
        return True
    return seldom_repeat and _most(uses[part] > 1 for cell in several for part in cell)


def _words_move(texts: Sequence[str]) -> bool:
    """Whether most recurring words appear at varying positions in the texts, as tags do.

    A word's position must vary counted from both ends, and at least three words must do so.
    """
    places = defaultdict(list)
    for words in map(str.split, texts):
        for place, word in enumerate(words):
            places[word].append((place, len(words) - place))
    recurring = [zip(*own, strict=True) for own in places.values() if len(own) > 1]
    moves = [all(len(set(distances)) > 1 for distances in ends) for ends in recurring]
    return sum(moves) >= 3 and _most(moves)


def _pile_up(cells: set[frozenset[str]]) -> bool:
    """Whether most multi-word cells are another cell plus one word, as sets of tags are.

    Each cell is given as its set of words. There must also be a chain of three, such as {a}, {a, b}
    and {a, b, c}.
    """
    bases = {cell: cells & {cell - {part} for part in cell} for cell in cells if len(cell) > 1}
    is_stacked = any(bases.get(base) for own in bases.values() for base in own)
    return is_stacked and _most(map(bool, bases.values()))


def _most(findings: Iterable[bool]) -> bool:
    counted = Counter(findings)
    return counted[True] >= counted[False]


def are_number_pairs(texts: pa.Array) -> bool:
    """Whether cells such as 3,7 are two numeric tags and not a number with a decimal comma."""
    cells = [text.split(",") for text in _even_sample(texts)]
    pairs = [cell for cell in cells if len(cell) > 1]
    parts = {part for cell in pairs for part in cell}
    if not pairs or not all(part.isdigit() and (part == "0" or part[0] != "0") for part in parts):
        return False
    if any(len(set(cell)) < len(cell) for cell in pairs):
        return False
    firsts = {cell[0] for cell in cells}
    return _most(cell[-1] in firsts for cell in pairs)
