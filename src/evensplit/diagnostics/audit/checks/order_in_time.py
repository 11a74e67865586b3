"""For a split by time: checks that each subset ends before the next, and reports their periods."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Cases, Observation, Outcome, Remedy
from evensplit.diagnostics.audit.remedies import split_again
from evensplit.errors import counted, first_few, quoted
from evensplit.model.timeline import Timeline
from evensplit.options.split import TRAIN

_STRETCHES = 60
"""Roughly how many bins the histogram of times has. More show shorter bursts, with more noise."""


def check(audited: AuditedSplit) -> Outcome:
    if (timeline := audited.table.timeline) is None:
        return Outcome([])
    split = audited.split
    times = {
        name: timeline.times[split.assignment == number]
        for number, name in enumerate(split.names)
        if audited.counts.sizes[number]
    }
    if totals := audited.origin.totals:  # A sample alone would miss the ends of each period.
        times = {
            name: np.append(own, totals.spans[split.names.index(name)])
            for name, own in times.items()
        }
    if not audited.is_own:  # Names do not tell whether val comes before test.
        order = sorted(times, key=lambda name: (name != TRAIN, np.median(times[name])))
        times = {name: times[name] for name in order}
    found = [
        *_overlaps(timeline, times, split_again(audited, "by time")),
        *(_short_hold_outs(audited) if audited.is_own and not timeline.cuts else ()),
        _periods(timeline, times),
    ]
    stretches = _stretches(timeline, times)
    sizes = stretches["subset"].map(dict(zip(split.names, audited.counts.sizes, strict=True)))
    stretches["rows"] = (
        stretches["rows"] * sizes // stretches.groupby("subset")["rows"].transform("sum")
    )
    return Outcome(found, {"timeline": stretches})


def _overlaps(
    timeline: Timeline, times: dict[str, NDArray], remedy: Remedy
) -> Iterator[Observation]:
    names, firsts = list(times), [own.min() for own in times.values()]
    for place, name in enumerate(names[:-1]):
        later = place + 1 + int(np.argmin(firsts[place + 1 :]))
        if len(late := times[name][times[name] >= timeline.gap_start(firsts[later])]):
            fault = "within the gap before it, or later" if timeline.gap else "no earlier"
            message = (
                f"In {quoted(timeline.column)}, {names[later]} begins at "
                f"{timeline.spell(firsts[later])}, "
                f"and {counted(len(late), 'row')} of {name} ({len(late) / len(times[name]):.1%}) "
                f"{'is' if len(late) == 1 else 'are'} {fault}, up to {timeline.spell(late.max())}."
            )
            span = f"{timeline.spell(late.min())} to {timeline.spell(late.max())}"
            cases = Cases(timeline.column, [span], "in", [name], np.array([len(late)]))
            yield Observation("future_in_train", message, remedy, cases)


def _short_hold_outs(audited: AuditedSplit) -> Iterator[Observation]:
    sizes = audited.counts.sizes
    targets = np.array(audited.origin.options.shares) * sizes.sum()
    short = [
        f"{name} has {counted(size, 'row')}"
        for name, size, target in zip(audited.split.names, sizes.tolist(), targets, strict=True)
        if 0 < size < target / 2 and name != TRAIN
    ]
    if short:
        message = (
            f"{first_few(short, len(short))}: under half of what the fractions ask. Equal times "
            "stay together, and rows that are linked to an earlier subset are set aside."
        )
        remedy = Remedy("Add newer rows that repeat no earlier ones, or give your own cuts.")
        yield Observation("short_hold_out", message, remedy)


def _periods(timeline: Timeline, times: dict[str, NDArray]) -> Observation:
    spans = (
        f"{name} from {timeline.spell(own.min())} to {timeline.spell(own.max())}"
        for name, own in times.items()
    )
    message = f"By {quoted(timeline.column)}: {first_few(spans, len(times), 5)}."
    if timeline.cuts:
        message += f" Cut at {first_few(map(timeline.spell, timeline.cuts), len(timeline.cuts))}."
    if timeline.gap:
        message += f" The gap before each cut is {_length(timeline, timeline.gap)}."
    return Observation("periods", message)


def _length(timeline: Timeline, ticks: float) -> str:
    if not timeline.are_dates:
        return timeline.spell(ticks)
    return str(timedelta(seconds=ticks / timeline.ticks)).removesuffix(", 0:00:00")


def _stretches(timeline: Timeline, times: dict[str, NDArray]) -> pd.DataFrame:
    """Return a histogram of each subset's `times`, as a table of subset, start, end and rows.

    Each subset has its own bins, so that no bin spans the interval between two subsets.
    """
    step = _step(timeline.times)
    width = max(np.ptp(timeline.times) / _STRETCHES, step)
    parts = []
    for name, own in times.items():
        first, steps = own.min(), round(np.ptp(own) / step) + 1
        count = max(min(round(steps * step / width), steps), 1)
        edges = first + np.round(np.linspace(0, steps, count + 1)) * step
        rows = np.bincount(edges[1:-1].searchsorted(own, "right"), minlength=count)
        parts.append(
            pd.DataFrame({"subset": name, "start": edges[:-1], "end": edges[1:], "rows": rows})
        )
    table = pd.concat(parts, ignore_index=True)
    for edge in ("start", "end") if timeline.are_dates else ():
        microseconds = np.round(table[edge].to_numpy() * (1e6 / timeline.ticks))
        table[edge] = microseconds.astype("int64").view("datetime64[us]")
    return table


def _step(times: NDArray) -> float:
    """Estimate the resolution of the times, such as a day for dates with no hour."""
    steps = np.diff(np.unique(times[:: max(len(times) // 100_000, 1)]))
    return max(steps.min(), np.ptp(times) * 1e-6) if len(steps) else 1.0
