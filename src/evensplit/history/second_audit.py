"""Audits a published split again, with the options of the run that made it."""

from evensplit.diagnostics.audit.own_split import audit_own_split
from evensplit.diagnostics.results import Audit
from evensplit.history.ledger.entries import subset_numbers
from evensplit.history.store.manifest import Manifest
from evensplit.links.finding import find_links
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.audit import AuditOptions
from evensplit.options.workers import WorkerOptions


def audit_options(manifest: Manifest, given: AuditOptions) -> AuditOptions:
    """The published run's audit options, overridden by those that the user has `given` now."""
    return AuditOptions.of(**manifest.audit.model_dump() | given.model_dump(exclude_unset=True))


def find_published_links(table: CompactTable, manifest: Manifest) -> Links:
    return find_links(table, manifest.columns, manifest.split)


def audit_published(
    table: CompactTable,
    links: Links,
    manifest: Manifest,
    given: AuditOptions,
    workers: WorkerOptions,
) -> Audit:
    assert table.given_subsets is not None
    asked = manifest.split
    assignment = subset_numbers(table.given_subsets, [*asked.names, *asked.fixed])
    has_grown = manifest.previous_run_id is not None and not manifest.changes.fresh
    had_pins = has_grown or any(column.role == "subset" for column in manifest.roles.columns)
    options = audit_options(manifest, given)
    return audit_own_split(
        table,
        links,
        assignment,
        asked,
        options,
        had_pins=had_pins,
        past=manifest.past,
        workers=workers,
    )
