"""Stops a rerun if the input does not look like a later version of the published data set."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.errors import InputError, some_of
from evensplit.history.ledger.binding_settings import CHOICES
from evensplit.history.ledger.entries import Match
from evensplit.history.ledger.respelling import UNKNOWN, find_cells
from evensplit.history.store.manifest import Manifest
from evensplit.model.buffers import as_flags
from evensplit.model.column_names import fold
from evensplit.model.compact import CompactTable, Schema, partition_slices
from evensplit.options.parameters import RerunOptions

MOST_REMOVED = 0.5
"""The share of published rows that may vanish without --allow-removals.

Lower catches more incomplete inputs, and stops more intended deletions.
"""
NEARLY_ALL = 0.9
"""If this share of the rows with a known key have changed, the input may be another data set.

Lower catches more such mix-ups, and questions more real edits. Labels that agree by chance more
often than this are no evidence either way.
"""
ENOUGH_ROWS = 10
"""The fewest edited rows that can suggest renumbered keys or another data set."""


def require_same_data(
    table: CompactTable, match: Match, published: Manifest, rerun: RerunOptions
) -> None:
    if table.keys is not None:
        _require_steady_keys(match)
    elif not rerun.trust_new_rows:
        _require_no_edits(table, match)
    if not rerun.keep_rows and (sign := _sign_of_other_data(table, match, published)):
        raise InputError(
            f"The input looks like another data set than the published one: {sign}.\n"
            f"Check the input and the output folder, or choose:\n{CHOICES}"
        )
    is_chosen = rerun.partitions and rerun.partitions != published.partitions
    if not (rerun.allow_removals or is_chosen):
        _require_most_rows(table, match, published)


def _require_most_rows(table: CompactTable, match: Match, published: Manifest) -> None:
    removed = as_flags(match.absent["present"]).sum()
    total = sum(published.drawn_rows.values())
    if removed > MOST_REMOVED * total:
        gone = [name for name in published.partition_rows if name not in table.partitions]
        raise InputError(
            f"{removed:,} of the {total:,} published rows have vanished from the input"
            + (f", with the partitions {some_of(gone)}. " if gone else ", or have other keys. ")
            + "Check that the input is complete, and its keys as they were. If the rows are "
            "meant to go, give --allow-removals (allow_removals=true), or start over with --fresh."
        )


def _require_steady_keys(match: Match) -> None:
    """Raise if many rows have swapped keys, as when the key is a row number and a file is sorted.

    Many is at least `ENOUGH_ROWS`, and at least a quarter of the rows that look edited.
    """
    now, before = match.now["content_hash"], match.before["content_hash"]
    edited = np.flatnonzero(match.differs("content_hash"))
    if len(edited) < ENOUGH_ROWS:
        return
    entries = pa.chunked_array([*before.fill_null(0).chunks, *match.absent["content_hash"].chunks])
    vacated = np.concatenate([edited, np.arange(len(before), len(entries))])
    moved = edited[find_cells(now, entries, edited, vacated) != UNKNOWN]
    if len(moved) >= max(ENOUGH_ROWS, len(edited) / 4):
        raise InputError(
            f"{len(moved):,} rows now have the key of another row, as when rows are numbered "
            f"again; one is {match.now['key'][moved[0]].as_py()!r}. They would change subset. "
            "Restore the keys, know rows by their cells with --key '' --keep-rows, "
            "or start over with --fresh."
        )


def _require_no_edits(table: CompactTable, match: Match) -> None:
    """Raise if rows have vanished and others have appeared that may be edited versions of them.

    Without a key column an edited row looks new, so it could move from train to a hold-out.
    """
    is_new = match.before["present"].is_null().to_numpy()
    gone = match.absent.filter(match.absent["subset"].is_valid())
    if not (is_new.any() and len(gone)):
        return
    is_in_doubt, just_left = is_new.copy(), as_flags(gone["present"])
    if match.has_steady_ids:  # Only a partition in which no id is known may have had new ids.
        just_left = just_left & as_flags(gone["id_hash"].is_null())
        for rows in partition_slices(table.partitions).values():
            is_in_doubt[rows] = is_new[rows].all()
    if just_left.any() or _may_have_returned(table, match, is_in_doubt, gone):
        raise InputError(
            f"Published rows have vanished ({len(gone):,}), and others have appeared "
            f"({is_new.sum():,}). They may be edits, which could move training rows into a "
            "hold-out. Name a key column with --key COL --keep-rows, or start over with --fresh. "
            "If none is an edit, give --trust-new-rows (trust_new_rows=true)."
        )


def _may_have_returned(
    table: CompactTable, match: Match, is_new: NDArray[np.bool_], gone: pa.Table
) -> bool:
    """Whether any new row may be an edited version of a row that vanished earlier (`gone`).

    It may if its partition has lost rows or regained some, or if that partition's new rows have the
    same label counts as the rows that some partition lost.
    """
    homes = gone["partition"].cast(pa.string()).fill_null("")
    lost = gone.select(["labels_hash"]).append_column("home", homes).group_by("home")
    hashes = lost.aggregate([("labels_hash", "list")])["labels_hash_list"]
    shapes = {_label_shape(one.values.to_numpy()) for one in hashes}
    # A repeated row takes any free place among its copies, so only a first one is surely back.
    is_back = as_flags(
        pc.and_(pc.invert(match.before["present"]), pc.ends_with(match.now["key"], "-1"))
    )
    labels, names = match.now["labels_hash"].to_numpy(), set(homes.unique().to_pylist())
    return any(
        name in names or is_back[rows].any() or _label_shape(labels[rows][is_new[rows]]) in shapes
        for name, rows in partition_slices(table.partitions).items()
        if is_new[rows].any()
    )


def _label_shape(hashes: NDArray[np.uint64]) -> bytes:
    """A signature of the rows' labels: how often each label set occurs, sorted, as bytes.

    Renaming labels or reordering rows does not change it.
    """
    return np.sort(np.unique(hashes, return_counts=True)[1]).tobytes()


def _sign_of_other_data(table: CompactTable, match: Match, published: Manifest) -> str | None:
    """Why the input looks like another data set, or None.

    Ids such as 1, 2, 3 match in any two tables, so the other columns are compared too.
    """
    before, now = _names(published.roles), _names(table.schema)
    if now - before and len(before & now) < len(before) / 2:
        return f"it lacks the columns {some_of(sorted(before - now))}"
    known = as_flags(match.before["content_hash"].is_valid())
    edited, n_known = np.count_nonzero(match.differs("content_hash")), known.sum() + match.n_others
    if edited < max(ENOUGH_ROWS, NEARLY_ALL * n_known):
        return None
    sign = f"{edited:,} of the {n_known:,} rows with a known key have other cells"
    has_same_labels = _names(published.roles, "label") == _names(table.schema, "label")
    if has_same_labels and (agree := _labels_agree(match, known)) is not None:
        return None if agree else f"{sign}, and their labels are unrelated"
    has_same_files = published.partition_rows.keys() & table.partitions.keys()
    is_replaced = before - now and now - before
    return sign if is_replaced or not (has_same_files or before < now) else None


def _labels_agree(match: Match, known: NDArray[np.bool_]) -> bool | None:
    """Whether the `known` rows kept their labels clearly more often than chance would give.

    None if nearly all have the same labels, so that agreement shows nothing.
    """
    now, before = (it["labels_hash"].filter(known).to_numpy() for it in (match.now, match.before))
    chance = np.mean(np.random.default_rng(0).permutation(now) == before)
    return None if chance > NEARLY_ALL else bool(np.mean(now == before) > chance + (1 - chance) / 3)


def _names(schema: Schema, role: str | None = None) -> set[str]:
    return {fold(it.name) for it in schema.columns if it.role != "key" and role in (None, it.role)}
