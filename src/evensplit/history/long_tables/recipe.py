"""Reads one partition's labels and links, by the decisions that were made on the sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.entities.keeping import entity_ids
from evensplit.columns.grouping import named_groups
from evensplit.columns.id_cells import CAPTURES
from evensplit.columns.inference.decisions import Request, find_dates, require_numbers
from evensplit.columns.inference.label_columns import read_label, settle
from evensplit.columns.inference.requests import request_columns
from evensplit.columns.label_blocks import join_labels
from evensplit.columns.parsing.coordinates import read_places
from evensplit.columns.parsing.group_cells import group_of
from evensplit.columns.parsing.stacked import StackedColumn
from evensplit.columns.parsing.times import read_timeline
from evensplit.columns.reduction import COLUMN_PREFIX, COORDINATES, TIMES
from evensplit.columns.stacking import Stack
from evensplit.errors import InputError
from evensplit.links.blocks import block_ids
from evensplit.links.link_sets import LinkSet
from evensplit.model.buffers import plain
from evensplit.model.column_names import identities
from evensplit.model.compact import CompactTable, Schema
from evensplit.model.entities import Entity
from evensplit.model.variables import Labels
from evensplit.options.columns import ColumnOptions

TARGET_BINS = 20
"""A continuous target is stratified as this many classes of equal size. More is slower."""
_EXEMPLARS = 16
"""The most partitions, and sampled rows of each, whose cells are parsed with every partition.

