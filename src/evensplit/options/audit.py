"""How a split is judged."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt

from evensplit.options.validated import Options

Check = Literal[
    "empty_subset",  # A subset has no rows.
    "shared_key",  # A key is in several subsets.
    "shared_group",  # A group is in several subsets.
    "identical_rows",  # Rows that are equal beyond coincidence are in several subsets.
    "missing_label",  # A subset lacks a label, and that was avoidable.
    "rare_label",  # A subset lacks a label, and that was not avoidable.
    "unseen_category",  # A hold-out has a category that train lacks.
    "shift",  # Beyond chance and above the threshold; or our own labels or target plainly off.
    "small_shift",  # Beyond chance, but not above the threshold.
    "forced_shift",  # A shift that pins, whole groups or the covering of rare labels account for.
    "joint_shift",  # A classifier can tell a hold-out from train.
    "gap",  # The engine says that it could not keep a promise.
]


def _as_checks(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


class ScoringOptions(Options):
    """What the audit and the sweep share."""

    threshold: float = Field(0.1, gt=0, allow_inf_nan=False)
    """The score at which a divergence starts to matter."""
    bins: int = Field(20, ge=2, le=64)
    """Bins per number or date. Missing values have one more, and categories are their own bins."""
    binning: Literal["quantile", "width"] = "quantile"
    """Bins of equal counts, or of equal width."""
    seed: NonNegativeInt = 0


class AuditOptions(ScoringOptions):
    significance: float = Field(0.05, gt=0, lt=1)
    """The largest share of fair splits in which anything at all is called shifted."""
    fail_on: Annotated[tuple[Check, ...], BeforeValidator(_as_checks)] = (
        "empty_subset",
        "shared_key",
        "shared_group",
        "missing_label",
        "shift",
    )
    """The checks that close the gate. The others warn."""
