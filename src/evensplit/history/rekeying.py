"""Carries the published rows over to a new key, by reading it from the published subsets."""

import logging

from evensplit.columns.compact import Schema
from evensplit.columns.keys import require_unique_keys
from evensplit.errors import InputError
from evensplit.history.given import compact_subsets
from evensplit.history.ledger import Ledger, flags, match_rows, row_entries, subset_numbers
from evensplit.history.manifest import Settings
from evensplit.history.published import PublishedRun
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions

logger = logging.getLogger(__name__)


def ledger_under(
    settings: Settings,
    previous: PublishedRun,
    schema: Schema,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> Ledger | None:
    """The published ledger, by this run's key. None if a fresh run cannot match the old rows."""
    ledger = previous.ledger()
    if previous.manifest.settings.key == settings.key:
        return ledger
    try:
        rekeyed = _rekey(previous, ledger, schema, columns)
    except InputError as error:
        if rerun.fresh:
            return None
        raise InputError(
            f"The published rows cannot be known by the new key, so use --fresh. {error}"
        ) from None
    if deleted := int((~flags(ledger.rows["present"])).sum()):
        logger.warning("%d deleted rows have no new key, and count as new if they return.", deleted)
    return rekeyed


def _rekey(
    previous: PublishedRun, ledger: Ledger, schema: Schema, columns: ColumnOptions
) -> Ledger:
    names = list(previous.manifest.subset_rows)
    table = compact_subsets(previous.subsets(), columns, schema)
    require_unique_keys(table)
    assignment = subset_numbers(table.given_subsets, names)
    return Ledger(row_entries(match_rows(table, Ledger.empty()), assignment, names), ledger.groups)
