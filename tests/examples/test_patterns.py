"""Patterns that grow by themselves. Their details depend on every rounding, so only their character is checked."""

import numpy as np
from matplotlib import colormaps
from scipy import ndimage, signal

from checks import shows
from measures import BALLS, assert_follows, assert_wavelength, blur, grey, rms, sign_changes


@shows("gray-scott", "out.png", shift=3)
def test_stripes_fill_the_periodic_dish(picture):
    assert_wavelength(picture, 11, 16)
    assert picture.reshape(5, 32, 5, 32).std((1, 3)).min() > 0.4
    # The dark stripes of v are a little narrower than the gaps.
    assert -0.3 < picture.mean() < -0.05
    for lines in picture, picture.T:
        assert rms(lines[:1] - lines[-1:]) < 1.6 * rms(np.diff(lines, axis=0))


@shows("pearson", "out.png", shift=40)
def test_the_map_has_the_uniform_state_left_of_its_fold_and_nothing_far_right(figure):
    distances = np.abs((1 - figure[:, :, None]) / 2 - colormaps["viridis"].colors[::5]).sum(3)
    is_map = distances.min(2) < 0.06
    labels, count = ndimage.label(is_map)
    assert count > 0
    rows, cols = ndimage.find_objects(labels)[np.bincount(labels[is_map]).argmax() - 1]
    v = distances.argmin(2)[rows, cols]
    assert v.shape[0] > 500 and v.shape[1] > 500 and rows.start < 30
    feed, kill = np.meshgrid(np.linspace(0.08, 0.01, v.shape[0]), np.linspace(0.03, 0.07, v.shape[1]), indexing="ij")
    uniform = (kill < np.sqrt(feed) / 2 - feed - 0.006) & (feed > 0.025)
    feed, decay = feed[uniform], (feed + kill)[uniform]
    steady = (feed + np.sqrt(feed ** 2 - 4 * feed * decay ** 2)) / (2 * decay)
    assert np.corrcoef(v[uniform], steady)[0, 1] > 0.99
    assert v[kill > 0.0695].mean() < 1


@shows("turing", "out.png", shift=16)
def test_spots_turn_into_stripes_and_then_holes(picture):
    # The band in which linear theory lets waves grow.
    for quarter in np.hsplit(picture, 4):
        assert_wavelength(quarter, 5, 12)
    darkness = picture.reshape(128, 8, 32).mean((0, 2))
    assert (np.diff(darkness) > 0.05).all() and abs(darkness.mean()) < 0.03

    def pieces(cells):
        return ndimage.label(cells)[1]

    left, middle, right = picture[:, :48] > 0, picture[:, 104:152] > 0, picture[:, -48:] > 0
    assert pieces(left) > 70 > 5 > pieces(~left)
    assert pieces(~right) > 70 > 5 > pieces(right)
    assert max(pieces(middle), pieces(~middle)) < 45


@shows("spiral", "out.png", shift=12)
def test_one_arm_winds_around_the_middle(picture):
    assert_wavelength(picture, 4.5, 8)
    # The bias keeps the first layer low for most of its cycle.
    assert -0.45 < picture.mean() < -0.1

    # The wave's phase along each ray. Around any circle it gains one turn, where rings would gain none.
    angle, radius = np.meshgrid(np.linspace(0, 2 * np.pi, 721), np.arange(60), indexing="ij")
    places = [63.5 + radius * np.sin(angle), 63.5 + radius * np.cos(angle)]
    rays = ndimage.map_coordinates(picture - picture.mean(), places, order=1)
    phase = np.unwrap(np.angle(signal.hilbert(rays)), axis=0)
    turns = np.rint((phase[-1] - phase[0]) / (2 * np.pi))
    assert set(turns[10:50]) == {1}


@shows("figure20", "out1.jpg", "out2.jpg", "out3.jpg", "out4.jpg", shift=2)
def test_the_four_genes_of_figure_20(checkerboard, ripple, spot, edge):
    # JPEG keeps only the brightness at full resolution.
    checkerboard, ripple, spot, edge, source = map(grey, (checkerboard, ripple, spot, edge, BALLS))
    assert min(sign_changes(checkerboard, 0), sign_changes(checkerboard, 1)) > 0.7
    assert_follows(checkerboard, source)

    assert_wavelength(ripple - blur(ripple, 2), 3.5, 7)
    assert_follows(ripple, source, 0.3)

    assert ndimage.label(spot > 0)[1] > spot.size / 25 and spot.mean() < -0.3
    assert_follows(spot, source)

    # Outlines lie where a channel changes, or at the frame, and they circle the largest ball.
    steep = ndimage.morphological_gradient(BALLS, (3, 3, 1), mode="constant", cval=-1).max(2) > 0.15
    assert (edge[~steep] < -0.8).all()
    regions = ndimage.label(edge < -0.7)[0]
    assert 0.9 < np.sum(regions == regions[76, 56]) / (np.pi * 42 ** 2) < 1
    assert_follows(edge, source, 0.3)
