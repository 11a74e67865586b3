"""Warns if rows near in time or place have similar labels, in a split that ignores both."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from evensplit.columns.parsing.coordinates import RANGES, axis_of
from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import START_OVER
from evensplit.diagnostics.stats.neighbours import neighbourhoods
from evensplit.errors import quoted
from evensplit.model.column_names import names_timestamp
from evensplit.model.variables import BinnedColumn

LEAST_EFFECT = 0.03
"""Warn if a row's time or place explains at least this share of the labels' variance.

Lower warns of effects too small to matter.
"""
_MOST_ROWS = 5000
"""The rows sampled for the test. More detects fainter effects, and is slower."""
_MOST_SHUFFLES = 2000
"""The most shuffles in one permutation test, of which there is one per grid of times or places.

Lower is faster, and raises false alarms if there are many grids or `significance` is small.
"""
_UNSEEN = {"time": "later times", "place": "new places"}


class _Candidate(NamedTuple):
    option: str
    axes: list[int]


def check(audited: AuditedSplit) -> Outcome:
    table, options = audited.table, audited.split.options
    candidates = [*_times(table.variables.columns), *_coordinates(table.variables.columns)]
    if table.schema.expects_drift or not candidates:
        return Outcome([])
    generator = np.random.default_rng(options.seed)
    sample = table.variables.take(table.sample_rows(_MOST_ROWS, generator))
    grids = [(it, grid) for it in candidates for grid in neighbourhoods(sample, it.axes, generator)]
    # Enough shuffles that the false-alarm rate over all grids is half of `significance`.
    n_shuffles = min(ceil(2 * len(grids) / options.significance), _MOST_SHUFFLES)
    found: dict[str, Observation] = {}
    for candidate, grid in sorted(grids, key=lambda pair: -pair[1].effect):
        is_wanted = grid.effect >= LEAST_EFFECT and candidate.option not in found
        if is_wanted and grid.beats(n_shuffles):
            found[candidate.option] = _hint(candidate, grid.effect, audited)
    return Outcome(list(found.values()))


def _times(columns: Sequence[BinnedColumn]) -> Iterator[_Candidate]:
    for place, column in enumerate(columns):
        is_named = column.kind == "number" and names_timestamp(column.name)
        if (column.kind == "date" or is_named) and not column.is_target:
            yield _Candidate("time", [place])


def _coordinates(columns: Sequence[BinnedColumn]) -> Iterator[_Candidate]:
    """Yield the pairs of columns that look like a latitude and a longitude, by name and range."""
    named: dict[str, list[tuple[int, str]]] = {axis: [] for axis in RANGES}
    for place, column in enumerate(columns):
        if column.kind == "number" and not column.is_target and (found := axis_of(column.name)):
            low, high = RANGES[found[0]]
            if ((low <= column.lows) & (column.highs <= high)).all():
                named[found[0]].append((place, found[1]))
    for (latitude, rest), (longitude, other_rest) in product(*named.values()):
        if rest == other_rest:
            yield _Candidate("place", [latitude, longitude])


def _hint(candidate: _Candidate, effect: float, audited: AuditedSplit) -> Observation:
    variables, option = audited.table.variables, candidate.option
    names = [variables.columns[axis].name for axis in candidate.axes]
    columns = ",".join(names)
    whose = "labels'" if variables.labels.names else "target's"
    message = (
        f"Rows that are near in {quoted(columns)} are alike: neighbourhoods explain {effect:.0%} "
        f"of the {whose} variance."
    )
    changes = {f"columns.{option}": names if option == "place" else columns}
    changes |= START_OVER if audited.is_own else {}
    options = f"--{option} {shlex.quote(columns)}{' --fresh' * audited.is_own}"
    words = f"If the model is to predict {_UNSEEN[option]}, split by {option} ({options})."
    return Observation("alike_neighbours", message, Remedy(words, changes))
