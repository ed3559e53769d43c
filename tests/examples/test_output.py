"""Holds every example to its comments, and to having a check of each file that it writes.

    -- run: build/cnum WORDS...     the command, from the repository's root
    -- expect: TEXT                 the next line of standard output; all of it must be expected
    -- tested by: FILE              it needs files that this other test makes, and is run there
"""

import importlib
from pathlib import Path

import pytest

from checks import EXAMPLES, ROOT, comments

ALL = sorted(path.relative_to(EXAMPLES).with_suffix("").as_posix() for path in EXAMPLES.rglob("*.cdo"))
ELSEWHERE = [example for example in ALL if comments(example, "tested by")]
HERE = [example for example in ALL if example not in ELSEWHERE]


@pytest.mark.parametrize("example", HERE)
def test_it_prints_what_it_expects(run, example):
    done = run(example)
    assert f"cdo-scripts/{example}.cdo" in done.words
    assert done.printed == "".join(line + "\n" for line in comments(example, "expect"))
    assert done.printed or done.files
    if "--machine" in done.words:
        # The cost table ends with where the real machine would overflow. No other warning may come.
        machine = done.words[done.words.index("--machine") + 1]
        assert done.errors.startswith(f"Cost on {machine}\n")
        assert done.errors.count(": warning: ") == done.errors.count(f": warning: on {machine}, ")
    else:
        assert done.errors == ""


@pytest.mark.parametrize("example", ELSEWHERE)
def test_another_test_names_it(example):
    (test,) = comments(example, "tested by")
    assert f"cdo-scripts/{example}.cdo" in (ROOT / test).read_text()


def test_every_written_file_has_a_check(run):
    modules = [importlib.import_module(path.stem) for path in Path(__file__).parent.glob("test_*.py")]
    tests = [test for module in modules for name, test in vars(module).items() if name.startswith("test_")]
    checked = {file for test in tests for file in getattr(test, "checked", ())}
    written = {(example, name) for example in HERE for name in run(example).files}
    assert written and written == checked, "each file needs a check under @shows"
