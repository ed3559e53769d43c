"""Filters, diffusion and other work on grey images."""

import numpy as np
from jobs import (CROSS, SQUARE, STEPS, assert_binary, assert_grey, blobs, count, grey_noise, job, neighbour,
                  neighbours_of_grey, smooth)
from scipy import ndimage


def separable(image, down, across):
    return ndimage.correlate1d(ndimage.correlate1d(image, down, axis=0), across, axis=1)


FILTERS = {
    "copyInput": lambda u: u,
    "invert": np.negative,
    "boxBlur": lambda u: ndimage.uniform_filter(u, 3),
    "binomialBlur": lambda u: separable(u, [1, 2, 1], [1, 2, 1]) / 16,
    "laplacian": ndimage.laplace,
    "sharpen": lambda u: u - ndimage.laplace(u),
    "sobelX": lambda u: ndimage.sobel(u, 1) / 8,
    "sobelY": lambda u: ndimage.sobel(u, 0) / 8,
    "optimalEdge": lambda u: separable(u, [0.11, 0.28, 0.11], [-1, 0, 1]),
    **{f"shift{direction}": lambda u, step=step: neighbour(u, np.negative(step), -1)
       for direction, step in STEPS.items()},
}


@job(*FILTERS)
def test_filter(cnum, rng, name):
    image = grey_noise(rng, 0.5)
    assert_grey(cnum.gene(name, image, grey_noise(rng)), np.clip(FILTERS[name](image), -1, 1))


@job("addImages", "subtractImages")
def test_arithmetic(cnum, rng, name):
    u, x0 = grey_noise(rng), grey_noise(rng)
    assert_grey(cnum.gene(name, u, x0), np.clip(x0 + u if name == "addImages" else x0 - u, -1, 1))


@job("threshold")
def test_threshold(cnum, name):
    ramp = np.linspace(-1, 1, 256).reshape(16, 16)
    assert_binary(cnum.gene(name, 0, ramp), ramp > 0)
    assert_binary(cnum.script(f"{name} 0 ramp out z=-0.41", ramp=ramp), ramp > 0.41)


@job("greyEdge")
def test_cells_above_their_neighbours(cnum, rng, name):
    image = grey_noise(rng)
    excess = image - neighbours_of_grey(image).mean(axis=0) - 1 / 16
    clear = abs(excess) > 1e-3
    assert_binary(cnum.gene(name, image, 0)[clear], excess[clear] > 0)


@job("softEdgeContrast")
def test_rims_are_drawn(cnum, rng, name):
    image = blobs(rng, 3)
    drawn = cnum.gene(name, image, image) > 0
    thin, thick = (image & ~ndimage.binary_erosion(image, shape, border_value=1) for shape in (CROSS, SQUARE))
    assert drawn[thin].all()
    assert not drawn[~thick].any()


@job("heatDiffusion", "laplaceDiffusion")
def test_diffusion_is_a_gaussian_blur(cnum, rng, name):
    image = np.where(blobs(rng), 0.9, -0.9)
    variance = 0.7 * 10 if name == "heatDiffusion" else 2 * 3
    assert_grey(cnum.gene(name, 0, image), ndimage.gaussian_filter(image, variance ** 0.5), 0.04)


@job("constrainedDiffusion")
def test_screened_poisson_equation(cnum, rng, name):
    image = grey_noise(rng)
    x = cnum.gene(name, image, grey_noise(rng))
    assert_grey(x - ndimage.laplace(x), image)


@job("poissonSolver")
def test_poisson_equation(cnum, rng, name):
    answer = smooth(rng, shape=(16, 16)) / 4
    assert_grey(cnum.gene(name, -ndimage.laplace(answer, mode="constant"), 0), answer, 0.005)


@job("average", "smallObjectRemover", "removeSmallObjects")
def test_voting_removes_speckle(cnum, rng, name):
    clean = blobs(rng, 5)
    speckle = rng.random(clean.shape) < 0.05
    result = cnum.gene(name, 0, clean ^ speckle)
    kept = result > 0
    shape, voters = (CROSS, 4) if name == "average" else (SQUARE, 8)
    against = np.where(kept, voters - count(kept, shape), count(kept, shape))
    assert_binary(result, kept)
    assert against[1:-1, 1:-1].max() <= voters / 2
    assert (kept != clean).sum() <= speckle.sum() / 2


def inner_rms(error):
    """A blur has too few dots to average at the border."""
    return np.sqrt((error[4:-4, 4:-4] ** 2).mean())


@job("halftone3", "halftone5", "halftone5Crounse")
def test_halftone_looks_like_its_greys_from_afar(cnum, rng, name):
    image = smooth(rng, 5) * 2 / 3
    dots = cnum.gene(name, image, image)
    assert (abs(dots) == 1).mean() > 0.995
    assert inner_rms(ndimage.gaussian_filter(dots - image, 2)) < (0.12 if name == "halftone3" else 0.06)


@job("inverseHalftone3", "inverseHalftone5")
def test_greys_return_from_a_dither(cnum, rng, name):
    image = smooth(rng, 5)
    bayer = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
    dots = image > np.tile((bayer + 0.5) / 8 - 1, (10, 12))
    assert inner_rms(cnum.gene(name, dots, 0) - image) < (0.3 if name == "inverseHalftone3" else 0.1)
    assert_grey(cnum.gene(name, np.full((8, 8), 0.4), 0), 0.4, 0.01)
