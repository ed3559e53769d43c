"""Algorithms of several passes, and the ways in which any proc may be called."""

import numpy as np
import pytest
from jobs import CROSS, SQUARE, assert_binary, assert_grey, blobs, job
from scipy import ndimage


@job("opening", "closing")
def test_opening_and_closing(cnum, rng, name):
    image = blobs(rng, 1.5)
    opened = ndimage.binary_opening(image, SQUARE)
    closed = ndimage.minimum_filter(ndimage.maximum_filter(image, 3), 3)
    assert_binary(cnum.script(f"{name} u out", u=image), opened if name == "opening" else closed)


def objects_and_holes(image):
    return ndimage.label(image, SQUARE)[1], ndimage.label(~np.pad(image, 1), CROSS)[1]


@job("skeleton")
def test_skeleton_is_thin_and_keeps_the_topology(cnum, rng, name):
    image = blobs(rng)
    lines = cnum.script(f"{name} u out", u=image) > 0
    assert not (lines & ~image).any()
    assert objects_and_holes(lines) == objects_and_holes(image)
    assert not ndimage.binary_erosion(lines, np.ones((2, 2))).any()


@job("centrePoints")
def test_one_cell_is_left_in_the_middle_of_each_box(cnum, name):
    image = np.zeros((40, 48), bool)
    image[0:9, 0:15] = image[3:30, 22:28] = image[33:35, 3:40] = image[12:22, 34:44] = image[20, 5] = True
    points = cnum.script(f"{name} u out", u=image) > 0
    labels, boxes = ndimage.label(image)
    assert points.sum() == boxes
    for box in range(1, boxes + 1):
        (point,) = np.argwhere(points & (labels == box))
        assert np.hypot(*(point - ndimage.center_of_mass(labels == box))) <= 1.5


@job("reconstruction")
def test_reconstruction(cnum, rng, name):
    image = blobs(rng, 1) & blobs(rng, 1)
    markers = rng.random(image.shape) < 0.05
    expected = ndimage.binary_propagation(markers & image, SQUARE, image)
    assert_binary(cnum.script(f"{name} u markers out", u=image, markers=markers), expected)
    assert_binary(cnum.script(f"{name} u out out", u=image, out=markers), expected)


@pytest.mark.parametrize("call", [
    "opening {} out", "closing {} out", "skeleton {} out", "centrePoints {} out", "life {} out",
    "reconstruction {} markers out", "localMaxima {} out", "greyContour {} out"])
def test_proc_takes_colours_truth_and_its_own_result(cnum, rng, call):
    planes = [blobs(rng, sigma) for sigma in (0.5, 1, 3)]
    colour = np.dstack(planes)
    markers = rng.random(planes[0].shape) < 0.01
    expected = np.dstack([cnum.script(call.format("u"), u=plane, markers=markers) for plane in planes])
    assert_grey(cnum.script(call.format("out"), out=colour, markers=markers), expected)
    assert_grey(cnum.script("out = u > 0\n" + call.format("out"), u=colour, markers=markers), expected)
    assert_binary(cnum.script(call.format("u") + "\nout = u", u=colour, markers=markers), colour)
