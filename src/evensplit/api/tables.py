"""`split`: a DataFrame in, its subsets out."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, SupportsFloat

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.api.checked import checked
from evensplit.api.keywords import Columns, column_options
from evensplit.api.per_row import by_position
from evensplit.columns.from_frames import compact_frame
from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.division.by_time import named_for_cuts
from evensplit.division.dividing import Division, divide
from evensplit.division.pins import Pins
from evensplit.division.set_aside import SET_ASIDE
from evensplit.engine.gaps import Gap, label_counts
from evensplit.engine.units import FREE
from evensplit.errors import InputError, some_of, suggestion
from evensplit.links.finding import find_links
from evensplit.model.compact import ColumnRole, CompactTable
from evensplit.options.split import SplitOptions

HAS_SET_ASIDE = "evensplit.has_set_aside"
"""In the `attrs` of an assignment, it tells `audit` that the missing names are meant."""

_DEFAULTS = SplitOptions.model_fields
_GAPS_SHOWN = 5
_LABELS_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Split(Mapping[str, pd.DataFrame]):
    """A table's subsets by name, each with the table's columns, index and order of rows."""

    table: pd.DataFrame
    assignment: pd.Series
    """Each row's subset name, under the table's index. Missing where it is set aside."""
    sizes: dict[str, int]
    """Rows per subset."""
    label_counts: pd.DataFrame
    """A row per label and a column per subset."""
    gaps: list[Gap]
    """The promises that this split does not keep, and whether any could."""
    roles: Sequence[ColumnRole]
    """What each column was taken for."""
    set_aside: pd.DataFrame
    """The rows that are in no subset, with a `reason` column."""
    cuts: tuple[str, ...] = ()
    """For a split by time: where each subset after the first begins, as the option takes them."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.sizes:
            raise KeyError(f"No subset is named {name!r}. {suggestion(str(name), self.sizes)}")
        return self.table.take(np.flatnonzero(self.assignment == name))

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
            and self.table.equals(other.table)
        )

    def __repr__(self) -> str:
        return "\n  ".join([self._headline(), *self._remarks()])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(remark)}</li>" for remark in self._remarks())
        counts = self.label_counts.to_html(max_rows=_LABELS_SHOWN) if len(self.label_counts) else ""
        return f"<p><strong>{escape(self._headline())}</strong></p><ul>{items}</ul>{counts}"

    def _headline(self) -> str:
        sizes = ", ".join(f"{name} {size:,}" for name, size in self.sizes.items())
        return f"Split of {len(self.table):,} rows: {sizes}"

    def _remarks(self) -> list[str]:
        remarks = [
            f"{role}s: {some_of(names)}"
            for role in ("label", "group", "feature")
            if (names := [column.name for column in self.roles if column.role == role])
        ]
        if self.cuts:
            remarks.append(f"cut in time at {some_of(self.cuts)}")
        reasons = self.set_aside.iloc[:, -1].value_counts().items()
        remarks += [f"{rows:,} set aside: each {reason}" for reason, rows in reasons]
        remarks += [gap.message for gap in self.gaps[:_GAPS_SHOWN]]
        if len(self.gaps) > _GAPS_SHOWN:
            remarks.append(f"{len(self.gaps) - _GAPS_SHOWN:,} more gaps are listed in .gaps.")
        if self.gaps or self.cuts:
            return remarks
        return [*remarks, "Every size and label count is on target."]


@checked
def split(
    table: pd.DataFrame,
    fractions: Iterable[Any] | SupportsFloat | None = None,
    *,
    key: Hashable = None,
    labels: Columns = None,
    groups: Columns = None,
    features: Columns = None,
    pinned: Hashable | Iterable[Any] = None,
    order: int | np.integer = _DEFAULTS["order"].default,
    method: str = _DEFAULTS["method"].default,
    seed: int | np.integer = _DEFAULTS["seed"].default,
    **options: Any,
) -> Split:
    """Divide a table's rows so that each subset looks like the whole.

    Args:
        table: It is left as it is, and its index plays no part.
        fractions: A sequence, or a mapping from subset name to fraction. 80/10/10 by default.
            Beside "rest", whole numbers count rows.
        key: The column that names each row. With it, the order of the rows does not matter.
        labels: Column names or glob patterns. By default a column with a name such as `label`
            or `target`, or else the flag columns.
        groups: Rows that share a value in any of these columns stay together.
        features: Balanced after the labels. By default every other usable column; `[]` for none.
        pinned: A column's name, or one value per row: the subset (by name or number) in which
            the row must stay, or else a missing value or -1.
        order: 1 balances labels, and 2 pairs of labels too.
        method: `balanced`, `random`, or `iterative` (scikit-multilearn's).
        seed: The same data and seed give the same split.
        **options: Further fields of `SplitOptions`, such as `effort` and `train_fraction`, and
            of `ColumnOptions`, such as `kinds`, or `time`, `cuts` and `gap` for a split by time.
    """
    pinned = by_position("pinned", pinned, table)
    is_per_row = pd.api.types.is_list_like(pinned)
    if pinned is not None and not is_per_row:
        options["subset_column"] = pinned
    columns, rest = column_options(
        key=key, labels=labels, groups=groups, features=features, **options
    )
    settings = SplitOptions.of(fractions=fractions, order=order, method=method, seed=seed, **rest)
    settings = named_for_cuts(settings, columns.cuts)
    compact = compact_frame(table, columns)
    require_unique_keys(compact)
    pins = _pins(pinned if is_per_row else compact.given_subsets, settings.names)
    division = divide(compact, find_links(compact, columns, settings), settings, Pins(pins))
    return _as_split(table, compact, division, list(settings.names))


def _as_split(
    table: pd.DataFrame, compact: CompactTable, division: Division, names: list[str]
) -> Split:
    labels, timeline = compact.variables.labels, compact.timeline
    # The rows that are set aside are counted as one more subset, which is then dropped.
    is_placed, n_subsets = division.assignment != SET_ASIDE, len(names)
    subsets = np.where(is_placed, division.assignment, n_subsets)
    counts = label_counts(labels.counts, subsets, n_subsets + 1)[:, :-1]
    codes = pd.Categorical.from_codes(np.where(is_placed, subsets, -1), pd.Index(names))
    assignment = pd.Series(codes, table.index, name="subset")
    if division.set_aside:
        assignment.attrs[HAS_SET_ASIDE] = True
    return Split(
        table=table.copy(deep=False),  # Later edits of the caller's table do not reach a copy.
        assignment=assignment,
        sizes=dict(zip(names, np.bincount(subsets, minlength=n_subsets).tolist(), strict=False)),
        label_counts=pd.DataFrame(counts, pd.Index(labels.names, name="label"), names),
        gaps=division.gaps,
        roles=compact.schema.columns,
        set_aside=_with_reasons(table, division),
        cuts=tuple(map(timeline.spell, division.cuts)) if timeline else (),
    )


def _with_reasons(table: pd.DataFrame, division: Division) -> pd.DataFrame:
    rows = np.flatnonzero(division.assignment == SET_ASIDE)
    reasons = np.empty(len(rows), dtype=object)
    for some in division.set_aside:
        reasons[rows.searchsorted(some.rows)] = some.reason
    listed, name = table.take(rows), "set_aside_reason" if "reason" in table else "reason"
    listed.insert(listed.shape[1], name, pd.array(reasons, dtype="str"), allow_duplicates=True)
    return listed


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
