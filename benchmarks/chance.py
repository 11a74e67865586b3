"""False alarms and power of `audit`, on synthetic tables.

Every table has eight variables: five numbers, a category and two labels, one common and one rare.
Where there are groups, most of each variable's variation lies between them. A fair split holds out
a random fifth of the groups, or of the rows. Each trial has a table and a split of its own.

A false alarm is an audit of a fair split that calls any variable shifted, or whose classifier tells
the subsets apart. For power, 1,000 rows stand against 200 in which one number is changed, and that
number must be called shifted.
"""

from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import evensplit
from benchmarks.harness import markdown_table

TRIALS = 500

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]

CHANGES: dict[str, Change] = {
    "a shift of half a standard deviation": lambda values, rng: values + 0.5,
    "a quarter of the values missing": lambda values, rng: np.where(
        rng.permutation(len(values)) < len(values) / 4, np.nan, values
    ),
    "twice the spread": lambda values, rng: 2 * values,
}


def run(data: Path | None) -> str:
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        alarms = [
            [f"{n_rows:,}"]
            + [_rate(partial(is_false_alarm, n_rows, grouped), pool) for grouped in (False, True)]
            for n_rows in (200, 1000, 20_000)
        ]
        power = [[change, _rate(partial(is_caught, change), pool)] for change in CHANGES]
    return "\n\n".join(
        [
            f"Audits with a false alarm, of {TRIALS} fair splits each (the bound is 5%):",
            markdown_table(["rows", "single rows", "groups of unequal size"], alarms),
            f"Changes caught, of {TRIALS} each, with 1,000 against 200 rows:",
            markdown_table(["change in one of eight variables", "caught"], power),
        ]
    )


def is_false_alarm(n_rows: int, grouped: bool, seed: int) -> bool:
    audit = _audit(fair_split(n_rows, grouped, np.random.default_rng([n_rows, grouped, seed])))
    return "shifted" in {*audit.variables["verdict"], *audit.joint["verdict"]}


def is_caught(change: str, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    table = fair_split(1200, False, rng, held_share=1 / 6)
    is_held = table["subset"] == "test"
    table.loc[is_held, "x0"] = CHANGES[change](table.loc[is_held, "x0"].to_numpy(), rng)
    return _audit(table).variables.set_index("variable").loc["x0", "verdict"] == "shifted"


def fair_split(
    n_rows: int, grouped: bool, rng: np.random.Generator, held_share: float = 0.2
) -> pd.DataFrame:
    groups = np.arange(n_rows)
    if grouped:
        weights = rng.lognormal(size=n_rows // 8)
        drawn = rng.choice(len(weights), n_rows, p=weights / weights.sum())
        groups = np.unique(drawn, return_inverse=True)[1]
    n_groups = groups.max() + 1
    values = 0.8 * rng.normal(size=(8, n_groups))[:, groups] + 0.6 * rng.normal(size=(8, n_rows))
    is_held = rng.permutation(n_groups)[groups] < round(held_share * n_groups)
    table = pd.DataFrame(
        {
            **{f"x{place}": values[place] for place in range(5)},
            "site": np.array(list("abcd"))[np.digitize(values[5], [-1, 0, 1.5])],
            "common": values[6] > 0.5,
            "rare": values[7] > 2,
            "subset": np.where(is_held, "test", "train"),
        }
    )
    return table.assign(group=groups) if grouped else table


def _audit(table: pd.DataFrame) -> evensplit.Audit:
    groups = "group" if "group" in table else None
    return evensplit.audit(table, "subset", labels=["common", "rare"], groups=groups)


def _rate(happens: Callable[[int], bool], pool: Executor) -> str:
    return f"{np.mean(list(pool.map(happens, range(TRIALS), chunksize=25))):.1%}"
