"""Timing and tables, shared by every suite."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def best_time(call: Callable[[], Result], repeats: int = 5) -> tuple[float, Result]:
    """The shortest wall time of up to `repeats` calls, and the last result.

    Repeats stop after two seconds, since a slow call varies little.
    """
    times: list[float] = []
    while len(times) < repeats and sum(times) < 2:
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
