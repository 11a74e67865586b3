"""What a parameter's annotation may say of it, so that it is declared in one place."""

from dataclasses import dataclass
from typing import Literal

from evensplit.options.validated import Options

INHERITED = object()
"""A rerun that leaves the parameter off takes the published run's value."""


@dataclass(frozen=True)
class Flag:
    """The parameter has an option on the command line. With no `metavar`, that takes no value."""

    help: str
    metavar: str | None = None
    reads: Literal["text", "int", "float", "list", "pairs", "pairs with = in the value"] = "text"
    """Pairs are given as NAME=VALUE, with the option repeated for each."""
    name: str | None = None
    """None spells the parameter's name with dashes."""
    only: Literal["run", "audit"] | None = None
    """The one command that has the option."""


def flags_of(model: type[Options]) -> dict[str, Flag]:
    marks = ((name, mark) for name, field in model.model_fields.items() for mark in field.metadata)
    return {name: mark for name, mark in marks if isinstance(mark, Flag)}


def inherited(model: type[Options]) -> list[str]:
    return [name for name, field in model.model_fields.items() if INHERITED in field.metadata]
