"""Searches a sample of a table's rows for ids of entities, such as patients or users."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.entities import choosing
from evensplit.columns.entities.choosing import ENOUGH, Candidate, may_name_entities
from evensplit.columns.entities.parts import candidate_parts
from evensplit.columns.entities.sampling import sample_column
from evensplit.columns.entities.signs import Sample, Sampled, Signs
from evensplit.columns.inference.id_columns import HEAD, is_named_like_id, names_kind
from evensplit.model.buffers import TEXT, matches
from evensplit.model.entities import Entity

_MOST_COUNTERS = _MOST_IDS_WITH_PARTS = 3
"""How many columns are tested as restarting ids, and searched for parts. More is slower."""


class Roles(NamedTuple):
    """The column roles that guide the search for ids: which may be groups, are labels, and so on.

    The collections hold column names.
    """

    free: Collection[str]
    """The columns that may become groups. The others serve only as evidence."""
    labels: Collection[str]
    key: str | None
    named: Collection[str]
    """The columns already taken as groups, because their names or values look like ids."""
    few: Collection[str]
    """The columns that are named like ids, but have so few values that they may be categories."""
    serial: Collection[str]
    """Columns with a name like `id` whose numbering restarts in each file or batch."""
    earlier: Collection[str]
    """The entities of the previous run, which take priority."""
    has_content: bool
    """Whether the table also has free text, lists or images for a model to learn from."""


def search(
    cells: Mapping[str, pa.Array], roles: Roles, rows: NDArray, contents: NDArray
) -> list[Entity]:
    """Find the columns, or parts of columns, that identify entities such as patients.

    Each result's `use` says whether to group rows by it: some are only reported. `rows` are the
    sampled rows' positions, `cells` their values by column, and `contents` their hashes.
    """
    columns = [sample_column(name, own) for name, own in cells.items()]
    columns = [it for it in columns if it.n_values > 1]
    labels = [it for it in columns if it.name in roles.labels]
    witnesses = [it for it in columns if it.n_pairs or it.kind in ("number", "time")]
    sample = Sample(witnesses, rows, contents)
    free = [it for it in columns if it.name in roles.free and not _is_label_again(it, labels)]
    candidates = [
        Candidate(it, _own_signs(sample, it, roles), _prior(it, roles))
        for it in free
        if may_name_entities(it)
    ]
    candidates = [
        it
        for it in candidates
        if it.column.name not in roles.serial
        or {*it.signs.constant, *it.signs.alike}.difference(roles.labels)
    ]
    if not roles.earlier and (ids := _log_ids(candidates, witnesses, roles)):
        return [it.entity("input") for it in ids]
    candidates, replaced = _with_restarting_ids(sample, candidates, free, roles)
    with_parts = [it for it in columns if it.name == roles.key] + [
        it for it in free if it.kind == "text" and it.agreement < 0.02
    ]
    for column in with_parts[:_MOST_IDS_WITH_PARTS]:
        if cells[column.name].type == TEXT and column.kind == "text":
            candidates += candidate_parts(sample, column, cells[column.name], labels)
    entities = list(choosing.choose(sample, candidates, roles.named, roles.earlier))
    if not (roles.named or roles.earlier or any(it.use == "kept" for it in entities)):
        entities = _second_look(sample, candidates, free, cells, roles)
    return [*_few_ids(free, roles), *entities, *replaced]


def _second_look(
    sample: Sample,
    candidates: Sequence[Candidate],
    free: Sequence[Sampled],
    cells: Mapping[str, pa.Array],
    roles: Roles,
) -> list[Entity]:
    """Look for id columns with looser rules, after the first pass found none to group the rows by.

    Among the `free` columns (those that may become groups), it also tries non-integer ones and
    those with few distinct values. Returns the ids found, marked as groups or as only likely.
    """
    measured = {it.column: it for it in candidates}
    tried = [
        measured.get(it) or Candidate(it, _own_signs(sample, it, roles), _prior(it, roles))
        for it in free
        if it.kind != "time"
        and it.name not in roles.serial
        and choosing.has_repeated_values(it, choosing.FEWEST_LIKELY)
        and not (it.kind == "number" and _is_attribute(it, sample))
    ]
    decimals = [it for it in tried if it.column.kind == "number" and choosing.is_decimal_id(it)]
    entities = list(choosing.choose(sample, [*candidates, *decimals], (), ()))
    if any(it.use == "kept" for it in entities):
        return entities
    for it in sorted(tried, key=Candidate.rank):
        if it.points >= ENOUGH and (it.column.kind != "number" or it.signs.runs > 0.95):
            entities.append(it.entity("likely"))
        elif _are_codes(cells[it.column.name]) and (found := choosing.numbered_blocks(sample, it)):
            entities.append(found)
    return entities


def _is_attribute(fractions: Sampled, sample: Sample) -> bool:
    """Whether another column determines this non-integer one, as a year does an interest rate."""
    return any(
        it.kind != "number" and 2 * it.n_pairs > fractions.n_pairs and it.lies_within(fractions)
        for it in sample.columns
    )


def _are_codes(cells: pa.Array) -> bool:
    """Whether the values are numbers, alone or after a prefix as in `R1`, and not words."""
    return cells.type != TEXT or bool(matches(cells.drop_null()[:HEAD], r"^\D*\d+$").all())


def _own_signs(sample: Sample, column: Sampled, roles: Roles) -> Signs:
    """Measure the evidence that a column identifies entities, such as patients.

    A visit number forms a unique key with the patient column, but that is evidence for the patients
    only. So the key is not counted if `column` seems to be only such a step number.
    """
    signs = sample.signs(column)
    if (partner := signs.partner) is None:
        return signs._replace(partner=sample.partner_within_class(column, signs.alike))
    has_own = signs.constant or signs.alike or signs.runs > 0.7
    if has_own or not 2 < partner.n_values < choosing.FEWEST_VALUES:
        return signs
    theirs = sample.signs(partner)
    is_step = partner.name in roles.named or theirs.constant or theirs.alike or theirs.runs > 0.95
    return signs._replace(partner=None) if is_step and partner.kind != "time" else signs


def _prior(column: Sampled, roles: Roles) -> int:
    name = column.name
    is_decimal_id = column.kind == "number" and is_named_like_id(name)
    if name in roles.named or name in roles.few or name in roles.serial or is_decimal_id:
        return ENOUGH - 1
    return -1 if names_kind(name) else 0


def _is_label_again(column: Sampled, labels: Sequence[Sampled]) -> bool:
    """Whether the column only restates a label, such as a class's number beside its name."""
    return any(
        it.kind == "text" and it.n_values == column.n_values and it.lies_within(column)
        for it in labels
    )


