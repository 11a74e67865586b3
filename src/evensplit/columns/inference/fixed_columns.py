"""How the columns of fixed subsets may differ from the input's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from evensplit.columns.digest_notes import DigestNotes
from evensplit.errors import InputError, some_of
from evensplit.model.column_names import identities
from evensplit.model.fixed_subsets import FixedFiles

Sketches = dict[tuple[str, str], list[pa.Array]]


@dataclass(frozen=True)
class FixedColumns:
    """Each column is under its identity."""

    lacking: dict[str, str] = field(default_factory=dict)
    """The input's columns that a fixed subset lacks, each with that subset's name."""
    ignored: dict[str, str] = field(default_factory=dict)
    """The names of those that only a fixed subset has, and that the user ignores."""
    extra: set[str] = field(default_factory=set)
    """The others that only a fixed subset has. They are written, but never looked at."""

    @classmethod
    def of(
        cls, notes: Mapping[str, DigestNotes], files: FixedFiles, names: Mapping[str, str]
    ) -> "FixedColumns":
        found = cls()
        for partition, file in files.items():
            subset, note = file.subset, notes[partition]
            if note.names:
                own = dict(zip(identities(note.names), note.names, strict=True))
                found.lacking.update(dict.fromkeys(names.keys() - own.keys(), subset))
                found.ignored.update({it: own[it] for it in note.ignored if it not in names})
                found.extra.update(own.keys() - names.keys() - found.ignored.keys())
                if not names.keys() & own.keys():
                    own_names = [names[identity] for identity in sorted(names)]
                    require_compared(own_names, dict.fromkeys(own_names, subset))
        return found

    def of_shared_columns(self, sketches: Sketches) -> Sketches:
        return {(kind, of): it for (kind, of), it in sketches.items() if of not in self.extra}


def require_compared(columns: Sequence[str], lacking: Mapping[str, str]) -> None:
    """With none of the input's texts or images, a subset would seem to have no copy there.

    `lacking` gives the name of a fixed subset for each column that one lacks.
    """
    if columns and lacking.keys() >= set(columns):
        raise InputError(
            f"The fixed subset {lacking[columns[0]]!r} lacks {some_of(columns)}, so its copies in "
            "the input cannot be found. Give the columns the same names in both, or name those "
            "that do not matter under ignore (--ignore)."
        )
