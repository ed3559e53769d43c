"""Models as today's exporters write them: new opsets, side files, halves and channels last."""

import math

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from graphs import Graph, windows

erfc = np.vectorize(math.erfc)


def standardised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.125)


def convnext_block(g):
    x = g.transpose(g.conv(g.x, 4, group=4, pads=(1, 1, 1, 1)), 0, 2, 3, 1)
    scale, bias = g.weights(4), g.weights(4)
    x = g.node("LayerNormalization", [x, scale, bias], standardised(x.cells, 3) * scale.cells + bias.cells,
               epsilon=0.125, stash_type=1)
    x = g.apply("MatMul", x, g.weights(4, 8))
    x = g.node("Gelu", [x], x.cells * erfc(-x.cells / math.sqrt(2)) / 2)
    return g.apply("Add", g.x, g.transpose(g.apply("MatMul", x, g.weights(8, 4)), 0, 3, 1, 2))


def group_normalization(g):
    count = 2 if g.opset < 21 else 4
    parameters = [g.weights(count), g.weights(count)]
    scale, bias = (each.cells.repeat(4 // count)[:, None, None] for each in parameters)
    cells = standardised(g.x.cells.reshape(2, 2, -1), 2).reshape(g.x.cells.shape) * scale + bias
    return g.node("GroupNormalization", [g.x, *parameters], cells, num_groups=2, epsilon=0.125)


def reductions(g):
    x = g.node("ReduceMax", [g.x], g.x.cells, noop_with_empty_axes=1)
    return g.node("ReduceL2", [x, g.constant([-1])], np.linalg.norm(x.cells, axis=3, keepdims=True))


def uneven_split(g):
    last = g.node("Split", [g.x], g.x.cells[..., 6:], axis=3, num_outputs=3)
    g.nodes[-1].output[:] = ["first", "second", last.name]
    return last


def wrapped(g):
    return g.node("Pad", [g.x, g.constant([6, 0, 2, 1]), g.x._replace(name=""), g.constant([-1, 2])],
                  np.pad(g.x.cells, [(0, 0), (0, 0), (0, 1), (6, 2)], "wrap"), mode="wrap")


def dilated_pool(g):
    cells = np.nanmean(windows(g.x.cells, (2, 3), (1, 1), (2, 2), [1] * 4, np.nan), (2, 3))
    return g.node("AveragePool", [g.x], cells, kernel_shape=[2, 3], dilations=[2, 2], pads=[1] * 4)


def masked_classes(g):
    best = g.node("ArgMax", [g.x], axis=1)
    mask = g.node("Not", [g.node("Less", [g.x, g.constant(np.float32(0))])])
    return g.node("Where", [mask, g.node("CastLike", [best, g.x]), g.x],
                  np.where(g.x.cells >= 0, g.x.cells.argmax(1)[:, None], g.x.cells))


@pytest.mark.parametrize("network, opset", [
    (convnext_block, 20), (group_normalization, 18), (group_normalization, 21), (reductions, 18), (uneven_split, 18),
    (wrapped, 19), (dilated_pool, 22), (masked_classes, 23)])
@pytest.mark.parametrize("backend", ["ref", "mc", "cuda-emu"])
def test_new_operators(cnum, network, opset, backend):
    g = Graph(2, 4, 6, 7, opset=opset)
    y = network(g)
    model = g.model(y)
    model.ir_version = 11
    np.testing.assert_allclose(cnum.result(model, g.x.cells, "-b", backend), y.cells, atol=1e-5)


@pytest.mark.parametrize("kind, attributes, formula", [
    ("Erf", {}, np.vectorize(math.erf)),
    ("Gelu", {}, lambda x: x * erfc(-x / math.sqrt(2)) / 2),
    ("Gelu", {"approximate": "tanh"}, lambda x: x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))))])
@pytest.mark.parametrize("precision, tolerance", [("f32", 5e-7), ("f64", 1e-8)])
def test_error_function(cnum, kind, attributes, formula, precision, tolerance):
    x = np.r_[np.linspace(-9, 9, 4001), np.geomspace(1e-20, 1e4, 100)].astype(np.float32)[None]
    g = Graph(*x.shape, opset=20)
    found = cnum.result(g.model(g.node(kind, [g.x], **attributes)), x, "--precision", precision)
    wanted = formula(x.astype(float))
    assert np.all(np.abs(found - wanted) <= tolerance * np.abs(wanted if kind == "Erf" else x))


@pytest.mark.parametrize("scale, size, attributes, wanted", [
    (0.5, None, {"coordinate_transformation_mode": "align_corners"}, [0, 4]),
    (0.5, None, {"coordinate_transformation_mode": "half_pixel_symmetric"}, [1, 3]),
    (0.5, None, {"antialias": 1}, [0.625, 2.5]),
    (None, [1, 10], {"keep_aspect_ratio_policy": "not_larger"}, [0, 1, 2, 3, 4]),
    (None, [2, 1], {"keep_aspect_ratio_policy": "not_smaller"}, [np.clip(np.arange(10) / 2 - 0.25, 0, 4)] * 2)])
