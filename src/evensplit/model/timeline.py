"""When each row happened, for a split whose subsets follow each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_DAY = 86_400


@dataclass(frozen=True)
class Timeline:
    column: str
    times: NDArray[np.float64]
    """Per row, all finite. Dates are ticks since 1970 in UTC, here and below."""
    are_dates: bool = False
    zone: str | None = None
    """That of the column's type, in which dates are shown."""
    gap: float = 0
    cuts: tuple[float, ...] = ()
    """Those that the user gave, in rising order."""
    ticks: float = 1
    """To a second. Unix times keep their own unit, as the published cuts are in it."""

    @cached_property
    def ordered(self) -> NDArray[np.float64]:
        return np.sort(self.times)

    def take(self, rows: NDArray) -> "Timeline":
        return replace(self, times=self.times[rows])

    def gap_start(self, cut: float) -> float:
        """The first time in the gap before `cut`. A day of 25 hours counts as one day."""
        if not (self.zone and self.gap and self.gap % _DAY == 0 and np.isfinite(cut)):
            return cut - self.gap
        on_the_clock = self._moment(cut).tz_localize(None).timestamp() - self.gap
        return min(cut - self.gap, first_shown(on_the_clock, self.zone))

    def spell(self, time: float) -> str:
        """A time as a user would write it."""
        if not self.are_dates:
            return np.format_float_positional(time, trim="-")
        return str(self._moment(time)).removesuffix(" 00:00:00")

    def _moment(self, time: float) -> pd.Timestamp:
        moment = _timestamp(time / self.ticks)
        return moment.tz_localize("UTC").tz_convert(self.zone) if self.zone else moment


def first_shown(seconds: float, zone: str) -> float:
    """The moment at which the zone's clocks first show what UTC's show at `seconds`."""
    shown = _timestamp(seconds)
    return shown.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").timestamp()


def _timestamp(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(seconds * 1e6), "us"))
