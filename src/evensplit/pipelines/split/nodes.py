from collections.abc import Sequence
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from evensplit.diagnostics.overlap import Overlap, find_overlap
from evensplit.history.ledger.entries import Part
from evensplit.history.ledger.parts import in_parts
from evensplit.history.placement import Placement, place_rows
from evensplit.history.sharing import shared_among, unchanged_files
from evensplit.history.sources import as_fingerprinted
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.tasks import Selection, rows_set_aside, select_rows
from evensplit.history.verification import count_labels, verify_set_aside, verify_subsets
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_links
from evensplit.links.link_sets import Links
from evensplit.links.link_table import list_links
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions

USUAL_SUBSETS = ("train", "dev", "val")
"""Each has a catalog entry of its own. Subsets with other names share one."""

Value = TypeVar("Value")


def find_and_list_links(
    table: CompactTable, columns: ColumnOptions, split: SplitOptions
) -> tuple[Links, pa.Table]:
    """Find the rows that must share a subset, such as groups and copies, and list each link."""
    links = find_links(table, columns, split)
    return links, list_links(table, links)


def assign_subsets(
    table: CompactTable,
    links: Links,
    previous: PublishedRun | None,
    split: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
) -> tuple[Placement, list[Part], pa.Table, dict[str, Sequence[Part]]]:
    """Keep published rows where they are, and place new ones so as to restore the balance."""
    placement, ledger = place_rows(table, links, previous, split, columns, rerun)
    parts = in_parts(ledger.rows, ledger.partitions, ledger.recognised)
    return placement, parts, ledger.groups, ledger.remembered


def write_subsets(
    partitions: Input,
    sources: Sources,
    table: CompactTable,
    links: Links,
    placement: Placement,
    previous: PublishedRun | None,
) -> list[dict[str, Selection] | Overlap]:
    """Copy each input row unchanged into its subset, and pick examples of copies to report."""
    files = as_fingerprinted(as_partitions(partitions), sources)
    rows, published = placement.partition_rows, unchanged_files(previous, sources, placement)
    subsets = {
        name: select_rows(files, rows, placement.assignment, number, name, published.get(name, {}))
        for number, name in enumerate(placement.options.names)
    }
    by_name = {file.name: file for file in files}
    set_aside = {
        f"{reason}/{name}": Selection(by_name[name], rows)
        for (reason, name), rows in rows_set_aside(placement.set_aside).items()
    }
    overlap = find_overlap(
        table,
        links,
        placement.assignment,
        placement.options.names,
        lambda it: by_name[it].partition.read().table,
    )
    # One dataset saves all subsets, so that it reads each partition once. The others only load.
    return [*({} for _ in USUAL_SUBSETS), _by_path(subsets), set_aside, overlap]


def check_subsets(
    train: dict[str, Partition],
    dev: dict[str, Partition],
    val: dict[str, Partition],
    others: dict[str, Partition],
    set_aside: dict[str, Partition],
    table: CompactTable,
    placement: Placement,
    previous: PublishedRun | None,
    workers: WorkerOptions,
) -> pd.DataFrame:
    """Read the new files back to be sure that each holds its rows, and count the labels."""
    written = _by_path(dict(zip(USUAL_SUBSETS, (train, dev, val), strict=True))) | others
    verify_subsets(written, table, placement, workers, shared_among(written, previous))
    verify_set_aside(set_aside, table, placement, workers)
    return count_labels(table, placement)


def _by_path(subsets: dict[str, dict[str, Value]]) -> dict[str, Value]:
    return {f"{name}/{file}": it for name, files in subsets.items() for file, it in files.items()}
