"""The command under mpirun."""

import subprocess
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--cnum", help="the command under test")
    parser.addoption("--mpirun", help="mpirun and its options")


class Cluster:
    def __init__(self, config):
        self.program = str(Path(config.getoption("cnum")).resolve())
        self.mpirun = config.getoption("mpirun").split()

    def group(self, ranks, *words, before=(), backend="mpi"):
        return ["-n", str(ranks), *before, self.program, "-b", backend, *words]

    def launch(self, script, *words):
        """Only the first rank has the script, as it comes from standard input."""
        return subprocess.run([*self.mpirun, *words], input=script, capture_output=True, text=True, timeout=100)

    def prints(self, ranks, script, *words, backend="mpi"):
        done = self.launch(script, *self.group(ranks, *words, backend=backend))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def alone(self, script, *words, backend="ref", before=()):
        return subprocess.run([*before, self.program, "-b", backend, *words], input=script, capture_output=True,
                              text=True, check=True).stdout


@pytest.fixture
def cluster(request, tmp_path, monkeypatch):
    made = Cluster(request.config)
    monkeypatch.chdir(tmp_path)
    return made
