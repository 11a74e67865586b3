import numpy as np
import pytest


@pytest.fixture
def flags():
    """100 rows: 50 tagged a, 30 tagged b, and 20 tagged both."""
    return np.array([[1, 0]] * 50 + [[0, 1]] * 30 + [[1, 1]] * 20)
