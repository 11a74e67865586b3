from typing import Any

from evensplit.columns.compact import CompactTable
from evensplit.datasets.loaded import Input, as_partitions
from evensplit.diagnostics.audit import audit_split
from evensplit.diagnostics.results import Audit
from evensplit.errors import InputError
from evensplit.files.table_file import TableFile
from evensplit.history.given import compact_partitions, compact_subsets, given_assignment
from evensplit.history.published import PublishedRun
from evensplit.history.sources import choose_partitions
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions
from evensplit.options.workers import WorkerOptions
from evensplit.pipelines.ingest.nodes import log_roles
from evensplit.report.content import Content
from evensplit.report.page import render_page
from evensplit.report.summary import summarize


def read_given_split(
    partitions: Input,
    subset_files: dict[str, list[TableFile]],
    published: PublishedRun | None,
    patterns: tuple[str, ...] | None,
    columns: ColumnOptions,
    width_bins: int,
    workers: WorkerOptions,
) -> CompactTable:
    """The split in `subset_files`, in the input's subset column, or else the published one."""
    if subset_files:
        table = compact_subsets(subset_files, columns, None, width_bins, workers)
    elif columns.subset_column:
        chosen = {
            part.name: part for part in choose_partitions(as_partitions(partitions), patterns)
        }
        table = compact_partitions(chosen, columns, None, width_bins, workers)
    elif published:
        roles, used = published.manifest.roles, published.manifest.parameters["columns"]
        table = compact_subsets(
            published.subsets(), ColumnOptions(**used), roles, width_bins, workers
        )
    else:
        raise InputError("There is no split to audit. Set subset_files or columns.subset_column.")
    log_roles(table.schema)
    return table


def audit_given_split(table: CompactTable, options: AuditOptions, workers: WorkerOptions) -> Audit:
    assignment, names = given_assignment(table)
    return audit_split(table, assignment, names, options, workers=workers)


def write_audit_report(
    audit: Audit, table: CompactTable, recorded: dict[str, Any], subset_files: dict[str, str]
) -> tuple[str, dict[str, Any]]:
    # A published split is read by its own columns, whatever the parameters say.
    is_given = subset_files or recorded["columns"]["subset_column"]
    applied = ("columns", "audit") if is_given else ("audit",)
    content = Content(audit, table.schema, {name: recorded[name] for name in applied})
    return render_page(content), summarize(content)
