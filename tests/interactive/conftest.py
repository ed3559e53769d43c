"""The command as people meet it: with files of frames, at a terminal, on a display, and from Python."""

import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest


def pytest_addoption(parser):
    parser.addoption("--cnum", default=Path(__file__).parents[2] / "build" / "cnum", help="the command under test")


def pytest_configure(config):
    sys.path.insert(0, str(Path(config.getoption("cnum")).resolve().parent / "python"))


class Command:
    def __init__(self, program, folder):
        self.program = str(Path(program).resolve())
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm"}
        self.started = []

    def start(self, script, *words, **options):
        self.started.append(subprocess.Popen([self.program, *words, "-e", script], env=self.environment, text=True,
                                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options))
        return self.started[-1]

    def finish(self, status, script, *words, **options):
        process = self.start(script, *words, **options)
        out, errors = process.communicate(timeout=120)
        assert process.returncode == status, errors
        return out, errors

    def prints(self, script, *words):
        out, errors = self.finish(0, script, *words)
        assert errors == ""
        return out.splitlines()

    def error(self, script, **options):
        return self.finish(1, script, **options)[1].splitlines()[0]

    def at_terminal(self, *words):
        return pexpect.spawn(self.program, list(words), env=self.environment, encoding="utf-8", timeout=60,
                             dimensions=(40, 160))


@pytest.fixture
def command(request, tmp_path, monkeypatch):
    made = Command(request.config.getoption("cnum"), tmp_path)
    monkeypatch.chdir(tmp_path)
    yield made
    for process in made.started:  # A test that fails may leave an endless script running.
        process.kill()
