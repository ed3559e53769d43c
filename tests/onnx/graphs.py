"""Writes an ONNX model, and computes it alongside in NumPy, node by node and with no fusion."""

import itertools
from collections import namedtuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Value = namedtuple("Value", "name cells")

FUNCTIONS = {
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "MatMul": np.matmul, "Tanh": np.tanh,
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Clip": np.clip,
    "PRelu": lambda x, slope: np.where(x > 0, x, slope * x),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "Flatten": lambda x: x.reshape(len(x), -1),
    "Reshape": np.reshape,
    "Shape": lambda x: np.array(x.shape),
    "Gather": lambda x, index: x[index],
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}


def under_tap(tap, count, stride, dilation):
    return slice(tap * dilation, tap * dilation + (count - 1) * stride + 1, stride)


def windows(x, kernel, strides, dilations, pads, fill):
    """N, C, tap's row, tap's column, row, column."""
    x = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=fill)
    counts = [(n - (k - 1) * d - 1) // s + 1 for n, k, d, s in zip(x.shape[2:], kernel, dilations, strides)]
    taps = [x[(..., *map(under_tap, tap, counts, strides, dilations))] for tap in np.ndindex(*kernel)]
    return np.stack(taps, 2).reshape(*x.shape[:2], *kernel, *counts)


class Graph:
    def __init__(self, *shape, opset=14):
        self.rng = np.random.default_rng(1)
        self.opset = opset
        self.names = (f"t{i}" for i in itertools.count())
        self.nodes, self.constants = [], []
        self.x = Value("x", self.rng.uniform(-1, 1, shape))

    def constant(self, cells):
        value = Value(next(self.names), np.asarray(cells))
        self.constants.append(numpy_helper.from_array(value.cells, value.name))
        return value

    def weights(self, *shape, low=-0.5, high=0.5):
        return self.constant(self.rng.uniform(low, high, shape).astype(np.float32))

    def node(self, kind, inputs, cells=None, **attributes):
        value = Value(next(self.names), cells)
        self.nodes.append(helper.make_node(kind, [each.name for each in inputs], [value.name], **attributes))
        return value

    def apply(self, kind, *inputs):
        return self.node(kind, inputs, FUNCTIONS[kind](*(each.cells for each in inputs)))

    def concat(self, parts, axis):
        return self.node("Concat", parts, np.concatenate([part.cells for part in parts], axis), axis=axis)

    def transpose(self, x, *perm):
        return self.node("Transpose", [x], x.cells.transpose(perm), perm=perm)

    def pad(self, x, pads, value=0):
        cells = np.pad(x.cells, list(zip(pads[:4], pads[4:])), constant_values=value)
        return self.node("Pad", [x, self.constant(pads), self.constant(np.float32(value))], cells)

    def softmax(self, x, axis):
        return self.node("Softmax", [x], np.exp(x.cells) / np.exp(x.cells).sum(axis, keepdims=True), axis=axis)

    def normalise(self, x):
        parameters = [self.weights(x.cells.shape[1], low=0.5, high=2) for _ in range(4)]
        scale, offset, mean, variance = (each.cells.astype(float)[:, None, None] for each in parameters)
        cells = (x.cells - mean) / np.sqrt(variance + 0.125) * scale + offset
        return self.node("BatchNormalization", [x, *parameters], cells, epsilon=0.125)

    def conv(self, x, outputs, kernel=(3, 3), group=1, strides=(1, 1), dilations=(1, 1), pads=(0, 0, 0, 0)):
        w, b = self.weights(outputs, x.cells.shape[1] // group, *kernel), self.weights(outputs)
        parts = zip(np.split(windows(x.cells, kernel, strides, dilations, pads, 0), group, 1), np.split(w.cells, group))
        cells = np.concatenate([np.einsum("nijkyx,oijk->noyx", *part) for part in parts], 1) + b.cells[:, None, None]
        return self.node("Conv", [x, w, b], cells, group=group, strides=strides, dilations=dilations, pads=pads)

    def conv_transpose(self, x, outputs, kernel, group, strides, dilations, pads, output_padding):
        count, inputs, *sides = x.cells.shape
        w, b = self.weights(inputs, outputs // group, *kernel), self.weights(outputs)
        full = (np.array(sides) - 1) * strides + (np.array(kernel) - 1) * dilations + 1 + output_padding
        cells = np.zeros((count, outputs, *full)) + b.cells[:, None, None]
        for tap in np.ndindex(*kernel):
            parts = zip(np.split(x.cells, group, 1), np.split(w.cells[(..., *tap)], group))
            spread = np.concatenate([np.einsum("niyx,io->noyx", *part) for part in parts], 1)
            cells[(..., *map(under_tap, tap, sides, strides, dilations))] += spread
        cells = cells[..., pads[0]:full[0] - pads[2], pads[1]:full[1] - pads[3]]
        return self.node("ConvTranspose", [x, w, b], cells, group=group, strides=strides, dilations=dilations,
                         pads=pads, output_padding=output_padding)

    def max_pool(self, x, size, stride, pad=0):
        cells = windows(x.cells, (size, size), (stride, stride), (1, 1), [pad] * 4, -np.inf).max((2, 3))
        return self.node("MaxPool", [x], cells, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[pad] * 4)

    def model(self, *outputs, declared=None, inputs=("x",)):
        dims = declared or self.x.cells.shape
        graph = helper.make_graph(
            self.nodes, "test", [helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name in inputs],
            [helper.make_tensor_value_info(each.name, TensorProto.FLOAT, None) for each in outputs], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])
