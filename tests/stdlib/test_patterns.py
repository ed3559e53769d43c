"""Patterns and illusions. They magnify rounding, so only their properties are tested."""

import numpy as np
from jobs import blobs, distance_from_middle, grey_noise, job
from scipy import ndimage

SHAPE = (48, 48)


def sign_changes(image, axis):
    return np.diff(image > 0, axis=axis).mean()


def period(image):
    """In cells, at the mean frequency of the strong part of the spectrum."""
    power = abs(np.fft.fft2(image - image.mean())) ** 2
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, image.shape), indexing="ij"))
    return 1 / np.average(frequency, weights=power ** 2)


def assert_stripes(image, least_period, most_period):
    assert 0.4 < (image > 0).mean() < 0.6
    assert image.std() > 0.5
    assert least_period < period(image) < most_period


@job("checkerboard")
def test_checkerboard(cnum, rng, name):
    picture = blobs(rng, 5)
    result = cnum.gene(name, picture, picture)
    assert (abs(result) == 1).mean() > 0.95
    assert min(sign_changes(result, 0), sign_changes(result, 1)) > 0.85


@job("ripple")
def test_waves_run_along_an_edge(cnum, name):
    disc = np.where(distance_from_middle(49) < 14, 0.5, -0.5)
    radius = cnum.gene(name, disc, disc)[24, 24:]
    slopes = np.diff(radius[7:22])
    assert np.diff(slopes[slopes != 0] > 0).sum() >= 5
    assert radius[0] > 0


@job("spot")
def test_small_spots_cover_the_picture(cnum, rng, name):
    picture = blobs(rng, 5)
    spots = cnum.gene(name, picture, picture) > 0
    boxes = ndimage.find_objects(ndimage.label(spots)[0])
    assert len(boxes) > spots.size / 26
    assert np.mean([all(2 <= side.stop - side.start <= 4 for side in box) for box in boxes]) > 0.9
    assert (ndimage.distance_transform_edt(~spots) <= 4).mean() > 0.95


@job("stripesVertical", "stripesHorizontal")
def test_straight_stripes(cnum, rng, name):
    result = cnum.gene(name, 0, grey_noise(rng, 0.1, SHAPE))
    along = 0 if name == "stripesVertical" else 1
    assert (abs(result) == 1).mean() > 0.9
    assert sign_changes(result, along) < 0.1
    assert sign_changes(result, 1 - along) > 0.9


@job("labyrinth", "turingStripes")
def test_winding_stripes(cnum, rng, name):
    assert_stripes(cnum.gene(name, 0, grey_noise(rng, 0.1, SHAPE)), *((3.7, 5) if name == "labyrinth" else (6, 8)))


@job("turingSpots")
def test_round_spots(cnum, rng, name):
    result = cnum.gene(name, 0, grey_noise(rng, 0.1, SHAPE))
    areas = np.bincount(ndimage.label(result > 0)[0].ravel())[1:]
    assert 6 < period(result) < 8
    assert len(areas) > 30
    assert (areas < 30).mean() > 0.8


@job("turingLayers")
def test_two_layers_form_still_stripes(cnum, rng, name):
    layers = {layer: grey_noise(rng, 0.1, SHAPE) for layer in "ab"}
    result = cnum.script(f"{name} a b\nout = sat(a)", **layers)
    later = cnum.script(f"{name} a b 70\nout = sat(a)", **layers)
    assert_stripes(result, 7, 9)
    assert ((result > 0) == (later > 0)).mean() > 0.95


@job("spiralWave")
def test_one_spiral_turns(cnum, name):
    rows, columns = np.indices(SHAPE)

    def phase(time):
        first, second = (cnum.script(f"{name} a b {time}\nout = {layer}", a=rows >= 24, b=columns >= 24)
                         for layer in "ab")
        return (first - first.mean()) + 1j * (second - second.mean())

    now = phase("")
    corners = np.array([now[:-1, :-1], now[:-1, 1:], now[1:, 1:], now[1:, :-1]])
    winding = np.angle(corners / np.roll(corners, 1, axis=0)).sum(axis=0) / (2 * np.pi)
    assert np.count_nonzero(winding.round()) == 1
    assert (np.angle(phase(201) / now) > 0).mean() > 0.95


@job("muellerLyer")
def test_arrowheads_shorten_a_line(cnum, name):
    def length_left(fins):
        figure = np.zeros((21, 48), bool)
        figure[10, 12:36] = True
        for n in range(5):
            for column in (12 + fins * n, 35 - fins * n):
                figure[10 - n, column] = figure[10 + n, column] = True
        return (cnum.gene(name, figure, figure)[10, 12:36] > 0).sum()

    assert length_left(fins=-1) == 24
    assert 12 < length_left(fins=1) <= 20


@job("textureSegmentation")
def test_grain_sets_the_density(cnum, rng, name):
    grain = ndimage.gaussian_filter1d(rng.normal(size=SHAPE), 3, axis=1)
    grain /= abs(grain).max()
    assert cnum.gene(name, grain.T, grain.T).mean() > cnum.gene(name, grain, grain).mean() + 0.25
