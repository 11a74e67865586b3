"""Turns parameters into a shell command or a Python call that the user can paste."""

import glob
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from evensplit.errors import without_queries
from evensplit.options.audit import AuditOptions
from evensplit.options.kedro_words import kedro_command
from evensplit.options.parameters import SECTIONS, Parameters, command_flags

Dotted = dict[str, Any]
"""Parameters under the names that `--set` takes, such as `split.seed`."""

_OPTIONS = {"conf": "--conf"} | {
    name: flag.name for name, flag in command_flags("run").items() if "pairs" not in flag.reads
}
"""The command-line option of each parameter that has one. Others go through `--set`."""


def given_parameters(parameters: Mapping[str, Any]) -> Dotted:
    """Return the dumped `Parameters` that differ from the defaults, by names like `split.seed`."""
    given = _dotted(parameters)
    unset: dict[str, Any] = {"input": "-", "output": "-"}
    if given.get("audit.fail_on", ()) != list(AuditOptions().fail_on) and "audit" in parameters:
        unset["audit"] = {"copy_tolerance": 0}
    defaults = _dotted(Parameters.of(**unset).model_dump(mode="json"))
    return {name: value for name, value in given.items() if value != defaults.get(name)}


def run_command(given: Dotted, changes: Mapping[str, Any]) -> str:
    """The shell command that reruns the split with the `given` parameters, updated by `changes`.

    >>> run_command({"input": "my data.csv", "output": "out"}, {"fresh": True})
    "evensplit run 'my data.csv' --out out --fresh"
    """
    if namespace := given.get("namespace"):
        return kedro_command(changes, namespace)
    wanted = {name: value for name, value in (given | dict(changes)).items() if value is not None}
    source, out = wanted.pop("input"), wanted.pop("output")
    options = [word for name, value in wanted.items() for word in _option(name, value)]
    source = f"./{source}" if source.startswith("-") else source
    return shlex.join(map(without_queries, ["evensplit", "run", source, "--out", out, *options]))


def pooling_command(given: Dotted, changes: Mapping[str, Any], are_tables: bool = True) -> str:
    """The shell command that merges the subsets of an audited split and splits them again.

    `given` holds the audit's parameters by dotted name, and `changes` overrides them. Returns "" if
    no one command can do it. If the files are tables (`are_tables`), the new files may get a
    prefix, to avoid a name such as `train/test.csv`.
    """
    if "namespace" in given:
        return ""  # The project needs a pipeline that splits.
    pooled: Dotted = _unsplit(given) | {"output": f"{given['output'].rstrip('/')}/split"}
    paths = list(pooled.pop("subset_files", {}).values())
    if len({path.rpartition("://")[0] for path in paths}) > 1:
        return ""  # No one input holds files of different stores.
    if paths:
        pooled |= _common_folder(paths) if len(paths) > 1 else {"input": paths[0]}
    # Subsets keep their source files' names, so prefix those: train/test.csv would mislead.
    names = pooled.get("partitions") or ()
    is_misleading = any(
        subset in name for subset in given.get("subset_files", ()) for name in names
    )
    if is_misleading and are_tables and "=" not in "".join(names):  # A folder may name a column.
        pooled |= {"load_args.prefix": "from_", "partitions": [f"from_{it}" for it in names]}
    return run_command(pooled, changes)


def split_call(given: Dotted, changes: Mapping[str, Any], has_fixed: bool = False) -> str:
    """Write the Python source of an `evensplit.split(table, ...)` call, to suggest to the user.

    Its keywords are the `given` parameters, updated by `changes`. `has_fixed` adds `fixed=fixed`.
    """
    wanted = _unsplit(given) | dict(changes)
    keywords = (
        f"{name.rpartition('.')[2]}={value!r}"
        for name, value in wanted.items()
        if value is not None and "." in name  # Those without a section are for reruns.
    )
    fixed = ["fixed=fixed"] if has_fixed else []
    return f"evensplit.split({', '.join(['table', *keywords, *fixed])})"


def _dotted(parameters: Mapping[str, Any]) -> Dotted:
    dotted: Dotted = {}
    for name, value in parameters.items():
        dotted |= {f"{name}.{it}": value[it] for it in value} if name in SECTIONS else {name: value}
    return dotted


def _unsplit(given: Dotted) -> Dotted:
    """The parameters with `subset_column` moved to `ignore`, so the data can be split afresh.

    Otherwise that column would hold every row in its old subset.
    """
    rest = dict(given)
    if column := rest.pop("columns.subset_column", None):
        rest["columns.ignore"] = [*rest.get("columns.ignore", ()), column]
    return rest


def _common_folder(paths: list[str]) -> Dotted:
    store, mark, _ = paths[0].rpartition("://")
    places = [
        without_queries(path).rpartition("://")[2] if store else os.path.expanduser(path)
        for path in paths
    ]
    if not store and any(os.path.isabs(it) or it.startswith("..") for it in places):
        places = [os.path.abspath(it) for it in places]
    folder = os.path.commonpath([os.path.dirname(os.path.normpath(it)) for it in places]) or "."
    names = [os.path.relpath(it, folder) for it in places]
    are_folders = [not os.path.splitext(it)[1] if store else os.path.isdir(it) for it in places]
    patterns = [
        f"{glob.escape(name)}/*" if is_folder else name
        for name, is_folder in zip(names, are_folders, strict=True)
    ]
    return {"input": f"{store}{mark}{folder}", "partitions": list(dict.fromkeys(patterns))}


def _option(name: str, value: Any) -> Iterator[str]:
    if (option := _OPTIONS.get(name)) and value is True:
        yield option
    elif option and (text := _as_list(value)) is not None:
        yield from (option, text)
    else:
        text = json.dumps(value, ensure_ascii=False)
        yield from ("--set", f"{name}={text if text.isprintable() else json.dumps(value)}")


def _as_list(value: Any) -> str | None:
    """Write a list, dict or single value as an option's text: `a,b` or `name=a,other=b`.

    Returns None if an item has a comma or is not printable.
    """
    if isinstance(value, dict):
        value = [f"{name}={item}" for name, item in value.items()]
    items = list(map(str, value if isinstance(value, list | tuple) else [value]))
    is_plain = all(item.isprintable() and "," not in item for item in items)
    return ",".join(items) if is_plain else None
