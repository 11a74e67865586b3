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
)
from evensplit.history.given_split import GivenSplit
from evensplit.history.second_audit import audit_options, audit_published, find_published_links
from evensplit.history.sources import choose_partitions
from evensplit.history.store.published import PublishedRun
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_given_links
from evensplit.links.link_sets import Links
from evensplit.links.link_table import list_links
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
    subsets: dict[str, list[Partition]] | PublishedRun,
    paths: dict[str, str],
    published: PublishedRun | None,
    patterns: tuple[str, ...] | None,
    columns: ColumnOptions,
    width_bins: int,
    workers: WorkerOptions,
) -> GivenSplit:
    """Read the split to audit: named files, the input's subset column, or a published run."""
    if isinstance(subsets, PublishedRun):
        if columns != ColumnOptions():
            raise InputError(
                "A published split is checked by the columns that made it. To choose others, "
                "name its folders, as in train=DIR/current/train val=DIR/current/val."
            )
        given = GivenSplit.of_run(subsets, width_bins, workers)
    elif subsets:
        given = GivenSplit.of(compact_subsets(subsets, columns, None, width_bins, workers), paths)
    elif columns.subset_column:
        chosen = {it.name: it for it in choose_partitions(as_partitions(partitions), patterns)}
        given = GivenSplit.of(compact_partitions(chosen, columns, None, width_bins, workers), {})
    elif published:
        given = GivenSplit.of_run(published, width_bins, workers)
    else:
        raise InputError("There is no split to audit. Set subset_files or columns.subset_column.")
    log_roles(given.table.schema)
    return given


def find_links_in_split(given: GivenSplit, columns: ColumnOptions) -> tuple[Links, pa.Table]:
    """Find the rows that belong on one side, such as groups and copies, and list each link."""
    if given.manifest:
        links = find_published_links(given.table, given.manifest)
    else:
        links = find_given_links(given.table, columns, given_assignment(given.table)[0])
    return links, list_links(given.table, links)


def audit_given_split(
    given: GivenSplit,
    links: Links,
    options: AuditOptions,
    workers: WorkerOptions,
    invocation: dict[str, Any],
) -> Audit:
    """Judge a split made elsewhere, or a published one by the rules of its own run."""
    if given.manifest:
        audit = audit_published(given.table, links, given.manifest, options, workers)
        folder = next(iter(invocation["subset_files"].values()), invocation["output"])
        run = given.manifest.parameters | {"input": "INPUT", "output": folder, "subset_files": {}}
        return with_commands(audit, partial(run_command, given_parameters(invocation | run)))
    assignment, names = given_assignment(given.table)
    audit = audit_split(given.table, links, assignment, names, options, workers=workers)
    return with_commands(audit, partial(pooling_command, given_parameters(invocation)))


def write_audit_report(
    audit: Audit, given: GivenSplit, columns: ColumnOptions, options: AuditOptions, run_id: str
) -> list[Any]:
    """Show what the audit found: a report page, a summary, tables and charts."""
    applied: dict[str, Options] = {"columns": columns, "audit": options}
    if given.manifest:
        # A published split is read by its own columns, whatever the parameters say.
        applied = {"audit": audit_options(given.manifest, options)}
    parameters = {name: values.model_dump(mode="json") for name, values in applied.items()}
    record = AuditRecord(run_id, datetime.now(UTC), version("evensplit"), given.files)
    return show_audit(Content(audit, given.table.schema, parameters, audit_record=record))
