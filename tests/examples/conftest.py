"""Runs each example at most once, in a folder of its own."""

import functools
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("checks", "measures")

from checks import EXAMPLES, ROOT, comments  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--cnum", default=ROOT / "build" / "cnum", help="the command under test")


@pytest.fixture(scope="session")
def run(request, tmp_path_factory):
    program = Path(request.config.getoption("cnum")).resolve()

    @functools.cache
    def run_example(example):
        (command,) = comments(example, "run")
        words = command.split()[1:]
        folder = tmp_path_factory.mktemp(example)
        (folder / EXAMPLES.name).symlink_to(EXAMPLES)
        done = subprocess.run([program, *words], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=300)
        assert done.returncode == 0, done.stderr
        files = {path.name: path for path in folder.iterdir() if path.name != EXAMPLES.name}
        return SimpleNamespace(words=words, printed=done.stdout, errors=done.stderr, files=files)

    return run_example