They show what a partition's own cells may not, such as that days come before months.
"""


@dataclass(frozen=True)
class Recipe:
    """The rules, decided on the sample, for reading every partition's labels, groups and times."""

    requests: Mapping[str, Request]
    """How to read each label column and each stated group column, by normalised name."""
    exemplars: Mapping[str, Sequence[pa.Array]]
    """Some sampled cells of each label column, by normalised name, and of the times.

    They are parsed with each partition's cells, so that all partitions are read alike.
    """
    edges: Mapping[str, NDArray[np.float64]]
    """For each continuous target: the upper edges of all its bins but the last."""
    groups: Sequence[str]
    """The names of the group columns, and of the blocks' coordinates, fewest sampled ids first."""
    found: Mapping[str, Entity]
    identities: Mapping[str, str]
    numbering: Sequence[str]
    id_column: str | None
    links_copies: bool
    schema: Schema
    options: ColumnOptions

    @classmethod
    def of(
        cls,
        sample: CompactTable,
        links: Sequence[LinkSet],
        digests: Sequence[pa.Table],
        options: ColumnOptions,
    ) -> "Recipe":
        """Derive from a sample the rules for reading every partition's labels, groups and times.

        `links` are the groups and copies found in it, and `digests` its parsed rows by partition.
        """
        schema, names = sample.schema, [it.name for it in sample.schema.columns]
        identity_of = dict(zip(names, identities(names), strict=True))
        asked = request_columns(names, options, schema, {}, "the data")
        requests = {identity_of[it.name]: it for it in asked if it.role == "group" or it.pattern}
        labels = {identity_of[it.name]: it for it in schema.columns if it.role == "label"}
        for identity, role in labels.items():
            kind = None if role.kind == "empty" else role.kind
            requests[identity] = Request(
                role.name,
                "label",
                kind,
                role.separator,
                role.is_stated,
                day_first=options.day_first,
            )
        filled, entities = list(filter(len, digests)), {it.name: it for it in schema.entities}
        some = filled[:: len(filled) // _EXEMPLARS + 1]
        some = [it.take(np.arange(0, len(it), len(it) // _EXEMPLARS + 1)) for it in some]
        stored = {it: COLUMN_PREFIX + it for it in labels} | ({TIMES: TIMES} if schema.time else {})
        n_ids = {it.column: it.n_ids for it in links if it.ids is not None}
        return cls(
            requests,
            {it: [_column(own, name) for own in some] for it, name in stored.items()},
            {
                identity_of[it.name]: np.unique(it.highs[_bin_ends(it.sizes)])
                for it in sample.variables.columns
                if it.is_target
            },
            sorted(n_ids, key=lambda it: (n_ids[it], it)),
            {
                name: entities.get(name) or Entity((name,), None, "kept")
                for name in sample.group_ids.keys() - set(schema.named_groups)
            },
            identity_of,
            sample.numbering,
            sample.id_column,
            # Identical rows have the same time, so no cut divides them.
            sample.identical is not None and not schema.time,
            schema,
            options,
        )

    @property
    def signature(self) -> str:
        """The rules for reading labels and linking rows, as text to be used in a cache key."""
        found = sorted((name, it.columns, it.pattern) for name, it in self.found.items())
        links = (
            self.groups,
            found,
            self.numbering,
            self.id_column,
            self.links_copies,
            self.schema.place,
        )
        return repr((sorted(self.requests.items()), links))

    @property
    def n_target_bins(self) -> int:
        return TARGET_BINS * len(self.edges)

    def labels_in(self, stack: Stack) -> Labels:
        """Read the labels, other than continuous targets, from a partition's columns (`stack`).

        Raises `InputError` if a column's cells are not of the kind that was inferred from the
        sample.
        """
        n_rows = len(stack.contents)
        columns = [it for it in self.exemplars if it not in (TIMES, *self.edges)]
        decisions = settle(
            [read_label(self.requests[it], self._cells(stack, it)) for it in columns]
        )
        for identity, (role, _) in zip(columns, decisions, strict=True):
            if role.kind != ((request := self.requests[identity]).kind or "empty"):
                raise request.misfit(f"some cells are {role.kind}")
        n_read = n_rows + sum(map(len, next(iter(self.exemplars.values()), ())))
        labels = join_labels([it.content for it in decisions if it.content is not None], n_read)
        unknown = None if labels.unknown is None else labels.unknown[:n_rows]
        return Labels(labels.counts[:n_rows], labels.names, unknown)

    def target_bins_in(self, stack: Stack) -> list[NDArray[np.intp]]:
        """For each continuous target: each row's bin, or -1 where it has no value."""
        bins = []
        for identity, edges in self.edges.items():
            request = self.requests[identity]
            read = find_dates if request.kind == "date" else require_numbers
            numbers = read(request, self._cells(stack, identity))
            assert numbers is not None
            numbers = numbers[: len(stack.contents)]
            bins.append(np.where(numbers == numbers, edges.searchsorted(numbers), -1))
        return bins

    def times_in(self, stack: Stack) -> NDArray[np.float64]:
        cells = self._cells(stack, TIMES)
        sizes = stack.partitions | {"the sample": sum(map(len, self.exemplars[TIMES]))}
        return read_timeline(str(self.schema.time), cells, sizes, self.options).times[
            : len(stack.contents)
        ]

    def groups_in(self, stack: Stack) -> list[pa.DictionaryArray]:
        """Return each row's group id, in one array for each group column in `self.groups`.

        `stack` has a partition's columns. The group columns that the user named are removed from
        it.
        """
        ids = {
            name: group_of([entity_ids(entity, lambda it: stack.cells(self.identities[it]))])
            for name, entity in self.found.items()
        }
        for it in self.requests.keys() - stack.names.keys():  # JSON Lines omits an empty column.
            stack.pieces[it] = stack.sketches[CAPTURES, it] = [pa.nulls(len(stack.contents))]
        ids |= named_groups(stack, self.requests, must_match=False)
        if rule := self.schema.place:
            cells = [StackedColumn(stack.pieces[it], stack.has_semicolons) for it in COORDINATES]
            names = [rule.latitude, rule.longitude]
            places = read_places(names, cells, stack.partitions, self.options.block)
            ids[rule.columns] = pa.DictionaryArray.from_arrays(*block_ids(places, rule))
        for name in self.groups:
            if name not in ids or not pa.types.is_dictionary(ids[name].type):
                raise InputError(f"Not every row has one id in {name!r}.")
        return [ids[name] for name in self.groups]

    def _cells(self, stack: Stack, identity: str) -> StackedColumn:
        if identity in stack.left_out:
            raise self.requests[identity].misfit("it holds ids, free text or lists")
        own = stack.pieces.get(identity) or [pa.nulls(len(stack.contents))]
        return StackedColumn([*own, *self.exemplars[identity]], stack.has_semicolons)


def _column(digest: pa.Table, name: str) -> pa.Array:
    if name not in digest.column_names:
        return pa.nulls(len(digest))
    cells = plain(column := digest[name])
    return cells.dictionary_encode() if pa.types.is_dictionary(column.type) else cells


def _bin_ends(sizes: NDArray) -> NDArray[np.intp]:
    """Merge bins of these `sizes` into `TARGET_BINS` of about equal size.

    Returns the index of the last original bin in each merged bin but the final one.
    """
    wanted = np.arange(1, TARGET_BINS) * sizes.sum() / TARGET_BINS
    return np.cumsum(sizes).searchsorted(wanted)[: TARGET_BINS * bool(len(sizes))]
