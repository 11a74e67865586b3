"""Rebuilds the ledger when the key column changes, by reading the published subsets."""

import logging

from evensplit.columns.parsing.keys import require_unique_keys
from evensplit.errors import InputError
from evensplit.history.given import compact_subsets
from evensplit.history.ledger.binding_settings import is_same_column
from evensplit.history.ledger.entries import (
    Ledger,
    identify_rows,
    match_rows,
    row_entries,
    subset_numbers,
)
from evensplit.history.ledger.parts import Present
from evensplit.history.store.manifest import Settings
from evensplit.history.store.published import PublishedRun
from evensplit.model.buffers import as_flags
from evensplit.model.compact import Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions

logger = logging.getLogger(__name__)


def ledger_under(
    settings: Settings,
    previous: PublishedRun,
    schema: Schema,
    columns: ColumnOptions,
    rerun: RerunOptions,
    present: Present,
) -> Ledger | None:
    """Load the `previous` run's record of rows' subsets, rekeyed if the key column has changed.

    Rekeying reads the published subsets, so it forgets deleted rows. If the new keys cannot be
    found, return None under --fresh, and otherwise raise.
    """
    ledger = previous.ledger(present)
    if is_same_column(previous.manifest.settings.key, settings.key):
        return ledger
    try:
        rekeyed = _rekey(previous, ledger, schema, columns)
    except InputError as error:
        if rerun.fresh:
            return None
        raise InputError(
            f"The published rows cannot be known by the new key, so use --fresh. {error}"
        ) from None
    if deleted := int((~as_flags(ledger.rows["present"])).sum()):
        logger.warning("%d deleted rows have no new key, and count as new if they return.", deleted)
    return rekeyed


def _rekey(
    previous: PublishedRun, ledger: Ledger, schema: Schema, columns: ColumnOptions
) -> Ledger:
    names = previous.drawn
    previous.require_intact(names)
    table = compact_subsets({name: previous.files_of(name) for name in names}, columns, schema)
    require_unique_keys(table)
    assignment = subset_numbers(table.given_subsets, names)
    match = match_rows(table, identify_rows(table), Ledger.empty())
    return Ledger(row_entries(match, assignment, names), ledger.groups)
