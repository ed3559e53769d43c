"""Binary entries whose effect travels across the image."""

import numpy as np
from jobs import (CROSS, SQUARE, STEPS, assert_binary, blobs, count, distance_from_middle, fixed_point, job, neighbour,
                  smooth)
from scipy import ndimage


def sparse(rng, density=0.01):
    return rng.random((40, 48)) < density


def lines_along(shape, step):
    """The indices of each line of cells, in the order of the step."""
    def inside(cell):
        return (cell >= 0).all() and (cell < shape).all()

    for start in map(np.array, np.ndindex(shape)):
        if not inside(start - step):
            yield tuple(np.transpose([cell for n in range(max(shape)) if inside(cell := start + n * np.array(step))]))


@job(*(f"shadow{direction}" for direction in STEPS))
def test_shadow(cnum, rng, name):
    image = sparse(rng)
    expected = image.copy()
    for line in lines_along(image.shape, STEPS[name.removeprefix("shadow")]):
        expected[line] = np.logical_or.accumulate(image[line])
    assert_binary(cnum.gene(name, image, 1), expected)


@job("shadowVertical", "shadowHorizontal")
def test_shadow_both_ways(cnum, rng, name):
    image = sparse(rng)
    reached = image.any(axis=0 if name == "shadowVertical" else 1, keepdims=True)
    assert_binary(cnum.gene(name, 0, image), np.broadcast_to(reached, image.shape))


@job("ccdRight", "ccdLeft", "ccdUp", "ccdDown", "ccdDownRight", "ccdDownLeft")
def test_a_dot_for_each_piece_of_a_line(cnum, rng, name):
    image = blobs(rng, 1)
    expected = np.zeros_like(image)
    for rows, columns in lines_along(image.shape, STEPS[name.removeprefix("ccd")]):
        pieces = ndimage.label(image[rows, columns])[1]
        expected[rows[::-2][:pieces], columns[::-2][:pieces]] = True
    assert_binary(cnum.gene(name, 0, image), expected)


@job("holeFiller", "holeFiller8")
def test_holes_fill(cnum, rng, name):
    image = sparse(rng, 0.6)
    assert_binary(cnum.gene(name, image, 1), ndimage.binary_fill_holes(image, SQUARE if "8" in name else CROSS))


@job("recall", "recall4")
def test_marked_objects_return(cnum, rng, name):
    image = sparse(rng, 0.38)
    marks = image & sparse(rng, 0.02)
    expected = ndimage.binary_propagation(marks, CROSS if "4" in name else SQUARE, image)
    assert_binary(cnum.gene(name, image, marks), expected)


@job("globalConnectivity")
def test_marked_objects_vanish(cnum, rng, name):
    image = smooth(rng, 1.5) > 0.1
    marks = image & sparse(rng)
    assert_binary(cnum.gene(name, image, image & ~marks), image & ~ndimage.binary_propagation(marks, CROSS, image))


@job("concaveFiller")
def test_hollows_fill(cnum, rng, name):
    image = smooth(rng, 2) > 0.25
    assert_binary(cnum.gene(name, image, image), fixed_point(lambda cells: cells | (count(cells) >= 4), image))


@job("maskedShadow")
def test_walls_stop_shadows(cnum, rng, name):
    walls = sparse(rng, 0.1)
    image = sparse(rng, 0.05) & ~walls
    expected = fixed_point(lambda cells: cells | (neighbour(cells, STEPS["Right"]) & ~walls), image)
    assert_binary(cnum.gene(name, walls, image), expected)


@job("maskedErase")
def test_guards_stop_erasing(cnum, rng, name):
    guards, image = sparse(rng, 0.1), blobs(rng)
    expected = fixed_point(lambda cells: cells & (neighbour(cells, STEPS["Left"]) | guards), image)
    assert_binary(cnum.gene(name, guards, image), expected)


@job("concentricContours")
def test_rings(cnum, rng, name):
    image = blobs(rng, 4)
    depth = ndimage.distance_transform_cdt(np.pad(image, 1), "taxicab")[1:-1, 1:-1]
    assert_binary(cnum.gene(name, image, image), depth % 2 == 1)


@job("shortHorizontalLineRemover", "shortVerticalLineRemover")
def test_short_lines_go(cnum, name):
    image, expected = np.zeros((2, 14, 24), bool)
    for length in range(1, 15):
        image[length - 1, 3:3 + length] = True
        expected[length - 1, 5:1 + length] = length >= 8
    if "Vertical" in name:
        image, expected = image.T, expected.T
    assert_binary(cnum.gene(name, image, image), expected)


@job("patchMaker", "triggerWaveBlack", "triggerWaveWhite")
def test_a_front_spreads_from_a_cell(cnum, name):
    distance = distance_from_middle(31)
    sign = -1 if name == "triggerWaveWhite" else 1
    seed = sign * np.where(distance == 0, 1.0, -1.0)
    reached = sign * cnum.gene(name, seed if name == "patchMaker" else 0, seed) > 0
    least, most = (4, 8) if name == "patchMaker" else (5, 9)
    assert reached[distance <= least].all()
    assert not reached[distance > most].any()
