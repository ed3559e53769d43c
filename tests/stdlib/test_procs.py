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


@job("lifeLike")
@pytest.mark.parametrize("rule, born, survive", [("B36/S23", [3, 6], [2, 3]),
                                                 ("s/b02", [0, 2], []), ("125/3", [3], [1, 2, 5])])
def test_a_rule_counts_neighbours(cnum, rng, name, rule, born, survive):
    start = cells = rng.random((20, 30)) < 0.4
    for _ in range(10):
        counts = ndimage.correlate(cells * 1, SQUARE, mode="wrap") - cells
        cells = np.where(cells, np.isin(counts, survive), np.isin(counts, born))
    assert_binary(cnum.script(f'repeat 10\n{name} out out "{rule}" boundary=periodic\nend', out=start), cells)


@job("lenia")
def test_lenia_grows_by_its_ring(cnum, rng, name):
    start = world = 0.3 * rng.random((30, 40))
    r = np.hypot(*np.mgrid[-5:6, -5:6]) / 5
    ring = (4 * r * (1 - r)) ** 4 * (r < 1)
    for _ in range(3):
        around = ndimage.correlate(world, ring / ring.sum(), mode="wrap")
        world = (world + (2 * (1 - (around - 0.15) ** 2 / (9 * 0.03 ** 2)).clip(0) ** 4 - 1) / 8).clip(0, 1)
    assert_grey(cnum.script(f"{name} out 5 8 0.15 0.03 3", out=start), world)


@job("gaussianBlur")
@pytest.mark.parametrize("sigma", [0.1, 1.3, 12])
def test_gaussian_blur(cnum, rng, name, sigma):
    image = 5 * rng.normal(size=(30, 45))
    assert_grey(cnum.script(f"{name} u out {sigma}", u=image), ndimage.gaussian_filter(image, sigma), 1e-5)


@job("otsu")
def test_otsu_leaves_the_least_variance_within_the_classes(cnum, rng, name):
    image = rng.normal(size=(40, 50)) + 4 * (rng.random((40, 50)) < 0.3)

    def within(level):
        return sum(part.var() * part.size for part in (image[image > level], image[image <= level]))

    assert within(cnum.script(f"{name} u out", u=image).item()) < 1.001 * min(map(within, np.linspace(0, 4, 400)))
    assert cnum.script(f"{name} [1 1 5] out").item() == pytest.approx(3, abs=0.02)
    assert cnum.script(f"{name} [2 2] out").item() == 2


@job("splitTouching")
def test_discs_that_overlap_are_parted(cnum, name):
    rows, cols = np.mgrid[:60, :90]
    discs = [np.hypot(rows - y, cols - x) <= r for y, x, r in [(15, 15, 10), (20, 31, 8), (33, 38, 9), (50, 8, 1)]]
    discs.append(np.hypot((rows - 30 - (cols - 70) / 2) / 20, (cols - 70) / 8) <= 1)
    regions = cnum.script(f"{name} u out 1", u=np.any(discs, 0))
    assert np.array_equal(regions > 0, np.any(discs, 0)) and regions.max() == 5
    labels = [np.median(regions[disc]) for disc in discs]
    assert len(set(labels)) == 5
    assert all((regions[disc] == label).mean() > 0.9 for disc, label in zip(discs, labels))
