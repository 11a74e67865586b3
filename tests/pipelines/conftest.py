import pytest

from tests.pipelines.support import Project, rows


@pytest.fixture
def project(tmp_path):
    """A project with one partition of 400 rows, not yet run."""
    project = Project(tmp_path)
    project.put("jan", rows(0, 400))
    return project
