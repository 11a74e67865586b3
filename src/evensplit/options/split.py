"""How rows are divided: the subsets, their fractions and the search."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, field_serializer, model_validator

from evensplit.errors import InputError, some_of, without_queries
from evensplit.options.marks import INHERITED, Flag
from evensplit.options.sizes import MAX_SUBSETS as MAX_SUBSETS
from evensplit.options.sizes import (
    REST,
    Size,
    as_printed,
    counts_rows,
    has_names,
    named_sizes,
    require_several,
    shares_of,
    values_of,
)
from evensplit.options.sizes import TRAIN as TRAIN
from evensplit.options.validated import Options

Method = Literal["balanced", "random", "iterative"]


def train_first(names: Iterable[str]) -> list[str]:
    """Sort subset names, with train first."""
    return sorted(names, key=lambda name: (name != TRAIN, name))


def are_folds(names: Iterable[str], sizes: Sequence[float]) -> bool:
    """Whether the subsets look like folds: none is named train, and sizes are within 10%."""
    return TRAIN not in names and max(sizes) <= 1.1 * min(sizes)


def _with_hold_outs(train_fraction: Any, n_hold_outs: int) -> list[float]:
    if not (isinstance(train_fraction, Real) and 0 < float(train_fraction) < 1):
        raise InputError(f"train_fraction must lie between 0 and 1, but it is {train_fraction!r}.")
    train = as_printed(train_fraction)
    return [train, *[round((1 - train) / n_hold_outs, 15)] * n_hold_outs]


def _usual_fractions(fixed: Iterable[str]) -> dict[str, Size]:
    """The default fractions of the subsets to make, beside the ready-made ones named in `fixed`.

    Each hold-out gets 10% and train the rest. If train is ready-made, the others get equal shares.
    """
    names = _beside(fixed)
    return named_sizes(
        {name: REST if name == TRAIN or TRAIN not in names else 0.1 for name in names}
    )


def _beside(fixed: Iterable[str]) -> list[str]:
    """Which of train, dev and val remain to be made, beside the ready-made subsets in `fixed`.

    Any other name in `fixed`, such as test, replaces val. If none remains, returns `["other"]`.
    """
    taken = {name if name in (TRAIN, "dev") else "val" for name in fixed}
    return [name for name in (TRAIN, "dev", "val") if name not in taken] or ["other"]


def _named_beside(fractions: Any, fixed: Iterable[str]) -> Any:
    """Name unnamed fractions after those of train, dev and val that remain to be made.

    `fixed` names the subsets that the user supplied ready-made. The fractions stay unnamed if there
    is not one for each remaining subset.
    """
    if has_names(fractions):
        return fractions
    values, names = values_of(fractions), _beside(fixed)
    return dict(zip(names, values, strict=True)) if len(values) == len(names) else values


def _as_paths(given: Any) -> Any:
    is_mapping = isinstance(given, Mapping)
    return (
        {str(name): str(path) for name, path in given.items() if path}
        if is_mapping
        else given or {}
    )


class SplitOptions(Options):
    fixed: Annotated[
        dict[str, str],
        BeforeValidator(_as_paths),
        INHERITED,
        Flag(
            "A subset that is given, such as test=test.csv. Rows linked to it are set aside.",
            "NAME=FILE",
            "pairs with = in the value",
        ),
    ] = Field(default_factory=dict, exclude_if=operator.not_)
    """The path of each ready-made subset, by name. The fractions apply only to the input."""
    fractions: Annotated[
        dict[str, Size],
        BeforeValidator(named_sizes),
        INHERITED,
        Flag(
            "As 0.8,0.1,0.1 (the default), train=0.9,test=0.1 or, in rows, train=rest,dev=2000.",
            "LIST",
        ),
    ] = Field(default_factory=lambda given: _usual_fractions(given.get("fixed", ())))
    """Each subset's share, number of rows or "rest", by name."""
    train_fraction: Annotated[float | None, Flag("dev and val share the rest.", "F", "float")] = (
        Field(default=None, exclude=True)
    )
    """Train's share, as a short way to give `fractions`. The hold-outs share the rest equally."""
    seed: Annotated[
        NonNegativeInt, INHERITED, Flag("Another seed gives another draw.", "N", "int")
    ] = 0
    method: Annotated[Method, Flag("balanced (the default), random or iterative.", "NAME")] = (
        "balanced"
    )
    order: Literal[1, 2] = 2
    """1 balances each label. 2 also balances each pair of labels that occur together."""
    effort: Annotated[float, Flag("Search X times as long for a hard split.", "X", "float")] = (
        Field(default=1, gt=0, le=10_000)
    )
    cover_rare_labels: Literal["auto"] | bool = "auto"
    """Put a rare label in every subset if it has enough rows, and otherwise in train.

    With "auto", this may move other labels off their targets by about 5%, or three rows, at most.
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
        """The index of the subset named train, or else of the largest.

        None if several are largest.
        """
        if TRAIN in self.fractions:
            return self.names.index(TRAIN)
        largest = max(self.shares)
        return self.shares.index(largest) if self.shares.count(largest) == 1 else None

    def for_total(self, total: int) -> Self:
        """A copy in which sizes given as counts are converted to shares of `total`."""
        if not counts_rows(self.fractions):
            return self
        shares = shares_of(self.fractions, total, self.fractions_count)
        return self.model_copy(update={"fractions": shares})

    def including_fixed(self, n_divided: int, fixed_rows: Mapping[str, int]) -> Self:
        """A copy whose fractions also cover the subsets that the user supplied ready-made.

        `fixed_rows` gives their numbers of rows, and `n_divided` the number of rows that are split.
        The copy's `fixed` is empty.
        """
        if not fixed_rows:
            return self
        sizes = {
            name: share * n_divided for name, share in zip(self.names, self.shares, strict=True)
        }
        return self._in_proportion(sizes | dict(fixed_rows))

    def excluding(self, fixed: Sequence[str]) -> Self:
        """A copy without the subsets named in `fixed`, and with the other fractions rescaled.

        It restores the fractions from before `including_fixed`, but not the option `fixed`.
        """
        sizes = dict(zip(self.names, self.shares, strict=True))
        return (
            self._in_proportion({name: sizes[name] for name in sizes if name not in fixed})
            if fixed
            else self
        )

    def _in_proportion(self, sizes: Mapping[str, float]) -> Self:
        total = math.fsum(sizes.values())
        shares = {name: size / total for name, size in sizes.items()}
        return self.model_copy(update={"fractions": shares, "fixed": {}})

    def require_distinct_names(self) -> None:
        if both := [name for name in self.fixed if name in self.fractions]:
            raise InputError(
                f"{some_of(both)} is fixed, so it takes no other row, but the fractions name it "
                "too. Give fractions for the other subsets only, as in train=0.9,dev=0.1, and "
                "--fresh if it was published as a part of the input."
            )

    @field_serializer("fixed")
    def _without_secrets(self, fixed: dict[str, str]) -> dict[str, str]:
        return {name: without_queries(path) for name, path in fixed.items()}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.require_distinct_names()
        require_several([*self.names, *self.fixed])
        return self

    @model_validator(mode="before")
    @classmethod
    def _settle_fractions(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        settled = dict(values)
        fractions, fixed = settled.pop("fractions", None), _as_paths(settled.get("fixed"))
        if settled.get("train_fraction") is not None:
            if fractions is not None:
                raise InputError("Give either fractions or train_fraction, not both.")
            n_hold_outs = max(len(_beside(fixed)) - 1, 1)
            fractions = _with_hold_outs(settled["train_fraction"], n_hold_outs)
        if fixed and fractions is not None:
            fractions = _named_beside(fractions, fixed)
        return settled if fractions is None else {**settled, "fractions": fractions}
