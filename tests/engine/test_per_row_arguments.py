import numpy as np
import pandas as pd
import pytest

import evensplit

TABLE = pd.DataFrame({"label": np.arange(100) % 2}, index=np.arange(100)[::-1])
IS_FREE = np.arange(100) >= 10


def test_masked_rows_are_free():
    subsets = evensplit.assign(TABLE["label"], pinned=np.ma.array([2] * 100, mask=IS_FREE))

    assert np.bincount(subsets).tolist() == [80, 10, 10]
    assert (subsets[:10] == 2).all()


@pytest.mark.parametrize("pin", [2, "val"])
def test_masked_rows_of_a_table_are_free(pin):
    parts = evensplit.split(TABLE, pinned=np.ma.array([pin] * 100, mask=IS_FREE))

    assert parts["val"].equals(TABLE[:10])


@pytest.mark.parametrize(
    "call",
    [
        lambda values: evensplit.assign(TABLE["label"], pinned=values),
        lambda values: evensplit.split(TABLE, pinned=values),
        lambda values: evensplit.audit(TABLE, values),
    ],
)
def test_only_a_series_with_the_index_in_another_order_is_refused(call):
    values = pd.Series(np.arange(100) % 3)
    with pytest.raises(evensplit.InputError, match="ambiguous"):
        call(values)
    call(values.set_axis(TABLE.index))
    call(values.set_axis(range(1, 101)))
