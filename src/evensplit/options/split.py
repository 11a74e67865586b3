"""How rows are divided: the subsets, their fractions and the search."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from evensplit.errors import InputError, some_of
from evensplit.options.validated import Options

MAX_SUBSETS = 100
TRAIN = "train"

_USUAL_NAMES = {2: (TRAIN, "test"), 3: (TRAIN, "dev", "val")}
_ROUNDING_SLACK = 0.011  # Admits 0.33, 0.33, 0.33.

Method = Literal["balanced", "random", "iterative"]


def named_fractions(ratio: Any) -> dict[str, float]:
    """One ratio as fractions that sum to 1, by subset name.

    It may be a sequence, a mapping, or text such as `0.8,0.2`, `80/10/10` or `fit=0.8,check=0.2`.
    """
    if isinstance(ratio, str):
        names, values = _parse(ratio)
    elif isinstance(ratio, Mapping):
        names, values = [str(name) for name in ratio], list(ratio.values())
    elif isinstance(ratio, Iterable):
        names, values = [], list(ratio)
    else:
        raise InputError(f"Give one fraction per subset, such as (0.8, 0.2), not {ratio!r}.")
    shares = _normalise(values)
    names = names or list(_USUAL_NAMES.get(len(shares), ()))
    names = names or [f"fold_{number + 1}" for number in range(len(shares))]
    if not all(names) or len(set(names)) < len(shares):
        raise InputError(f"Each subset needs a name of its own, but they are {some_of(names)}.")
    return dict(zip(names, shares, strict=True))


Ratio = Annotated[dict[str, float], BeforeValidator(named_fractions)]
"""The type of a field that holds one ratio."""


def train_first(names: Iterable[str]) -> list[str]:
    """The order of subsets that come with none: train, and then the others by name."""
    return sorted(names, key=lambda name: (name != TRAIN, name))


def are_folds(names: Iterable[str], sizes: Sequence[float]) -> bool:
    """No subset is named train, and none is more than a tenth larger than another."""
    return TRAIN not in names and max(sizes) <= 1.1 * min(sizes)


def _parse(text: str) -> tuple[list[str], list[Any]]:
    parts = [part.rpartition("=") for part in text.split("," if "," in text else "/")]
    try:
        values = [float(value) for _, _, value in parts]
    except ValueError:
        raise InputError(
            f"Cannot read {text!r}. Write it as 0.8,0.1,0.1 or as train=0.8,test=0.2."
        ) from None
    return [name.strip() for name, _, _ in parts] if "=" in text else [], values


def _normalise(values: list[Any]) -> list[float]:
    if not 2 <= len(values) <= MAX_SUBSETS:
        raise InputError(f"Give from 2 to {MAX_SUBSETS} fractions, not {len(values)}.")
    for value in values:
        if not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"Each fraction must be a number above 0, but one is {value!r}.")
    # A float32 prints as the 0.8 that was meant, and would convert to 0.800000012.
    shares = [value if type(value) is float else _as_printed(value) for value in values]
    total = math.fsum(shares)
    if abs(total - 1) > _ROUNDING_SLACK and abs(total - 100) > 100 * _ROUNDING_SLACK:
        raise InputError(f"The fractions must sum to 1 (or 100), but they sum to {total:g}.")
    return shares if abs(total - 1) < 1e-12 else [share / total for share in shares]


def _as_printed(value: Any) -> float:
    return float(str(value)) if hasattr(value, "dtype") else float(value)


def _three_way(train_fraction: Any) -> list[float]:
    if not (isinstance(train_fraction, Real) and 0 < float(train_fraction) < 1):
        raise InputError(f"train_fraction must lie between 0 and 1, but it is {train_fraction!r}.")
    train = _as_printed(train_fraction)
    rest = round((1 - train) / 2, 15)
    return [train, rest, rest]


class SplitOptions(Options):
    fractions: Ratio = Field(default_factory=lambda: named_fractions((0.8, 0.1, 0.1)))
    """Each subset's share, by name."""
    train_fraction: float | None = Field(default=None, exclude=True)
    """A short way to give `fractions`: dev and val each get half of the rest."""
    seed: NonNegativeInt = 0
    method: Method = "balanced"
    order: Literal[1, 2] = 2
    """1 balances labels, and 2 pairs of labels too."""
    effort: float = Field(default=1, gt=0, le=10_000)
    """Multiplies the work that the search may do."""
    cover_rare_labels: Literal["auto"] | bool = "auto"
    """Put a rare label in every subset if it has the rows for it, and else in train.

    With "auto" that takes at most 5% of a hold-out, or three rows, from the other labels.
    """
    fractions_count: Literal["rows", "groups"] = "rows"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.fractions)

    @property
    def shares(self) -> tuple[float, ...]:
        return tuple(self.fractions.values())

    @property
    def train(self) -> int | None:
        """The subset named train, or else the largest. Equal folds have none."""
        if TRAIN in self.fractions:
            return self.names.index(TRAIN)
        largest = max(self.shares)
        return self.shares.index(largest) if self.shares.count(largest) == 1 else None

    @model_validator(mode="before")
    @classmethod
    def _settle_fractions(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        settled = dict(values)
        fractions = settled.pop("fractions", None)
        if settled.get("train_fraction") is not None:
            if fractions is not None:
                raise InputError("Give either fractions or train_fraction, not both.")
            fractions = _three_way(settled["train_fraction"])
        return settled if fractions is None else {**settled, "fractions": fractions}
