"""`split`, which divides a DataFrame into subsets, and `Split`, its result."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, SupportsFloat

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.api.checked import checked
from evensplit.api.frame_tables import compact_frame
from evensplit.api.keywords import GIVEN, Columns, column_options, fixed_frames
from evensplit.api.per_row import by_position
from evensplit.api.receipts import Receipt, checksum_of
from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.division.by_time import named_for_cuts
from evensplit.division.dividing import Division, divide
from evensplit.division.fixed import Fixed
from evensplit.division.pins import pin_given
from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.gaps import Gap
from evensplit.engine.units import FREE, count_rows
from evensplit.errors import InputError, some_of, suggestion
from evensplit.inputs.frame_types import (
    Frame,
    as_pandas,
    column_names,
    snapshot,
    take_rows,
    with_texts,
)
from evensplit.links.finding import find_links
from evensplit.model.compact import ColumnRole, CompactTable
from evensplit.model.entities import Entity
from evensplit.model.places import PlaceRule
from evensplit.options.split import SplitOptions

_DEFAULTS = SplitOptions.model_fields
_GAPS_SHOWN = 5
"""How many missed targets a printed `Split` lists. More makes the sizes harder to spot."""
_LABELS_SHOWN = 20
"""How many labels a notebook shows. More makes a longer cell."""


@dataclass(frozen=True, repr=False, eq=False)
class Split(Mapping[str, Frame]):
    """The result of `split`: a mapping from subset name to that subset's rows.

    Each subset keeps the table's type, columns, index and order of rows.

    Examples:
        >>> import pandas as pd
        >>> subsets = split(pd.DataFrame({"label": ["cat"] * 90 + ["dog"] * 10}))
        >>> len(subsets["train"])
        80
        >>> subsets.label_counts["dev"].tolist()
        [9, 1]
    """

    table: Frame
    assignment: pd.Series
    """Each row's subset name, under the table's index. Missing where it is set aside."""
    sizes: dict[str, int]
    """Rows per subset."""
    label_counts: pd.DataFrame
    """The count of each label (rows) in each subset (columns)."""
    gaps: list[Gap]
    """The size and label targets that were missed, and whether each miss was unavoidable."""
    roles: Sequence[ColumnRole]
    """How each column was used: as the key, a label, a group or a feature, or not at all."""
    set_aside: Frame
    """The rows that are in no subset, with a `reason` column."""
    cuts: tuple[str, ...] = ()
    """For a split by time: when each subset after the first begins, in the form `cuts=` takes."""
    place: PlaceRule | None = None
    """For a split by place: its columns, and its `block` and `gap` in metres."""
    fixed: Mapping[str, Frame] = field(default_factory=dict)
    """The subsets passed as `fixed`. Their rows are not in `table` or `assignment`."""
    loose_links: Sequence[str] = ()
    """A sentence for each detected group or kind of copy that could not be kept wholly together."""
    found: Mapping[str, float] = field(default_factory=dict)
    """For each fixed subset, the share of its rows that have a copy or a quote in `table`."""
    entities: Sequence[Entity] = ()
    """The id columns that were detected, each with its evidence and how it was used."""

    def __getitem__(self, name: str) -> Frame:
        if name not in self.sizes:
            raise KeyError(f"No subset is named {name!r}. {suggestion(str(name), self.sizes)}")
        if name in self.fixed:
            return snapshot(self.fixed[name])
        return take_rows(self.table, np.flatnonzero(self.assignment == name))

    def __contains__(self, name: object) -> bool:
        return name in self.sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Split)
            and self.assignment.equals(other.assignment)
            and self.fixed.keys() == other.fixed.keys()
            and all(map(_are_equal, self._tables(), other._tables()))
        )

    def __repr__(self) -> str:
        return "\n  ".join([self._headline(), *self._remarks()])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(remark)}</li>" for remark in self._remarks())
        counts = self.label_counts.to_html(max_rows=_LABELS_SHOWN) if len(self.label_counts) else ""
        return f"<p><strong>{escape(self._headline())}</strong></p><ul>{items}</ul>{counts}"

    def _tables(self) -> list[Frame]:
        return [self.table, *(self.fixed[name] for name in sorted(self.fixed))]

    def _headline(self) -> str:
        sizes = ", ".join(
            f"{name} {size:,}{' (fixed)' * (name in self.fixed)}"
            for name, size in self.sizes.items()
        )
        return f"Split of {len(self.table):,} rows: {sizes}"

    def _remarks(self) -> list[str]:
        remarks = [
            f"{role}s: {some_of(names)}"
            for role in ("label", "group", "feature")
            if (names := [column.name for column in self.roles if column.role == role])
        ]
        uses = {
            "kept": "found as a group:",
            "likely": "divided, though likely a group:",
            "input": "left free, as a model's input:",
        }
        remarks += [
            f"{uses[it.use]} {it.title} ({it.evidence})" for it in self.entities if it.use in uses
        ]
        if self.cuts:
            remarks.append(f"cut in time at {some_of(self.cuts)}")
        if self.place:
            remarks.append(f"by {self.place}")
        reasons = as_pandas(self.set_aside).iloc[:, -1].value_counts().items()
        remarks += [f"{rows:,} set aside: each {reason}" for reason, rows in reasons]
        remarks += [f"{share:.1%} of {name} was found here" for name, share in self.found.items()]
        remarks += self.loose_links
        remarks += [gap.message for gap in self.gaps[:_GAPS_SHOWN]]
        if len(self.gaps) > _GAPS_SHOWN:
            remarks.append(f"{len(self.gaps) - _GAPS_SHOWN:,} more gaps are listed in .gaps.")
        if self.gaps or self.cuts or (self.place and self.place.gap):
            return remarks
        return [*remarks, "Every size and label count is on target."]


@checked
def split(
    table: Frame,
    fractions: Iterable[Any] | SupportsFloat | None = None,
    *,
    key: Hashable = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    pinned: Hashable | Iterable[Any] = None,
    fixed: Mapping[Any, Frame] | None = None,
    order: int | np.integer = _DEFAULTS["order"].default,
    method: str = _DEFAULTS["method"].default,
    seed: int | np.integer = _DEFAULTS["seed"].default,
    **options: Any,
) -> Split:
    """Split a table into train, dev and val, so that each subset looks like the whole.

    Labels are stratified, and groups and copies found in the data stay in one subset.

    Args:
        table: A pandas or Polars DataFrame, an Arrow table or a Hugging Face `Dataset`. It is not
            modified. A named index level whose values repeat counts as a column.
        fractions: A sequence, or a mapping from subset name to fraction. 80/10/10 by default.
            If one is "rest", whole numbers are numbers of rows.
        key: The column that identifies each row. With it, the order of the rows does not matter.
        labels: Column names or glob patterns. By default a column with a name such as `label`
            or `target`, or else the yes/no columns.
        groups: Rows that share a value in any of these columns stay together. By default they are
            detected from the data; `[]` for none.
        features: Balanced after the labels. By default every other usable column; `[]` for none.
        pinned: A column's name, or one value per row: the subset (by name or number) in which
            the row must stay, or else a missing value or -1.
        fixed: Tables by subset name, such as an official test set. They stay as they are, and
            the rows of `table` that would leak into them are set aside.
        order: 1 balances labels, and 2 pairs of labels too.
        method: `balanced`, `random`, or `iterative` (scikit-multilearn's).
        seed: The same data and seed give the same split.
        **options: Further fields of `SplitOptions`, such as `effort` and `train_fraction`, and
            of `ColumnOptions`, such as `kinds`, `time`, `cuts`, `place`, `block` and `gap`.

    Returns:
        A `Split`, which maps each subset's name to its rows.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"patient": [n // 2 for n in range(100)], "label": [0, 1] * 50})
        >>> subsets = split(table, labels="label", groups="patient")
        >>> subsets.sizes
        {'train': 80, 'dev': 10, 'val': 10}
        >>> set(subsets["train"]["patient"]) & set(subsets["val"]["patient"])
        set()
    """
    frame, given = as_pandas(table), fixed_frames(fixed)
    pinned = by_position("pinned", pinned, table)
    is_per_row = pd.api.types.is_list_like(pinned)
    if pinned is not None and not is_per_row:
        options["subset_column"] = pinned
    columns, rest = column_options(
        key=key, labels=labels, groups=groups, features=features, **options
    )
    settings = SplitOptions.of(
        fixed=dict.fromkeys(given, GIVEN),
        fractions=fractions,
        order=order,
        method=method,
        seed=seed,
        **rest,
    )
    settings = named_for_cuts(settings, columns.cuts)
    whole = compact_frame(frame, columns, fixed=given)
    own = Fixed.of(whole, links := find_links(whole, columns, settings), list(given))
    require_unique_keys(own.table)
    pins = _pins(pinned if is_per_row else own.table.given_subsets, settings.names)
    if pins is not None and len(pins) != len(frame):
        raise InputError(
            f"pinned needs one value for each of {len(frame):,} rows, not {len(pins):,}."
        )
    division = divide(
        own.table, own.links, settings, own.added_to(pin_given(own.links, pins, settings.names))
    )
    made = _as_split(table, whole, division, own)
    Receipt(
        checksum_of(whole, own.after(division.assignment, len(settings.names)), columns),
        settings.model_dump(mode="json"),
        had_pins=pins is not None,
        has_set_aside=bool(division.set_aside),
    ).attach_to(made.assignment)
    if not fixed:
        return made
    from evensplit.diagnostics.overlap import count_found_in_input  # Slow to import.

    found = {it.subset: it.share for it in count_found_in_input(whole, links)}
    return replace(made, fixed={str(name): snapshot(it) for name, it in fixed.items()}, found=found)


def _as_split(table: Frame, compact: CompactTable, division: Division, fixed: Fixed) -> Split:
    labels, timeline = compact.variables.labels, compact.timeline
    drawn, names = division.plan.names, [*division.plan.names, *fixed.names]
    subsets = fixed.after(division.assignment, len(drawn))
    counts = count_rows(labels.counts, subsets, len(names)).amounts
    sizes = np.bincount(subsets[subsets != SET_ASIDE], minlength=len(names))
    codes = pd.Categorical.from_codes(np.maximum(division.assignment, -1), pd.Index(drawn))
    index = table.index if isinstance(table, pd.DataFrame) else None
    assignment = pd.Series(codes, index, name="subset")
    return Split(
        table=snapshot(table),
        assignment=assignment,
        sizes=dict(zip(names, sizes.tolist(), strict=True)),
        label_counts=pd.DataFrame(counts, pd.Index(labels.names, name="label"), names),
        gaps=division.gaps,
        roles=compact.schema.columns,
        loose_links=[
            f"Not all rows linked by {repr(one.column) if one.column else 'being identical'} "
            f"stay together. {one.note}"
            for one in fixed.links.sets
            if one.note
        ],
        set_aside=_with_reasons(table, division),
        cuts=tuple(map(timeline.spell, division.cuts)) if timeline else (),
        place=compact.schema.place,
        entities=compact.schema.entities,
    )


def _with_reasons(table: Frame, division: Division) -> Frame:
    rows = np.flatnonzero(division.assignment == SET_ASIDE)
    reasons = np.empty(len(rows), dtype=object)
    for some in division.set_aside:
        reasons[rows.searchsorted(some.rows)] = some.reason
    listed, name = take_rows(table, rows), "reason"
    while name in column_names(table):
        name = f"set_aside_{name}"
    return with_texts(listed, name, reasons.tolist())


def _are_equal(first: Frame, second: Frame) -> bool:
    return type(first) is type(second) and as_pandas(first).equals(as_pandas(second))


def _pins(given: Any, names: Sequence[str]) -> NDArray | None:
    if given is None:
        return None
    if isinstance(given, Mapping | set) or getattr(given, "ndim", 1) != 1:
        raise InputError("pinned must be a column's name, or one subset per row.")
    codes, found = pd.factorize(pd.Series(given))
    meanings = {"": FREE, str(FREE): FREE} | {str(number): number for number in range(len(names))}
    meanings |= {name: number for number, name in enumerate(names)}
    texts = [f"{value:g}" if isinstance(value, float) else str(value).strip() for value in found]
    if strangers := [text for text in texts if text not in meanings]:
        hint = suggestion(strangers[0], names)
        raise InputError(f"Rows are pinned to {some_of(strangers)}, which is no subset. {hint}")
    return np.array([*(meanings[text] for text in texts), FREE])[codes]
