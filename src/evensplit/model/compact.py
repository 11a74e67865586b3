"""The compact table: a data set reduced to the arrays needed to split and audit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.errors import first_few
from evensplit.model.entities import Entity
from evensplit.model.fixed_subsets import FixedFiles, OtherColumns
from evensplit.model.places import PlaceRule, Places
from evensplit.model.timeline import Timeline
from evensplit.model.variables import Variables


@dataclass(frozen=True)
class ColumnRole:
    """What a column is used for, and how its cells are read."""

    name: str
    role: Literal["key", "group", "label", "feature", "subset", "carried"]
    kind: str
    """How the cells are read, such as number, category or tags: one of `options.columns.Kind`.

    For a carried (unused) column, why it is not used: constant, id, text, empty, nested, unused,
    ignored, time or place.
    """
    separator: str | None = None
    """What divides the tags in a cell."""
    is_stated: bool = False
    """Whether the user gave the kind. If so, it is kept even if later data looks different."""


@dataclass(frozen=True)
class Schema:
    """How a data set's columns are used. Later runs reuse it, so that they decide alike."""

    columns: Sequence[ColumnRole]
    identical_rows_together: bool
    time: str | None = None
    """The column to split by time on. It may also have a role in `columns`."""
    named_groups: Sequence[str] = ()
    """The groups that the user named, as keys of `CompactTable.group_ids`. Others were detected."""
    kept_groups: Sequence[str] = ()
    """The detected groups that the published run kept whole. They have priority in this run."""
    place: PlaceRule | None = None
    entities: Sequence[Entity] = ()
    other_columns: Sequence[OtherColumns] = ()

    @property
    def expects_drift(self) -> bool:
        """Whether hold-outs are expected to differ from train, as in a split by time or place."""
        return self.time is not None or self.place is not None

    @property
    def promises_shares(self) -> bool:
        """Whether the split is expected to give each subset its proportional share of every label.

        It is not in a split by time, or in a geographic split with a buffer zone between subsets.
        """
        return self.time is None and not (self.place and self.place.gap)


