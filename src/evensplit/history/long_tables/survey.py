"""Examines a long table before it is split: decides the columns' roles, and reads each partition.

The result is a *central table*, held in memory, of the sampled rows and the *tangled* ones, whose
links no bucket can settle alone. Some tables need all their rows together, such as those with free
text. For them the survey raises `NeedsAllRowsError`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.merging import read_axes
from evensplit.columns.parsing.text_dates import AmbiguousDatesError
from evensplit.columns.stacking import stack_digests
from evensplit.columns.whole import Whole
from evensplit.errors import InputError
from evensplit.history.ledger.binding_settings import require_same_rules
from evensplit.history.ledger.continuity import require_same_data
from evensplit.history.ledger.entries import Ledger, with_column
from evensplit.history.long_tables import ids
from evensplit.history.long_tables.census import HashCensus
from evensplit.history.long_tables.cutting import cut_in_time, sort_times
from evensplit.history.long_tables.eligibility import (
    NeedsAllRowsError,
    require_plain_columns,
    require_plain_links,
    require_plain_options,
    seeks_near_copies,
)
from evensplit.history.long_tables.matching import match_loose
from evensplit.history.long_tables.packed_labels import LabelNames
from evensplit.history.long_tables.placed import Placed
from evensplit.history.long_tables.rare_values import with_rare_values
from evensplit.history.long_tables.recipe import Recipe
from evensplit.history.long_tables.rows import Prepared, Rows, prepare
from evensplit.history.long_tables.sampling import POSITION, Input, draw_sample, rows_of
from evensplit.history.long_tables.work import Piece, Work, short_hash
from evensplit.history.store.ledger_files import LedgerFiles
from evensplit.history.store.names import ABSENT
from evensplit.history.store.published import PublishedRun
from evensplit.links.digests import merge_digests
from evensplit.links.finding import find_links
from evensplit.links.link_sets import LinkSet
from evensplit.model.buffers import as_flags
from evensplit.model.compact import CompactTable, Schema
from evensplit.model.periods import Cuts
from evensplit.model.sorted_hashes import places_among
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions

LONG_FROM = 1_000_000
"""A table with more rows is split by its partitions. Up to here, one process is quicker."""
_MOST_TANGLED = 0.25
"""The largest share of rows that may be in tangled units (see `ids.py`).

More could form a group too large for any subset.
"""
_MOST_TRIES = 3
"""The most tries at the survey. Each retry samples all of a partition that did not fit."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class Survey:
    """What a first pass learned of a very large table, so it can be split partition by partition.

    It has the partitions' sizes, the labels, the cut times and the names of cache files. For a
    table that is split whole in memory, it is empty.
    """

    partitions: Mapping[str, int] = field(default_factory=dict)
    """The number of rows in each partition."""
    pieces: Sequence[Piece] = ()
    prepared: Sequence[str] = ()
    """The partitions whose `Rows` were stored in this run. The others stay as published."""
    suffixes: Sequence[str] = ()
    """For each of `pieces`, the hash that names its cached split (see `Placed`)."""
    labels: LabelNames = field(default_factory=lambda: LabelNames([], [], 0))
    has_links: bool = False
    claims: Sequence[str] = ()
    """For each piece, the file of its ids and their published subsets. Empty if not needed."""
    known_groups: Sequence[str] = ()
    tangled: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    """The sorted hashes of the units that are tied to another unit or to several subsets."""
    is_tangled: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    """For each row of the table returned with this survey, whether its unit is in `tangled`."""
    removed: int = 0
    rekeyed: int = 0
    cuts: tuple[float, ...] = ()
    made_for: str = ""
    """The fractions and the value of `fresh` that the survey was made for, as text."""


class _MisfitError(Exception):
    """A partition, the argument, has cells that the rules decided on the sample cannot read."""


