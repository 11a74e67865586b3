from html import unescape

import nbformat
import pytest
from nbclient import NotebookClient

from tests.pipelines.support import PROJECT


@pytest.mark.thorough
def test_the_notebook_finds_a_leak_mends_it_and_shows_tables_and_plots():
    notebook = nbformat.read(PROJECT / "notebooks/walkthrough.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": PROJECT / "notebooks"}}).execute()

    shown = {
        cell.source.splitlines()[-1]: {
            kind: content for it in cell.outputs for kind, content in it.get("data", {}).items()
        }
        for cell in notebook.cells
        if cell.cell_type == "code"
    }
    leaky, mended = (unescape(shown[it]["text/html"]).split("</p>")[0] for it in ("leaky", "audit"))
    assert "fails" in leaky
    assert "'scene'" in leaky
    assert "passes" in mended
    assert "'scene'" in mended.partition("No leak in")[2]
    assert all("text/html" in shown[result] for result in ("parts", "audit", "sweep"))
    assert sum("application/vnd.plotly.v1+json" in kinds for kinds in shown.values()) == 4
