from typing import Any

from evensplit.history.store.published import PublishedRun
from evensplit.inputs.frame_libraries import in_own_library


def take_source(source: Any) -> Any:
    """Read the project's dataset once, into Parquet files that the later steps share."""
    return source


def take_subsets(names: tuple[str, ...], *subsets: Any) -> dict[str, Any]:
    """Read the project's subsets once, into Parquet files that the audit reads."""
    return dict(zip(names, subsets, strict=True))


def export_subset(subset: str, published: PublishedRun) -> Any:
    """Return one published subset, as the same type of DataFrame as the project's source."""
    files = [partition.stored_file() for partition in published.files_of(subset)]
    if (own := in_own_library(files)) is None:
        return published.frame_of(subset)
    published.require_intact([subset])
    return own


def name_run(published: PublishedRun) -> str:
    """Give later nodes the published run's id, so that a model can record its split."""
    return published.folder.id