@dataclass(frozen=True)
class Surveyor:
    work: Work
    source: Input
    partitions: Mapping[str, int]
    signatures: Mapping[str, str]
    previous: PublishedRun | None
    rerun: RerunOptions
    split: SplitOptions
    width_bins: int

    def run(self) -> tuple[CompactTable, Survey]:
        require_plain_options(self.source.options, self.split, self.previous)
        work, pieces = self.work, self._pieces()
        samples = dict(zip(pieces, work.each(draw_sample, pieces, self.source), strict=True))
        samples = with_rare_values(work, self.source, samples, self._known)
        census = HashCensus(work, self.source, pieces)
        for _ in range(_MOST_TRIES):
            try:
                return self._survey(samples, census)
            except _MisfitError as misfit:
                # The sample lacked some kind of cell. With all its rows, the merge can tell.
                (odd,) = misfit.args
                samples[odd] = rows_of(self.source.digests[odd.name](), np.arange(odd.n_rows))
        raise NeedsAllRowsError("its partitions differ in their kinds of cell")

    def _survey(
        self, samples: Mapping[Piece, pa.Table], census: HashCensus
    ) -> tuple[CompactTable, Survey]:
        work, pieces, ledger = self.work, census.pieces, self._ledger()
        try:
            sample = self._merge(samples, census, self._known)
        except InputError as error:
            # It would count and number only the sampled rows, so let a whole partition speak first.
            work.each(
                _merge_alone,
                pieces if self.source.options.time or self.source.options.place else (),
                self.source,
                _is_date_order(error),
            )
            raise
        recipe = Recipe.of(
            sample, self._plain_links(sample, samples), list(samples.values()), self.source.options
        )
        if self._bound_by:
            require_same_rules(
                self._bound_by.manifest, sample.schema, self.source.options, self.split, self.rerun
            )
        if sample.keys is not None:
            census.require_unique_keys(sample.schema)
        copies = census.number_copies() if sample.keys is None else [0] * len(pieces)
        cuts, before_cuts = self._cut(sample, recipe, pieces)
        suffixes = {
            piece: short_hash(recipe.signature, self.split.names, *own)
            for piece, *own in zip(pieces, copies, before_cuts, strict=True)
        }
        numbers = {piece: number for number, piece in enumerate(pieces) if copies[number]}

        def prepare_all(some: Sequence[Piece]) -> dict[Piece, Prepared]:
            items = [(it, numbers.get(it)) for it in some]
            return _fitting(some, work.each(prepare, items, self.source, recipe, ledger))

        has_links = bool(recipe.groups or recipe.links_copies)
        inherited = work.each(Placed.inherit, list(suffixes.items()), has_links)
        kept = dict(zip(pieces, inherited, strict=True))
        prepared = prepare_all([it for it in pieces if kept[it] is None])
        removed, rekeyed = self._match(sample, prepared, ledger)
        claims, known, tangled = self._find_tangles(recipe, prepared, suffixes, ledger)
        table, is_tangled = sample, np.zeros(sample.n_rows, bool)
        if len(tangled):
            holders = list(compress(pieces, work.each(ids.holds_any, claims, tangled)))
            prepared |= prepare_all([it for it in holders if it not in prepared])
            table, is_tangled = self._with_tangled(sample, samples, census, holders, tangled)

        own = filter(None, (prepared.get(it) or kept[it] for it in pieces))
        labels = LabelNames.of([it.label_rows for it in own], recipe.n_target_bins)
        survey = Survey(
            self.partitions,
            pieces,
            [it.name for it in prepared],
            list(suffixes.values()),
            labels,
            has_links,
            claims,
            known,
            tangled,
            is_tangled,
            removed,
            rekeyed,
            cuts,
            repr((self.split.fractions, self.rerun.fresh)),
        )
        return replace(table, variables=labels.applied_to(table.variables)), survey

    @property
    def _bound_by(self) -> PublishedRun | None:
        return None if self.rerun.fresh else self.previous

    @property
    def _known(self) -> Schema | None:
        return self._bound_by.manifest.roles if self._bound_by else None

    def _pieces(self) -> list[Piece]:
        starts = accumulate(self.partitions.values(), initial=0)
        return [
            Piece(name, n_rows, start, self.signatures[name])
            for (name, n_rows), start in zip(self.partitions.items(), starts, strict=False)
            if n_rows
        ]

    def _ledger(self) -> LedgerFiles | None:
        return self.previous.ledger_files() if self.previous else None

    def _plain_links(
        self, sample: CompactTable, samples: Mapping[Piece, pa.Table]
    ) -> list[LinkSet]:
        """Return the links between the sample's rows: shared groups, map blocks and identical rows.

        Raises `NeedsAllRowsError` if the links cannot be followed partition by partition, as with
        near copies.
        """
        require_plain_columns(sample, samples.values(), self._known)
        plan = self.split.for_total(self.work.n_rows)
        sets = [it for it in find_links(sample, self.source.options, plan).sets if len(it.codes)]
        require_plain_links(sample, sets)
        return sets

    def _merge(
        self, digests: Mapping[Piece, pa.Table], census: HashCensus, known: Schema | None
    ) -> CompactTable:
        positions = [it[POSITION].to_numpy() for it in digests.values()]
        rows = np.hstack([piece.start + it for piece, it in zip(digests, positions, strict=True)])
        table = merge_digests(
            {piece.name: it.drop_columns(POSITION) for piece, it in digests.items()},
            self.source.options,
            known,
            self.width_bins,
            Whole(self.partitions, rows, census),
        )
        sizes = dict.fromkeys(self.partitions, 0) | dict(table.partitions)
        return replace(table, partitions=sizes, positions=np.hstack(positions))

    def _cut(
        self, sample: CompactTable, recipe: Recipe, pieces: Sequence[Piece]
    ) -> tuple[Cuts, list[list[int]]]:
        if sample.timeline is None:
            return (), [[] for _ in pieces]
        files = _fitting(pieces, self.work.each(sort_times, pieces, self.source, recipe))
        floor, plan = (
            self._bound_by.manifest.cuts if self._bound_by else (),
            self.split.for_total(self.work.n_rows),
        )
        return cut_in_time(self.work, list(files.values()), sample.timeline, plan, floor)

    def _match(
        self, sample: CompactTable, prepared: Mapping[Piece, Prepared], ledger: LedgerFiles | None
    ) -> tuple[int, int]:
        """Match the input to earlier runs' row records (`ledger`), and cache those of deleted rows.

        Returns how many rows were removed since the last run, and how many have a new key. Unless
        --fresh, raises if the input looks like other data.
        """
        absent, removed, rekeyed = Ledger.empty().rows, 0, 0
        if self.previous and ledger:
            manifest = self.previous.manifest
            gone = [it for it in manifest.partition_rows if not self.partitions.get(it)]
            parts = [it.loose for it in prepared.values()]
            loose = pa.concat_tables([*parts, *map(ledger.of_partition, gone), ledger.absent()])
            n_standing = self.work.n_rows - sum(
                it.n_rows - own.n_standing for it, own in prepared.items()
            )
            match, matched = match_loose(self.work, list(prepared), loose, sample, n_standing)
            if self._bound_by:
                require_same_data(matched, match, manifest, self.rerun)
                absent = with_column(match.absent, "present", False)
            removed, rekeyed = int(as_flags(match.absent["present"]).sum()), match.rekeyed
        if self.rerun.trust_new_rows:
            absent = with_column(absent, "partition", None)
        self.work.shelf.write(ABSENT, absent.unify_dictionaries())
        return removed, rekeyed

    def _find_tangles(
        self,
        recipe: Recipe,
        prepared: Mapping[Piece, Prepared],
        suffixes: Mapping[Piece, str],
        ledger: LedgerFiles | None,
    ) -> tuple[list[str], list[str], NDArray[np.uint64]]:
        """Find the groups or lone rows that are linked to another group or to several subsets.

        Returns the names of the cache files of each partition's group ids, those of the files of
        earlier runs' groups, and the sorted hashes of what was found.
        """
        work, names = self.work, list(self.split.names)
        if len(recipe.groups) + recipe.links_copies < (1 if self._bound_by else 2):
            return [], [], np.empty(0, np.uint64)
        changed = work.each(ids.store_claims, list(prepared), names if self._bound_by else None)
        new = dict(zip(prepared, changed, strict=True))
        claims = [new.get(piece) or Placed.ids_of(piece, it) for piece, it in suffixes.items()]
        parts = range(ledger.n_group_parts if ledger and self._bound_by else 0)
        known = work.each(ids.store_known_groups, parts, ledger, names)
        others = sorted({*claims, *known} - set(changed))
        return (
            claims,
            known,
            np.unique(np.hstack(work.each_bucket(ids.find_tangles, changed, others))),
        )

    def _with_tangled(
        self,
        sample: CompactTable,
        samples: Mapping[Piece, pa.Table],
        census: HashCensus,
        holders: Sequence[Piece],
        tangled: NDArray[np.uint64],
    ) -> tuple[CompactTable, NDArray[np.bool_]]:
        """Return the sample plus all rows of the `tangled` groups, and a mask of those rows.

        `tangled` has the hashes of groups linked to another group or to several subsets, and
        `holders` are the partitions that contain them. Raises `NeedsAllRowsError` if they have too
        many rows.
        """
        most = min(_MOST_TANGLED, max(self.split.for_total(self.work.n_rows).shares))
        if (
            sum(map(len, rows := self.work.each(_rows_in, holders, tangled)))
            > most * self.work.n_rows
        ):
            raise NeedsAllRowsError("its groups and copies form long chains")
        rows_in = dict(zip(holders, rows, strict=True))
        wanted = [(it, np.union1d(samples[it][POSITION], rows_in[it])) for it in holders]
        fetched = dict(zip(holders, self.work.each(_fetch, wanted, self.source), strict=True))
        digests = {**samples, **fetched}
        is_tangled = [
            np.isin(it[POSITION], rows_in.get(piece, ())) for piece, it in digests.items()
        ]
        table = self._merge(digests, census, sample.schema)
        if table.group_ids.keys() != sample.group_ids.keys() or seeks_near_copies(table):
            raise NeedsAllRowsError("a sample does not show all its links")
        identical = None if sample.identical is None else table.identical
        table = replace(table, schema=sample.schema, repeats_by_chance=sample.repeats_by_chance)
        return replace(table, identical=identical), np.hstack(is_tangled)


def _fitting(pieces: Sequence[Piece], results: Sequence[Result | None]) -> dict[Piece, Result]:
    fitting = {piece: it for piece, it in zip(pieces, results, strict=True) if it is not None}
    if odd := [it for it in pieces if it not in fitting]:
        raise _MisfitError(odd[0])
    return fitting


def _merge_alone(work: Work, source: Input, is_order_unknown: bool, piece: Piece) -> None:
    try:
        read_axes(stack_digests({piece.name: source.digests[piece.name]()}), source.options)
    except InputError as error:
        # Other partitions may show whether the day comes first.
        if is_order_unknown or not _is_date_order(error):
            raise


def _is_date_order(error: InputError) -> bool:
    return isinstance(error.__context__, AmbiguousDatesError)


def _rows_in(work: Work, units: NDArray, piece: Piece) -> NDArray[np.intp]:
    return places_among(units, Rows.of(work, piece).units)[0]


def _fetch(work: Work, source: Input, item: tuple[Piece, NDArray]) -> pa.Table:
    return rows_of(source.digests[item[0].name](), item[1])
