"""Points the catalog's entries at one run's folder."""

import re
from typing import Any

from kedro.framework.context import CatalogCommandsMixin
from kedro.io import DataCatalog

from evensplit.history.output_folder import LINK, RUNS, OutputFolder

Entry = dict[str, Any]


class PublishedCatalog(DataCatalog, CatalogCommandsMixin):
    """Reads the run that CURRENT names, even where the `current` link cannot exist."""

    @classmethod
    def from_config(cls, catalog: Any, credentials: Any = None, *args: Any, **rest: Any) -> Any:
        root = catalog["previous_run"]
        secrets = (credentials or {}).get(root.get("credentials"), {})
        if run_id := OutputFolder(root["path"], secrets).current_id():
            catalog = {
                name: entry if name == "partitions" else in_run(entry, root["path"], run_id)
                for name, entry in catalog.items()
            }
        return super().from_config(catalog, credentials, *args, **rest)


def in_run(entry: Entry, output: str, run_id: str) -> Entry:
    """The entry moved to that run's folder, if it lies in any run's folder."""
    place = place_in_run(entry, output)
    if place is None:
        return entry
    return entry | {_location_key(entry): f"{output}/{RUNS}/{run_id}/{place}".rstrip("/")}


def place_in_run(entry: Entry, output: str) -> str | None:
    """The entry's path within a run's folder. None if it lies elsewhere."""
    pattern = rf"{re.escape(output)}/(?:{LINK}|{RUNS}/[^/]+)(?:/(.*))?"
    found = re.fullmatch(pattern, str(entry.get(_location_key(entry), "")))
    return (found[1] or "") if found else None


def _location_key(entry: Entry) -> str:
    return "filepath" if "filepath" in entry else "path"
