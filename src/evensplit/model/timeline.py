"""When each row happened, for a split whose subsets follow each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Timeline:
    column: str
    times: NDArray[np.float64]
    """Per row, all finite. Dates are seconds since 1970 in UTC, here and below."""
    are_dates: bool = False
    zone: str | None = None
    """That of the column's type, in which dates are shown."""
    gap: float = 0
    cuts: tuple[float, ...] = ()
    """Those that the user gave, in rising order."""

    @cached_property
    def ordered(self) -> NDArray[np.float64]:
        return np.sort(self.times)

    def take(self, rows: NDArray) -> "Timeline":
        return replace(self, times=self.times[rows])

    def spell(self, time: float) -> str:
        """A time as a user would write it."""
        if not self.are_dates:
            return np.format_float_positional(time, trim="-")
        moment = pd.Timestamp(np.datetime64(round(time * 1e6), "us"))
        if self.zone:
            return str(moment.tz_localize("UTC").tz_convert(self.zone))
        return str(moment).removesuffix(" 00:00:00")
