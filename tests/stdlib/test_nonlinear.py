"""Networks that no linear template can state."""

import numpy as np
from jobs import assert_binary, assert_grey, grey_noise, job, neighbours_of_grey
from scipy import ndimage

RANKS = {"greyDilation": (8, 1e-3), "greyErosion": (0, 1e-3), "medianFilter": (4, 0.025)}


@job(*RANKS)
def test_rank_filter(cnum, rng, name):
    image = grey_noise(rng)
    rank, tolerance = RANKS[name]
    assert_grey(cnum.script(f"out = u\n{name} u out", u=image), ndimage.rank_filter(image, rank, 3), tolerance)


@job("gradientMagnitude")
def test_mean_difference(cnum, rng, name):
    image = grey_noise(rng)
    assert_grey(cnum.script(f"out = 0\n{name} u out", u=image), abs(neighbours_of_grey(image) - image).mean(axis=0))


@job("localMaxima")
def test_peaks(cnum, rng, name):
    image = grey_noise(rng).round(1)
    assert_binary(cnum.script(f"{name} u out", u=image), image > neighbours_of_grey(image).max(axis=0))


@job("globalMaximum")
def test_maximum_spreads(cnum, rng, name):
    image = grey_noise(rng, 0.5)
    image[0, 0] = 0.75
    assert_grey(cnum.script(f"{name} out", out=image), 0.75)


@job("greyContour")
def test_cells_unlike_most_neighbours(cnum, rng, name):
    image = grey_noise(rng, 0.3).round(1)
    unlike = abs(neighbours_of_grey(image) - image) > 0.18
    assert_binary(cnum.script(f"{name} u out", u=image), unlike.sum(axis=0) >= 5)


@job("anisotropicDiffusion")
def test_noise_goes_and_steps_stay(cnum, rng, name):
    clean = np.full((40, 48), -0.5)
    clean[10:30, 20:] = 0.5
    noise = grey_noise(rng, 0.1)
    error = cnum.script(f"{name} out", out=clean + noise) - clean
    assert error.std() < noise.std() / 4
    assert abs(error).max() < 0.06
    assert_grey(error.mean(), noise.mean(), 1e-5)


@job("harmonicFill")
def test_a_saddle_returns_from_its_border(cnum, name):
    rows, columns = np.indices((16, 16)) / 16
    saddle = rows ** 2 - columns ** 2
    known = np.pad(np.zeros((14, 14), bool), 1, constant_values=True)
    assert_grey(cnum.script(f"{name} known out", known=known, out=saddle * known), saddle)
