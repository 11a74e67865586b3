"""Why a row is set aside."""

from enum import StrEnum
from typing import Self


class Reason(StrEnum):
    """Why a row is set aside, as a phrase that completes "each row ..."."""

    folder: str
    """The folder for such rows, under `set_aside/`. It is stored, so it must never change."""

    def __new__(cls, words: str, folder: str = "") -> Self:
        reason = str.__new__(cls, words)
        reason._value_, reason.folder = words, folder
        return reason

    BRIDGE = "links groups in different subsets", "links_groups_in_different_subsets"
    TIE = (
        "has a found group or a copy in each of two subsets",
        "has_a_found_group_or_a_copy_in_each_of_two_subsets",
    )
    STRAY = (
        "has a found group or a copy in another subset than its own",
        "has_a_found_group_or_a_copy_in_another_subset",
    )

    BEFORE_HOLD_OUT = "lies in the gap before a hold-out", "lies_in_the_gap_before_a_hold_out"
    LINKED_EARLIER = (
        "has its group or a copy before the cut",
        "has_its_group_or_a_copy_before_the_cut",
    )
    REDATED = "was published in an earlier subset", "was_published_in_an_earlier_subset"

    NEAR_HOLD_OUT = "lies in the gap round a hold-out", "lies_in_the_gap_round_a_hold_out"
    NEAR_TRAIN = (
        "lies in the gap round published train rows",
        "lies_in_the_gap_round_published_train_rows",
    )
    NEAR_FIXED = "lies in the gap round a fixed subset", "lies_in_the_gap_round_a_fixed_subset"

    KEY_IN_FIXED = "has its key in a fixed subset", "has_its_key_in_a_fixed_subset"
    GROUP_IN_FIXED = "has its group in a fixed subset", "has_its_group_in_a_fixed_subset"
    COPY_IN_FIXED = "has a copy in a fixed subset", "has_a_copy_in_a_fixed_subset"
    NEAR_COPY_IN_FIXED = "has a near copy in a fixed subset", "has_a_near_copy_in_a_fixed_subset"
    LINKED_TO_FIXED = "is linked to a fixed subset", "is_linked_to_a_fixed_subset"
