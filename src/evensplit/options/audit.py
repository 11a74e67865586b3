"""The options of the audit, and the names of its checks."""

from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from evensplit.options.marks import Flag
from evensplit.options.validated import Options

CHECKS = {
    "subset_counts": ["empty_subset"],
    "shared_values": ["shared_key", "shared_group", "identical_rows", "near_copy"],
    "earlier_runs": ["once_in_train", "rows_set_aside"],
    "disagreeing_copies": [],
    "pictured_copies": ["unreadable_image"],
    "class_numbers": ["class_numbers"],
    "order_in_time": ["future_in_train", "short_hold_out"],
    "unseen_ids": [],
    "apart_in_place": ["inside_gap"],
    "alike_neighbours": ["alike_neighbours"],
    "label_giveaway": ["label_giveaway"],
    "lacking_values": ["missing_label", "rare_label", "unseen_category"],
    "shifted_variables": ["shift", "small_shift", "forced_shift"],
    "unlabelled_rows": [],
    "joint_shift": ["joint_shift"],
    "unkept_promises": ["gap"],
}
"""The check names of each module in `diagnostics/audit/checks/`, in the order the modules run.

They are listed here so that a typo in `fail_on` is refused before any work is done.
"""

if TYPE_CHECKING:
    Check = str
else:
    Check = Literal[*chain(*CHECKS.values())]


def _as_checks(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


class ScoringOptions(Options):
    """The options that the audit and the sweep share."""

    threshold: float = Field(0.1, gt=0, allow_inf_nan=False)
    """The divergence score from which a difference between subsets is large enough to matter."""
    bins: int = Field(20, ge=2, le=64)
    """Bins per number or date. Missing values have one more, and categories are their own bins."""
    binning: Literal["quantile", "width"] = "quantile"
    """Bins of equal counts, or of equal width."""
    seed: NonNegativeInt = 0


class AuditOptions(ScoringOptions):
    seed: Annotated[
        NonNegativeInt, Flag("Another seed gives another draw.", "N", "int", only="audit")
    ] = 0
    significance: float = Field(0.05, gt=0, lt=1)
    """The false-alarm rate: the largest share of random splits in which any shift is reported."""
    fail_on: Annotated[
        tuple[Check, ...],
        BeforeValidator(_as_checks),
        Flag("The checks that fail a split. '' for none.", "CHECKS", "list"),
    ] = (
        "empty_subset",
        "shared_key",
        "shared_group",
        "identical_rows",
        "near_copy",
        "future_in_train",
        "inside_gap",
        "missing_label",
        "shift",
    )
    """The checks that fail the audit. The others only warn."""
    copy_tolerance: float = Field(0.01, ge=0, le=1)
    """The share of a hold-out that may have copies elsewhere with only a warning."""

    @model_validator(mode="before")
    @classmethod
    def _hold_to_named_checks(cls, values: Any) -> Any:
        """Default `copy_tolerance` to 0 when `fail_on` names the checks that fail an audit.

        Any row of a hold-out with a copy elsewhere is then over the tolerance.
        """
        is_named = isinstance(values, dict) and "fail_on" in values
        return {"copy_tolerance": 0} | values if is_named else values
