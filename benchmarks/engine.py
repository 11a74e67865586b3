"""What `assign` costs as the rows grow, in a new process, and on its very first call.

The labels are synthetic, long-tailed and sparse. Memory is the peak that one call allocates. A new
process imports its library and splits 1,000 rows, at best of five. The first call ever starts from
an empty cache of compiled code, and has labels, groups and features.
"""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.harness import best_time, markdown_table
from benchmarks.label_sets import long_tailed_tags
from benchmarks.processes import measured
from benchmarks.scoring import score
from evensplit import assign

FRACTIONS = (0.8, 0.1, 0.1)
DATA = "import numpy as np; r = np.random.default_rng(0); y = r.random((1000, 10)) < 0.2;"
PROGRAMS = {
    "evensplit": f"{DATA} import evensplit; evensplit.assign(y, (0.8, 0.2))",
    "iterative-stratification": (
        f"{DATA} from iterstrat.ml_stratifiers import MultilabelStratifiedShuffleSplit as S;"
        "next(S(1, test_size=0.2).split(y, y))"
    ),
}
FIRST_CALL = (
    f"{DATA} import evensplit;"
    "evensplit.assign(y, (0.8, 0.2), groups=r.integers(0, 900, 1000), features=r.random((1000, 3)))"
)


def run(data: Path | None) -> str:
    sets = {
        f"{n_rows:,} x {n_labels}": long_tailed_tags(n_rows, n_labels)
        for n_labels in (15, 100)
        for n_rows in (100_000, 1_000_000)
    }
    tags = long_tailed_tags(100_000, 1000)
    sets["100,000 x 1,000"] = tags
    sets["the same, and a row with all 1,000"] = sparse.vstack(
        [tags, np.ones((1, 1000), np.int8)], "csr"
    )
    growth = [[name, *_cost(labels)] for name, labels in sets.items()]
    starts = [[f"new process, {name}", _fastest(program)] for name, program in PROGRAMS.items()]
    return "\n\n".join(
        [
            markdown_table(["rows x labels", "score", "time", "memory"], growth),
            markdown_table(["start", "time"], [*starts, ["first call ever", _first_call()]]),
        ]
    )


def _cost(labels: Any) -> list[object]:
    seconds, subsets = best_time(partial(assign, labels, FRACTIONS))
    tracemalloc.start()
    assign(labels, FRACTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [score(labels, subsets, FRACTIONS), f"{seconds:.2g} s", f"{peak / 1e6:.1f} MB"]


def _fastest(program: str) -> str:
    return f"{min(measured(sys.executable, '-c', program).seconds for _ in range(5)):.2f} s"


def _first_call() -> str:
    with tempfile.TemporaryDirectory() as cache:
        finished = measured("env", f"NUMBA_CACHE_DIR={cache}", sys.executable, "-c", FIRST_CALL)
    return f"{finished.seconds:.1f} s"
