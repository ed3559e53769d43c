"""Reads the examples and their files, and makes tests of checks on those files."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "cdo-scripts"


def comments(example, marker):
    """The TEXT of each `-- marker: TEXT`."""
    return re.findall(f"-- {marker}: (.*)", (EXAMPLES / f"{example}.cdo").read_text())


def read(path):
    """A file as an array. In a picture black is +1 and white is -1. A gene is a row of z, A and B."""
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".csv":
        return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    if path.suffix == ".cdo":
        parts = re.search(r"z=(\S+) A=\[(.*?)\] B=\[(.*?)\]", path.read_text()).groups()
        return np.array([" ".join(parts).replace(";", " ").split()], float)
    with Image.open(path) as picture:
        return 1 - np.asarray(picture.convert("RGB") if picture.mode == "P" else picture) / 127.5


def spoilt(array, shift):
    """Wrong versions of an array, by name."""
    yield "blank at its least value", np.full_like(array, array.min())
    yield "blank at its greatest value", np.full_like(array, array.max())
    yield "inverted", array.min() + array.max() - array
    yield "shifted", ndimage.shift(array, (shift, shift, 0)[:array.ndim], order=0, mode="nearest")
    # The same values, arranged as blobs, so that no count or histogram can tell.
    blobs = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=array.shape), 2)
    yield "unrelated", np.sort(array, None)[blobs.argsort(None).argsort()].reshape(array.shape)


def shows(example, *files, shift=1, cut=lambda whole: [whole]):
    """Makes a test of a check, which gets the example's files as arrays, and its output if it asks for `printed`.

    The check must pass on them, and fail when any one is spoilt. `shift` is the displacement, in cells, that it must
    notice. `cut` divides a file into several arrays.
    """
    def make_test(check):
        def test(run):
            done = run(example)
            arrays = [part for name in files for part in cut(read(done.files[name]))]
            parameters = inspect.signature(check).parameters
            output = {"printed": done.printed} if "printed" in parameters else {}
            check(*arrays, **output)
            for place, (array, name) in enumerate(zip(arrays, parameters)):
                for how, wrong in spoilt(array, shift):
                    try:
                        with np.errstate(all="ignore"):
                            check(*arrays[:place], wrong, *arrays[place + 1:], **output)
                    except AssertionError:
                        continue
                    pytest.fail(f"the check also passes when `{name}` is {how}")

        test.checked = {(example, name) for name in files}
        return test

    return make_test
