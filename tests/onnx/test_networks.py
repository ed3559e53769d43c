"""Whole networks, fused and folded by cnum, against NumPy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from graphs import Graph

ROOT = Path(__file__).parents[2]


def joined(g, parts):
    return g.concat([g.apply("Flatten", part) for part in parts], 1)


def residual_classifier(g):
    x = g.max_pool(g.apply("Relu", g.normalise(g.conv(g.x, 8, strides=(2, 2), pads=(1, 1, 1, 1)))), 3, 2, 1)
    branch = g.normalise(g.conv(g.apply("Relu", g.normalise(x)), 8, dilations=(2, 2), pads=(2, 2, 2, 2)))
    x = g.apply("Flatten", g.apply("GlobalAveragePool", g.apply("Relu", g.apply("Add", x, branch))))
    return g.softmax(g.apply("Add", g.apply("MatMul", x, g.weights(8, 10, low=0, high=0.1)), g.weights(10)), 1)


def mobile_block(g):
    x = g.apply("Div", g.apply("Sub", g.x, g.weights(4, 1, 1)), g.weights(1, 4, 1, 1, low=1, high=2))
    x = g.apply("Clip", g.normalise(g.conv(x, 12, (1, 1))), g.constant(np.float32(0)), g.constant(np.float32(1)))
    x = g.apply("HardSwish", g.normalise(g.conv(x, 12, group=12, pads=(0, 1, 2, 1))))
    gate = g.apply("Sigmoid", g.conv(g.apply("GlobalAveragePool", x), 12, (1, 1)))
    return g.softmax(g.apply("PRelu", g.conv(g.apply("Mul", gate, x), 6, group=2), g.weights(6, 1, 1)), 1)


def channel_shuffle(g):
    """With the arithmetic on shapes that PyTorch exports."""
    x = g.conv(g.x, 6)
    count, channels, height, width = (
        g.apply("Unsqueeze", g.apply("Gather", g.apply("Shape", x), g.constant(axis)), g.constant([0]))
        for axis in range(4))
    two = g.constant([2])
    half = g.node("Div", [g.apply("Add", channels, g.constant([1])), two], channels.cells // 2)
    x = g.transpose(g.apply("Reshape", x, g.concat([count, two, half, height, width], 0)), 0, 2, 1, 3, 4)
    return g.conv(g.apply("Reshape", g.apply("Tanh", x), g.concat([count, g.constant([-1]), height, width], 0)), 2)


def near_fusions(g):
    """Branches that a convolution takes in, beside ones a step away that it must not."""
    shared = g.conv(g.x, 3)
    count, _, height, width = shared.cells.shape
    turned = g.constant([count, height, 3, width])
    return joined(g, [
        g.apply("Relu", shared), g.apply("Mul", shared, g.weights(3, 1, 1)), shared,
        g.apply("Sub", g.weights(3, 1, 1), g.conv(g.x, 3)),
        g.apply("Div", g.weights(3, 1, 1), g.apply("Add", g.conv(g.x, 3), g.constant(np.float32(20)))),
        g.normalise(g.apply("Tanh", g.conv(g.x, 3))),
        g.apply("Sigmoid", g.apply("Relu", g.conv(g.x, 3))),
        g.apply("Add", g.conv(g.x, width), g.weights(width)),
        g.apply("Add", g.conv(g.x, height), g.weights(height, 1)),
        g.apply("Add", g.conv(g.x, 3), g.weights(height, width)),
        g.apply("Mul", g.conv(g.x, 1), g.weights(3, 1, 1)),
        g.apply("Mul", g.conv(g.x, 1), shared),
        g.apply("Mul", g.apply("Reshape", g.conv(g.x, 3), turned), g.weights(height, 1, 1)),
        g.conv(g.pad(g.x, [0, 0, 1, 2, 0, 0, 3, 0]), 2, strides=(2, 2), pads=(1, 0, 0, 1)),
        g.conv(g.pad(g.x, [0, 0, 1, 1, 0, 0, 1, 1], 1), 2),
        g.conv(g.pad(g.x, [0, 1, 1, 1, 0, 0, 1, 1]), 2),
        g.apply("Clip", g.conv(g.x, 3), g.constant(np.float32(0.25)), g.constant(np.float32(1))),
    ])


def transposed_convolutions(g):
    x = g.max_pool(g.x, 3, 3)

    def pair(low, high):
        return g.rng.integers(low, high + 1, 2).tolist()

    def layer():
        strides = pair(1, 4)
        extra = [int(g.rng.integers(stride)) for stride in strides]
        return g.conv_transpose(x, 4, pair(1, 5), int(g.rng.choice([1, 2, 4])), strides, pair(1, 3),
                                pair(0, 2) + pair(0, 1), extra)

    return joined(g, [layer() for _ in range(10)] + [g.apply("Relu", g.normalise(layer())) for _ in range(15)])


@pytest.mark.parametrize("network", [
    residual_classifier, mobile_block, channel_shuffle, near_fusions, transposed_convolutions])
@pytest.mark.parametrize("backend, precision, count", [
    ("ref", "f32", 2), ("mc", "f32", 1), ("cpu", "f64", 2), ("cuda-emu", "f32", 2)])
def test_network(cnum, network, backend, precision, count):
    g = Graph(count, 4, 12, 13)
    y = network(g)
    found = cnum.result(g.model(y), g.x.cells, "-b", backend, "--precision", precision)
    tolerance = 1e-4 if precision == "f32" else 1e-11
    np.testing.assert_allclose(found, y.cells, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("network", [mobile_block, channel_shuffle])
def test_an_image_of_another_size_goes_in_and_comes_back(cnum, network):
    g = Graph(1, 4, 9, 17)
    y = network(g)
    found = cnum.result(g.model(y, declared=[1, 4, 32, 32]), g.x.cells[0].transpose(1, 2, 0))
    np.testing.assert_allclose(found, y.cells[0].transpose(1, 2, 0), atol=1e-4)


@pytest.mark.parametrize("given, declared, result, register", [
    ((1, 6), [6], [6], (1, 6)),
    ((2, 3), ["N", 3], [3, 2], (3, 2)),
    ((2, 6), [1, 2, 6], [2, 1, 6], (1, 6, 2)),
    ((4, 6), [1, 1, 1, 4, 6], [1, 2, 3, 2, 2], (2, 3, 2, 2)),
])
def test_other_ranks(cnum, given, declared, result, register):
    g = Graph(*given)
    y = g.apply("Reshape", g.x, g.constant(result))
    found = cnum.result(g.model(y, declared=declared), g.x.cells)
    assert found.shape == register
    np.testing.assert_allclose((found.transpose(2, 0, 1) if found.ndim == 3 else found).flat, y.cells.flat, rtol=1e-6)


def test_an_output_is_chosen_by_name_and_needs_only_its_part(cnum):
    g = Graph(1, 2, 5, 5)
    inner = g.conv(g.x, 2)
    model = g.model(g.apply("Relu", inner), g.node("NonMaxSuppression", [inner]))
    assert cnum.error(model, g.x.cells) == 'the model has the outputs "t3" and "t4": choose one with output='
    assert 'nothing in the model gives "y"' in cnum.error(model, g.x.cells, options='output="y"')
    for name, cells in (("t3", np.maximum(inner.cells, 0)), (inner.name, inner.cells)):
        np.testing.assert_allclose(cnum.result(model, g.x.cells, options=f'output="{name}"'), cells, atol=1e-5)


def test_a_model_is_read_once(cnum):
    """A pipe can be read only once."""
    g = Graph(1, 1, 4, 4)
    script = "repeat 3 as i\nNEW a (i + 1) (i + 1) fill=-2\nNETWORK /dev/stdin a b\nPRINT (sum(b))\nend"
    done = subprocess.run([cnum.program, "-e", script], input=g.model(g.node("Abs", [g.x])).SerializeToString(),
                          capture_output=True, timeout=120)
    assert done.stdout.split() == [b"2", b"8", b"18"], done.stderr


def test_the_sample_classifier_is_what_its_recipe_makes(tmp_path):
    subprocess.run([sys.executable, "-B", Path(__file__).with_name("make_digits.py"), tmp_path], check=True)
    assert (tmp_path / "digits.onnx").read_bytes() == (ROOT / "cdo-scripts" / "digits.onnx").read_bytes()
