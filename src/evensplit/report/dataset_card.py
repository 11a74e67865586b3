"""A run's README.md, from which Hugging Face `datasets` learns the subsets."""

import re

import yaml

from evensplit.history.store.manifest import Manifest


def dataset_card(manifest: Manifest) -> str:
    """Write the README.md that tells Hugging Face's `load_dataset` which splits a run has.

    Without it, dev and val are merged. A config's splits must have the same columns, so a subset
    with other columns gets its own config. All configs must have one file format, so a subset in
    another format is left out, to be loaded by its folder.
    """
    sizes = {name: rows for name, rows in manifest.subset_rows.items() if rows}
    formats = {_format(name) for name in manifest.partition_rows if name not in manifest.fixed}
    by_folder = {it.subset for it in manifest.fixed.values() if _format(it.name) not in formats}
    with_own = {it.subset for it in manifest.roles.other_columns if it.own}
    default = [name for name in sizes if name not in with_own | by_folder]
    apart = {name: [name] for name in sizes if name in with_own - by_folder}
    configs = [
        {
            "config_name": config,
            # `datasets` caches by these settings, so without the id it would serve an earlier run.
            "description": f"evensplit run {manifest.run_id} of {manifest.created.isoformat()}",
            "data_files": [{"split": _split_name(name), "path": f"{name}/**"} for name in names],
        }
        for config, names in ({"default": default} | apart).items()
    ]
    front_matter = yaml.safe_dump({"configs": configs}, sort_keys=False, allow_unicode=True)
    listed = "".join(f"- `{name}/`: {rows:,} rows\n" for name, rows in sizes.items())
    return f"---\n{front_matter}---\n\n# Run {manifest.run_id}\n\nSplit by evensplit.\n\n{listed}"


def _format(file: str) -> str:
    return file.lower().removesuffix(".gz").rpartition(".")[2].replace("jsonl", "json")


def _split_name(subset: str) -> str:
    """Turn a subset's name into a split name that Hugging Face `datasets` accepts.

    It allows only word characters, and reserves `all` for the union of the splits.
    """
    return "all_" if subset == "all" else re.sub(r"\W", "_", subset)
