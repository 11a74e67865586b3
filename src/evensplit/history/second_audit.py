"""Audits a published split again, by the rules that its own run was held to."""

import numpy as np

from evensplit.diagnostics.audit.audited_split import Origin
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit
from evensplit.engine.gaps import find_gaps
from evensplit.engine.units import plan_for
from evensplit.history.ledger.entries import subset_numbers
from evensplit.history.store.manifest import Manifest
from evensplit.links.finding import find_links
from evensplit.links.link_sets import Links
from evensplit.model.compact import CompactTable
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions


def audit_options(manifest: Manifest, given: AuditOptions) -> AuditOptions:
    """The run's own, except for those that the user has `given` now."""
    return AuditOptions.of(**manifest.parameters["audit"] | given.model_dump(exclude_unset=True))


def find_published_links(table: CompactTable, manifest: Manifest) -> Links:
    used = manifest.parameters
    return find_links(table, ColumnOptions.of(**used["columns"]), SplitOptions.of(**used["split"]))


def audit_published(
    table: CompactTable,
    links: Links,
    manifest: Manifest,
    given: AuditOptions,
    workers: WorkerOptions,
) -> Audit:
    assert table.given_subsets is not None
    options = audit_options(manifest, given)
    asked = SplitOptions.of(**manifest.parameters["split"])
    names = [*asked.names, *asked.fixed]
    assignment = subset_numbers(table.given_subsets, names)
    is_drawn = assignment < len(asked.names)
    drawn = links.yielding_to(assignment).join(table).take(is_drawn)
    of_drawn = _origin(drawn, assignment[is_drawn], plan_for(drawn.variables, asked), manifest)
    fixed_rows = {name: manifest.subset_rows[name] for name in asked.fixed}
    origin = Origin(
        of_drawn.options.including_fixed(drawn.n_rows, fixed_rows),
        of_drawn.gaps,
        None if of_drawn.is_pinned is None else np.ones(table.n_rows, dtype=bool),
    )
    return audit_split(table, links, assignment, names, options, origin=origin, workers=workers)


def _origin(
    table: CompactTable, assignment: np.ndarray, plan: SplitOptions, manifest: Manifest
) -> Origin:
    """The folder does not say which rows were pinned. If any were, all count: none may move now."""
    if not table.schema.promises_shares:
        return Origin(plan)
    has_grown = manifest.previous_run_id is not None and not manifest.changes.fresh
    if has_grown or any(column.role == "subset" for column in manifest.roles.columns):
        gaps = find_gaps(table.variables, assignment, plan, assignment)
        return Origin(plan, gaps, np.ones(len(assignment), dtype=bool))
    return Origin(plan, find_gaps(table.variables, assignment, plan))
