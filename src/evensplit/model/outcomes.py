"""Labels and features of a sample as plain numbers, for the small models that judge a split."""

import numpy as np
from numpy.typing import NDArray

from evensplit.model.ranks import mid_ranks
from evensplit.model.variables import MISSING, Variables

_MOST_LABELS = 20
"""The number of labels to model. More is slower, and adds labels too rare to show anything."""


def commonest_labels(variables: Variables) -> tuple[list[str], NDArray[np.bool_]]:
    """The commonest labels' names, and a boolean matrix of which rows have them."""
    has = variables.labels.counts.sign()
    chosen = np.argsort(-has.sum(axis=0), kind="stable")[:_MOST_LABELS]
    return [variables.labels.names[label] for label in chosen], has[:, chosen].toarray() > 0


def outcome_columns(variables: Variables) -> NDArray[np.float64]:
    """A matrix for a model to predict, with a row per table row.

    Its columns are the commonest labels as 0 or 1, then each numeric target as a quantile.
    """
    targets = [quantiles(variables, place) for place in target_places(variables)]
    return np.column_stack([commonest_labels(variables)[1], *targets]).astype(float)


def feature_places(variables: Variables) -> list[int]:
    """The indices of the feature columns, sorted by name."""
    places = [place for place, column in enumerate(variables.columns) if not column.is_target]
    return sorted(places, key=lambda place: variables.columns[place].name)


def target_places(variables: Variables) -> list[int]:
    """Return the indices of the numeric targets in `variables.columns`."""
    return [place for place, column in enumerate(variables.columns) if column.is_target]


def quantiles(variables: Variables, place: int) -> NDArray[np.float64]:
    """Each row's quantile in the numeric column `variables.columns[place]`, from 0 to 1.

    All rows of a bin get the quantile of its middle. A missing value gets 0.5.
    """
    sizes = variables.columns[place].sizes
    of_code = np.full(MISSING + 1, 0.5)
    of_code[: len(sizes)] = mid_ranks(sizes)
    return of_code[variables.codes[:, place]]
