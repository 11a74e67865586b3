"""Links, in the one form that every kind takes: rows hold ids, and a shared id links them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.model.compact import CompactTable
from evensplit.model.union_find import link_rows


@dataclass(frozen=True)
class LinkSet:
    """The links of one kind in one column. A pair of similar rows is an id that both hold."""

    kind: str
    column: str
    """Where the ids come from, such as `patient` or `a+b`. Empty for whole rows."""
    codes: NDArray[np.int32]
    """Per entry: the number of an id, or -1 for none."""
    rows: NDArray[np.int32] | None = None
    """Per entry: the row that holds the id. None when each row has one entry, in order."""
    ids: pa.Array | None = None
    """Per id: its text, under which the ledger remembers it. None if it means nothing later."""
    similarity: NDArray[np.float32] | None = None
    """Per id: how alike its rows are. None if they are equal."""
    is_named: bool = True
    """The user asked for these links. Otherwise they were found."""
    is_binding: bool = True
    """The split keeps these rows together. Otherwise they are only audited."""

    def per_entry(self, per_row: NDArray) -> NDArray:
        return per_row if self.rows is None else per_row[self.rows]

    def take(self, is_kept: NDArray[np.bool_]) -> "LinkSet":
        entries = self.per_entry(is_kept)
        places = None if self.rows is None else np.cumsum(is_kept, dtype=np.int32) - 1
        rows = None if places is None else self.per_entry(places)[entries]
        return replace(self, codes=self.codes[entries], rows=rows)


@dataclass(frozen=True)
class Links:
    sets: Sequence[LinkSet]
    units: NDArray[np.int32] | None
    """Rows that binding links join, directly or through others, share a number. None joins none."""

    @classmethod
    def of(cls, sets: Sequence[LinkSet], n_rows: int) -> "Links":
        binding = [one for one in sets if one.is_binding]
        codes, rows = [one.codes for one in binding], [one.rows for one in binding]
        return cls(sets, link_rows(codes, n_rows, rows) if binding else None)

    def take(self, is_kept: NDArray[np.bool_]) -> "Links":
        """The links among the kept rows. A row that is left out no longer joins others."""
        if is_kept.all():
            return self
        return Links.of([one.take(is_kept) for one in self.sets], int(is_kept.sum()))

    def join(self, table: CompactTable) -> CompactTable:
        """The table with these units, which is how the engine and the statistics see links."""
        return replace(table, variables=replace(table.variables, units=self.units))
