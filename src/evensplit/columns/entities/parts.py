"""The part of an id or a path that may name an entity, as `S01` does in `phon_S01_4`."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.columns.entities.choosing import ENOUGH, Candidate, may_name_entities
from evensplit.columns.entities.sampling import sample_texts
from evensplit.columns.entities.signs import Sample, Sampled
from evensplit.columns.inference.id_columns import HEAD, are_addresses
from evensplit.inputs.samples.paths import subset_named
from evensplit.model.buffers import any_holds, matches

_MOST_FOLDERS, _MOST_WORDS = 3, 4
_FEWEST_NAMED = 3
"""A part with fewer values, such as left and right, is passed over."""


def candidate_parts(
    sample: Sample, column: Sampled, texts: pa.Array, labels: Sequence[Sampled]
) -> Iterator[Candidate]:
    """From the left, past the parts that are constant, a class or a subset.

    Files are named after their source, so there the first such part needs no other sign.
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
        if may_name_entities(part):
            yield Candidate(part, sample.signs(part)._replace(runs=0), prior)
            return
        if part.agreement < 0.1:  # It hardly repeats, so what follows it is no source.
            prior = min(prior, ENOUGH - 1)
        elif not any(map(subset_named, cells.unique().drop_null()[:HEAD].to_pylist())):
            is_column = any(
                it.n_values == part.n_values and it.lies_within(part) for it in sample.columns
            )
            if prior >= ENOUGH - 1 and not is_column:
                yield Candidate(part, sample.signs(part)._replace(runs=0), prior, are_few=True)
            prior = 1


def _patterns(head: pa.Array, are_files: bool) -> Iterator[str]:
    """Each captures one folder or word. The last word is left out if it holds a digit: a count."""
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
