"""Masks where black and white is wanted, and the start that a network is made for."""

import numpy as np
import pytest
from scipy import ndimage

SAME = "def same B=[1] dt=1 time=1 binary=U\nsame m 0 y"


@pytest.mark.parametrize("on", [True, np.uint8(1), np.uint8(255), 1.0])
def test_holes_are_filled_in_a_mask(cnum, rng, on):
    mask = rng.random((20, 90)) < 0.5
    filled = cnum("include ip.cdo\nholeFiller m 1 y", want="y", m=mask * on).y
    assert np.array_equal(filled > 0, ndimage.binary_fill_holes(mask))


@pytest.mark.parametrize("cells, seen", [
    ([0, 1, 1], [-1, 1, 1]), ([0, 0, 0], [-1, -1, -1]), ([0, 255], [-1, 1]), ([-1, 0, 1], [-1, 0, 1]),
    ([0, 1, 255], [0, 1, 1]), ([0] * 99 + [0.5], [0] * 99 + [0.5])])
def test_only_a_mask_is_changed(cnum, cells, seen):
    assert cnum(SAME, want="y", m=np.array(cells, float)).y.tolist() == [seen]


@pytest.mark.parametrize("call, warning", [
    ("holeFiller m 1 y", None), ("holeFiller m m y", None), ("holeFiller m 0 y", "start from 1, but starts from 0"),
    ("heatDiffusion m 0 y", "start from an image"), ("def g needs=-1\ng m 0 y 1", "start from -1")])
def test_another_start_gets_a_warning(cnum, call, warning):
    errors = cnum(f"include ip.cdo\n{call}", m=np.eye(5) > 0).errors
    assert warning in errors if warning else errors == ""