def _log_ids(
    candidates: Sequence[Candidate], columns: Sequence[Sampled], roles: Roles
) -> Sequence[Candidate]:
    """The user and item columns, if the table is an interaction log with hardly any features."""
    kinds = [it.kind for it in columns if it.name not in roles.labels and it.kind != "time"]
    if roles.has_content or len(kinds) > 3 or "number" in kinds:
        return ()
    return choosing.crossed_ids(candidates, roles.named)


def _with_restarting_ids(
    sample: Sample, candidates: list[Candidate], free: Sequence[Sampled], roles: Roles
) -> tuple[list[Candidate], list[Entity]]:
    """Replace a candidate id that restarts, as patient 1 does in each centre, with (centre, id).

    Both columns are sought among `free`. Returns the updated candidates, and a list that holds the
    replaced id, if any.
    """
    if any(it.is_keyed and it.is_alike for it in candidates):
        return candidates, []
    measured = {it.column: it for it in candidates}
    counters = [
        it
        for it in free
        if it.kind not in ("time", "number")
        and it.n_pairs
        and it.name not in roles.earlier
        and not (it in measured and (measured[it].signs.constant or measured[it].is_keyed))
        and (_prior(it, roles) > 0 or (it.kind == "counter" and it.n_values > 4 and it.is_even))
    ]
    counters.sort(key=lambda it: (-_prior(it, roles), -it.n_values, it.name))
    for counter in counters[:_MOST_COUNTERS]:
        places = [it for it in free if it is not counter and it.kind not in ("number", "time")]
        if pair := choosing.restarting_id(sample, counter, places):
            others = [it for it in candidates if it.column is not counter]
            return [pair, *others], [Entity((counter.name,), None, "position")]
    return candidates, []


def _few_ids(free: Sequence[Sampled], roles: Roles) -> Iterator[Entity]:
    for column in free:
        is_named = column.name in roles.few and is_named_like_id(column.name)
        if is_named and choosing.FEWEST_LIKELY <= column.n_values < choosing.FEWEST_VALUES:
            yield Entity((column.name,), None, "likely", "named like an id")
