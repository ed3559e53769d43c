"""Writes cdo-scripts/digits.onnx and digit.png into the folder that is given.

The model has the input and output of an MNIST classifier, but is not trained: it holds ten figures of seven
segments, and scores a picture by how near it is to each.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from graphs import Graph

# Top, left, bottom and right, in a picture of 28 x 28.
SEGMENTS = {"a": (4, 8, 8, 22), "b": (4, 18, 16, 22), "c": (12, 18, 24, 22), "d": (20, 8, 24, 22),
            "e": (12, 8, 24, 12), "f": (4, 8, 16, 12), "g": (12, 8, 16, 22)}
DIGITS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg".split()


def figure(segments):
    ink = np.zeros((28, 28), np.float32)
    for top, left, bottom, right in map(SEGMENTS.get, segments):
        ink[top:bottom, left:right] = 1
    return ink


def classifier():
    patterns = np.stack([figure(digit)[::2, ::2].ravel() for digit in DIGITS])
    g = Graph(1, 1, 28, 28, opset=13)
    cells = g.node("Flatten", [g.node("AveragePool", [g.x], kernel_shape=[2, 2], strides=[2, 2])])
    weights, bias = g.constant(patterns / 256), g.constant(-patterns.sum(1) / 2)
    model = g.model(g.node("Gemm", [cells, weights, bias], transB=1))
    model.ir_version = 7
    return model


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "digits.onnx").write_bytes(classifier().SerializeToString())
    Image.fromarray((255 * figure(DIGITS[2])).astype(np.uint8)).save(folder / "digit.png")
