"""Finds the words that two texts share, to highlight in the report. It does not detect copies."""

import re
import unicodedata
from itertools import pairwise

_WORD = re.compile(r"[^\W\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]+|\w")
"""Matches one word. In scripts that have no spaces, each character counts as a word."""
_RUN = 3
"""The shortest run of shared words to highlight. Shorter runs are shared by chance."""
_BEFORE, _LENGTH = 200, 1000
"""An excerpt's characters before the longest shared part, and in all. More makes a longer page."""
_MORE = "\N{HORIZONTAL ELLIPSIS}"

Span = tuple[int, int]


def shared_spans(text: str, other: str) -> list[Span]:
    """Where `text` has runs of words that `other` has too, whatever the case and punctuation.

    >>> shared_spans("Q: How far is it, then?", "how far is it")
    [(3, 16)]
    """
    found, others = list(_WORD.finditer(text)), _folded(_WORD.findall(other))
    words, run = _folded([word[0] for word in found]), max(min(_RUN, len(found), len(others)), 1)
    known = set(zip(*(others[start:] for start in range(run)), strict=False))
    spans: list[Span] = []
    for place, own in enumerate(zip(*(words[start:] for start in range(run)), strict=False)):
        if own in known:
            start = found[place].start()
            if spans and start < spans[-1][1]:
                start = spans.pop()[0]
            spans.append((start, found[place + run - 1].end()))
    return spans


def excerpt(text: str, spans: list[Span]) -> list[str]:
    """Cut out up to `_LENGTH` characters of `text` around the longest of its shared `spans`.

    Returns pieces that are alternately unshared and shared. An ellipsis marks each end that is cut.
    """
    longest = max(spans, key=lambda span: span[1] - span[0])
    first = max(min(longest[0] - _BEFORE, len(text) - _LENGTH), 0)
    last = min(first + _LENGTH, len(text))
    inside = [(max(a, first), min(b, last)) for a, b in spans if a < last and b > first]
    cuts = [first, *(cut for span in inside for cut in span), last]
    parts = [text[start:end] for start, end in pairwise(cuts)]
    parts[0] = _MORE * (first > 0) + parts[0]
    parts[-1] += _MORE * (last < len(text))
    return parts


def _folded(words: list[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", word).casefold() for word in words]