def test_resize(cnum, scale, size, attributes, wanted):
    g = Graph(1, 1, 1, 5, opset=19)
    absent = g.x._replace(name="")
    amounts = [absent, g.constant(size)] if size else [g.constant(np.float32([1, scale]))]
    y = g.node("Resize", [g.x, absent, *amounts], mode="linear", axes=[2, 3], **attributes)
    np.testing.assert_allclose(cnum.result(g.model(y), np.arange(5.0)[None]), np.atleast_2d(wanted), atol=1e-6)


@pytest.mark.parametrize("kind", [TensorProto.FLOAT16, TensorProto.BFLOAT16])
@pytest.mark.parametrize("raw", [True, False])
def test_halves(cnum, kind, raw):
    bits = np.uint16([0x0000, 0x0201, 0x3C00, 0xC123, 0x7BFF, 0x7C00, 0xFF80])
    wanted = bits.view(np.float16) if kind == TensorProto.FLOAT16 else (bits.astype(np.uint32) << 16).view(np.float32)
    g = Graph(1, len(bits))
    model = g.model(g.node("Add", [g.node("Cast", [g.x], to=kind), g.constant(bits)]))
    weights = model.graph.initializer[0]
    weights.data_type = model.graph.input[0].type.tensor_type.elem_type = kind
    if not raw:
        weights.ClearField("raw_data")
        weights.int32_data.extend(bits.tolist())
    np.testing.assert_array_equal(cnum.result(model, np.zeros((1, len(bits))))[0], wanted)


def test_weights_in_a_side_file(cnum):
    g = Graph(1, 2, 5, 5)
    y = g.conv(g.conv(g.x, 3), 2)
    (cnum.folder / "net").mkdir()
    onnx.save(g.model(y), str(cnum.folder / "net" / "m.onnx"), save_as_external_data=True, location="m.data",
              size_threshold=0)
    np.save(cnum.folder / "in.npy", g.x.cells)
    done = cnum.run("-e", "INPUT in.npy a\nNETWORK net/m.onnx a out\nOUTPUT out.npy out")
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(np.load(cnum.folder / "out.npy"), y.cells, atol=1e-5)


@pytest.mark.parametrize("entries, message", [
    ({"location": "../outside"}, "outside the model's folder"),
    ({"location": "link"}, "outside the model's folder"),
    ({"location": "{folder}/net/inside"}, "must be relative"),
    ({"location": "absent"}, '"absent": no such file'),
    ({"location": "inside", "offset": "4"}, "it has 12 bytes, but a tensor takes 12 from byte 4 on"),
    ({"location": "inside", "offset": "-4"}, "no count of bytes"),
    ({"location": "inside", "length": "8"}, "holds 2 values"),
])
def test_side_files_that_are_refused(cnum, entries, message):
    g = Graph(1, 3)
    model = g.model(g.apply("Add", g.x, g.weights(3)))
    weights = model.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=value.format(folder=cnum.folder))
    (cnum.folder / "net").mkdir()
    (cnum.folder / "net" / "m.onnx").write_bytes(model.SerializeToString())
    (cnum.folder / "net" / "link").symlink_to("../outside")
    for name in ("outside", "net/inside"):
        (cnum.folder / name).write_bytes(bytes(12))
    done = cnum.run("-e", "NETWORK net/m.onnx [1 2 3] out")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize("declared", [[1, 6, 7, 3], ["N", "H", "W", 3], [1, 3, 3, 3]])
@pytest.mark.parametrize("ending", ["last", "first", "classes"])
def test_channels_last(cnum, declared, ending):
    g = Graph(1, 6, 7, 3)
    y = g.conv(g.transpose(g.apply("Sub", g.x, g.weights(3)), 0, 3, 1, 2), 2)
    wanted = y.cells[0].transpose(1, 2, 0)
    if ending != "first":
        y = g.apply("Tanh", g.transpose(y, 0, 2, 3, 1))
        wanted = y.cells[0]
    if ending == "classes":
        y, wanted = g.node("ArgMax", [y], axis=3, keepdims=0), wanted.argmax(2)
    np.testing.assert_allclose(cnum.result(g.model(y, declared=declared), g.x.cells[0]), wanted, atol=1e-5)


def test_channels_last_by_the_declaration_alone(cnum):
    g = Graph(1, 6, 7, 3)
    y = g.apply("MatMul", g.x, g.weights(3, 2))
    np.testing.assert_allclose(cnum.result(g.model(y), g.x.cells[0]), y.cells[0], atol=1e-5)
    np.testing.assert_allclose(cnum.result(g.model(y), g.x.cells), y.cells, atol=1e-5)
    assert cnum.error(g.model(y), np.zeros((6, 7, 2))).endswith("the numbers of channels differ")
