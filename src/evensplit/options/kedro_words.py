"""Rewrites the command-line options in messages as parameters for `kedro run`."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from evensplit.options.parameters import command_flags

_FLAGS = {
    flag.name: (name, flag)
    for command in ("audit", "run")
    for name, flag in command_flags(command).items()
}
_NAME = "|".join(sorted(map(str, [*_FLAGS, "--set"]), key=len, reverse=True))
_VALUE = (
    r"""'[^']*'|"[^"]*"|[^\s()]+(?= --(?:fresh|keep-rows|group-pattern)|\))"""
    r"|[A-Z][A-Z,]+\b|[^\s(),]*[\d=,][^\s()]*[^\s().,:]|[^\s(),]*\d"
)
_OPTION = rf"({_NAME})(?![\w-])(?: (?!--)({_VALUE}))?(?: \(\w+=true\))?"
"""Matches a command-line option in a message, with its value and any `(name=true)` after it."""
_SEPARATORS = {"fractions": "/", "place": ";"}
"""The character that replaces a comma in these parameters. In any other a comma is escaped."""
_WHOLE_COMMAND = re.compile(r": +evensplit run ")


def for_kedro(text: str, namespace: str) -> str:
    """Rewrite the command-line options in `text` as `--params` settings for `kedro run`.

    >>> for_kedro("Give --key id2 --keep-rows, or name --labels.", "s")
    'Give --params s.columns.key=id2,s.keep_rows=true, or name s.columns.labels.'
    >>> for_kedro("Try --seed 1.", "s")
    'Try --params s.split.seed=1.'
    """

    def reworded(found: re.Match[str]) -> str:
        settings = dict(_setting(*option) for option in re.findall(_OPTION, found[0]))
        if None in settings.values():
            return " and ".join(f"{namespace}.{name}".removeprefix(".") for name in settings)
        return _as_params(settings, namespace)

    def reworded_line(line: str) -> str:
        options = rf"(?<![\w-]){_OPTION}(?: {_OPTION})*"
        return line if _WHOLE_COMMAND.search(line) else re.sub(options, reworded, line)

    return "\n".join(map(reworded_line, text.split("\n")))


def kedro_command(changes: Mapping[str, Any], namespace: str) -> str:
    return f"kedro run {_as_params(changes, namespace)}"


def as_launched(text: str, run_params: Mapping[str, Any]) -> str:
    """Add the current run's options to each `kedro run` command in `text`, so it can be pasted.

    `run_params` describes that run, as Kedro passes it to hooks. Its `--params`, except `fresh`,
    `keep_rows` and `run_id`, are merged into the command's own, since Kedro keeps only the last
    `--params`.
    """
    items = _items(run_params.get("runtime_params") or {}, "")
    given = ",".join(it for it in items if not re.match(r"(.*\.)?(fresh|keep_rows|run_id)=", it))
    options = ["--env", run_params["env"]] if run_params.get("env") not in (None, "local") else []
    if names := set(run_params.get("pipeline_names") or ()) - {"__default__"}:
        options += ["--pipelines", ",".join(sorted(names))]
    text = text.replace("kedro run ", shlex.join(["kedro", "run", *options]) + " ")
    return text.replace("--params ", f"--params {shlex.quote(given)},") if given else text


def _as_params(settings: Mapping[str, Any], namespace: str) -> str:
    return "--params " + shlex.quote(",".join(_items(settings, namespace)))


def _items(settings: Mapping[str, Any], prefix: str) -> Iterator[str]:
    """Yield each setting as `dotted.name=value`, with commas replaced or escaped.

    Kedro's `--params` splits its text at every comma.
    """
    for name, value in settings.items():
        dotted = f"{prefix}.{name}".removeprefix(".")
        if isinstance(value, Mapping):
            yield from _items(value, dotted)
            continue
        if isinstance(value, list) and len(value) > 1:
            value = ",".join(map(str, value))
        if isinstance(value, str):
            value = value.replace(",", _SEPARATORS.get(name.rpartition(".")[2], ","))
        is_plain = isinstance(value, str) and value and value.isprintable() and "," not in value
        yield f"{dotted}={value if is_plain else json.dumps(value)}".replace(",", r"\x2c")


def _setting(option: str, word: str) -> tuple[str, Any]:
    """The parameter that a command-line option sets, and its value (None if none is given)."""
    value = word[1:-1] if word[:1] in ("'", '"') else word or None
    if option == "--set":
        name, _, value = (value or "NAME=VALUE").partition("=")
        return name, value
    name, flag = _FLAGS[option]
    if "pairs" in flag.reads and value:
        column, _, value = value.partition("=")
        return f"{name}.{column}", value
    return name, value if flag.metavar else True
