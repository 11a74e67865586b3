"""The base class of all option models."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from evensplit.errors import InputError, suggestion


class Options(BaseModel):
    """Frozen options that refuse unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Validate `values`, with a short `InputError` for the first that is wrong."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError(_explain(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                hint = suggestion(str(name), cls.model_fields)
                raise InputError(f"Unknown parameter {name!r}. {hint}")
        return values


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"])
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
        return f"{place}: {cause}" if place else cause
    return f"{place} is {first['input']!r}. {first['msg']}."
