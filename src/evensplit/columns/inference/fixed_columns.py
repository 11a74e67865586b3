"""How the columns of fixed subsets may differ from the input's."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import pyarrow as pa

from evensplit.columns.id_cells import IDS
from evensplit.columns.parsing.prose import join_prose
from evensplit.errors import InputError, some_of
from evensplit.model.column_names import identities
from evensplit.model.fixed_subsets import fixed_subset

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
    def of(cls, notes: Mapping[str, dict[str, Any]], names: Mapping[str, str]) -> "FixedColumns":
        found = cls()
        for partition, note in notes.items():
            if (subset := fixed_subset(partition)) and note["names"]:
                own = dict(zip(identities(note["names"]), note["names"], strict=True))
                found.lacking.update(dict.fromkeys(names.keys() - own.keys(), subset))
                found.ignored.update({it: own[it] for it in note["ignored"] if it not in names})
                found.extra.update(own.keys() - names.keys() - found.ignored.keys())
                if not names.keys() & own.keys():
                    found._refuse(sorted(names), names)
        return found

    def of_shared_columns(self, sketches: Sketches, names: Mapping[str, str]) -> Sketches:
        """With none of the input's texts or images, a subset would seem to have no copy there."""
        shared = {(kind, of): it for (kind, of), it in sketches.items() if of not in self.extra}
        in_doubt = {kind for kind, of in shared if of in self.lacking} - {IDS}
        linking = defaultdict(list)
        for (kind, of), pieces in shared.items():
            if kind in in_doubt and (kind != "text" or join_prose(pieces, names[of])):
                linking[kind].append(of)
        for columns in linking.values():
            if self.lacking.keys() >= set(columns):
                self._refuse(columns, names)
        return shared

    def _refuse(self, columns: list[str], names: Mapping[str, str]) -> NoReturn:
        raise InputError(
            f"The fixed subset {self.lacking[columns[0]]!r} lacks "
            f"{some_of([names[identity] for identity in columns])}, so its copies in the input "
            "cannot be found. Give the columns the same names in both, or name those that do not "
            "matter under ignore (--ignore)."
        )
