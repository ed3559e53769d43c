"""A model that declares 1 x 2 x 8 x 8 meets a larger image."""

import numpy as np
import pytest

from graphs import Graph


def sliced(g, start, end, step=1):
    return g.node("Slice", [g.x, *(g.constant([each]) for each in (start, end, 3, step))])


def resized(g, x, sizes):
    return g.node("Resize", [x, x._replace(name=""), x._replace(name=""), sizes])


def reshaped(g, *sides):
    return g.node("Reshape", [g.x, g.constant(sides)])


def pooled(g, size):
    return g.node("AveragePool", [g.x], kernel_shape=[size] * 2, strides=[size] * 2)


@pytest.mark.parametrize("build", [
    lambda g: sliced(g, 0, 8),
    lambda g: sliced(g, -4, 2**62),
    lambda g: sliced(g, 7, -2**62, -1),
    lambda g: reshaped(g, 1, 2, -1, 8),
    lambda g: reshaped(g, -1, 16),
    lambda g: resized(g, pooled(g, 2), g.constant([1, 2, 8, 8])),
    lambda g: pooled(g, 8),
    lambda g: g.node("Gather", [g.x, g.constant([7, 0])], axis=3),
    lambda g: g.node("ConvTranspose", [g.x, g.weights(2, 1, 2, 2)], strides=[2, 2], output_shape=[16, 16]),
])
def test_a_baked_size_needs_the_option(cnum, build):
    g = Graph(1, 2, 8, 8)
    model = g.model(build(g))
    message = cnum.error(model, np.zeros((8, 9, 2)))
    assert "declares 1 x 2 x 8 x 8" in message and "size=any" in message
    assert not cnum.result(model, np.zeros((8, 9, 2)), options="size=any").any()


@pytest.mark.parametrize("build, shape", [
    (lambda g: sliced(g, 1, -1), (9, 10, 2)),
    (lambda g: sliced(g, 1, 2**62, 2), (9, 6, 2)),
    (lambda g: sliced(g, -1, -2**62, -1), (9, 12, 2)),
    (lambda g: reshaped(g, 1, 2, -1), (2, 108)),
    (lambda g: g.node("Reshape", [reshaped(g, 0, 1, -1), g.apply("Shape", g.x)]), (9, 12, 2)),
    (lambda g: resized(g, pooled(g, 2), g.apply("Shape", g.x)), (9, 12, 2)),
    (lambda g: g.apply("Flatten", g.apply("GlobalAveragePool", g.x)), (1, 2)),
])
def test_what_follows_the_size_needs_none(cnum, build, shape):
    g = Graph(1, 2, 8, 8)
    assert cnum.result(g.model(build(g)), np.zeros((9, 12, 2))).shape == shape
