"""Runs the library's entries through the command."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(__file__).parents[2] / "build"


def pytest_addoption(parser):
    parser.addoption("--cnum", default=BUILD / "cnum", help="the command under test")
    parser.addoption("--reference", default=BUILD / "cnum_reference", help="prints docs/library.md")


class Cnum:
    def __init__(self, program, folder):
        self.program = Path(program).resolve()
        self.folder = folder

    def output(self, *words):
        done = subprocess.run([self.program, *words], cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def script(self, text, **images):
        """The register `out` after `text`. An image of booleans goes in as +1 and -1."""
        lines = ["include ip.cdo"]
        for name, image in images.items():
            np.save(self.folder / f"{name}.npy", np.where(image, 1.0, -1.0) if image.dtype == bool else image)
            lines.append(f"INPUT {name}.npy {name}")
        self.output("-b", "cpu", "-e", "\n".join([*lines, text, "OUTPUT out.npy out"]))
        return np.load(self.folder / "out.npy")

    def gene(self, name, u, x0):
        """With the gene's own boundary, step and time. Either operand may be a number."""
        operands = {"u": u, "x0": x0}
        images = {key: value for key, value in operands.items() if np.ndim(value)}
        words = [key if key in images else str(value) for key, value in operands.items()]
        return self.script(f"{name} {' '.join(words)} out", **images)


@pytest.fixture
def cnum(request, tmp_path):
    return Cnum(request.config.getoption("cnum"), tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)
