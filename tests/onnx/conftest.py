"""Runs models through the command."""

import subprocess
from pathlib import Path

import numpy as np
import pytest


def pytest_addoption(parser):
    parser.addoption("--cnum", default=Path(__file__).parents[2] / "build" / "cnum", help="the command under test")


class Cnum:
    def __init__(self, program, folder):
        self.program = Path(program).resolve()
        self.folder = folder

    def run(self, *words):
        return subprocess.run([self.program, *words], cwd=self.folder, capture_output=True, text=True, timeout=120)

    def attempt(self, model, array, *flags, options=""):
        (self.folder / "m.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        np.save(self.folder / "in.npy", array)
        return self.run(*flags, "-e", f"INPUT in.npy a\nNETWORK m.onnx a out {options}\nOUTPUT out.npy out")

    def result(self, *arguments, **options):
        """Four axes go in and come out as they are; three are height, width and channels."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return np.load(self.folder / "out.npy")

    def error(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 1, done.stderr
        return done.stderr.splitlines()[0].partition("error: cannot run m.onnx: ")[2]


@pytest.fixture
def cnum(request, tmp_path):
    return Cnum(request.config.getoption("cnum"), tmp_path)
