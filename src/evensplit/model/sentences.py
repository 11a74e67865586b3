"""Regular expressions (RE2) that match words and sentences in any writing system.

RE2's classes for a word, a digit and a space hold only ASCII, so letters are given by category.
"""

_SYLLABIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_UNSPACED = _SYLLABIC + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""The scripts that put no space between words, in which characters are counted instead."""

TWO_WORDS = rf"[\pL\pM]\S*\s+\S|\s\pL|[{_UNSPACED}]{{4}}"
THREE_WORDS = rf"[\pL\pM] +\pL[^\s,;|]* +\pL|[{_UNSPACED}]{{6}}"
MANY_WORDS = rf"(?:\S+ ){{6}}|[{_SYLLABIC}]{{16}}|[{_UNSPACED}]{{32}}"
STOP = "[.!?\u3002\uff01\uff1f\u061f\u06d4\u0964\u1362][\"')\u201d\u300d]?\\s*$"
SENTENCE = rf"(?:\S+ \S+ .*[\pL\pM]|[{_UNSPACED}].*[{_UNSPACED}]){STOP}"
"""Matches a few words that end in a full stop, a question mark or an exclamation mark."""
