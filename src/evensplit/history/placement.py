"""Assigns rows to subsets: published rows stay put, and new ones go where they restore balance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.division.dividing import divide
from evensplit.division.fixed import Fixed
from evensplit.division.set_aside import list_set_aside
from evensplit.engine.gaps import Gap
from evensplit.engine.units import FREE
from evensplit.history.claims import Claims, count_torn, require_no_bridges
from evensplit.history.copies import Copies
from evensplit.history.ledger.binding_settings import (
    require_same_rules,
    settings_of,
)
from evensplit.history.ledger.changes import count_changes, with_moves
from evensplit.history.ledger.continuity import require_same_data
from evensplit.history.ledger.entries import (
    Ledger,
    Match,
    Part,
    identify_rows,
    match_rows,
    row_entries,
    subset_numbers,
    with_column,
)
from evensplit.history.ledger.known_groups import with_new_groups
from evensplit.history.ledger.parts import Present, in_parts
from evensplit.history.ledger.renamed_groups import (
    former_names,
    require_kept_groups,
    with_former_entries,
)
from evensplit.history.rekeying import ledger_under
from evensplit.history.store.manifest import (
    Changes,
    Manifest,
    Settings,
    Sources,
    assignment_checksum,
)
from evensplit.history.store.published import PublishedRun
from evensplit.links.groups import kept_groups
from evensplit.links.link_sets import Links
from evensplit.model.buffers import as_flags, release_memory
from evensplit.model.compact import CompactTable, Schema, partition_slices
from evensplit.model.counts import Totals
from evensplit.model.past_runs import PastRuns
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions


class Tables(NamedTuple):
    """The ledger to save for the next run, as the parts that are each written to one file."""

    rows: list[Part]
    groups: list[Part]
    remembered: dict[str, Sequence[Part]]

    @classmethod
    def of(cls, ledger: Ledger) -> "Tables":
        parts = in_parts(ledger.rows, ledger.partitions, ledger.recognised)
        return cls(parts, [Part(0, ledger.groups)], ledger.remembered)


@dataclass(frozen=True)
class Placement:
    """The result of a split: each row's subset, the rows set aside, missed targets and changes."""

    options: SplitOptions
    """The split options as applied, with every size converted to a fraction."""
    roles: Schema
    partition_rows: dict[str, int]
    assignment: NDArray[np.int16]
    """The subset number of each row of the table in memory, or `SET_ASIDE`."""
    is_new: NDArray[np.bool_]
    gaps: list[Gap]
    changes: Changes
    set_aside: pd.DataFrame
    """A line for each row that is in no subset, with the reason."""
    ledger_rows: int
    is_pinned: NDArray[np.bool_] | None = None
    """The rows placed by an earlier run or by the subset column. None if there are none."""
    asked: SplitOptions | None = None
    """The options as they were given, where sizes may count rows."""
    cuts: tuple[float, ...] = ()
    past: PastRuns = field(default_factory=PastRuns)
    checksums: Mapping[str, str] = field(default_factory=dict)
    """For each partition, a hash of where its rows go."""
    new_rows: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For each partition, how many new rows went to each subset."""
    totals: Totals | None = None
    """The counts of all rows, if the input is so large that only a sample is in memory."""
    stored_subsets: Mapping[str, str] = field(default_factory=dict)
    """For a very large input: the name of the cache file with each partition's subset numbers."""

    @property
    def settings(self) -> Settings:
        return settings_of(self.roles, self.asked or self.options)

    @property
    def subset_rows(self) -> dict[str, int]:
        names = self.options.names
        sizes = self.totals.counts.sizes if self.totals else _sizes(self.assignment, len(names))
        return dict(zip(names, map(int, sizes), strict=True))

    @property
    def is_placed(self) -> NDArray[np.bool_]:
        return self.assignment >= 0

    def manifest(
        self,
        run_id: str,
        previous: PublishedRun | None,
        sources: Sources,
        parameters: dict[str, Any],
    ) -> Manifest:
        return Manifest(
            package_version=version("evensplit"),
            run_id=run_id,
            previous_run_id=previous.folder.id if previous else None,
            created=datetime.now(UTC),
            # Stages that run alone may be given other parameters than those that were applied.
            parameters=parameters
            | {
                "columns": sources.reading["columns"],
                "split": (self.asked or self.options).model_dump(mode="json"),
            },
            settings=self.settings,
            roles=self.roles,
            sources=sources,
            partition_rows=self.partition_rows,
            subset_rows=self.subset_rows,
            ledger_rows=self.ledger_rows,
            changes=self.changes,
            past=self.past,
            gaps=[gap.message for gap in self.gaps],
            cuts=self.cuts,
            assignment_checksums=dict(self.checksums),
        )


