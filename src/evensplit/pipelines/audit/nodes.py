from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import pyarrow as pa

from evensplit.diagnostics.audit.remedies import START_OVER, with_commands
from evensplit.diagnostics.audit.verdict import audit_split
from evensplit.diagnostics.overlap import Overlap
from evensplit.diagnostics.results import Audit
from evensplit.errors import InputError
from evensplit.history.given import (
    compact_partitions,
    compact_run,
    compact_subsets,
    files_by_name,
    given_assignment,
    given_files,
)
from evensplit.history.given_split import GivenSplit
from evensplit.history.second_audit import audit_options, audit_published
from evensplit.history.sources import choose_partitions
from evensplit.history.store.manifest import Manifest
from evensplit.history.store.published import PublishedRun
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.partition import Partition
from evensplit.inputs.tables.table_file import TableFile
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
) -> tuple[GivenSplit, Links, pa.Table, Overlap]:
    """Read the split to audit, and find its links. It is in named files, a column or a run."""
    run = None if subsets or columns.subset_column else published
    if isinstance(subsets, PublishedRun):
        _require_no_columns(columns)
        run, subsets, paths = subsets, {}, {}
    if run:
        files, table = files_by_name(run.subsets()), compact_run(run, width_bins, workers)
    elif subsets:
        files = files_by_name(subsets)
        table = compact_subsets(subsets, columns, None, width_bins, workers)
    elif columns.subset_column:
        files = {it.name: it for it in choose_partitions(as_partitions(partitions), patterns)}
        table = compact_partitions(files, columns, width_bins, workers)
    else:
        raise InputError("There is no split to audit. Set subset_files or columns.subset_column.")
    log_roles(table.schema)
    are_tables = all(isinstance(it, TableFile) for it in files.values())
    given = GivenSplit(table, given_files(table, paths), run.manifest if run else None, are_tables)
    links = given.find_links(columns)
    return given, links, list_links(table, links), given.find_overlap(links, files)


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
        if not (source := _input_of(given.manifest)) and not invocation.get("namespace"):
            return audit  # A command could not name the input.
        folder = next(iter(invocation["subset_files"].values()), invocation["output"])
        places = {"input": source, "output": folder, "subset_files": {}}
        places["load_args"] = given.manifest.sources.reading["load_args"]
        used = given_parameters(invocation | given.manifest.parameters | places)
        return with_commands(audit, lambda changes: run_command(used, {**changes, **START_OVER}))
    assignment, names = given_assignment(given.table)
    audit = audit_split(given.table, links, assignment, names, options, workers=workers)
    paths = dict(invocation["subset_files"])
    fixed = {name: paths.pop(name) for name in given.table.fixed_subsets if name in paths}
    used = given_parameters(invocation | {"subset_files": paths})
    used |= {"split.fixed": fixed or None}
    return with_commands(audit, partial(pooling_command, used, are_tables=given.are_tables))


def write_audit_report(
    audit: Audit,
    given: GivenSplit,
    overlap: Overlap,
    columns: ColumnOptions,
    options: AuditOptions,
    run_id: str,
    invocation: dict[str, Any],
) -> list[Any]:
    """Show what the audit found: a report page, a summary, tables and charts."""
    applied: dict[str, Options] = {"columns": columns, "audit": options}
    if given.manifest:
        # A published split is read by its own columns, whatever the parameters say.
        applied = {"audit": audit_options(given.manifest, options)}
    parameters = {name: values.model_dump(mode="json") for name, values in applied.items()}
    record = AuditRecord(run_id, datetime.now(UTC), version("evensplit"), given.files)
    content = Content(audit, given.table.schema, parameters, audit_record=record, overlap=overlap)
    return show_audit(content, invocation)


def _input_of(manifest: Manifest) -> str:
    """Return the path of the run's input file or folder, or "" if it was not recorded.

    Only the path of a local table is recorded.
    """
    prefix = manifest.sources.load_args.prefix
    names = [it.name.removeprefix(prefix) for it in manifest.sources.partitions]
    if not (folder := manifest.sources.folders.get("")):
        return ""
    return folder + names[0] if len(names) == 1 and "/" not in names[0] else folder


def _require_no_columns(columns: ColumnOptions) -> None:
    if columns != ColumnOptions():
        raise InputError(
            "A published split is checked by the columns that made it. To choose others, "
            "name its folders, as in train=DIR/current/train val=DIR/current/val."
        )
