"""The rows' times, for a split by time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_DAY = 86_400


@dataclass(frozen=True)
class Timeline:
    """The time of every row, with the user's gap and cuts."""

    column: str
    times: NDArray[np.float64]
    """Each row's time, always finite. Dates count `ticks` since 1970 in UTC."""
    are_dates: bool = False
    zone: str | None = None
    """The column's time zone, in which dates are shown."""
    gap: float = 0
    cuts: tuple[float, ...] = ()
    """The start time of each subset after the first, rising, if the user gave them."""
    ticks: float = 1
    """Units of `times` per second. Unix times keep their own unit, as published cuts use it."""

    @cached_property
    def ordered(self) -> NDArray[np.float64]:
        return np.sort(self.times)

    def take(self, rows: NDArray | slice) -> "Timeline":
        return replace(self, times=self.times[rows])

    def gap_start(self, cut: float) -> float:
        """When the gap before `cut` starts. Daylight saving never shortens a gap of whole days."""
        if not (self.zone and self.gap and self.gap % _DAY == 0 and np.isfinite(cut)):
            return cut - self.gap
        on_the_clock = self._moment(cut).tz_localize(None).timestamp() - self.gap
        return min(cut - self.gap, first_shown(on_the_clock, self.zone))

    def spell(self, time: float) -> str:
        """Format a time as a user would write it."""
        if not self.are_dates:
            return np.format_float_positional(time, trim="-")
        return str(self._moment(time)).removesuffix(" 00:00:00")

    def _moment(self, time: float) -> pd.Timestamp:
        moment = _timestamp(time / self.ticks)
        return moment.tz_localize("UTC").tz_convert(self.zone) if self.zone else moment


def first_shown(seconds: float, zone: str) -> float:
    """Convert a wall-clock time in `zone` to Unix time, taking the earlier if it is ambiguous."""
    shown = _timestamp(seconds)
    return shown.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").timestamp()


def _timestamp(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(seconds * 1e6), "us"))