def place_rows(
    table: CompactTable,
    links: Links,
    previous: PublishedRun | None,
    options: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> tuple[Placement, Ledger]:
    """Assign rows to subsets, and build the record of them (`Ledger`) that the next run reads.

    Subsets that the user gave whole are in the `Placement`, but not in that record.
    """
    fixed = Fixed.of(table, links, list(options.fixed))
    placement, ledger = _place_input(table, links, fixed, previous, options, columns, rerun)
    placement = _with_fixed(placement, fixed, table) if fixed.names else placement
    names, places = placement.options.names, partition_slices(placement.partition_rows).items()
    subsets, is_new = placement.assignment, placement.is_new
    placement = replace(
        placement,
        checksums={name: assignment_checksum(names, subsets[rows]) for name, rows in places},
        new_rows={name: _sizes(subsets[rows][is_new[rows]], len(names)) for name, rows in places},
    )
    return placement, ledger


def _sizes(subsets: NDArray[np.int16], n_subsets: int) -> list[int]:
    return list(np.bincount(subsets[subsets >= 0], minlength=n_subsets).tolist())


def _with_fixed(of_input: Placement, fixed: Fixed, table: CompactTable) -> Placement:
    is_pinned = of_input.is_pinned
    return replace(
        of_input,
        options=fixed.whole_plan(of_input.options, int(of_input.is_placed.sum())),
        partition_rows=dict(table.partitions),
        assignment=fixed.after(of_input.assignment, len(of_input.options.names)),
        is_new=fixed.padded(of_input.is_new, False),
        is_pinned=None if is_pinned is None else fixed.padded(is_pinned, True),
    )


def _place_input(
    whole: CompactTable,
    whole_links: Links,
    fixed: Fixed,
    previous: PublishedRun | None,
    options: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> tuple[Placement, Ledger]:
    table, links = fixed.table, fixed.links
    require_unique_keys(table)
    bound_by = None if rerun.fresh else previous
    cuts = bound_by.manifest.cuts if bound_by else ()
    if bound_by:
        require_same_rules(bound_by.manifest, table.schema, columns, options, rerun)
    history, binding, is_matched = _recall(table, previous, options, columns, rerun)
    match = history.without_subsets() if rerun.fresh else history
    published, groups = subset_numbers(match.before["subset"], options.names), binding.groups
    if bound_by:
        former = former_names(groups, links, published, bound_by.manifest.roles, options.names)
        if not rerun.keep_rows:
            require_kept_groups(bound_by.manifest.roles, table.schema, links, former)
        groups = with_former_entries(groups, former)
    copies = Copies.of(whole, bound_by, match, options.names)
    on_copies = copies.claims(whole_links, published, columns)
    claims = Claims.of(whole_links, groups, on_copies, options.names)
    pins = fixed.added_to(claims.pins(fixed, published, cuts))
    require_no_bridges(pins, table, links, match.now["key"], rerun)

    release_memory()  # The old keys, before the engine needs the room.
    division = divide(table, links, options, pins)
    assignment = division.assignment
    changes = count_changes(
        history,
        assignment,
        division.plan.train,
        rerun.fresh and bool(previous),
        table.row_unit != "row",
    )
    has_gaps = bool(cuts or (table.schema.place and bound_by))
    if has_gaps:
        changes = with_moves(changes, history, assignment, options.names)
    trained = claims.fixed_once_in_train(whole, fixed, history)
    n_trained = (changes.held_out_once_in_train or 0) + sum(trained.values())
    changes = changes.model_copy(
        update={"held_out_once_in_train": None if previous and not is_matched else n_trained}
    )
    n_torn = count_torn(pins)
    absent = with_column(match.absent, "present", False)
    # A block stays on its side even if the gap took all of its rows.
    drawn = assignment if division.before_gap is None else division.before_gap
    ledger = Ledger(
        pa.concat_tables([row_entries(match, assignment, options.names), absent]),
        with_new_groups(groups, links, drawn, options.names),
        table.partitions,
        binding.recognised,
        copies.to_store(assignment),
    )
    placement = Placement(
        options=division.plan,
        asked=options,
        roles=replace(table.schema, kept_groups=kept_groups(links)),
        partition_rows=dict(table.partitions),
        assignment=assignment,
        is_new=as_flags(history.before["present" if has_gaps else "subset"].is_null()),
        gaps=division.gaps,
        changes=changes,
        set_aside=list_set_aside(division.set_aside, table, links, match.now["key"]),
        ledger_rows=len(ledger.rows),
        is_pinned=None if pins.subsets is None else pins.subsets != FREE,
        cuts=division.cuts,
        past=PastRuns(trained, n_torn, n_torn + changes.added) if bound_by else PastRuns(),
    )
    return placement, ledger


def _recall(
    table: CompactTable,
    previous: PublishedRun | None,
    options: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> tuple[Match, Ledger, bool]:
    """Match the table's rows to the `previous` run's record of rows and groups (its ledger).

    Returns the match, the ledger with its row records dropped (wholly empty under --fresh), and
    whether a ledger was read. Unless --fresh, raises if the input looks like other data.
    """
    settings = settings_of(table.schema, options)
    now, past = identify_rows(table), None
    if previous:
        present = Present(now, table.partitions, previous.manifest.partition_rows)
        past = ledger_under(settings, previous, table.schema, columns, rerun, present)
    history = match_rows(table, now, past or Ledger.empty())
    if previous and not rerun.fresh:
        require_same_data(table, history, previous.manifest, rerun)
    if rerun.trust_new_rows:
        history = replace(history, absent=with_column(history.absent, "partition", None))
    binding = past if past and not rerun.fresh else Ledger.empty()
    return history, replace(binding, rows=Ledger.empty().rows), past is not None
