"""Gives every row of a long table its subset, after `survey.py`, and builds the ledger."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from evensplit.division.by_time import judge_periods
from evensplit.engine.assignment import assign_rows, require_enough_units
from evensplit.engine.covering import without_harmful_covering
from evensplit.engine.gaps import Gap, find_gaps
from evensplit.engine.quotas import Quotas, find_quotas
from evensplit.engine.units import FREE, count_rows
from evensplit.errors import InputError
from evensplit.history.ledger.entries import Ledger, Part
from evensplit.history.long_tables import ids
from evensplit.history.long_tables.dealing import Dealer, Dealt, Units, sort_free_units
from evensplit.history.long_tables.placed import Placed
from evensplit.history.long_tables.recording import Item, Outcome, Recorder, ledger_part_of
from evensplit.history.long_tables.survey import Survey
from evensplit.history.long_tables.tangles import Tangles, pin_tangles
from evensplit.history.long_tables.work import Piece, Work
from evensplit.history.placement import Placement, Tables
from evensplit.history.store.manifest import Changes, assignment_checksum
from evensplit.history.store.names import ABSENT
from evensplit.history.store.published import PublishedRun
from evensplit.links.groups import kept_groups
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable, partition_slices
from evensplit.model.counts import Counts, Frequencies, Totals
from evensplit.model.past_runs import PastRuns
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Placer:
    work: Work
    survey: Survey
    table: CompactTable
    """The rows held in memory: the sample, and the tangled rows that no bucket can place alone."""
    links: Links
    previous: PublishedRun | None
    options: SplitOptions
    rerun: RerunOptions

    def run(self) -> tuple[Placement, Tables]:
        survey, names = self.survey, list(self.options.names)
        if survey.made_for != repr((self.options.fractions, self.rerun.fresh)):
            raise InputError(
                "The ingest pipeline ran with other fractions, or another value of fresh. "
                "Run it again with these."
            )
        plan = self.options.for_total(self.work.n_rows)
        is_fresh = self.rerun.fresh and bool(self.previous)
        central = self.table.take(survey.is_tangled), self.links.take(survey.is_tangled)
        tangles = pin_tangles(self.work, survey, *central, names, self.rerun)
        is_bound, schema = bool(self._bound_by), self.table.schema
        counts_moves = is_bound and bool(schema.time or schema.place)
        recorder = Recorder(plan, is_fresh, survey.labels.n_target_bins, counts_moves)
        gaps, quotas = list[Gap](), tuple[NDArray, ...]()
        if timeline := self.table.timeline:
            floor = self._bound_by.manifest.cuts if self._bound_by else ()
            recorder = replace(recorder, in_time=(timeline.take(slice(0)), survey.cuts, floor))
        else:
            reserve, gaps, quotas = self._balance(plan, tangles)
            recorder = replace(recorder, reserve=reserve)
        outcomes = self.work.each(_record, self._items(tangles), recorder)
        groups, group_parts = self._record_groups([it.placed for it in outcomes])
        counts = reduce(add, (self._counts_of(it.placed) for it in outcomes))
        if timeline:
            plan, gaps = judge_periods(timeline, plan, counts.sizes, self.work.n_rows)
        spans = [np.hstack(it) for it in zip(*(it.placed.spans for it in outcomes), strict=True)]
        no_id = sum((Counter(it.placed.n_without_id) for it in outcomes), Counter[str]())
        set_aside = [tangles.set_aside, *(it.set_aside for it in outcomes)]
        changes = _sum_changes([it.changes for it in outcomes], survey, is_fresh)
        is_new = np.hstack([it.is_new for it in outcomes])
        by_name = {piece.name: it for piece, it in zip(survey.pieces, outcomes, strict=True)}
        no_rows = assignment_checksum(names, np.empty(0, np.int16))
        parts = self._ledger_parts()
        placement = Placement(
            options=plan,
            asked=self.options,
            roles=replace(self.table.schema, kept_groups=kept_groups(self.links)),
            partition_rows=dict(survey.partitions),
            assignment=np.hstack([it.subsets for it in outcomes]),
            is_new=is_new,
            is_pinned=~is_new if is_bound and not timeline else None,
            gaps=gaps,
            changes=changes,
            set_aside=pd.concat(set_aside, ignore_index=True),
            cuts=survey.cuts,
            ledger_rows=self.work.n_rows + sum(len(it.entries) for it in parts),
            past=PastRuns({}, tangles.n_torn, tangles.n_torn + changes.added)
            if is_bound
            else PastRuns(),
            checksums={
                name: by_name[name].placed.checksum if name in by_name else no_rows
                for name in survey.partitions
            },
            new_rows={name: it.new_rows.tolist() for name, it in by_name.items()},
            stored_subsets={
                it.name: Placed.subsets_of(it, own)
                for it, own in zip(survey.pieces, survey.suffixes, strict=True)
            },
            totals=Totals(
                counts.of_labels(survey.labels.real), groups, tuple(quotas), spans, dict(no_id)
            ),
        )
        return placement, Tables(parts, group_parts, self._remembered())

    @property
    def _bound_by(self) -> PublishedRun | None:
        """The published run whose subsets this one must keep, if there is one."""
        return None if self.rerun.fresh else self.previous

    @property
    def _prepared(self) -> list[Piece]:
        names = set(self.survey.prepared)
        return [it for it in self.survey.pieces if it.name in names]

    def _counts_of(self, placed: Placed) -> Counts:
        numbers = self.survey.labels.numbers(placed.labels)[self.survey.labels.real]
        return placed.counts.renumbered(numbers, self.survey.labels.count)

    def _balance(
        self, plan: SplitOptions, tangles: Tangles
    ) -> tuple[tuple[NDArray, NDArray], list[Gap], Quotas]:
        """Assign most new rows to subsets by hash range, then the rest to correct the totals.

        The rest are groups and lone rows that were held back, and the `FREE` rows of `tangles`
        (rows that link several groups or subsets), whose `subsets` are set in place. Returns the
        hashes and subsets of the rest, and the whole split's missed targets and allowed counts.
        """
        pinned, dealt = self._deal(plan, tangles)
        free = tangles.rows.take(np.flatnonzero(is_free := tangles.subsets == FREE))
        reserve = _in_one([*(it.reserve for it in dealt), free])
        elsewhere = reduce(add, (it.placed for it in dealt), pinned)
        subsets, gaps, quotas = self._make_exact(reserve, plan, pinned, elsewhere)
        tangles.subsets[is_free] = subsets[reserve.hashes.searchsorted(free.hashes)]
        return (reserve.hashes, subsets), gaps, quotas

    def _deal(self, plan: SplitOptions, tangles: Tangles) -> tuple[Counts, list[Dealt]]:
        """Assign the rows that have no subset yet, one hash range at a time, holding some back.

        Returns the subset and label counts of the rows that had no choice of subset, and each
        range's result. The rows of `tangles` are not assigned here.
        """
        work, survey, names = self.work, self.survey, list(plan.names)
        subsets = None if self.rerun.fresh else names, len(names)
        partitions = work.each(
            sort_free_units, self._prepared, self.survey.labels, survey.tangled, subsets
        )
        pairs = zip(survey.pieces, survey.suffixes, strict=True)
        prepared = set(survey.prepared)
        standing = [it for it in pairs if it[0].name not in prepared]
        counts = [self._counts_of(it) for it in work.each(_read_placed, standing)]
        counts += [it.published for it in partitions]
        published = reduce(
            add, counts, count_rows(tangles.rows.labels, tangles.subsets, len(names))
        )
        # Bins are cut afresh in each run, so no earlier counts of them hold.
        published.amounts[: self.survey.labels.n_target_bins] = 0
        if not any(it.n_free for it in partitions):
            return published, []
        dealer = Dealer(
            plan, self.survey.labels, partitions, [*survey.claims, *survey.known_groups], published
        )
        dealt = work.each_bucket(_deal, dealer)
        return reduce(add, (it.followed for it in dealt), published), dealt

    def _make_exact(
        self, reserve: Units, plan: SplitOptions, pinned: Counts, elsewhere: Counts
    ) -> tuple[NDArray[np.int16], list[Gap], Quotas]:
        """Assign the held-back rows (`reserve`) to bring the whole split to its target counts.

        `elsewhere` counts all other placed rows, and `pinned` those of them that had no choice.
        Returns the subset of each entry of `reserve`, the missed targets and the allowed counts.
        """
        labels, real = self.survey.labels, self.survey.labels.real
        plan = without_harmful_covering(self.table.variables, plan)
        variables = reserve.variables([""] * labels.count, elsewhere)
        if not elsewhere.sizes.any():
            require_enough_units(variables, plan)
        subsets = assign_rows(variables, plan) if variables.n_rows else np.empty(0, np.int32)
        judged = reserve._replace(labels=reserve.labels[:, real]).variables(
            labels.names, elsewhere.of_labels(real)
        )
        gaps = find_gaps(judged, subsets, plan, pinned_elsewhere=pinned.of_labels(real))
        return subsets.astype(np.int16), gaps, find_quotas(judged, plan)

    def _items(self, tangles: Tangles) -> list[Item]:
        positions, is_tangled = self.table.positions, self.survey.is_tangled
        assert positions is not None
        subsets = np.full(len(positions), FREE, np.int16)
        subsets[is_tangled] = tangles.subsets
        places = partition_slices(self.table.partitions)
        numbers = {piece.name: number for number, piece in enumerate(self._prepared)}
        items = []
        for piece, suffix in zip(self.survey.pieces, self.survey.suffixes, strict=True):
            central, own = positions[rows := places[piece.name]], is_tangled[rows]
            items.append(
                Item(
                    piece,
                    suffix,
                    numbers.get(piece.name),
                    central,
                    central[own],
                    subsets[rows][own],
                )
            )
        return items

    def _record_groups(self, placed: list[Placed]) -> tuple[list[Frequencies], list[Part]]:
        """Record each group's subset. Return each subset's group sizes, and the record's parts.

        `placed` has a summary of each partition. A row in no group counts as a group of one. Raises
        if a group that should be whole lies in two subsets.
        """
        survey, none = self.survey, Ledger.empty().groups
        alone = map(Frequencies.of_distinct, np.sum([it.n_alone for it in placed], axis=0))
        if not survey.has_links:
            kept = self._bound_by.ledger_files().all_groups() if self._bound_by else none
            return list(alone), [Part(0, kept)]
        hashed = list(map(Placed.ids_of, survey.pieces, survey.suffixes))
        named = [*(it.scratch("names") for it in self._prepared), *survey.known_groups]
        names = list(self.options.names)
        buckets = self.work.each_bucket(ids.record_groups, (hashed, named), survey.tangled, names)
        groups = [
            Frequencies.sum(it) for it in zip(alone, *(it.groups for it in buckets), strict=True)
        ]
        return groups, [Part(number, none, it.ledger_part) for number, it in enumerate(buckets)]

    def _ledger_parts(self) -> list[Part]:
        shelf, none, prepared = self.work.shelf, Ledger.empty().rows, set(self._prepared)
        published = self.previous and self.previous.ledger_files()
        parts = [
            Part(it.start, none, published.url_of(it.name))
            if published and it not in prepared
            else Part(it.start, none, shelf.url_of(ledger_part_of(it)))
            for it in self.survey.pieces
        ]
        absent = shelf.read(ABSENT)
        return [*parts, Part(self.work.n_rows, absent)] if len(absent) else parts

    def _remembered(self) -> dict:
        """Return the published run's stored texts, images and embeddings by kind, to carry over.

        A fresh run carries over none.
        """
        kinds = self._bound_by.remembered() if self._bound_by else {}
        return {kind: own.parts for kind, own in kinds.items()}


def _deal(work: Work, dealer: Dealer, bucket: int) -> Dealt:
    return dealer.deal(work, bucket)


def _record(work: Work, recorder: Recorder, item: Item) -> Outcome:
    return recorder.record(work, item)


def _read_placed(work: Work, item: tuple[Piece, str]) -> Placed:
    return Placed.read(work, *item)


def _in_one(parts: list[Units]) -> Units:
    hashes, repeats, labels = zip(*parts, strict=True)
    units = Units(np.hstack(hashes), np.hstack(repeats), csr_array(vstack(labels, format="csr")))
    return units.take(np.argsort(units.hashes, kind="stable"))


def _sum_changes(parts: list[Changes], survey: Survey, is_fresh: bool) -> Changes:
    counted = ("added", "returned", "relabelled", "edited", "set_aside", "held_out_once_in_train")
    sums = {name: sum(getattr(it, name) for it in parts) for name in counted}
    moved = sum((Counter(it.moved) for it in parts), Counter())
    return Changes(
        **sums, moved=dict(moved), removed=survey.removed, rekeyed=survey.rekeyed, fresh=is_fresh
    )
