from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from evensplit.diagnostics.overlap import Overlap, find_overlap
from evensplit.history.ledger.entries import Part
from evensplit.history.long_tables.placing import Placer
from evensplit.history.long_tables.survey import Survey
from evensplit.history.long_tables.work import Work
from evensplit.history.placement import Placement, Tables, place_rows
from evensplit.history.routes import Routes
from evensplit.history.sharing import shared_among, unchanged_files
from evensplit.history.sources import as_fingerprinted
from evensplit.history.store.manifest import Sources
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.shelf import Shelf
from evensplit.history.tasks import Selection, rows_set_aside
from evensplit.history.verification import count_labels, verify_set_aside, verify_subsets
from evensplit.inputs.frames import Input, as_partitions
from evensplit.inputs.partition import Partition
from evensplit.links.finding import find_all_links, find_links
from evensplit.links.link_sets import Links
from evensplit.links.link_table import list_links
from evensplit.model.compact import CompactTable
from evensplit.model.fixed_subsets import partitions_in
from evensplit.options.columns import ColumnOptions
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from evensplit.options.workers import WorkerOptions

USUAL_SUBSETS = ("train", "dev", "val")
"""The subsets that have a catalog entry of their own. Those with other names share one."""

Value = TypeVar("Value")


def find_and_list_links(
    table: CompactTable, survey: Survey, columns: ColumnOptions, split: SplitOptions
) -> tuple[Links, pa.Table]:
    """Find the rows that must share a subset, such as groups and copies, and list each link."""
    # The survey of a long table has made sure that all its links can be kept.
    links = find_all_links(table, columns) if survey.pieces else find_links(table, columns, split)
    return links, list_links(table, links)


def assign_subsets(
    table: CompactTable,
    links: Links,
    survey: Survey,
    shelf: Shelf,
    previous: PublishedRun | None,
    split: SplitOptions,
    columns: ColumnOptions,
    rerun: RerunOptions,
    workers: WorkerOptions,
) -> tuple[Placement, list[Part], list[Part], dict[str, Sequence[Part]]]:
    """Keep published rows where they are, and place new ones so as to restore the balance."""
    if survey.pieces:
        work = Work(shelf, workers, sum(survey.partitions.values()))
        placement, tables = Placer(work, survey, table, links, previous, split, rerun).run()
        return placement, *tables
    placement, ledger = place_rows(table, links, previous, split, columns, rerun)
    return placement, *Tables.of(ledger)


def write_subsets(
    partitions: Input,
    sources: Sources,
    table: CompactTable,
    links: Links,
    placement: Placement,
    shelf: Shelf,
    previous: PublishedRun | None,
) -> list[dict[str, Selection] | Overlap]:
    """Copy each input row unchanged into its subset, and pick examples of copies to report."""
    by_name = {file.name: file for file in as_fingerprinted(as_partitions(partitions), sources)}
    routes, published = (
        Routes(table, placement, shelf, previous),
        unchanged_files(previous, sources, placement),
    )
    subsets = {
        subset: {
            name: Selection(
                by_name[name], routes.rows(name, number), published.get(subset, {}).get(name)
            )
            for name in partitions_in(subset, table.partitions, table.fixed)
        }
        for number, subset in enumerate(placement.options.names)
    }
    set_aside = {
        f"{reason}/{name}": Selection(by_name[name], partial(np.asarray, rows))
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
    shelf: Shelf,
    previous: PublishedRun | None,
    workers: WorkerOptions,
) -> pd.DataFrame:
    """Read the new files back to be sure that each holds its rows, and count the labels."""
    written = _by_path(dict(zip(USUAL_SUBSETS, (train, dev, val), strict=True))) | others
    routes = Routes(table, placement, shelf, previous)
    verify_subsets(written, routes, workers, shared_among(written, previous))
    verify_set_aside(set_aside, routes, workers)
    return count_labels(table, placement)


def _by_path(subsets: dict[str, dict[str, Value]]) -> dict[str, Value]:
    return {f"{name}/{file}": it for name, files in subsets.items() for file, it in files.items()}
