import nbformat
from nbclient import NotebookClient

from tests.pipelines.support import PROJECT


def test_the_notebook_runs_and_shows_tables_and_plots():
    notebook = nbformat.read(PROJECT / "notebooks/walkthrough.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": PROJECT / "notebooks"}}).execute()

    shown = {
        cell.source.splitlines()[-1]: {kind for it in cell.outputs for kind in it.get("data", ())}
        for cell in notebook.cells
        if cell.cell_type == "code"
    }
    assert all("text/html" in shown[result] for result in ("parts", "audit", "sweep"))
    assert sum("application/vnd.plotly.v1+json" in kinds for kinds in shown.values()) == 4
