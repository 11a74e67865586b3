"""Markers for a parameter's `Annotated` type: its command-line option, and if reruns keep it."""

from dataclasses import dataclass
from typing import Literal

from evensplit.options.validated import Options

INHERITED = object()
"""Marks a parameter that, when not given on a rerun, keeps the published run's value."""


@dataclass(frozen=True)
class Flag:
    """A parameter's command-line option. Without a `metavar`, it is an on/off switch."""

    help: str
    metavar: str | None = None
    reads: Literal["text", "int", "float", "list", "pairs", "pairs with = in the value"] = "text"
    """How the value is parsed. Pairs are NAME=VALUE, with the option repeated for each."""
    name: str | None = None
    """The option's name. By default it is the parameter's name, with dashes."""
    only: Literal["run", "audit"] | None = None
    """The only command that has the option. None gives it to both."""


def flags_of(model: type[Options]) -> dict[str, Flag]:
    marks = ((name, mark) for name, field in model.model_fields.items() for mark in field.metadata)
    return {name: mark for name, mark in marks if isinstance(mark, Flag)}


def inherited(model: type[Options]) -> list[str]:
    return [name for name, field in model.model_fields.items() if INHERITED in field.metadata]
