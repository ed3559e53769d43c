"""What the tests share: the record of which entries they cover, pictures, and views of neighbours."""

import numpy as np
import pytest
from scipy import ndimage

SQUARE = np.ones((3, 3), bool)
CROSS = ndimage.generate_binary_structure(2, 1)
# Rows down, columns right.
STEPS = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1),
         "UpLeft": (-1, -1), "UpRight": (-1, 1), "DownLeft": (1, -1), "DownRight": (1, 1)}


def job(*names):
    """Marks a test as that of these entries' job. It runs for each, given as `name`."""
    def decorate(test):
        test.entries = names
        return pytest.mark.parametrize("name", names)(test)
    return decorate


def assert_binary(result, expected):
    np.testing.assert_allclose(result, np.where(expected, 1, -1), atol=1e-3)


def assert_grey(result, expected, tolerance=1e-3):
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


def neighbour(image, step, outside=0):
    height, width = image.shape
    down, right = step
    return np.pad(image, 1, constant_values=outside)[1 + down:1 + down + height, 1 + right:1 + right + width]


def neighbours_of_grey(image):
    """The eight neighbours, stacked; the border repeats."""
    padded = np.pad(image, 1, mode="edge")
    return np.array([neighbour(padded, step)[1:-1, 1:-1] for step in STEPS.values()])


def count(image, shape=SQUARE):
    """Of each cell's set neighbours."""
    return ndimage.correlate(image.astype(int), shape.astype(int), mode="constant") - image


def fixed_point(rule, image):
    while not np.array_equal(following := rule(image), image):
        image = following
    return image


def every_neighbourhood():
    """All 512 blocks of 3x3, side by side."""
    bits = (np.arange(512)[:, None] >> np.arange(9)) & 1
    return bits.reshape(16, 32, 3, 3).transpose(0, 2, 1, 3).reshape(48, 96).astype(bool)


def smooth(rng, sigma=3, shape=(40, 48)):
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return 0.9 * field / abs(field).max()


def blobs(rng, sigma=2):
    return smooth(rng, sigma) > 0


def grey_noise(rng, amplitude=1.0, shape=(40, 48)):
    return rng.uniform(-amplitude, amplitude, shape)


def distance_from_middle(side):
    return np.hypot(*(np.indices((side, side)) - side // 2))
