"""Separates the fixed (ready-made) subsets from the input, and finds rows that leak into them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evensplit.division.by_place import rows_near_fixed
from evensplit.division.pins import Pins
from evensplit.division.reasons import Reason
from evensplit.division.set_aside import SetAside, rows_left
from evensplit.errors import InputError
from evensplit.links.fixed_links import NONE, ties
from evensplit.links.link_sets import Links, LinkSet
from evensplit.model.compact import CompactTable
from evensplit.options.split import SplitOptions

_KEY = "key"
_REASONS = {
    _KEY: Reason.KEY_IN_FIXED,
    "group": Reason.GROUP_IN_FIXED,
    "identical_rows": Reason.COPY_IN_FIXED,
    "near_copy": Reason.NEAR_COPY_IN_FIXED,
}


@dataclass(frozen=True)
class Fixed:
    """A table separated into the input rows to split and the rows of ready-made (fixed) subsets.

    A benchmark's test set is such a subset. The input rows come first.
    """

    names: Sequence[str]
    subsets: NDArray[np.int16]
    """For each fixed row, the index of its subset in `names`."""
    table: CompactTable
    """The input rows only. `links` also covers only those."""
    links: Links
    set_aside: Sequence[SetAside]
    """The input rows that would leak into a fixed subset."""

    @classmethod
    def of(cls, table: CompactTable, links: Links, names: Sequence[str]) -> "Fixed":
        subsets = _fixed_subsets(table, names)
        if not names:
            return cls(names, subsets, table, links, ())
        n_input = table.n_rows - len(subsets)
        set_aside = list(_tied_rows(table, links, np.array(names, dtype=object)[subsets]))
        if sum(len(some.rows) for some in set_aside) == n_input:
            reasons = ", or ".join(some.reason for some in set_aside)
            fault = f"Every row of the input {reasons}" if n_input else "The input has no rows"
            raise InputError(
                f"{fault}, so none is left to divide. Check fixed (--fixed), and the key and "
                "groups, whose values must mean the same in both."
            )
        is_input = np.arange(table.n_rows) < n_input
        return cls(names, subsets, table.take(is_input), links.take(is_input), set_aside)

    @property
    def is_clean(self) -> NDArray[np.bool_]:
        """Mask the input rows that leak into no ready-made subset, such as a given test set."""
        return rows_left(self.set_aside, self.table.n_rows)

    def cleaned(self) -> tuple[CompactTable, Links]:
        """Return the input's table and links, without rows that leak into a ready-made subset."""
        is_clean = self.is_clean
        return self.table.take(is_clean), self.links.take(is_clean)

    def added_to(self, pins: Pins) -> Pins:
        """Return `pins`, also leaving out the rows that would leak into a ready-made subset.

        `pins` has the decisions made before splitting. This overrides any subset, or other reason
        to be left out, that it gives those rows.
        """
        if not self.set_aside:
            return pins
        is_clean = self.is_clean
        others = [_only(some, is_clean[some.rows]) for some in pins.set_aside]
        return replace(pins, set_aside=[*self.set_aside, *(it for it in others if len(it.rows))])

    def after(self, assignment: NDArray, n_subsets: int) -> NDArray:
        """Extend `assignment`, a subset number per input row, to the rows of ready-made subsets.

        Those subsets, such as a given test set, are numbered from `n_subsets`.
        """
        return np.concatenate([assignment, self.subsets + n_subsets]) if self.names else assignment

    def padded(self, of_input: NDArray[np.bool_], value: bool) -> NDArray[np.bool_]:
        return (
            np.pad(of_input, (0, len(self.subsets)), constant_values=value)
            if self.names
            else of_input
        )

    def whole_plan(self, plan: SplitOptions, n_divided: int) -> SplitOptions:
        counts = np.bincount(self.subsets, minlength=len(self.names)).tolist()
        return plan.including_fixed(n_divided, dict(zip(self.names, counts, strict=True)))


def _fixed_subsets(table: CompactTable, names: Sequence[str]) -> NDArray[np.int16]:
    pieces = [(file.subset, table.partitions[name]) for name, file in table.fixed.items()]
    if odd := sorted({subset for subset, rows in pieces if rows} ^ set(names)):
        raise InputError(
            f"The fixed subset {odd[0]!r} has no rows. Check fixed (--fixed)."
            if odd[0] in names
            else f"The input was read with the fixed subset {odd[0]!r}. Give it here too (--fixed)."
        )
    places = np.array([names.index(subset) for subset, _ in pieces], dtype=np.int16)
    return places.repeat([rows for _, rows in pieces])


def _tied_rows(table: CompactTable, links: Links, homes: NDArray) -> Iterator[SetAside]:
    """Yield, by reason, the input rows that are linked to or near a row of a ready-made subset.

    Each row comes under the first reason that applies. The ready-made rows are last in `table`, and
    `homes` has each one's subset name.
    """
    n_input = table.n_rows - len(homes)
    keys = [] if table.equal_keys is None else [LinkSet(_KEY, "", table.equal_keys)]
    found = list(ties(replace(links, sets=[*keys, *links.sets]), n_input, table.n_rows))
    is_clean = np.ones(n_input, dtype=bool)
    for reason in [*_REASONS.values(), Reason.LINKED_TO_FIXED]:
        own = [it for one, it in found if it is not None and _reason(one) == reason]
        partners = np.max(own, axis=0) if own else np.full(n_input, NONE)
        if len(rows := np.flatnonzero(is_clean & (partners != NONE))):
            is_clean[rows] = False
            yield SetAside(reason, rows, homes[partners[rows] - n_input].tolist())
    yield from rows_near_fixed(table, is_clean)


def _reason(one: LinkSet) -> Reason:
    return _REASONS.get(one.kind, Reason.LINKED_TO_FIXED)


def _only(some: SetAside, is_kept: NDArray[np.bool_]) -> SetAside:
    subsets = np.array(some.subsets, dtype=object)[is_kept].tolist()
    return replace(some, rows=some.rows[is_kept], subsets=subsets)
