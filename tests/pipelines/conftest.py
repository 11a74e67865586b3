import pytest

from tests.pipelines.support import Project, rows


@pytest.fixture
def project(tmp_path):
    """A project with one partition of 400 rows, not yet run."""
    project = Project(tmp_path)
    project.put("jan", rows(0, 400))
    return project


@pytest.fixture
def short_parts(monkeypatch):
    """A ledger of a few hundred rows is stored as a long one would be."""
    for name, rows_held in {"ONE_FILE_ENTRIES": 50, "_SHORTEST": 60, "_LONGEST": 150}.items():
        monkeypatch.setattr(f"evensplit.history.ledger.parts.{name}", rows_held)


@pytest.fixture
def long_tables(monkeypatch):
    """Any table is split as a long one would be: in several buckets, and judged on a sample."""
    limits = {
        "survey.LONG_FROM": 5,
        "work.BUCKET_ROWS": 1500,
        "dealing.RESERVE_UNITS": 100,
        "sampling.sample_size": lambda n_rows: 500,
    }
    for name, value in limits.items():
        monkeypatch.setattr(f"evensplit.history.long_tables.{name}", value)
