"""Escapes and shortens label, column and subset names for a chart's axes and hover text."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, takewhile
from operator import eq
from textwrap import wrap
from unicodedata import east_asian_width

from evensplit.report.words import shortened

_TICK_WIDTH = 30
"""The widest axis label, in characters. Wider shows more of a name, and less of the plot."""
_LINE_WIDTH = 60
"""The characters in a line of hover text. Wider takes fewer lines, and may overflow."""
_MAX_HOVER = 400
"""The most characters of a name on hover. More covers the chart."""
_CONTEXT = 4
"""The characters kept before the point where two shortened names differ."""
_CUT = "\N{HORIZONTAL ELLIPSIS}"
_ZERO_WIDTH_SPACE = "\u200b"
# Plotly reads tags and entities, MathJax reads $...$, and hover templates read %{...}.
_ENTITIES = {ord(char): f"&#{ord(char)};" for char in "&<>$%"}


def short(name: str) -> str:
    return _fitted(name, _TICK_WIDTH).translate(_ENTITIES)


def whole(name: str) -> str:
    """A name for hover text: cut to `_MAX_HOVER` characters, escaped, and wrapped into lines."""
    name = shortened(name, _MAX_HOVER)
    length = _LINE_WIDTH * len(name) // max(sum(_widths(name)), 1)
    lines = wrap(name, max(length, 1), drop_whitespace=False)
    return "<br>".join(line.translate(_ENTITIES) for line in lines)


def ticks(names: Iterable[str]) -> list[str]:
    """Shorten and escape names as axis labels, keeping them distinct.

    Names that would shorten alike show where they differ. An invisible suffix keeps a name such as
    `constructor` from clashing with a JavaScript object's own properties.
    """
    names = list(names)
    shown = [_fitted(name, _TICK_WIDTH) for name in names]
    for places in _clashes(shown):
        for place in places:
            shown[place] = _telling(names[place], [names[it] for it in places if it != place])
    for places in _clashes(shown):
        for number, place in enumerate(places, 1):
            shown[place] += f" ({number})"
    return [tick.translate(_ENTITIES) + _ZERO_WIDTH_SPACE for tick in shown]


def _clashes(texts: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, text in enumerate(texts):
        places[text].append(place)
    return [alike for alike in places.values() if len(alike) > 1]


def _telling(name: str, others: list[str]) -> str:
    """Shorten a name to its start and the part where it first differs from the `others`."""
    head = _start(name, _TICK_WIDTH // 3)
    parting = max(_shared_length(name, other) for other in others) - _CONTEXT
    if parting <= len(head):
        return _fitted(name, _TICK_WIDTH)
    rest = _start(name[parting:], _TICK_WIDTH - _TICK_WIDTH // 3 - 2)
    return head + _CUT + rest + (_CUT if parting + len(rest) < len(name) else "")


def _shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _fitted(name: str, width: int) -> str:
    if sum(_widths(name)) <= width:
        return name
    return _start(name, width - width // 3 - 1) + _CUT + _start(name[::-1], width // 3)[::-1]


def _start(text: str, width: int) -> str:
    return text[: sum(used <= width for used in accumulate(_widths(text[:width])))]


def _widths(text: str) -> list[int]:
    return [2 if east_asian_width(char) in "WF" else 1 for char in text]
