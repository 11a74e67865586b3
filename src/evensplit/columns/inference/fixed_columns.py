"""Handles fixed subsets whose columns differ from the input's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from evensplit.columns.digest_notes import DigestNotes
from evensplit.columns.id_cells import IDS
from evensplit.columns.parsing.hashing import add_column, hash_cells, hash_words
from evensplit.columns.reduction import COLUMN_PREFIX, HASHES
from evensplit.columns.sketch_columns import sketch_name
from evensplit.errors import InputError, some_of
from evensplit.inputs.text_numbers import plain_numbers
from evensplit.model.buffers import TEXT, plain
from evensplit.model.column_names import identities
from evensplit.model.fixed_subsets import OtherColumns


@dataclass(frozen=True)
class FixedColumns:
    """How the columns of user-supplied subsets, such as a test set, differ from the input's.

    The dicts map each column's normalised name to its original one.
    """

    others: list[OtherColumns] = field(default_factory=list)
    own: dict[str, str] = field(default_factory=dict)
    """The columns that only a fixed subset has."""
    ignored: dict[str, str] = field(default_factory=dict)
    """The columns that only a fixed subset has, and that the user ignores."""
    lacking: dict[str, str] = field(default_factory=dict)
    """The columns that a fixed subset lacks, which are left out when looking for identical rows."""

    @classmethod
    def of(
        cls, digests: dict[str, pa.Table], notes: Mapping[str, DigestNotes], names: dict[str, str]
    ) -> "FixedColumns":
        """Compare the columns of each user-supplied subset, such as a test set, with the input's.

        `names` maps the input's normalised column names to the originals. Where possible, a
        subset's extra columns are removed from the row hashes of its reduced tables in `digests`,
        so that its rows can match their copies.
        """
        found = cls()
        ignored = {it for note in notes.values() for it in note.ignored}
        with_gaps = {it for note in notes.values() for it in note.with_gaps}
        for partition, note in notes.items():
            if not (note.fixed and note.names):
                continue
            has = dict(zip(identities(note.names), note.names, strict=True))
            needed = names.keys() - ignored - (with_gaps if note.omits_gaps else set())
            own = {it: has[it] for it in has if it not in names and it not in ignored}
            lacking = {it: names[it] for it in names if it in needed and it not in has}
            found.ignored.update({it: has[it] for it in note.ignored if it not in names})
            found.own.update(own)
            is_alike = not own or len(has.keys() & names.keys()) > len(own) + len(lacking)
            alike = _without(digests[partition], own, note) if is_alike else None
            if alike is not None:
                digests[partition] = alike
                found.lacking.update(lacking)
            if own or lacking:
                differences = list(lacking.values()), list(own.values()), alike is not None
                found.others.append(OtherColumns(note.fixed.subset, *differences))
        return found


def _without(digest: pa.Table, columns: Collection[str], note: DigestNotes) -> pa.Table | None:
    """A copy of `digest`, one file's reduced table, whose row hashes no longer include `columns`.

    None if those columns' cells were not stored, since their hashes cannot then be subtracted.
    """
    hashes = np.zeros((len(digest), 2), dtype=np.uint64)
    for identity in columns:
        stored = {COLUMN_PREFIX + identity, sketch_name(IDS, identity)} & set(digest.column_names)
        # Nulls and bits stand for the columns that a long digest does not store in full.
        if not stored or (cells := plain(digest[min(stored)])).type in (pa.null(), pa.bool_()):
            return None
        numbers = plain_numbers(cells) if cells.type == TEXT else None
        add_column(hashes, identity, cells, numbers, note.has_semicolons)
    rest = hash_cells(hash_words(digest[HASHES]) - hashes)
    return digest.set_column(digest.column_names.index(HASHES), HASHES, rest)


def require_compared(
    other: OtherColumns, roles: Mapping[str, str], sketched: Mapping[str, Collection[str]]
) -> None:
    """Raise `InputError` if a user-supplied subset lacks the columns needed to check it for leaks.

    `other` says how its columns differ from the input's. `roles` maps the input's columns to their
    roles, and `sketched` maps each kind of near copy, such as `text`, to the columns searched for
    it.
    """
    lacking, texts = set(other.lacking), set(sketched.get("text", ()))
    for columns in sketched.values():
        of_input = [name for name in columns if name in roles]
        if of_input and lacking >= set(of_input) and set(other.own).isdisjoint(columns):
            raise _refusal(other, of_input)
    if other.own and texts & roles.keys():  # A different kind of table, compared by its texts.
        return
    if groups := [name for name in other.lacking if roles[name] == "group"]:
        raise InputError(f"groups: the subset {other.subset!r} has no column {groups[0]!r}.")
    if lacking >= roles.keys():
        raise _refusal(other, other.lacking)


def _refusal(other: OtherColumns, columns: Sequence[str]) -> InputError:
    return InputError(
        f"The subset {other.subset!r} lacks {some_of(columns)}, and has nothing to compare in "
        "their place, so its copies cannot be found. Give the columns the same names in both, or "
        "name those that do not matter under ignore (--ignore)."
    )
