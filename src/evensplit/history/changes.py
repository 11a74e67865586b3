"""What changed since the published run, and which changes must stop a run."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.compact import Schema
from evensplit.errors import InputError
from evensplit.history.ledger import NOWHERE, Match, flags
from evensplit.history.manifest import Changes, Manifest, Settings
from evensplit.options.split import SplitOptions


def settings_of(schema: Schema, options: SplitOptions) -> Settings:
    return Settings(
        fractions=options.fractions,
        seed=options.seed,
        key=next((column.name for column in schema.columns if column.role == "key"), None),
        groups=sorted(column.name for column in schema.columns if column.role == "group"),
    )


def require_same_settings(published: Manifest, wanted: Settings, has_subset_column: bool) -> None:
    before, now = _comparable(published.settings), _comparable(wanted)
    if not has_subset_column:  # Left off, it would let new rows that are meant for val into train.
        before["subset_column"] = published.parameters["columns"]["subset_column"]
        now["subset_column"] = None
    differences = [
        f"{name} was {before[name]!r} and is now {now[name]!r}"
        for name in now
        if before[name] != now[name]
    ]
    if differences:
        raise InputError(
            f"The settings differ from the published run's: {'; '.join(differences)}.\n"
            "Give the same settings on every run, or choose:\n"
            "  --fresh (fresh=true)          start over, so that rows may change subset\n"
            "  --keep-rows (keep_rows=true)  steer only new rows to the new settings\n"
            "  another output folder         keep both splits"
        )


def require_no_edits(match: Match) -> None:
    """Without a key, an edited row looks like one row gone and another come."""
    vanished = int(flags(match.absent["present"]).sum())
    appeared = match.before["present"].null_count
    if vanished and appeared:
        raise InputError(
            f"Since the published run, rows have both vanished ({vanished:,}) and appeared "
            f"({appeared:,}). They may be edits, which could move training rows into a hold-out. "
            "Name a key column with --key COL --keep-rows, or start over with --fresh."
        )


def count_changes(
    match: Match, assignment: NDArray[np.int16], train: int | None, fresh: bool
) -> Changes:
    placed = assignment != NOWHERE
    was_placed = match.before["subset"].is_valid().to_numpy()
    relabelled = _differs(match, "labels_hash") & was_placed
    held_out = placed & (assignment != train)
    return Changes(
        added=int((placed & ~was_placed).sum()),
        removed=int(flags(match.absent["present"]).sum()),
        returned=int((placed & was_placed & ~flags(match.before["present"])).sum()),
        relabelled=int(relabelled.sum()),
        edited=int((_differs(match, "content_hash") & was_placed & ~relabelled).sum()),
        set_aside=int((~placed).sum()),
        fresh=fresh,
        held_out_once_in_train=int((held_out & flags(match.before["once_in_train"])).sum()),
    )


def _differs(match: Match, column: str) -> NDArray[np.bool_]:
    return flags(pc.not_equal(match.now[column], match.before[column]))


def _comparable(settings: Settings) -> dict[str, object]:
    """80/10/10 and a train fraction of 0.8 are one setting, whatever their last bits."""
    rounded = {name: round(share, 9) for name, share in settings.fractions.items()}
    return settings.model_dump() | {"fractions": rounded}
