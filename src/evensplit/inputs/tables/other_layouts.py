"""Rejects text files that would parse as a table, but wrongly: CoNLL, or space-separated."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.dialect import Dialect, holds_separator

LINES_TO_JUDGE = 1000
"""The lines examined for these layouts. More is surer, and slows the opening of each file."""
_FEWEST_SENTENCES = 5
"""The fewest blank-line-separated blocks that suggest CoNLL. Lower refuses more real tables."""
_PUNCTUATION_TOKEN = re.compile(r"(?:\d+\s)?[^\w\s#]\s")


def refuse_token_lines(file: StoredFile, lines: Sequence[str]) -> None:
    """Raise if `lines` look like CoNLL: a token per line, and a blank line after each sentence.

    Splitting such a file by line would scatter each sentence.
    """
    runs = [list(run) for is_blank, run in groupby(lines, str.isspace) if not is_blank]
    tokens = [line for run in runs for line in run if not line.startswith("# ")]
    if len(runs) < _FEWEST_SENTENCES or len(tokens) < 3 * len(runs):
        return
    width, n_as_wide = Counter(len(line.split()) for line in tokens).most_common(1)[0]
    has_punctuation = sum(map(bool, map(_PUNCTUATION_TOKEN.match, tokens))) > len(tokens) / 50
    has_words = sum(line[0].isalpha() for line in tokens) > len(tokens) / 2
    is_headless = file.options.names is not None
    if (
        width > 1
        and n_as_wide > 0.9 * len(tokens)
        and (has_punctuation or (is_headless and has_words))
    ):
        raise file.refusal(
            "there seems to be a token on each line and a blank line after each sentence, as in "
            "CoNLL files. Save a sentence a row, with its tokens and tags as lists, in JSONL. "
            "If each line is a sample of its own, remove the blank lines."
        )


def refuse_spaced_cells(file: StoredFile, lines: Sequence[str]) -> None:
    """Raise if cells seem space-separated. That is never assumed, as tags have spaces too."""
    options, filled = file.options, [line.strip() for line in lines if line.strip()]
    if options.sep or options.header == 0 or len(filled) < 3 or holds_separator(filled[0]):
        return
    spaced = Dialect(" ", options.quotechar, options.escapechar, is_padded=True)
    widths = {len(row) for row in [*spaced.rows(filled), *filter(None, [options.names])]}
    if len(widths) == 1 and widths != {1}:
        raise file.refusal(
            "the cells seem to be separated by spaces. Say so with --set \"load_args.sep=' '\". "
            "If there is only one column, use --set \"load_args.sep=','\"."
        )
