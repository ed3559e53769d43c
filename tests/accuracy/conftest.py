"""Runs scripts as a user would who gives no numerical option."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest


def pytest_addoption(parser):
    parser.addoption("--cnum", default=Path(__file__).parents[2] / "build/cnum", help="the command under test")
    parser.addoption("--backend", default="cpu")


@pytest.fixture
def cnum(request, tmp_path):
    def run(script, *options, want="", status=0, **arrays):
        """The registers in `want`, and the report's last entry with steps, as attributes."""
        for name, array in arrays.items():
            np.save(tmp_path / f"{name}.npy", array)
        lines = [*(f"INPUT {name}.npy {name}" for name in arrays), script,
                 *(f"OUTPUT {name}.npy {name}" for name in want.split())]
        backend = [] if "-b" in options else ["-b", request.config.getoption("backend")]
        done = subprocess.run([Path(request.config.getoption("cnum")).resolve(), *backend, *options, "--report",
                               "report.json", "-e", "\n".join(lines)],
                              cwd=tmp_path, capture_output=True, text=True, timeout=200)
        assert done.returncode == status, done.stderr
        if status != 0:
            return SimpleNamespace(errors=done.stderr)
        statements = json.loads((tmp_path / "report.json").read_text())["statements"]
        stepped = [entry for entry in statements if "steps" in entry] or [{}]
        return SimpleNamespace(errors=done.stderr, printed=done.stdout, **stepped[-1],
                               **{name: np.load(tmp_path / f"{name}.npy") for name in want.split()})

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(1)
