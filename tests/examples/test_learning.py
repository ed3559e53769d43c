"""Examples that learn, remember or classify, and one on a gene's errors."""

import numpy as np
from scipy import ndimage, stats

from checks import EXAMPLES, read, shows
from measures import SHAPES, assert_black, bipolar, block_count, outline, rms


def run_gene(gene, u, x, time, dt, **boundary):
    z, (a, b) = gene[0, 0], gene[0, 1:].reshape(2, 3, 3)
    drive = ndimage.correlate(u, b, **boundary) + z
    for _ in range(round(time / dt)):
        x = x + dt * (drive - x + ndimage.correlate(x.clip(-1, 1), a, **boundary))
    return x.clip(-1, 1)


@shows("learn-edges", "out.png", "out.cdo")
def test_the_learned_gene_finds_edges(picture, gene):
    assert_black(picture, outline(SHAPES))
    assert (gene % 0.5 == 0).all()
    cells = np.random.default_rng(1).random((40, 40)) < 0.8
    assert_black(run_gene(gene, bipolar(cells), np.zeros(cells.shape), 5, 0.1, mode="constant", cval=-1),
                 outline(cells))


@shows("learn-denoising", "out.png", "out.cdo")
def test_the_learned_gene_removes_noise(picture, gene):
    clean = bipolar(SHAPES)
    noise = np.random.default_rng(1).uniform(-1.6, 1.6, clean.shape)
    for result in picture, run_gene(gene, clean + noise, clean + noise, 2, 0.25):
        assert rms(result - clean) ** 2 < 0.05 * rms(noise) ** 2


@shows("fit-denoising", "out.png")
def test_the_fitted_gene_removes_noise(picture):
    assert rms(picture - bipolar(SHAPES)) ** 2 < 0.03 * 1.6 ** 2 / 3


@shows("grow-emblem", "out.gif", shift=3)
def test_the_film_starts_from_one_cell(first_frame):
    cell = np.zeros(first_frame.shape[:2], bool)
    cell[80:85, 80:85] = True
    assert ((first_frame.mean(2) > 0) == cell).all()


@shows("hopfield-recall", "out-damaged.png", "out-cleaned.png", "out.png")
def test_the_arrow_is_damaged_cleaned_and_recalled(damaged, cleaned, recalled):
    y, x = (np.indices((96, 96)) - 47.5) / 48
    shaft, head = (abs(x) < 0.15) & (y > 0) & (y < 0.7), (y < 0) & (abs(x) < y + 0.65)
    sign = (np.hypot(x, y) ** 2 < 0.9) & ~shaft & ~head
    assert_black(recalled, sign)

    left, torn = damaged > 0, x - y > 0.51
    assert not left[~sign | torn].any() and 0.8 < left[sign & ~torn].mean() < 0.9
    assert_black(cleaned, left | ndimage.binary_erosion(left, [[0, 1, 0], [1, 0, 1], [0, 1, 0]]))


@shows("read-digit", "out-noisy.png", "out.png")
def test_the_digit_is_speckled_and_cleaned(noisy, cleaned):
    ink = read(EXAMPLES / "digit.png") < 0
    # A fifth of the cells are thrown, and half of those land as they were.
    assert 0.06 < np.mean((noisy < 0) != ink) < 0.14
    assert_black(cleaned, block_count(noisy < 0) < 4)
    assert np.mean((cleaned < 0) != ink) < np.mean((noisy < 0) != ink)


@shows("robustness", "out-mismatch.csv", "out-bits.csv")
def test_error_rates_follow_from_the_binomial_distribution(mismatch, bits):
    black = np.arange(10)
    share, total, wanted = stats.binom.pmf(black, 9, 0.5), 2 * black - 9, black >= 3

    sigma = np.linspace(0.02, 0.3, 15)
    rate = stats.norm.sf(np.outer(1 / sigma, abs(0.2 * total + 0.8) / np.sqrt(9 * 0.2 ** 2 + 0.8 ** 2))) @ share
    assert np.allclose(mismatch, np.c_[sigma, rate, rate], rtol=0.05, atol=0.001)

    n = np.arange(1, 13)
    rate = ((np.outer(np.rint(0.2 * 2 ** n), total) + np.rint(0.8 * 2 ** n)[:, None] > 0) != wanted) @ share
    assert np.allclose(bits, np.c_[n, rate, rate], rtol=0.05, atol=0)
