"""The subsets' sizes as users write them: shares, numbers of rows, or the rest."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Final, Literal

from evensplit.errors import InputError, some_of

MAX_SUBSETS = 100
"""The most subsets in a split. Time and memory grow with their number."""
TRAIN = "train"
REST: Final = "rest"

Size = float | int | Literal["rest"]
"""A subset's size: a float is a share, an int a number of rows, and "rest" whatever is left."""

_USUAL_NAMES = {1: (TRAIN,), 2: (TRAIN, "test"), 3: (TRAIN, "dev", "val")}
_ROUNDING_SLACK = 0.011  # Admits 0.33, 0.33, 0.33.
_EXAMPLE = "train=rest,dev=2000,val=2000"


def named_sizes(given: Any) -> dict[str, Size]:
    """Parse the user's fractions into a size per subset name, dropping those that are zero.

    `given` may be a sequence, a mapping, or text such as `0.8,0.2`, `80/10/10` or
    `fit=rest,check=50`. Unless one size is a number of rows, the results are shares that sum to 1.
    """
    names, values = _names_and_values(given)
    if not 1 <= len(values) <= MAX_SUBSETS:
        raise InputError(f"Give from 2 to {MAX_SUBSETS} fractions, not {len(values)}.")
    names = names or list(_USUAL_NAMES.get(len(values), ()))
    names = names or [f"fold_{number + 1}" for number in range(len(values))]
    if not all(names) or len(set(names)) < len(values):
        raise InputError(f"Each subset needs a name of its own, but they are {some_of(names)}.")
    sizes = {name: size for name, size in zip(names, map(_size, values), strict=True) if size}
    return _with_rest(sizes) if REST in sizes.values() else _without_rest(sizes)


def named_fractions(ratio: Any) -> dict[str, float]:
    """Parse a ratio such as `80/20` into two or more fractions that sum to 1, by subset name."""
    sizes = named_sizes(ratio)
    require_several(sizes)
    if counts_rows(sizes):
        raise InputError(f"A ratio must sum to 1 (or 100), as 80/20 does, but one is {ratio!r}.")
    return {name: float(share) for name, share in sizes.items()}


def require_several(names: Iterable[str]) -> None:
    if (count := len(list(names))) < 2:
        raise InputError(f"Give from 2 to {MAX_SUBSETS} fractions above 0, not {count}.")


def counts_rows(sizes: Mapping[str, Size]) -> bool:
    return any(isinstance(size, int) for size in sizes.values())


def shares_of(sizes: Mapping[str, Size], total: int, unit: str) -> dict[str, float]:
    """Convert subset sizes to shares of `total` rows or groups.

    Subsets whose size is "rest" divide what is left equally. Raises if the sizes exceed `total`, or
    fall short of it with no "rest". `unit` is "rows" or "groups", for those messages.
    """
    stated = {
        name: size if isinstance(size, int) else size * total
        for name, size in sizes.items()
        if not isinstance(size, str)
    }
    asked, n_rest = math.fsum(stated.values()), len(sizes) - len(stated)
    if asked + n_rest > total:
        raise InputError(
            f"The fractions ask for {math.ceil(asked):,} {unit}"
            f"{' and a rest' if n_rest else ''}, but there are only {total:,} to divide. "
            "Ask for fewer, or give shares, as in 0.8,0.1,0.1."
        )
    if asked < total and not n_rest:
        raise InputError(
            f"The fractions sum to {asked:,.0f}, so they count {unit}, but there are {total:,} to "
            f"divide. Give one subset the rest, as in {_EXAMPLE}, or make them sum to 1 (or 100)."
        )
    return {name: stated.get(name, (total - asked) / max(n_rest, 1)) / total for name in sizes}


def as_printed(number: Any) -> float:
    """Convert to float through text, so that a float32 0.8 does not become 0.800000012."""
    return float(str(number)) if hasattr(number, "dtype") else float(number)


def places_above_zero(given: Any) -> list[int]:
    """The positions of the fractions that are not zero."""
    return [place for place, value in enumerate(values_of(given)) if _size(value)]


def values_of(given: Any) -> list[Any]:
    return _names_and_values(given)[1]


def has_names(given: Any) -> bool:
    return isinstance(given, Mapping) or (isinstance(given, str) and "=" in given)


def _names_and_values(given: Any) -> tuple[list[str], list[Any]]:
    if isinstance(given, str):
        return _parse(given)
    if isinstance(given, Mapping):
        return [str(name) for name in given], list(given.values())
    if isinstance(given, Iterable):
        return [], list(given)
    raise InputError(f"Give one fraction per subset, such as (0.8, 0.2), not {given!r}.")


def _parse(text: str) -> tuple[list[str], list[Any]]:
    parts = [part.rpartition("=") for part in text.split("," if "," in text else "/")]
    try:
        values = [REST if value.strip() == REST else float(value) for _, _, value in parts]
    except ValueError:
        raise InputError(
            f"Cannot read {text!r}. Write it as 0.8,0.1,0.1, as train=0.8,test=0.2 "
            f"or as {_EXAMPLE}."
        ) from None
    return [name.strip() for name, _, _ in parts] if has_names(text) else [], values


def _size(value: Any) -> Size:
    if isinstance(value, str) and value == REST:
        return REST
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise InputError(
            f"Each fraction must be a number above 0, 0 to leave a subset out, or {REST!r}, "
            f"but one is {value!r}."
        )
    return as_printed(value)


def _with_rest(sizes: dict[str, Size]) -> dict[str, Size]:
    sizes = {name: _as_rows(size) for name, size in sizes.items()}
    shares = [size for size in sizes.values() if isinstance(size, float)]
    if (total := math.fsum(shares)) >= 1:
        raise InputError(
            f"The fractions sum to {total:g}, which leaves no rest. Beside {REST!r}, "
            "give shares under 1 or whole numbers of rows."
        )
    if counts_rows(sizes):
        return sizes
    rest = round((1 - total) / (len(sizes) - len(shares)), 15)
    return {name: rest if size == REST else size for name, size in sizes.items()}


def _without_rest(sizes: dict[str, Size]) -> dict[str, Size]:
    numbers = [float(size) for size in sizes.values()]
    total = math.fsum(numbers)
    if abs(total - 1) < 1e-12:
        return sizes
    if abs(total - 1) <= _ROUNDING_SLACK or abs(total - 100) <= 100 * _ROUNDING_SLACK:
        return {name: number / total for name, number in zip(sizes, numbers, strict=True)}
    if _are_whole(numbers):
        return {name: _as_rows(size) for name, size in sizes.items()}
    raise InputError(
        f"The fractions must sum to 1 (or 100), but they sum to {total:g}. "
        f"For numbers of rows, write {_EXAMPLE}."
    )


def _are_whole(numbers: Sequence[float]) -> bool:
    return bool(numbers) and all(number.is_integer() for number in numbers)


def _as_rows(size: Size) -> Size:
    return int(size) if isinstance(size, float) and size.is_integer() else size
