"""The library as a whole, its help and its reference page."""

import importlib
import re
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent


def listed(cnum):
    """The built-in names, and the library's."""
    built_in, library = cnum.output("--list").split("\nLibrary: ", 1)
    return [re.findall(r"^  (\w+)", text, re.MULTILINE) for text in (built_in, library)]


def test_every_entry_has_a_test_of_its_job(cnum):
    modules = [importlib.import_module(path.stem) for path in HERE.glob("test_*.py")]
    tests = [test for module in modules for name, test in vars(module).items() if name.startswith("test_")]
    assert {entry for test in tests for entry in getattr(test, "entries", ())} == set(listed(cnum)[1])


def test_no_name_hides_another(cnum):
    built_in, library = ([name.lower() for name in names] for names in listed(cnum))
    assert len(set(library)) == len(library)
    assert not set(library) & set(built_in)


def test_the_help_says_what_each_operand_must_be(cnum):
    for name in listed(cnum)[1]:
        usage, summary, *details = cnum.output("--help", name).split("\n\n")[0].splitlines()
        assert summary.endswith("."), name
        for operand in set(re.findall(r" (\w+)(?= |$)", usage)) - {"OUT"}:
            assert re.search(rf"\b{operand}(, \w+)?: \S", " ".join(details)), f"{name} does not explain {operand}"


def test_help_knows_names_from_the_literature(cnum):
    assert cnum.output("--help", "hole").startswith("holeFiller U X0 OUT [TIME]\n")
    assert cnum.output("--help", "FigureReconstructor") == cnum.output("--help", "recall")
    assert cnum.output("--help", "removeSmallObjects").count("U X0 OUT") == 1


def test_the_reference_page_is_fresh(request):
    page = subprocess.run([request.config.getoption("reference")], capture_output=True, text=True, check=True).stdout
    is_fresh = page == (HERE.parents[1] / "docs/library.md").read_text()
    assert is_fresh, "docs/library.md is stale; run: cmake --build build --target reference_page"


def test_including_the_library_runs_nothing(cnum):
    assert cnum.output("--disasm", "-e", "include ip.cdo") == cnum.output("--disasm", "-e", "-- nothing")


def test_the_genes_of_figure_20_take_a_colour_photo(cnum, rng):
    Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8)).resize((64, 48)).save(cnum.folder / "photo.jpg")
    for call in ("checkerboard in in out 10", "ripple in in out 0.5", "spot in in out 10", "edge in in out 2"):
        result = cnum.script(f"INPUT photo.jpg in\n{call}")
        assert result.shape == (48, 64, 3)
        assert result.std() > 0.01
