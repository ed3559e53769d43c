"""Examples on black and white pictures, which have one right answer."""

import numpy as np
from scipy import ndimage, signal

from checks import shows
from measures import BALLS, SHAPES, SQUARE, assert_black, block_count, life, numbers, outline


@shows("samples", "out-shapes.png", "out-balls.png")
def test_the_samples_are_drawn_again(shapes, balls):
    assert_black(shapes, SHAPES)
    # Rounding decides the few cells that lie exactly on a rim.
    assert np.mean(abs(balls - BALLS) > 0.01) < 0.001


@shows("edges", "out.png")
def test_edges(picture):
    assert_black(picture, outline(SHAPES))


@shows("fill-holes", "out.png")
def test_holes_are_filled(picture):
    assert_black(picture, ndimage.binary_fill_holes(SHAPES))


@shows("life", "out.png")
def test_ten_generations_of_life(picture):
    assert_black(picture, life(SHAPES, 10))


@shows("bias-sweep", "out.csv")
def test_the_bias_sets_how_many_of_a_block_must_be_black(table):
    black = block_count(SHAPES)
    expected = [(z, sum(2 * n - 9 + z < 0 for n in range(10)), np.sum(2 * black - 9 + z > 0))
                for z in np.linspace(-9.75, 9.75, 40)]
    assert np.allclose(table, expected)


def assert_a_grey_each(picture, labels):
    """A white ground, and each object darker than the one before."""
    every = np.arange(labels.max() + 1)
    greys = ndimage.maximum(picture, labels, every)
    assert np.array_equal(picture, greys[labels])
    assert greys[0] == -1 and (np.diff(greys) > 0.1).all()


@shows("count-objects", "out.png", "out.csv")
def test_objects_are_labelled_and_boxed(picture, table):
    labels, n = ndimage.label(SHAPES, SQUARE)
    assert_a_grey_each(picture, labels)
    objects = [np.argwhere(labels == i + 1) for i in range(n)]
    assert np.allclose(table, [(len(cells), *cells.mean(0), *cells.min(0), *cells.max(0)) for cells in objects])


@shows("measure-objects", "out.png", "out.csv")
def test_objects_are_labelled_and_their_holes_counted(picture, table):
    labels, n = ndimage.label(SHAPES)
    assert_a_grey_each(picture, labels)
    objects = [labels == i + 1 for i in range(n)]
    assert np.allclose(table, [(cells.sum(), *ndimage.center_of_mass(cells), ndimage.label(~cells, SQUARE)[1] - 1)
                               for cells in objects])


@shows("darpa-borders", "out.png")
def test_zero_crossings_of_the_laplacian(picture):
    quarter = np.array([[178, 103, -1, -23, -9, -2], [103, 52, -14, -22, -8, -1], [-1, -14, -24, -15, -4, -1],
                        [-23, -22, -15, -7, -2, 0], [-9, -8, -4, -2, 0, 0], [-2, -1, -1, 0, 0, 0]])
    response = signal.correlate2d(255 * ~SHAPES, np.pad(quarter, (5, 0), "reflect"), "valid")
    assert_black(picture, (response > 0) & ndimage.binary_dilation(response < 0, SQUARE))


@shows("hough-lines", "out.png")
def test_the_lines_are_the_straight_edges_with_most_cells(picture, printed):
    edges = SHAPES & ~ndimage.binary_erosion(SHAPES)
    rows, columns = np.indices(SHAPES.shape)
    drawn = np.zeros_like(SHAPES)
    for cells, degrees, distance in map(numbers, printed.splitlines()):
        line = np.rint(columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees))) == distance
        assert np.sum(edges & line) == cells
        drawn |= line
    assert drawn[edges.sum(1).argmax()].all() and drawn[:, edges.sum(0).argmax()].all()
    assert abs(picture - np.where(drawn, 1, SHAPES - 1)).max() < 0.01


@shows("maze", "out.png")
def test_the_route_joins_the_gates_of_a_maze_without_loops(picture):
    blocks = picture[::4, ::4]
    assert blocks.shape == (49, 65) and np.array_equal(picture, np.kron(blocks, np.ones((4, 4))))
    route, passable = blocks == 1, abs(blocks) == 1
    gates = [[1, 0], [47, 64]]
    assert passable[1::2, 1::2].all() and not passable[::2, ::2].any()
    assert np.argwhere(passable & outline(np.ones_like(passable))).tolist() == gates

    # A route through a wall would close a loop, and a connected graph has none if it has fewer edges than vertices.
    joins = np.sum(passable[1:] & passable[:-1]) + np.sum(passable[:, 1:] & passable[:, :-1])
    assert ndimage.label(passable)[1] == 1 and joins == passable.sum() - 1

    neighbours = ndimage.correlate(route.astype(int), [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")
    assert ndimage.label(route)[1] == 1 and np.argwhere(route & (neighbours != 2)).tolist() == gates
