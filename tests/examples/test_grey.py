"""Examples that filter grey and colour pictures."""

import numpy as np
from scipy import ndimage

from checks import EXAMPLES, read, shows
from measures import BALLS, assert_halftone, blur, grey, rms


@shows("halftone", "out.png")
def test_from_afar_the_dots_are_the_picture(dots):
    assert_halftone(dots, grey(BALLS), 0.06)


@shows("denoise", "out-noisy.png", "out-blurred.png", "out.png")
def test_noise_goes_and_edges_stay(noisy, blurred, result):
    assert abs(noisy - BALLS).max() < 0.26 and rms(noisy - BALLS) > 0.12
    # Diffusion for a time t is a Gaussian blur of variance 2 t.
    assert rms(blurred - blur(BALLS, 8 ** 0.5), margin=8) < 0.02
    assert rms(result - BALLS) < 0.05


@shows("fading", "out.png")
def test_the_chip_spreads_the_picture_with_less_contrast_and_some_noise(out):
    exact = read(EXAMPLES / "shapes.png")
    for _ in range(4):
        exact = ndimage.correlate(exact, np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 8)
    gain, offset = np.polyfit(exact.ravel(), out.ravel(), 1)
    assert 0.6 < gain < 0.8 and 0.005 < np.std(out - gain * exact - offset) < 0.04
