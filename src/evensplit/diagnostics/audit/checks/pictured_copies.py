"""Picks thumbnails of duplicate images for the report, and reports unreadable images."""

from base64 import b64encode
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.exposure import as_groups, find_crossing
from evensplit.diagnostics.audit.link_words import name_rows
from evensplit.diagnostics.audit.outcome import Cases, Observation, Outcome, Remedy
from evensplit.diagnostics.typed_frames import frame_of_rows
from evensplit.errors import counted, quoted
from evensplit.links.images.image_records import IMAGE, fields_of

_USUAL_GROUPS, _MOST_GROUPS, _MOST_IN_GROUP, _MOST_FAULTS = 10, 40, 4, 3
"""Limits on the report's examples of duplicate and unreadable images.

In order: the groups of copies shown, the same if many groups span subsets, the images per group,
and the read errors quoted. More gives more examples, in a larger report.
"""
_TYPES = {
    "column": str,
    **dict.fromkeys(["group", "groups", "group_rows"], int),
    "is_divided": bool,
    **dict.fromkeys(["row", "subset", "jpeg"], str),
}


def check(audited: AuditedSplit) -> Outcome:
    columns = {
        column: fields_of(sketches)
        for column, sketches in audited.table.sketches.get(IMAGE, {}).items()
        if sketches.type != pa.null()
    }
    faults = [seen for item in columns.items() for seen in _faults(*item, audited)]
    pictures = [row for item in columns.items() for row in _pictures(*item, audited)]
    return Outcome(faults, {"pictures": frame_of_rows(pictures, _TYPES)})


def _faults(column: str, sketches: pa.Table, audited: AuditedSplit) -> Iterator[Observation]:
    rows = np.flatnonzero(sketches["fault"].is_valid())
    if not len(rows):
        return
    faults, names = sketches["fault"].drop_null().to_pylist(), audited.split.names
    subsets = [names[subset] for subset in audited.split.assignment[rows]]
    distinct = list(dict.fromkeys(faults))
    more = " leaks.csv lists them all." if len(distinct) > _MOST_FAULTS else ""
    yield Observation(
        "unreadable_image",
        f"In {quoted(column)}, {counted(len(distinct), 'image')} could not be read, and may "
        f"have copies that were missed. {' '.join(distinct[:_MOST_FAULTS])}{more}",
        Remedy("No row was left out. Replace or remove such files before you train."),
        Cases(column, faults, "in", subsets, np.ones(len(rows), dtype=int)),
    )


def _pictures(column: str, sketches: pa.Table, audited: AuditedSplit) -> Iterator[tuple]:
    """Yield a row of `Audit.pictures` for each thumbnail of a duplicate image in the report.

    `sketches` has the hash and thumbnail of the images in `column`. Only a few groups of copies,
    and a few images of each, are shown: first the groups that span subsets, and then the largest.
    """
    sets = [one for one in audited.links.sets if (one.kind, one.column) == ("near_copy", column)]
    if not any(len(one.codes) for one in sets):
        return
    table, assignment = audited.table, audited.split.assignment
    whole = as_groups(sets, table.n_rows)
    previews = sketches.select(["hash", "preview"]).drop_null()
    places = pc.index_in(sketches["hash"], previews["hash"]).fill_null(-1).to_numpy()
    sizes = np.bincount(whole.codes, places >= 0).astype(int)
    is_divided = np.isin(np.arange(len(sizes)), find_crossing(whole, assignment).ids)
    ranked = np.lexsort((-sizes, ~is_divided))
    ranked = ranked[sizes[ranked] > 1]
    n_shown = np.clip(is_divided.sum(), _USUAL_GROUPS, _MOST_GROUPS)
    for number, group in enumerate(ranked[:n_shown], 1):
        rows = _from_each_subset(np.flatnonzero((whole.codes == group) & (places >= 0)), assignment)
        about = column, number, len(ranked), sizes[group], is_divided[group]
        for row, name in zip(rows, name_rows(table, rows), strict=True):
            jpeg = b64encode(previews["preview"][places[row]].as_py()).decode()
            yield *about, name, audited.split.names[assignment[row]], jpeg


def _from_each_subset(rows: NDArray, assignment: NDArray) -> NDArray:
    """Pick a few of `rows`, from each subset in turn, so that a lone held-out copy is included."""
    rows = rows[np.argsort(assignment[rows], kind="stable")]
    turns = np.arange(len(rows)) - assignment[rows].searchsorted(assignment[rows])
    return rows[np.sort(np.argsort(turns, kind="stable")[:_MOST_IN_GROUP])]
