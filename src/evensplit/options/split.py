"""How rows are divided: the subsets, their fractions and the search."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from evensplit.errors import InputError
from evensplit.options.sizes import MAX_SUBSETS as MAX_SUBSETS
from evensplit.options.sizes import TRAIN as TRAIN
from evensplit.options.sizes import (
    Size,
    as_printed,
    counts_rows,
    named_sizes,
    require_several,
    shares_of,
)
from evensplit.options.validated import Options

Method = Literal["balanced", "random", "iterative"]


def train_first(names: Iterable[str]) -> list[str]:
    """The order of subsets that come with none: train, and then the others by name."""
    return sorted(names, key=lambda name: (name != TRAIN, name))


def are_folds(names: Iterable[str], sizes: Sequence[float]) -> bool:
    """No subset is named train, and none is more than a tenth larger than another."""
    return TRAIN not in names and max(sizes) <= 1.1 * min(sizes)


def _three_way(train_fraction: Any) -> list[float]:
    if not (isinstance(train_fraction, Real) and 0 < float(train_fraction) < 1):
        raise InputError(f"train_fraction must lie between 0 and 1, but it is {train_fraction!r}.")
    train = as_printed(train_fraction)
    rest = round((1 - train) / 2, 15)
    return [train, rest, rest]


class SplitOptions(Options):
    fractions: Annotated[dict[str, Size], BeforeValidator(named_sizes)] = Field(
        default_factory=lambda: named_sizes((0.8, 0.1, 0.1))
    )
    """Each subset's share, number of rows or "rest", by name."""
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
        assert not counts_rows(self.fractions), "Numbers of rows need `for_total` first."
        return tuple(map(float, self.fractions.values()))

    @property
    def train(self) -> int | None:
        """The subset named train, or else the largest. Equal folds have none."""
        if TRAIN in self.fractions:
            return self.names.index(TRAIN)
        largest = max(self.shares)
        return self.shares.index(largest) if self.shares.count(largest) == 1 else None

    def for_total(self, total: int) -> Self:
        """These options with shares in place of numbers of rows, as the engine needs them."""
        if not counts_rows(self.fractions):
            return self
        shares = shares_of(self.fractions, total, self.fractions_count)
        return self.model_copy(update={"fractions": shares})

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        require_several(self.names)
        return self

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
