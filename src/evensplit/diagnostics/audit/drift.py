"""Do the rows that were added since the last run differ from the earlier ones?"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evensplit.diagnostics.audit.comparison import compare_variables, count_split
from evensplit.model.variables import Variables
from evensplit.options.audit import AuditOptions


def compare_new_rows(
    variables: Variables, is_new: NDArray[np.bool_], options: AuditOptions
) -> pd.DataFrame:
    """A table like `Audit.variables`, for the subset `new`. Empty if all rows are new, or none."""
    return compare_variables(count_split(variables, is_new, ("old", "new"), 0, options), options)
