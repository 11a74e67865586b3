"""A ready-made Kedro node that splits one partition of an image manifest."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, SupportsFloat

import pandas as pd

from evensplit.api.checked import checked
from evensplit.api.tables import split
from evensplit.errors import InputError, suggestion

KEY = "img_url"

logger = logging.getLogger(__name__)


@checked
def stratify_shuffle_split_subsets(
    full_dataset: Mapping[str, Callable[..., Any] | pd.DataFrame],
    output_partition_name: str,
    train_fraction: SupportsFloat,
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame], dict[str, pd.DataFrame]]:
    """Split one partition of a table of images into train, dev and val.

    Args:
        full_dataset: DataFrames, or functions that load them, by partition name. The `img_url`
            column identifies each row, and all other columns are labels.
        output_partition_name: The partition to split.
        train_fraction: The share of the rows for train. dev and val each get half of the rest.

    Returns:
        `(train, {name: dev}, {name: val})`, where `name` is `output_partition_name`.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"img_url": [f"{n}.jpg" for n in range(100)], "cat": [0, 1] * 50})
        >>> train, dev, val = stratify_shuffle_split_subsets({"may": table}, "may", 0.8)
        >>> len(train), len(dev["may"]), len(val["may"])
        (80, 10, 10)
    """
    if output_partition_name not in full_dataset:
        hint = suggestion(output_partition_name, full_dataset)
        raise InputError(f"There is no partition named {output_partition_name!r}. {hint}")
    partition = full_dataset[output_partition_name]
    table = partition() if callable(partition) else partition
    labels = [name for name in table.columns if name != KEY]
    subsets = split(table, train_fraction=train_fraction, key=KEY, labels=labels, features=[])
    for name, size in subsets.sizes.items():
        counts = subsets.label_counts[name].to_dict()
        logger.info("%s has %d rows, with label counts %s", name, size, counts)
    for gap in subsets.gaps:
        logger.warning("%s", gap.message)
    dev, val = ({output_partition_name: subsets[name]} for name in ("dev", "val"))
    return subsets["train"], dev, val
