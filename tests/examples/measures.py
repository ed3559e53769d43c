"""The sample pictures, and the rules and measures that several checks share."""

import re

import numpy as np
from scipy import ndimage

from checks import EXAMPLES, read

SQUARE = np.ones((3, 3), bool)


def grey(colour):
    return colour @ [0.299, 0.587, 0.114]


SHAPES = read(EXAMPLES / "shapes.png") > 0
BALLS = read(EXAMPLES / "balls.png")


def numbers(text):
    return [int(word) for word in re.findall(r"-?\d+", text)]


def bipolar(cells):
    return np.where(cells, 1.0, -1.0)


def block_count(cells):
    """How many of each 3 x 3 block are true."""
    return ndimage.correlate(cells.astype(int), SQUARE, mode="constant")


def outline(cells):
    return cells & ~ndimage.binary_erosion(cells, SQUARE)


def life(cells, generations):
    for _ in range(generations):
        neighbours = block_count(cells) - cells
        cells = (neighbours == 3) | (cells & (neighbours == 2))
    return cells


def blur(picture, sigma):
    return ndimage.gaussian_filter(picture, (sigma, sigma, 0)[:picture.ndim])


def rms(difference, margin=0):
    """A margin leaves out the cells that depend on how the boundary is treated."""
    height, width = difference.shape[:2]
    return np.sqrt(np.mean(difference[margin:height - margin, margin:width - margin] ** 2))


def sign_changes(picture, axis):
    return np.diff(picture > 0, axis=axis).mean()


def assert_black(picture, cells):
    """Black on those cells, and white on all others."""
    assert picture.shape == cells.shape
    wrong = np.count_nonzero(abs(picture - bipolar(cells)) > 0.01)
    assert wrong == 0


def assert_wavelength(picture, shortest, longest):
    """The pattern is strong, and most of its power lies in that band."""
    assert picture.std() > 0.3
    power = abs(np.fft.fft2(picture - picture.mean())) ** 2
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, picture.shape), indexing="ij"))
    assert power[(frequency >= 1 / longest) & (frequency <= 1 / shortest)].sum() / power.sum() > 0.6


def assert_follows(picture, source, least=0.04):
    """The fine detail of the two correlates, and better in place than two cells off."""
    ours, theirs = (each - blur(each, 2) for each in (picture, source))
    here, *off = (np.mean(ours * np.roll(theirs, step, (0, 1))) / (rms(ours) * rms(theirs)) for step in (0, -2, 2))
    assert here > least and here > max(off)


def assert_halftone(dots, source, error):
    assert np.mean(abs(dots) == 1) > 0.999
    assert rms(blur(dots - source, 2), margin=4) < error
    assert_follows(dots, source)
