from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import pyarrow as pa

from evensplit.diagnostics.audit.remedies import with_commands
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.results import Audit
from evensplit.errors import InputError
from evensplit.history.given import (
    compact_partitions,
    compact_subsets,
    given_assignment,
    given_files,
)
from evensplit.history.second_audit import audit_options, audit_published, find_published_links
from evensplit.history.sources import choose_partitions
from evensplit.history.store.published import PublishedRun
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_given_links
from evensplit.links.link_sets import Links
from evensplit.links.link_table import list_links
from evensplit.model.compact import CompactTable
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.commands import given_parameters, pooling_command, run_command
from evensplit.options.validated import Options
from evensplit.options.workers import WorkerOptions
from evensplit.pipelines.ingest.nodes import log_roles
from evensplit.pipelines.report.nodes import show_audit
from evensplit.report.content import AuditRecord, Content


def read_given_split(
    partitions: Input,
    subset_files: dict[str, list[Partition]],
    published: PublishedRun | None,
    patterns: tuple[str, ...] | None,
    columns: ColumnOptions,
    width_bins: int,
    workers: WorkerOptions,
) -> CompactTable:
    """Read the split to audit: named files, the input's subset column, or the published one."""
    if subset_files:
        table = compact_subsets(subset_files, columns, None, width_bins, workers)
    elif columns.subset_column:
        chosen = {
            part.name: part for part in choose_partitions(as_partitions(partitions), patterns)
        }
        table = compact_partitions(chosen, columns, None, width_bins, workers)
    elif published:
        roles, used = published.manifest.roles, published.manifest.parameters["columns"]
        # Paths were relative to the input, so here only the images at hand can be asked for.
        used = used | {"images": None} if used.get("images") else used
        table = compact_subsets(
            published.subsets(), ColumnOptions(**used), roles, width_bins, workers
        )
    else:
        raise InputError("There is no split to audit. Set subset_files or columns.subset_column.")
    log_roles(table.schema)
    return table


def find_links_in_split(
    table: CompactTable,
    subset_files: dict[str, str],
    published: PublishedRun | None,
    columns: ColumnOptions,
) -> tuple[Links, pa.Table]:
    """Find the rows that belong on one side, such as groups and copies, and list each link."""
    if published and not (subset_files or columns.subset_column):
        links = find_published_links(table, published.manifest)
    else:
        links = find_given_links(table, columns, given_assignment(table)[0])
    return links, list_links(table, links)


def audit_given_split(
    table: CompactTable,
    links: Links,
    subset_files: dict[str, str],
    published: PublishedRun | None,
    columns: ColumnOptions,
    options: AuditOptions,
    workers: WorkerOptions,
    invocation: dict[str, Any],
) -> Audit:
    """Judge a split made elsewhere, or the published one by the rules of its own run."""
    if published and not (subset_files or columns.subset_column):
        audit = audit_published(table, links, published.manifest, options, workers)
        # The folder does not say where its input lies.
        given = given_parameters(invocation | published.manifest.parameters | {"input": "INPUT"})
        return with_commands(audit, partial(run_command, given))
    assignment, names = given_assignment(table)
    audit = audit_split(table, links, assignment, names, options, workers=workers)
    return with_commands(audit, partial(pooling_command, given_parameters(invocation)))


def write_audit_report(
    audit: Audit,
    table: CompactTable,
    subset_files: dict[str, str],
    published: PublishedRun | None,
    columns: ColumnOptions,
    options: AuditOptions,
    run_id: str,
) -> list[Any]:
    """Show what the audit found: a report page, a summary, tables and charts."""
    applied: dict[str, Options] = {"columns": columns, "audit": options}
    if published and not (subset_files or columns.subset_column):
        # A published split is read by its own columns, whatever the parameters say.
        applied = {"audit": audit_options(published.manifest, options)}
    parameters = {name: values.model_dump(mode="json") for name, values in applied.items()}
    files = given_files(table, subset_files)
    record = AuditRecord(run_id, datetime.now(UTC), version("evensplit"), files)
    return show_audit(Content(audit, table.schema, parameters, audit_record=record))
