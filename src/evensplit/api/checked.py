"""Checks the types of a public function's arguments."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from typeguard import TypeCheckError, typechecked

from evensplit.errors import InputError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class InputTypeError(TypeCheckError, InputError):
    """An argument of the wrong type, which is bad input like any other."""


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a function so that an argument of the wrong type raises `InputTypeError`."""
    guarded = typechecked(function)

    @wraps(function)
    def call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            return guarded(*args, **keywords)
        except TypeCheckError as error:
            raise InputTypeError(" ".join(str(error).split())) from None

    return call
