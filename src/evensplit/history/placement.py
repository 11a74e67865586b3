"""Places a table's rows: known ones where they were, new ones where they restore the balance."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.engine.assignment import assign_rows
from evensplit.engine.gaps import Gap, find_gaps
from evensplit.history.ledger.binding_settings import require_same_settings, settings_of
from evensplit.history.ledger.bridges import bridge_error, list_bridges, placed_part
from evensplit.history.ledger.changes import count_changes
from evensplit.history.ledger.continuity import require_same_data
from evensplit.history.ledger.entries import NOWHERE, Ledger, Match, match_rows, next_ledger
from evensplit.history.ledger.pins import pin_rows
from evensplit.history.rekeying import ledger_under
from evensplit.history.store.manifest import Changes, Manifest, Settings, Sources
from evensplit.history.store.published import PublishedRun
from evensplit.model.compact import CompactTable, Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions


@dataclass(frozen=True)
class Placement:
    options: SplitOptions
    roles: Schema
    partition_rows: dict[str, int]
    assignment: NDArray[np.int16]
    """Each row's subset number, or NOWHERE for a row that is set aside."""
    is_new: NDArray[np.bool_]
    has_pins: bool
    gaps: list[Gap]
    changes: Changes
    bridges: pd.DataFrame
    """The rows that are set aside."""
    ledger_rows: int
    is_pinned: NDArray[np.bool_] | None = None
    """The rows that the past or the subset column placed. None if there are none."""

    @property
    def settings(self) -> Settings:
        return settings_of(self.roles, self.options)

    @property
    def subset_rows(self) -> dict[str, int]:
        return {
            name: int(np.count_nonzero(self.assignment == number))
            for number, name in enumerate(self.options.names)
        }

    @property
    def is_placed(self) -> NDArray[np.bool_]:
        return self.assignment != NOWHERE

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
                "split": self.options.model_dump(mode="json"),
            },
            settings=self.settings,
            roles=self.roles,
            sources=sources,
            partition_rows=self.partition_rows,
            subset_rows=self.subset_rows,
            ledger_rows=self.ledger_rows,
            changes=self.changes,
            gaps=[gap.message for gap in self.gaps],
        )


def place_rows(
    table: CompactTable,
    previous: PublishedRun | None,
    options: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> tuple[Placement, Ledger]:
    """The placement, and the ledger that follows from it."""
    require_unique_keys(table)
    settings = settings_of(table.schema, options)
    if previous and not (rerun.fresh or rerun.keep_rows):
        require_same_settings(previous.manifest, table.schema, columns, options)
    past = ledger_under(settings, previous, table.schema, columns, rerun) if previous else None
    history = match_rows(table, past or Ledger.empty())
    if previous and not rerun.fresh:
        require_same_data(table, history, previous.manifest, rerun)
    if rerun.trust_new_rows:
        history = replace(history, absent=_blanked(history.absent, "partition"))

    ledger = past if past and not rerun.fresh else Ledger.empty()
    match = _forgetting_subsets(history) if rerun.fresh else history
    pins = pin_rows(table, ledger, match, options.names)
    bridges = list_bridges(table, match, pins, options.names)
    if len(bridges) and not rerun.set_aside_bridges:
        raise bridge_error(bridges, keyed=table.keys is not None)

    assignment, gaps = _assign(table, options, pins.highest, ~pins.is_bridge)
    changes = count_changes(history, assignment, options.train, rerun.fresh and bool(previous))
    if previous and past is None:
        changes = changes.model_copy(update={"held_out_once_in_train": None})
    ledger = next_ledger(ledger, table, match, assignment, options.names)
    is_pinned = pins.highest != NOWHERE
    placement = Placement(
        options=options,
        roles=table.schema,
        partition_rows=dict(table.partitions),
        assignment=assignment,
        is_new=history.before["subset"].is_null().to_numpy(),
        has_pins=bool(is_pinned.any()),
        gaps=gaps,
        changes=changes,
        bridges=bridges,
        ledger_rows=len(ledger.rows),
        is_pinned=is_pinned if is_pinned.any() else None,
    )
    return placement, ledger


def _assign(
    table: CompactTable,
    options: SplitOptions,
    pinned: NDArray[np.int16],
    is_placed: NDArray[np.bool_],
) -> tuple[NDArray[np.int16], list[Gap]]:
    part = placed_part(table, is_placed)
    pins = pinned[is_placed] if pinned.max() != NOWHERE else None
    subsets = assign_rows(part.variables, options, pins, part.key_order)
    assignment = np.full(len(pinned), NOWHERE, dtype=np.int16)
    assignment[is_placed] = subsets
    return assignment, find_gaps(part.variables, subsets, options, pins)


def _forgetting_subsets(match: Match) -> Match:
    """A fresh start frees every row, but still remembers which were trained on."""
    return Match(match.now, _blanked(match.before, "subset"), match.absent[:0])


def _blanked(entries: pa.Table, column: str) -> pa.Table:
    nulls = pa.nulls(len(entries), entries[column].type)
    return entries.set_column(entries.schema.get_field_index(column), column, nulls)
