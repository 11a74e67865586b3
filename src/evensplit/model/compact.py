"""The compact form of a data set: all that the engine, the ledger and the diagnostics see."""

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
    """One of `options.columns.Kind`, or for a carried column why it is set aside: constant, id,
    text, empty, nested, unused, ignored, time or place."""
    separator: str | None = None
    """What divides the tags in a cell."""
    is_stated: bool = False
    """The user gave the kind, so later cells that suggest another raise no doubt."""


@dataclass(frozen=True)
class Schema:
    """The decisions taken about a data set. A later run is given them, and keeps them."""

    columns: Sequence[ColumnRole]
    identical_rows_together: bool
    time: str | None = None
    """The column by which the subsets follow each other. It may have a role besides."""
    named_groups: Sequence[str] = ()
    """As in `CompactTable.group_ids`. The groups that are not among them were found."""
    kept_groups: Sequence[str] = ()
    """The found groups that the published run kept whole. They go first if not all can be."""
    place: PlaceRule | None = None
    entities: Sequence[Entity] = ()
    other_columns: Sequence[OtherColumns] = ()

    @property
    def expects_drift(self) -> bool:
        """The hold-outs are meant to differ from train, so their differences are no fault."""
        return self.time is not None or self.place is not None

    @property
    def promises_shares(self) -> bool:
        """Neither a cut in time nor a gap round the hold-outs takes rows whatever their labels."""
        return self.time is None and not (self.place and self.place.gap)


@dataclass(frozen=True)
class CompactTable:
    variables: Variables
    """It has no units until `Links.join` gives it some."""
    schema: Schema
    partitions: Mapping[str, int]
    """Rows per partition, in the order in which their rows stand here."""
    keys: pa.ChunkedArray | None
    """The key column as text, none missing."""
    key_order: NDArray[np.int32] | None
    """The rows in an order that depends on their keys alone."""
    group_ids: Mapping[str, pa.Array]
    """Each row's id as dictionary-coded text, or a list of such. Null where it has none."""
    contents: NDArray[np.uint64]
    """Rows x 2: a 128-bit hash of every cell but the key and the subset column."""
    identical: NDArray[np.int32] | None
    """Rows with one number are copies, whatever their keys. None if there are no copies."""
    given_subsets: pa.DictionaryArray | None = None
    """The column that names each row's subset, if the options name one. Null leaves a row free."""
    equal_keys: NDArray[np.int32] | None = None
    """Rows with one number have exactly the same key. None when no key is repeated."""
    sketches: Mapping[str, Mapping[str, pa.ChunkedArray]] = field(default_factory=dict)
    """By kind, such as `text`, and by column: what near copies are found by. Null for none."""
    timeline: Timeline | None = None
    """Only for a split by time."""
    places: Places | None = None
    """Only for a split by place."""
    class_numbers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each partition that goes by numbers: the name of each class."""
    row_unit: str = "row"
    """What a row is: a row, or an image."""
    repeats_by_chance: bool = False
    """Some rows are identical, but were not taken for copies."""
    input_ids: Mapping[str, pa.DictionaryArray] = field(default_factory=dict)
    """Ids that train and the hold-outs are meant to share, as in a log or a split by time."""
    id_hashes: NDArray[np.uint64] | None = None
    """With no key: what a column of unique ids adds to the first word of `contents`."""
    fixed: FixedFiles = field(default_factory=dict)
    """The partitions of fixed subsets. In a table that is to be divided, they come last."""

    @property
    def n_rows(self) -> int:
        return self.variables.n_rows

    @property
    def n_input(self) -> int:
        """The rows that are in no fixed subset."""
        return self.n_rows - sum(self.partitions[name] for name in self.fixed)

    @property
    def fixed_subsets(self) -> list[str]:
        return list(dict.fromkeys(file.subset for file in self.fixed.values()))

    def fixed_places(self) -> NDArray[np.int16]:
        """Per row: its subset's place in `fixed_subsets`, or -1 for a row of the input."""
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
            **{name: _take(getattr(self, name), rows) for name in per_row},
        )

    def locate(self, rows: NDArray) -> tuple[list[str], NDArray[np.int64]]:
        """Each row's partition, and its number there, counted from 1."""
        return locate_rows(self.partitions, rows)

    def sample_rows(self, most: int, generator: np.random.Generator) -> NDArray[np.int64]:
        return draw_rows(self.n_rows, self.key_order, most, generator)


def draw_rows(
    n_rows: int, key_order: NDArray | None, most: int, generator: np.random.Generator
) -> NDArray[np.int64]:
    """A sample in random order. With keys, it does not depend on where the rows stand."""
    drawn = generator.choice(n_rows, min(most, n_rows), replace=False)
    return drawn if key_order is None else key_order[drawn]


def first_rows(partitions: Mapping[str, int], rows: NDArray) -> str:
    """For an error, as in `row 7 of a.csv, row 9 of a.csv, row 2 of b.csv and 4 more`."""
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
    """Where each partition's rows stand in the whole table, from their numbers of rows."""
    bounds = pairwise(accumulate(partitions.values(), initial=0))
    return {name: slice(*ends) for name, ends in zip(partitions, bounds, strict=True)}
