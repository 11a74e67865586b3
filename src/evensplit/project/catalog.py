"""Points the catalog's entries at one run's folder."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from kedro.framework.context import KedroContext
from kedro.io import AbstractDataset

from evensplit.history.store.output_folder import LINK, RUNS
from evensplit.history.store.run_folder import RunFolder

Entry = dict[str, Any]


class PublishedContext(KedroContext):
    @property
    def catalog(self) -> Any:
        """For Kedro-Viz and notebooks: the run that CURRENT names, with or without the link."""
        catalog: Any = super().catalog
        output = catalog["previous_run"].output
        if run_id := output.current_id():
            names = catalog.config_resolver.config.keys() - {"partitions"}
            point_at(RunFolder(output, run_id), catalog, names)
        return catalog


def point_at(run: RunFolder, catalog: Any, names: Iterable[str]) -> None:
    """Move to this run's folder those of the entries that lie in any run's."""
    entries = catalog.config_resolver.config
    for name in names:
        if (place := place_in_run(entries[name], run.output.url)) is not None:
            entry = entries[name] | {_location_key(entries[name]): run.url(place).rstrip("/")}
            with replacing_quietly():
                catalog[name] = AbstractDataset.from_config(name, entry)
            entries[name] = entry


def place_in_run(entry: Entry, output: str) -> str | None:
    """The entry's path within a run's folder. None if it lies elsewhere."""
    pattern = rf"{re.escape(output)}/(?:{LINK}|{RUNS}/[^/]+)(?:/(.*))?"
    found = re.fullmatch(pattern, str(entry.get(_location_key(entry), "")))
    return (found[1] or "") if found else None


def _location_key(entry: Entry) -> str:
    return "filepath" if "filepath" in entry else "path"


@contextmanager
def replacing_quietly() -> Iterator[None]:
    """Kedro warns of each dataset that is replaced."""
    logger = logging.getLogger("kedro.io.data_catalog")
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False
