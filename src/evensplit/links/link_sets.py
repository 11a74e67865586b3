"""The data types for links between rows: each row holds ids, and rows that share one are linked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.model.agreement import are_divided
from evensplit.model.compact import CompactTable
from evensplit.model.union_find import link_rows


@dataclass(frozen=True)
class LinkSet:
    """The links of one kind in one column: rows that hold the same id are linked.

    An entry is one row holding one id. A pair of similar rows is an id that only those two hold.

    Examples:
        Rows 0 and 2 have the same patient, and row 3 has none:

        >>> links = LinkSet("group", "patient", np.array([0, 1, 0, -1], dtype=np.int32))
        >>> links.is_divided_by(np.array([0, 0, 1, 1]))
        True
    """

    kind: str
    column: str
    """Where the ids come from, such as `patient` or `a+b`. Empty for whole rows."""
    codes: NDArray[np.int32]
    """The id number in each entry (one row holding one id), or -1 for none."""
    rows: NDArray[np.int32] | None = None
    """Per entry: the row that holds the id. None when each row has one entry, in order."""
    ids: pa.Array | None = None
    """Each id's text, by which later runs recognise it. None if ids are valid only in this run."""
    similarity: NDArray[np.float32] | None = None
    """For each id, how similar its rows are. None if rows are linked only by being equal.

    If not all links can be enforced, the least similar are dropped first.
    """
    is_named: bool = True
    """True if the user asked for these links, and False if they were detected."""
    is_binding: bool = True
    """True if the split keeps these rows together, and False if they are only audited."""
    note: str = ""
    """A sentence on why these detected links are not enforced. Empty if they were not dropped."""
    subject: str = ""
    """What was compared, for the report, if the check was partial: "equal files in 'image'"."""
    exempt: str = ""
    """The rows that were left out of the search, as in "40 rows whose 'reply' is short"."""

    def per_entry(self, per_row: NDArray) -> NDArray:
        return per_row if self.rows is None else per_row[self.rows]

    def holders(self) -> NDArray[np.int32]:
        """Return, for each entry of `codes`, the number of the table row that it belongs to."""
        return np.arange(len(self.codes), dtype=np.int32) if self.rows is None else self.rows

    @property
    def n_ids(self) -> int:
        return int(self.codes.max(initial=-1)) + 1 if self.ids is None else len(self.ids)

    def only(self, is_kept: NDArray[np.bool_]) -> "LinkSet":
        """Return a copy with `codes` set to -1 (no id) wherever `is_kept` is False."""
        return replace(self, codes=np.where(is_kept, self.codes, -1))

    def is_divided_by(self, assignment: NDArray) -> bool:
        has_id = self.codes >= 0
        return bool(are_divided(self.codes[has_id], self.per_entry(assignment)[has_id]).any())

    def take(self, is_kept: NDArray[np.bool_]) -> "LinkSet":
        entries = self.per_entry(is_kept)
        places = None if self.rows is None else np.cumsum(is_kept, dtype=np.int32) - 1
        rows = None if places is None else self.per_entry(places)[entries]
        return replace(self, codes=self.codes[entries], rows=rows)


@dataclass(frozen=True)
class Links:
    """All the links between a table's rows, and the connected sets of rows that they form."""

    sets: Sequence[LinkSet]
    units: NDArray[np.int32] | None
    """Each row's connected component under the enforced links.

    None if no rows are linked, unless the user named a link set that is enforced and has entries.
    """

    @classmethod
    def of(cls, sets: Sequence[LinkSet], n_rows: int) -> "Links":
        binding = [one for one in sets if one.is_binding and len(one.codes)]
        if not binding:
            return cls(sets, None)
        units = link_rows([one.codes for one in binding], n_rows, [one.rows for one in binding])
        joins_none = units[-1] == n_rows - 1 and not any(one.is_named for one in binding)
        return cls(sets, None if joins_none else units)

    def take(self, is_kept: NDArray[np.bool_]) -> "Links":
        """Restrict the links to the rows marked `is_kept`, and recompute which are connected."""
        if is_kept.all():
            return self
        return Links.of([one.take(is_kept) for one in self.sets], int(is_kept.sum()))

    def yielding_to(self, subsets: NDArray | None) -> "Links":
        """Return the links without the detected ones in any connected group that `subsets` divides.

        Links that the user named are kept. A split that was made before the detected links were
        found can then continue. `subsets` has each row's subset number, negative if it has none
        yet.
        """
        if subsets is None or self.units is None:
            return self
        is_divided = are_divided(self.units[subsets >= 0], subsets[subsets >= 0])
        if not is_divided.any():
            return self
        is_kept = ~np.isin(self.units, np.flatnonzero(is_divided))
        sets = [one if one.is_named else one.only(one.per_entry(is_kept)) for one in self.sets]
        return Links.of(sets, len(self.units))

    def join(self, table: CompactTable) -> CompactTable:
        """Return a copy of the table with each row's group of linked rows in `variables.units`.

        The splitting and the statistics read the groups from there.
        """
        return replace(table, variables=replace(table.variables, units=self.units))
