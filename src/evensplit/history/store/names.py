"""The names of everything in an output folder. The catalog takes its paths from here too."""

import re
from collections.abc import Iterable

from evensplit.errors import InputError

CURRENT = "CURRENT"
LINK = "current"
RUNS = "runs"
SUCCESSORS = ".successors"

STATE = ".run.json"
MANIFEST = "manifest.json"
ROW_LEDGER = "assignments.parquet"
GROUP_LEDGER = "groups.parquet"
REMEMBERED = "remembered"
DATASET_CARD = "README.md"
REPORTS = "reports"
REPORT = f"{REPORTS}/report.html"
SUMMARY = f"{REPORTS}/summary.json"
SET_ASIDE = "set_aside"
CACHE = "intermediate"
DIGESTS = f"{CACHE}/digests"
DIGEST_SUFFIX = ".arrow"
COMPACT_TABLE = f"{CACHE}/compact_table"
KEPT, SCRATCH = "counts", "scratch"
"""The cache folders for a very large table: one kept for later runs, and one for this run only."""
ABSENT = f"{SCRATCH}/absent"
CACHE_WRITER = f"{CACHE}/code.sha256"
BESIDE_SUBSETS = (
    MANIFEST,
    ROW_LEDGER,
    GROUP_LEDGER,
    REMEMBERED,
    DATASET_CARD,
    REPORTS,
    SET_ASIDE,
    CACHE,
)

FOLDER_NAME = r"\w[\w.+-]{0,127}"


def digest_name(partition: str) -> str:
    """The path, relative to `CACHE`, of the file that caches a partition's parsed columns."""
    return f"{DIGESTS.removeprefix(f'{CACHE}/')}/{partition}{DIGEST_SUFFIX}"


def require_usable_names(subsets: Iterable[str], run_id: str | None) -> None:
    """Raise unless the names are safe as folder names, and distinct even if case is ignored."""
    if run_id is not None:
        _require_folder_name("run_id", run_id)
    taken = set(map(str.casefold, BESIDE_SUBSETS))
    for name in subsets:
        _require_folder_name("A subset's name", name)
        if name.casefold() in taken:
            raise InputError(f"A run already has a folder or file {name!r}. Rename that subset.")
        taken.add(name.casefold())


def _require_folder_name(what: str, name: str) -> None:
    if not re.fullmatch(FOLDER_NAME, name):
        raise InputError(
            f"{what} becomes a folder's, so it may hold only letters, digits and _ . + -, "
            f"but it is {name!r}."
        )
