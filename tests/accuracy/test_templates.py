"""Nonlinear, layered, delayed and sequenced .tem files, against their equations in NumPy."""

import numpy as np
import pytest


@pytest.fixture
def tem(cnum, tmp_path):
    def run(text, call, want="out", **arrays):
        (tmp_path / "g.tem").write_text(text.replace(" / ", "\n"))
        return cnum(f"include g.tem\ng {call}", want=want, **arrays)
    return run


def beside(image, right, outside):
    return np.pad(image, ((0, 0), (1, 1)), constant_values=outside)[:, 1 + right:][:, :image.shape[1]]


def test_functions_of_neighbours_and_of_differences(tem, rng):
    u, x = start = rng.uniform(-2, 2, (2, 4, 9))

    def steps(v):
        return np.where(v <= -0.5, 0.3, np.where(v <= 0.4, -0.2, 0.1))

    def lines(v):
        return np.where(v <= 0.5, (v + 1) / 3, 0.5 - (v - 0.5))

    for _ in range(3):
        y = x.clip(-1, 1)
        rate = (0.25 + 0.5 * y + lines(y - beside(y, -1, 0.5)) + steps(beside(u, 1, 0.5)) +
                steps(x - beside(u, -1, 0.5)) * (y - beside(x, -1, 0.5)) - x)
        x = x + 0.5 * rate
    done = tem("%Setting: Boundary:Fixed(0.5) / NONLIN_Feedback: / 0 0 0 / a- .5 0 / 0 0 0 / a 1 3 -1 0 .5 .5 1 0 / "
               "nonlin_control / 0 0 0 / 0 0 e0 / 0 0 0 / nonlin_d / x-u#y-x / 0 0 0 / e 0 0 / 0 0 0 / "
               "e 0 3  -.5 .3  .4 -.2  1 .1 / current .25", "u x out 1.5 dt=0.5 state=x", "x out", u=u, x=start[1])
    np.testing.assert_allclose([done.x, done.out], [x, x.clip(-1, 1)], atol=1e-5)


def test_layers_are_channels(tem):
    done = tem("nrlayers 2 / neighborhood 0 / LAYER 1 - no feedback here / control from 1 / 2 / current 0.5 / "
               "layer 2 / feedback from 1 / -0.25 / feedback from 1 / -0.25 / feedback / 1",
               "[0.1 1] x out 2 dt=1 trace=t layers=all", "out t", x=np.array([[[0, 0.5], [-1, 0]]]))
    np.testing.assert_allclose(done.out, [[[0.7, 0.15], [1, 0]]], atol=1e-6)
    np.testing.assert_allclose(done.t, [[0, -1, 0], [1, 2.5, 0.5], [2, 2.5, 0]])


def test_a_delayed_input_that_changes(tem):
    done = tem("%CNNModel: DT-CNN / neighborhood 0 / control / 1 / delay 2 / delayed_control / -1",
               "(time() < 1 ? 0 : 3) [0] out 5 trace=t", "t")
    np.testing.assert_array_equal(done.t.T, [range(6), [0, 0, 3, 3, 0, 0], [0, 0, 1, 1, 0, 0]])


def test_the_output_may_be_a_sign(tem):
    done = tem("nrlayers 2 / neighborhood 0 / feedback from 2 / -0.1", "0 [0.2] out 1 dt=1 y=sign")
    assert done.out.tolist() == [[[-1, 0]]]


def test_a_sequence_with_loops_runs_to_its_end(tem):
    text = ("neighborhood 0 / template 1 / feedback / 1 / current 0.01 / label 1 / template 0.3 / current 0.1 / "
            "label 2 / template 0.2 / current -0.05 / loop 2 3 / loop 1 4 / template 0.1 / new / current 0")
    grown = 0.01 + 4 * (0.03 - 3 * 0.01)
    assert tem(text, "0 [0.5] out").out.item() == pytest.approx(0.9 * (0.5 + grown), abs=1e-6)
    assert tem(text, "0 [0.5] out 1.3").out.item() == pytest.approx(0.54, abs=1e-6)
    assert tem(text, "0 [0.5] out 50").out.item() == pytest.approx(0.9 * (0.5 + grown), abs=1e-6)
