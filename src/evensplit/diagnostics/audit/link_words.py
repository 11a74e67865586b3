"""Writes the verdict's sentences on which leaks were checked for, and which were not."""

from collections.abc import Iterator, Sequence

from numpy.typing import NDArray

from evensplit.columns.parsing.messages import question_name
from evensplit.errors import quoted, some_of
from evensplit.links.kinds import link_kinds, link_words
from evensplit.links.link_sets import LinkSet
from evensplit.model.compact import CompactTable
from evensplit.model.entities import options_that_keep

_MOST_NAMED, _MOST_LIKELY = 6, 2
"""The most checked columns and likely groups that the verdict names. More crowds the summary."""
_BEYOND_COPIES = {
    "image": "other photos of one object or scene",
    "recording": "edited copies of the recordings",
}


def subject_of(one: LinkSet) -> str:
    return one.subject or link_words()[one.kind].subject.format(column=quoted(one.column))


def clean_sentence(sets: Sequence[LinkSet], leaking: Sequence[LinkSet]) -> str:
    """Write the sentence "No leak in ...", which lists what was checked and found clean.

    It is empty if nothing was. A leak across columns, as in `q1+q2`, counts against each column.
    """
    columns = {(one.kind, name) for one in leaking for name in one.column.split("+")}
    columns |= {(kind, question_name(name)) for kind, name in columns}
    faulty = {subject_of(one) for one in sets if (one.kind, one.column) in columns}
    faulty.update(map(subject_of, leaking))
    subjects = [
        subject for subject in dict.fromkeys(map(subject_of, sets)) if subject not in faulty
    ]
    if len(subjects) > _MOST_NAMED:
        subjects[_MOST_NAMED - 1 :] = [f"{len(subjects) - _MOST_NAMED + 1} more columns"]
    return f"No leak in {_listed(subjects, 'or')}." if subjects else ""


def unchecked_sentence(table: CompactTable, sets: Sequence[LinkSet], is_own: bool) -> str:
    subjects = [*_likely_groups(table, is_own), *_unchecked(table, sets)]
    return f"Not checked: {'; '.join(subjects)}." if subjects else ""


def _likely_groups(table: CompactTable, is_own: bool) -> Iterator[str]:
    """Yield a phrase for each of a few suspected groupings (such as a patient id) that went unused.

    It gives the command-line options that would keep those groups whole. They repeat the groupings
    already detected, since naming any turns detection off. `is_own` means that evensplit made the
    split, and adds `--fresh`.
    """
    entities = () if table.timeline else table.schema.entities
    kept = [it for it in entities if it.use == "kept"]
    for entity in [it for it in entities if it.use == "likely"][:_MOST_LIKELY]:
        options = options_that_keep([*kept, entity]) + " --fresh" * is_own
        yield f"{entity.title}, a likely group ({entity.evidence}; to keep it, {options})"


def _unchecked(table: CompactTable, sets: Sequence[LinkSet]) -> Iterator[str]:
    kinds = {one.kind for one in sets}
    if "group" not in kinds and not table.input_ids:
        yield f"groups (none named{'' if table.timeline else ' or found'})"
    if table.repeats_by_chance:
        yield "identical rows (there are some, which chance may explain)"
    if apart := {it.subset: it for it in table.schema.other_columns if not it.compares_rows}:
        yield f"identical rows in {some_of(list(apart), 3)}, whose columns differ"
    yield from dict.fromkeys(one.exempt for one in sets if one.exempt)
    covered = {name for one in sets for name in (one.column, *one.column.split("+"))}
    for kind in link_kinds():
        unchecked = kind.unchecked(table)
        covered |= unchecked.keys()
        yield from unchecked.values()
    if table.row_unit in _BEYOND_COPIES:
        yield _BEYOND_COPIES[table.row_unit]
    others = [role for role in table.schema.columns if role.name not in covered]
    if texts := [role.name for role in others if role.kind in ("text", "nested")]:
        yield f"copies of {some_of(texts, 3)}"
    if ignored := [role.name for role in others if role.kind == "ignored"]:
        yield f"the ignored {some_of(ignored, 3)}"


def _listed(words: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def name_rows(table: CompactTable, rows: NDArray) -> list[str]:
    """Name each row for a message: by its key, or else by row number and, if several, its file."""
    if table.keys is not None:
        return table.keys.take(rows).to_pylist()
    if len(table.partitions) < 2:
        return [f"row {number}" for number in table.locate(rows)[1].tolist()]
    shown = {name: f"{file.subset}/{file.name}" for name, file in table.fixed.items()}
    places = zip(*table.locate(rows), strict=True)
    return [f"{shown.get(name, name)}, row {number}" for name, number in places]
