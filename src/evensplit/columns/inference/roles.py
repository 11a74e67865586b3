"""Decides whether a column is a label, a feature or unused, and reads it accordingly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.columns.binning import Binned
from evensplit.columns.identical import Witness
from evensplit.columns.inference.categories import are_prose, seldom_repeat
from evensplit.columns.inference.decisions import Decision, Request
from evensplit.columns.inference.feature_columns import read_feature
from evensplit.columns.inference.label_columns import Undecided, read_label
from evensplit.columns.inference.number_kinds import are_shares, evident_flag_kind, present, tally
from evensplit.columns.parsing.stacked import StackedColumn, id_or_text
from evensplit.columns.parsing.tags import are_marked
from evensplit.columns.parsing.text_dates import look_like_dates
from evensplit.errors import InputError


class Reading(NamedTuple):
    decision: Decision | Undecided
    witness: Witness | None


def read_column(
    request: Request, cells: StackedColumn, sample: NDArray[np.int64] | None
) -> Reading:
    """Read a column as a label or a feature, or decide not to use it.

    With a `sample` of row indices, the result also holds its values in those rows, which are used
    to judge whether identical rows are copies or coincidence.
    """
    decision: Decision | Undecided
    if request.role == "label" or is_default_label(request, cells.numbers):
        decision = read_label(request, cells)
    elif request.is_named_like_label and are_marked(cells.spelled.distinct).any():
        return Reading(request.decide("carried", "nested"), None)
    elif request.role == "feature" or (request.role is None and request.may_be_feature):
        decision = read_feature(request, cells)
    else:
        decision = request.decide("carried", request.role or _why_unused(cells.numbers))
    return Reading(decision, None if sample is None else _witness(decision, cells, sample))


def read_left_out(request: Request, cells: StackedColumn, reasons: set[str]) -> Reading:
    """Mark a column as unused because in some input files it was dropped, say as free text.

    `reasons` says why it was dropped, and `cells` holds its values from the other files. Raises
    `InputError` if the column has to be a label or a feature.
    """
    if request.role in ("label", "feature"):
        raise InputError(
            f"Column {request.name!r} was a {request.role}, but now holds ids, free text or lists. "
            "Name it under features (--features) or ignore (--ignore)."
        )
    reasons = reasons | {id_or_text(cells.spelled.distinct)} if reasons == {"id"} else reasons
    reason = next(it for it in ("unused", "nested", "prose", "text", "id") if it in reasons)
    reason = "text" if reason == "prose" else reason
    kind = request.role or (reason if request.may_be_feature else "unused")
    witness = Witness(None, is_prose="prose" in reasons) if reason in ("text", "id") else None
    return Reading(request.decide("carried", kind), witness)


def is_default_label(request: Request, numbers: NDArray | None) -> bool:
    """Whether the column is a label by default: it is yes/no, and no other labels were named."""
    if request.role is not None or request.is_stray or not request.may_be_label:
        return False
    if request.kind is not None or numbers is None:
        return request.kind == "flag"
    if not are_shares(np.abs(present(numbers[:64]))) or _why_unused(numbers) != "unused":
        return False
    return evident_flag_kind(tally(numbers)) is not None


def _why_unused(numbers: NDArray | None) -> str:
    """Why a column is not used: `constant`, `empty` or `unused`. Reruns recheck the first two."""
    if numbers is not None and (numbers == numbers[0]).all():
        return "constant"
    return "empty" if numbers is not None and (numbers != numbers).all() else "unused"


def _witness(
    decision: Decision | Undecided, cells: StackedColumn, sample: NDArray
) -> Witness | None:
    if isinstance(decision, Undecided):
        return Witness(decision.numbers[sample], is_measured=True)
    role, content = decision
    if role.role == "label" and not isinstance(content, Binned):
        return None
    numbers = (
        cells.as_dates(None) if cells.numbers is None and not cells.has_text else cells.numbers
    )
    if numbers is not None:
        return Witness(numbers[sample], is_measured=role.kind != "category")
    if role.kind == "date" and isinstance(content, Binned):
        return Witness(content.codes[sample], is_measured=True)
    texts = cells.texts
    if are_prose(texts.distinct) and (texts.codes >= 0).mean() > 0.5:
        return Witness(None, is_prose=True)
    is_dated = look_like_dates(texts.distinct)
    if not is_dated and seldom_repeat(texts) and (texts.codes >= 0).mean() > 0.5:
        return Witness(None)
    return Witness(texts.codes[sample], is_measured=is_dated)
