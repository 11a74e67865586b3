"""Remedies for a pipeline inside another Kedro project, which has parameters and no options."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from evensplit.options.parameters import command_flags

_FLAGS = {
    flag.name: (name, flag)
    for command in ("audit", "run")
    for name, flag in command_flags(command).items()
}
_NAME = "|".join(sorted(map(str, [*_FLAGS, "--set"]), key=len, reverse=True))
_VALUE = r"""'[^']*'|"[^"]*"|(?:[A-Z][A-Z,]+\b|[^\s(),]*[\d=,][^\s()]*[^\s().,:])"""
_OPTION = rf"({_NAME})(?![\w-])(?: (?!--)({_VALUE}))?(?: \(\w+=true\))?"
"""An option, its value if the next word looks like one, and any second spelling in brackets."""


def for_kedro(text: str, namespace: str) -> str:
    """`text` with each run of command-line options as the parameters that they set.

    >>> for_kedro("Give --key id2 --keep-rows, or name --labels.", "s")
    'Give --params s.columns.key=id2,s.keep_rows=true, or name s.columns.labels.'
    """

    def reworded(found: re.Match[str]) -> str:
        settings = dict(_setting(*option) for option in re.findall(_OPTION, found[0]))
        if None in settings.values():
            return " and ".join(f"{namespace}.{name}" for name in settings)
        return as_params(settings, namespace) or _as_yaml(settings, namespace)

    return re.sub(rf"(?<![\w-]){_OPTION}(?: {_OPTION})*", reworded, text)


def kedro_command(changes: Mapping[str, Any], namespace: str) -> str:
    params = as_params(changes, namespace)
    return f"kedro run {params}" if params else f"kedro run  # With {_as_yaml(changes, namespace)}"


def as_params(settings: Mapping[str, Any], namespace: str) -> str | None:
    """None if a value holds a comma, which `--params` takes for itself."""
    texts = {
        name: it if isinstance(it, str) and it and it.isprintable() else json.dumps(it)
        for name, it in settings.items()
    }
    if any("," in text for text in texts.values()):
        return None
    return "--params " + shlex.quote(",".join(f"{namespace}.{it}={texts[it]}" for it in texts))


def _as_yaml(settings: Mapping[str, Any], namespace: str) -> str:
    listed = (f"{namespace}.{name}: {json.dumps(value)}" for name, value in settings.items())
    return f"{' and '.join(listed)} in parameters.yml"


def _setting(option: str, word: str) -> tuple[str, Any]:
    """The parameter and its value, which is None if the text gives none."""
    value = word[1:-1] if word[:1] in ("'", '"') else word or None
    if option == "--set":
        name, _, value = (value or "NAME=VALUE").partition("=")
        return name, value
    name, flag = _FLAGS[option]
    if "pairs" in flag.reads and value:
        column, _, value = value.partition("=")
        return f"{name}.{column}", value
    return name, value if flag.metavar else True
