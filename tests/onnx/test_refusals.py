"""What is wrong is said, with what would fit."""

import numpy as np
import pytest
from onnx import TensorProto

from graphs import Graph, Value


def test_all_that_is_missing_is_named_at_once(cnum):
    g = Graph(1, 2, 6, 6, opset=24)
    x = g.node("Conv", [g.x, g.constant(np.ones((2, 2, 1, 1, 1), np.int8))], kernel_shape=[1, 1, 1], sparkle=1)
    x = g.node("Resize", [g.node("LSTM", [g.node("LSTM", [x])])], mode="lanczos")
    x = g.node("Relu", [g.node("Add", [x, g.weights(1)])], domain="com.example")
    assert cnum.error(g.model(x), g.x.cells).partition(": ")[2].split("; ") == [
        "Conv in 3 dimensions", "Conv with the attribute sparkle",
        "Resize with mode=lanczos (only nearest|linear|cubic)", "int8 tensors", "opset 24 (only up to 23)",
        "the operator LSTM", "the operator com.example.Relu"]


def test_integers_are_exact_or_refused(cnum):
    def plus(integer):
        g = Graph(1, 1, 1, 1)
        return g.model(g.node("Add", [g.node("Cast", [g.x], to=TensorProto.INT64), g.constant(np.int64(integer))]))

    one = np.ones((1, 1))
    assert cnum.result(plus(2**24 - 2), one).item() == 2**24 - 1
    assert cnum.result(plus(2**24), one, "--precision", "f64").item() == 2**24 + 1
    assert cnum.error(plus(2**24), one).startswith("its integer output reaches 16777216, and may have been rounded")
    assert cnum.error(plus(2**24 + 1), one).endswith("16777217 cannot be held exactly in f32; use --precision f64")


@pytest.mark.parametrize("contents, message", [
    (b"", "the file is empty"),
    (b"\x89PNG\r\n\x1a\n", "it is not an ONNX model"),
    (b"version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer; fetch the model itself"),
])
def test_other_files(cnum, contents, message):
    assert cnum.error(contents, np.zeros((2, 2))) == message


@pytest.mark.parametrize("build, message", [
    (lambda g: g.node("Conv", [g.x, g.weights(2, 2, 3, 3)], strides=[0, 1]),
     'at the Conv that gives "t1", strides is [0 1], but must be 2 numbers from 1 to 2^30'),
    (lambda g: g.node("Conv", [g.x, g.weights(2, 3, 3, 3)]),
     "its input is 1 x 2 x 6 x 6, but its weights, of 2 x 3 x 3 x 3, are for 3 channels"),
    (lambda g: g.node("Conv", [g.x, g.x]), "must be constant"),
    (lambda g: g.node("MaxPool", [g.x], kernel_shape=[2**30] * 2, pads=[2**30] * 4), "the limit is 70"),
    (lambda g: g.node("Expand", [g.x, g.constant([2**30, 2**30, 1, 1, 1])]), "2^40 cells"),
    (lambda g: g.node("Add", [g.x, g.node("ConstantOfShape", [g.constant([2**30, 512])])]), "where there is room for"),
    (lambda g: g.node("Relu", [Value("t0", None)]), 'a Relu reads "t0", which nothing before it gives'),
    (lambda g: g.node("Relu", [g.weights(3)]), "the model's output depends on no input"),
])
def test_faulty_nodes(cnum, build, message):
    g = Graph(1, 2, 6, 6)
    assert message in cnum.error(g.model(build(g)), g.x.cells)


@pytest.mark.parametrize("side, message", [(-3, "has a side of -3"), (4, "holds 3 values, but its sides call for 4")])
def test_a_tensor_whose_sides_are_wrong(cnum, side, message):
    g = Graph(1, 3)
    y = g.apply("Add", g.x, g.weights(3))
    g.constants[0].dims[0] = side
    assert message in cnum.error(g.model(y), g.x.cells)


def test_several_inputs(cnum):
    g = Graph(1, 3)
    model = g.model(g.node("Add", [g.x, Value("z", None)]), inputs=["x", "z"])
    assert cnum.error(model, g.x.cells) == 'the model has the inputs "x" and "z", but NETWORK feeds only one'


@pytest.mark.parametrize("shape, cause", [
    ((1, 3, 6, 6), "the numbers of channels differ"),
    ((1, 1, 2, 6), "the window needs at least 3 rows"),
    ((1, 1, 7, 7), "1 x 2 x 5 x 5 cannot be arranged as ? x 32"),
    # These two would run.
    ((1, 1, 4, 10), "is made for that size; size=any runs the model all the same"),
    ((1, 1, 10, 10), "is made for that size; size=any runs the model all the same"),
])
def test_an_input_that_does_not_fit(cnum, shape, cause):
    g = Graph(1, 1, 6, 6)
    y = g.apply("MatMul", g.apply("Reshape", g.conv(g.x, 2), g.constant([-1, 32])), g.weights(32, 10))
    message = cnum.error(g.model(y, declared=["N", 1, 6, 6]), np.zeros(shape))
    assert message.startswith(f"the input is {' x '.join(map(str, shape))}, where the model declares ? x 1 x 6 x 6: ")
    assert message.endswith(cause)