@dataclass(frozen=True)
class CompactTable:
    """All rows of all partitions, reduced to label counts, bin codes, ids and hashes."""

    variables: Variables
    """The labels and binned features.

    Their `units`, which say which rows stay together, are None until `Links.join` sets them.
    """
    schema: Schema
    partitions: Mapping[str, int]
    """The number of rows in each partition, in the order of the table's rows."""
    keys: pa.ChunkedArray | None
    """Each row's key as text, never null. None if the table has no key column."""
    key_order: NDArray[np.int32] | None
    """Row indices in an order set by the keys alone, so that shuffling the input changes nothing.
    """
    group_ids: Mapping[str, pa.Array]
    """By group column: each row's id, or list of ids, as dictionary-encoded text. Null for none."""
    contents: NDArray[np.uint64]
    """Shape (n_rows, 2): a 128-bit hash of each row, without its key and subset column."""
    identical: NDArray[np.int32] | None
    """A number per row, shared by rows that are identical but for their key. None if none are."""
    given_subsets: pa.DictionaryArray | None = None
    """The subset that the user's `subset_column` gives each row. Null leaves a row unassigned."""
    equal_keys: NDArray[np.int32] | None = None
    """A number per row, shared by rows with the same key. None when no key is repeated."""
    sketches: Mapping[str, Mapping[str, pa.ChunkedArray]] = field(default_factory=dict)
    """The per-row signatures used to find near copies, by kind (such as `text`) and column."""
    timeline: Timeline | None = None
    """Each row's time, in a split by time. Otherwise None."""
    places: Places | None = None
    """Each row's coordinates, in a split by place. Otherwise None."""
    class_numbers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each partition whose annotations number their classes: the class name of each number."""
    row_unit: str = "row"
    """The word for a row in messages, such as "row" or "image"."""
    repeats_by_chance: bool = False
    """Some rows are identical, but this was judged to be coincidence, so they are not linked."""
    input_ids: Mapping[str, pa.DictionaryArray] = field(default_factory=dict)
    """By column: ids that a model should see in train too, such as the users in a log of
    ratings.
    """
    id_hashes: NDArray[np.uint64] | None = None
    """For a table with no key: each row's hash of the column that holds unique ids, if any.

    It is that column's term in the row hash `contents[:, 0]`.
    """
    fixed: FixedFiles = field(default_factory=dict)
    """The partitions that belong to fixed subsets. When splitting, their rows come last."""
    numbering: Sequence[str] = ()
    """The normalised names of columns that are skipped when comparing rows, like row numbers."""
    id_column: str | None = None
    """The normalised name of the column of unique ids that `id_hashes` comes from."""
    positions: NDArray[np.int64] | None = None
    """If the table is a sample: each row's position in its partition."""

    @property
    def n_rows(self) -> int:
        return self.variables.n_rows

    @property
    def n_input(self) -> int:
        """The number of rows to be split: all but those of ready-made, user-supplied subsets."""
        return self.n_rows - sum(self.partitions[name] for name in self.fixed)

    @property
    def fixed_subsets(self) -> list[str]:
        return list(dict.fromkeys(file.subset for file in self.fixed.values()))

    def fixed_places(self) -> NDArray[np.int16]:
        """For each row, which ready-made subset (such as an official test set) it was supplied in.

        The values index `fixed_subsets`, with -1 for a row that is in none.
        """
        subsets, files = self.fixed_subsets, map(self.fixed.get, self.partitions)
        places = [subsets.index(file.subset) if file else -1 for file in files]
        return np.repeat(np.array(places, dtype=np.int16), list(self.partitions.values()))

    def take(self, is_kept: NDArray[np.bool_]) -> "CompactTable":
        if is_kept.all():
            return self
        rows, order = np.flatnonzero(is_kept), self.key_order
        places, places_left = (
            partition_slices(self.partitions),
            np.cumsum(is_kept, dtype=np.int32) - 1,
        )
        per_row = ("keys", "contents", "identical", "given_subsets", "equal_keys", "timeline")
        return replace(
            self,
            variables=self.variables.take(rows),
            partitions={name: int(is_kept[place].sum()) for name, place in places.items()},
            key_order=None if order is None else places_left[order[is_kept[order]]],
            group_ids={column: ids.take(rows) for column, ids in self.group_ids.items()},
            input_ids={column: ids.take(rows) for column, ids in self.input_ids.items()},
            sketches={
                kind: {column: cells.filter(is_kept) for column, cells in columns.items()}
                for kind, columns in self.sketches.items()
            },
            places=_take(self.places, rows),
            id_hashes=_take(self.id_hashes, rows),
            positions=_take(self.positions, rows),
            **{name: _take(getattr(self, name), rows) for name in per_row},
        )

    def locate(self, rows: NDArray) -> tuple[list[str], NDArray[np.int64]]:
        """The partition name of each of `rows`, and its row number there, counted from 1."""
        names, numbers = locate_rows(self.partitions, rows)
        return names, numbers if self.positions is None else self.positions[rows] + 1

    def sample_rows(self, most: int, generator: np.random.Generator) -> NDArray[np.int64]:
        return draw_rows(self.n_rows, self.key_order, most, generator)


def draw_rows(
    n_rows: int, key_order: NDArray | None, most: int, generator: np.random.Generator
) -> NDArray[np.int64]:
    """Sample up to `most` row indices, without replacement.

    With `key_order`, the row indices in an order set by their keys, the same rows are drawn however
    the table is shuffled.
    """
    drawn = generator.choice(n_rows, min(most, n_rows), replace=False)
    return drawn if key_order is None else key_order[drawn]


def first_rows(partitions: Mapping[str, int], rows: NDArray) -> str:
    """Name the first few rows for a message: `row 7 of a.csv, row 2 of b.csv and 4 more`."""
    places = zip(*locate_rows(partitions, rows[:3]), strict=True)
    return first_few((f"row {row:,} of {partition}" for partition, row in places), len(rows), 3)


def locate_rows(partitions: Mapping[str, int], rows: NDArray) -> tuple[list[str], NDArray]:
    names, starts = np.array(list(partitions), dtype=object), np.cumsum([0, *partitions.values()])
    places = starts.searchsorted(rows, side="right") - 1
    return names[places].tolist(), rows - starts[places] + 1


def _take(values: Any, rows: NDArray) -> Any:
    if isinstance(values, np.ndarray):
        return values[rows]
    return None if values is None else values.take(rows)


def partition_slices(partitions: Mapping[str, int]) -> dict[str, slice]:
    """Each partition's slice of the whole table, given the partitions' numbers of rows."""
    bounds = pairwise(accumulate(partitions.values(), initial=0))
    return {name: slice(*ends) for name, ends in zip(partitions, bounds, strict=True)}
