"""Each of the eight pictures on each sheet of gallery.cdo."""

import numpy as np
from matplotlib import colormaps
from scipy import ndimage, spatial

from checks import shows
from measures import (BALLS, SHAPES, SQUARE, assert_black, assert_follows, assert_halftone, assert_wavelength, bipolar,
                      block_count, blur, grey, life, outline, rms, sign_changes)


def values_of(colours):
    """From -1 at the start of a colour map to +1 at its end, but for photos. All of them must be of one map."""
    for name in "viridis", "plasma", "cividis", "magma":
        misses, places = spatial.KDTree(1 - 2 * np.array(colormaps[name].colors)).query(colours)
        if misses.max() < 0.01:
            return (places / 127.5 - 1) * (-1 if name == "cividis" else 1)
    raise AssertionError("these are of no colour map")


def pictures(sheet):
    """Each must have a caption and a grey frame."""
    assert sheet.shape == (456, 1064, 3)
    for tile in (tile for row in np.vsplit(sheet, 2) for tile in np.hsplit(row, 4)):
        caption, framed = tile[:27], tile[27:221, 4:262]
        assert 0.005 < np.mean(caption > 0) < 0.3
        assert (abs(framed[outline(np.ones(framed.shape[:2], bool))]) < 0.1).all()
        yield values_of(framed[1:-1, 1:-1])


def halved_pictures(sheet):
    return (picture[::2, ::2] for picture in pictures(sheet))


def pieces_and_gaps(cells):
    return ndimage.label(cells, SQUARE)[1], ndimage.label(~cells)[1]


@shows("gallery", "gallery-shapes.png", cut=pictures)
def test_shapes(source, edge, corner, erosion, dilation, contour, skeleton, game):
    assert_black(source, SHAPES)
    assert_black(edge, outline(SHAPES))
    assert_black(corner, SHAPES & (block_count(SHAPES) <= 4))
    assert_black(erosion, ndimage.binary_erosion(SHAPES, SQUARE))
    assert_black(dilation, ndimage.binary_dilation(SHAPES, SQUARE))
    assert_black(contour, ndimage.binary_hit_or_miss(SHAPES, [[1, 1, 0]]))
    assert_black(game, life(SHAPES, 12))

    lines = skeleton > 0
    assert pieces_and_gaps(lines) == pieces_and_gaps(SHAPES)
    assert SHAPES[lines].all() and not ndimage.binary_erosion(lines, np.ones((2, 2))).any()


@shows("gallery", "gallery-waves.png", cut=pictures)
def test_waves(filled, left, diagonal, dots, convex, rings, recalled, wave):
    assert_black(filled, ndimage.binary_fill_holes(SHAPES))
    assert_black(left, np.logical_or.accumulate(SHAPES[:, ::-1], 1)[:, ::-1])
    assert_black(diagonal, ndimage.binary_propagation(SHAPES, np.diag([0, 1, 1])))
    assert_black(rings, ndimage.distance_transform_cdt(SHAPES, "taxicab") % 2 == 1)

    rows, columns = np.indices(SHAPES.shape)
    runs = np.diff(SHAPES).sum(1, keepdims=True) // 2
    assert_black(dots, ((columns % 2 == 0) & (columns < 2 * runs))[:, ::-1])
    assert_black(recalled, ndimage.binary_propagation(SHAPES & (rows == 50), SQUARE, SHAPES))

    distance = ndimage.distance_transform_edt(~SHAPES)
    assert (wave[distance <= 5] > 0).all() and (wave[distance > 7] < 0).all()

    grown = SHAPES
    while (notches := ~grown & (block_count(grown) >= 4)).any():
        grown = grown | notches
    assert_black(convex, grown)


@shows("gallery", "gallery-grey.png", cut=pictures)
def test_greys(source, heat, sobel, edge, threshold, coarse, fine, restored):
    exact = ndimage.zoom(grey(BALLS), 4 / 3, order=1, mode="nearest", grid_mode=True)
    assert rms(source - exact) < 0.01
    assert rms(heat - blur(exact, np.sqrt(0.7 * 30)), margin=10) < 0.007
    assert rms(sobel - ndimage.sobel(exact) / 8, margin=1) < 0.005

    # Rounding may tip the cells that are close to a level.
    excess = (exact - ndimage.uniform_filter(exact, 3)) * 9 / 8 - 1 / 16
    for picture, level in (edge[1:-1, 1:-1], excess[1:-1, 1:-1]), (threshold, exact):
        clear = abs(level) > 0.01
        assert_black(picture[clear], level[clear] > 0)

    assert_halftone(coarse, exact, 0.16)
    assert_halftone(fine, exact, 0.06)
    assert rms(restored - blur(fine, 1), margin=2) < 0.04


@shows("gallery", "gallery-patterns.png", cut=halved_pictures, shift=2)
def test_patterns(noise, vertical, labyrinth, stripes, spots, checkerboard, ripple, spot):
    assert abs(noise.std() - 3 ** -0.5) < 0.02 and abs(sign_changes(noise, 0) - 0.5) < 0.02
    assert sign_changes(vertical, 0) < 0.1 and sign_changes(vertical, 1) > 0.9
    assert_wavelength(labyrinth, 3.3, 5.5)
    assert_wavelength(stripes, 6, 8.5)
    assert_wavelength(spots, 6, 8.5)
    assert max(pieces_and_gaps(stripes > 0)) < 60
    assert ndimage.label(spots > 0)[1] > 150 > 10 > ndimage.label(spots < 0)[1]
    for picture in vertical, labyrinth, stripes, spots:
        assert_follows(picture, noise)

    assert min(sign_changes(checkerboard, 0), sign_changes(checkerboard, 1)) > 0.8
    assert_wavelength(ripple - blur(ripple, 2), 3.5, 7)
    assert ndimage.label(spot > 0)[1] > spot.size / 25 and spot.mean() < -0.3
    for picture in checkerboard, ripple, spot:
        assert_follows(picture, bipolar(SHAPES[1::2, 1::2]))
