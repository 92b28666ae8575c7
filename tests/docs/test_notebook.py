from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

NOTEBOOK = Path(__file__).parents[2] / "examples" / "tutorial.ipynb"


def test_notebook_runs_with_short_outputs(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output.data for cell in cells for output in cell.outputs if "data" in output]
    assert len(outputs) == len(cells)
    assert sum("image/png" in data for data in outputs) == 1
    assert sum("<table" in data.get("text/html", "") for data in outputs) == len(cells) - 1
    assert max(len(data["text/plain"].splitlines()) for data in outputs) <= 15
