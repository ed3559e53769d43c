"""%%cdo, in a kernel of the test's own."""

import base64
import io
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
from PIL import Image

import cnum


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(cnum.__file__).parents[1]))
    monkeypatch.setenv("HOME", str(tmp_path))

    def outputs_of(notebook):
        nbclient.NotebookClient(notebook, kernel_name="python3", allow_errors=True, timeout=120,
                                resources={"metadata": {"path": tmp_path}}).execute()
        return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    return outputs_of


def pictures(outputs):
    return [Image.open(io.BytesIO(base64.b64decode(data))) for output in outputs
            for kind, data in output.get("data", {}).items() if kind.startswith("image/")]


def text(outputs):
    return "".join(output.get("text", "") + "\n".join(output.get("traceback", [])) for output in outputs)


def test_the_tour(execute):
    tour = nbformat.read(Path(__file__).parents[2] / "cdo-scripts/tour.ipynb", 4)
    outputs = [output for cell in execute(tour) for output in cell]
    assert not [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]
    assert [picture.format for picture in pictures(outputs)] == ["PNG", "GIF", "PNG", "PNG", "PNG"]
    assert "D = 0.8, r = 0.35" in text(outputs)


def test_cells(execute):
    cells = ["%load_ext cnum\nk = 3",
             "%%cdo -i k\nfor i in [1 2 3]\nSHOW [-1 (i == k ? 1 : 0)]\nend",
             "%%cdo\nx = 1\ny = [1 2] + [1 2 3]",
             "%%cdo -o missing\nPRINT k x",
             "m = %cdo_machine precision=f64 seed=2\nprint(len(m))",
             "%%cdo -o a\na = [0.1] + 0",
             "print(a.dtype)",
             "from cnum._notebook import Inline\nimport time\ninline = Inline(False)\ntime.sleep(1)\n"
             "inline.progress('<b>', 0.5)"]
    _, loop, error, missing, new, _, dtype, bar = execute(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells]))
    [last] = pictures(loop)
    assert np.array(last)[0, [0, -1]].tolist() == [255, 0]
    assert text(error).startswith("<script>:3:") and "_machine.py" not in text(error)
    assert "3 1" in text(missing) and "no register 'missing'" in text(missing)
    assert (text(new), text(dtype)) == ("0\n", "float64\n")
    assert bar[0].data["text/html"] == '<progress value="0.500"></progress> &lt;b&gt;'
