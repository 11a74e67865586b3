"""Finds the part of an id or a path that may name an entity, such as `S01` in `phon_S01_4`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.columns.entities.choosing import ENOUGH, Candidate, may_name_entities
from evensplit.columns.entities.sampling import sample_texts
from evensplit.columns.entities.signs import Sample, Sampled
from evensplit.columns.inference.id_columns import HEAD, are_addresses
from evensplit.inputs.samples.paths import subset_named
from evensplit.model.buffers import any_holds, matches

_MOST_FOLDERS, _MOST_WORDS = 3, 4
"""How many folders of a path, and words of a name, are tried as an id. More is slower."""
_FEWEST_NAMED, _FEWEST_KEPT = 3, 5
"""The distinct values that a part needs to be mentioned, and to be a group. Left/right has two."""
_MOST_CLASSES = 20
"""In a table without labels, a part with at most this many values may be the class."""


def candidate_parts(
    sample: Sample, column: Sampled, texts: pa.Array, labels: Sequence[Sampled]
) -> list[Candidate]:
    """Find the parts of a column's text, such as a folder name, that may be ids to group by.

    If every part has too few distinct values to qualify, the one whose rows are most alike in other
    columns (a speaker, say) may be scored high enough anyway. Without `labels`, that is done only
    if there is a second part, which could be the class.
    """
    parts = list(_measure_parts(sample, column, texts, labels))
    few = [it for it in parts if it.are_few and it.is_alike and it.column.n_values >= _FEWEST_KEPT]
    if not few or not all(it.are_few for it in parts) or not (labels or len(parts) > 1):
        return parts
    best = max(few, key=lambda it: it.signs.likeness[it.signs.likeness < 1].max(initial=0))
    return [replace(it, are_few=False, prior=ENOUGH) if it is best else it for it in parts]


def _measure_parts(
    sample: Sample, column: Sampled, texts: pa.Array, labels: Sequence[Sampled]
) -> Iterator[Candidate]:
    """Yield each folder or word of the texts that may be an id, with its evidence, left to right.

    Parts that are constant, follow the labels or name a subset are skipped. It stops at the first
    part with enough values to be an id. Files are usually named after their source, so in a file
    name that part usually needs no further evidence.
    """
    head = texts.drop_null()[:HEAD]
    are_files = are_addresses(head) and not any_holds(head, "://")
    prior = ENOUGH if are_files else 1
    for pattern in _patterns(head, are_files):
        cells = pc.struct_field(
            pc.extract_regex(texts, re.sub(r"\((?!\?)", "(?P<part>", pattern)), 0
        )
        part = sample_texts(f"{column.name}={pattern}", cells, (column.name,), pattern)
        is_class = any(it.kind != "number" and it.n_pairs and it.lies_within(part) for it in labels)
        if part.n_values < _FEWEST_NAMED or is_class or 2 * cells.null_count > len(cells):
            continue
        distinct = cells.unique().drop_null()
        if part.agreement < 0.1 and not may_name_entities(part):
            prior = min(prior, ENOUGH - 1)  # It hardly repeats, so later parts need evidence.
            continue
        if any(map(subset_named, distinct[:HEAD].to_pylist())):
            continue
        may_be_class = are_files and not labels and part.n_values <= _MOST_CLASSES
        are_few = may_be_class or not may_name_entities(part)
        is_column = any(_are_one(it, part) for it in sample.columns)
        if not are_few or (prior >= ENOUGH - 1 and not is_column):
            signs = sample.signs(part)._replace(runs=0)
            yield Candidate(part, signs, prior, are_few, pc.min(distinct).as_py())
        if not are_few:
            return
        prior = ENOUGH - 1 if may_be_class else 1


def _are_one(column: Sampled, part: Sampled) -> bool:
    return column.n_values == part.n_values and column.lies_within(part)


def _patterns(head: pa.Array, are_files: bool) -> Iterator[str]:
    """Yield regexes that each capture one folder or word of texts like the examples in `head`.

    Folders are captured only if the texts are file paths (`are_files`). The last word is captured
    only if it is all letters.
    """
    if not are_files and matches(head, r"[\s@]").any():
        return
    slash = next((it for it in "/\\" if are_files and any_holds(head, it)), "")
    slash = re.escape(slash)
    for depth in reversed(range(_MOST_FOLDERS if slash else 0)):
        yield f"([^{slash}]+){f'{slash}[^{slash}]+' * (depth + 1)}$"
    marks = "".join(it for it in ("_ -" if are_files else "_/:.-") if any_holds(head, it))
    if not marks:
        return
    word, mark = (
        f"[^{slash}{marks}]+",
        marks if marks in "_ -/:" and len(marks) == 1 else f"[{marks}]",
    )
    start, end = (f"(?:^|{slash})", f"[^{slash}]*$") if slash else ("^", "")
    for position in range(_MOST_WORDS):
        yield f"{start}{(word + mark) * position}({word}){mark}{end}"
    yield rf"{mark}(\pL+)(?:\.\w+)?$"
