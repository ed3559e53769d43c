"""Time, noise and delays, against closed forms."""

import math

import numpy as np
import pytest
from scipy import stats


def one_cell(rate, call, start=0):
    return f"dynamics d x\nx' = {rate}\nend\nx = [{start}]\nd x {call}"


@pytest.mark.parametrize("options, error", [("", 2e-3), ("dt=0.1 method=rk4", 1e-5), ("dt=0.01 method=heun", 1e-4)])
@pytest.mark.parametrize("start", [0, 1e9])
def test_time_is_a_double_at_every_stage(cnum, options, error, start):
    done = cnum(one_cell("cos(time()) - x", f"7 start={start} trace=t {options}"), want="x t")
    steady = (np.cos(start + np.array([0, 7])) + np.sin(start + np.array([0, 7]))) / 2
    assert done.x.item() == pytest.approx(steady[1] - steady[0] * math.exp(-7), abs=error)
    assert done.t[0, 0] == start


def test_short_pulses_are_neither_missed_nor_smeared(cnum):
    assert cnum(one_cell("time() % 97 < 0.25", "1000"), want="x").x.item() == pytest.approx(11 * 0.25, rel=1e-5)
    assert cnum(one_cell("time() > 0 and time() < 1", "1"), want="x").x.item() == pytest.approx(1, rel=1e-5)


def test_an_operand_may_change_with_time(cnum):
    done = cnum("dynamics d x u\nx' = u\nend\na = [1 2]\nx = 0\nd x (time() < 3 ? a : -1) 5", want="x")
    np.testing.assert_allclose(done.x, [[1, 4]], atol=1e-3)


def test_settling_waits_for_the_forcing(cnum):
    assert cnum(one_cell("(time() > 40) - x", "settle"), want="x").x.item() == pytest.approx(1, abs=2e-3)
    assert "keep changing" in cnum(one_cell("sin(time()) - x", "settle"), status=1).errors


def noisy(rate, call, start=0):
    return f"dynamics d x\nx' = {rate}\nend\nNEW x 250 400 fill={start}\nd x {call}"


@pytest.mark.parametrize("options", ["", "dt=0.01", "dt=0.01 method=heun", "dt=0.01 method=rk4"])
def test_noise_is_read_as_ito(cnum, options):
    x = cnum(noisy("0.8 * x * noise()", f"1 {options}", 1), want="x").x
    assert [x.mean(), np.log(x).mean(), np.log(x).var()] == pytest.approx([1, -0.32, 0.64], abs=0.02)


@pytest.mark.parametrize("rate", [1, 300])
def test_default_steps_give_the_right_variance(cnum, rate):
    assert cnum(noisy(f"noise() - {rate} * x", f"{5 / rate}"), want="x").x.var() == pytest.approx(0.5 / rate, rel=0.03)


def test_default_steps_keep_a_noisy_oscillation_from_growing(cnum):
    done = cnum("dynamics d x v\nx' = v\nv' = 1e-4 * noise() - x\nend\nx = [1]\nv = 0\nd x v 1000", want="x v")
    assert math.hypot(done.x.item(), done.v.item()) == pytest.approx(1, abs=0.02)


def test_default_steps_shorten_for_a_state_that_stiffens(cnum):
    done = cnum("dynamics d x\nx' = 1000 - x ^ 3 + noise()\nend\nNEW x 20 20\nd x 1", want="x")
    assert done.x.mean() == pytest.approx(10, abs=0.02) and done.errors == ""


def test_seeds_and_back_ends(cnum):
    script = """dynamics d x y boundary=periodic dt=0.1
                    x' = laplace(x) + laplace(noise()) / 4 - x
                    y' = noise() + random() - y
                end
                NEW x 20 37 channels=2
                y = 0
                d x y 3 {}
                z = 0 * x
                w = 0
                d z w 3 {}"""
    first = cnum(script.format("seed=1", "seed=1"), want="x y z")
    assert np.array_equal(first.x, first.z) and abs(first.x.sum()) < 1e-3
    for options in ["-b", "ref"], ["-b", "sim"], ["-b", "cuda-emu"], ["--precision", "f64"]:
        np.testing.assert_allclose(cnum(script.format("seed=1", ""), *options, want="y").y, first.y, atol=1e-4)
    for seeds in ("seed=1", "seed=2"), ("", ""), ("seed=1", ""):
        done = cnum(script.format(*seeds), want="y w")
        assert abs(np.corrcoef(done.y.ravel(), done.w.ravel())[0, 1]) < 0.1


def test_random_numbers_have_their_distributions_and_no_pattern(cnum):
    done = cnum("NEW a 500 500 channels=2\nb = a + normal()\nc = a + normal()\na = random()", want="a b c")
    assert 0 <= done.a.min() and done.a.max() < 1
    assert stats.kstest(done.a.ravel(), "uniform").statistic < 2.5e-3
    assert stats.kstest(done.b.ravel(), "norm").statistic < 2.5e-3
    assert [done.b.var(), stats.kurtosis(done.b, None)] == pytest.approx([1, 0], abs=0.02)
    views = [done.b[1:, 1:, 0], done.b[:-1, 1:, 0], done.b[1:, :-1, 0], done.b[1:, 1:, 1],
             done.c[1:, 1:, 0], done.a[1:, 1:, 0]]
    assert abs(np.corrcoef([view.ravel() for view in views]) - np.eye(6)).max() < 0.008


def test_cells_past_the_first_block_draw_their_own_numbers(cnum):
    done = cnum("NEW a 4200 4096\na = random()\nPRINT (count(a == a[4096,0]) < 3) (abs(mean(a) - 0.5) < 3e-4)")
    assert done.printed == "1 1\n"


def by_the_method_of_steps(t, a, tau):
    """x' = a x(t - tau), from x = 1."""
    return sum((a * (t - (k - 1) * tau)) ** k / math.factorial(k) for k in range(int(t / tau) + 2))


@pytest.mark.parametrize("options, error", [("", 1e-3), ("error=1e-6", 3e-6), ("dt=0.001", 3e-3),
                                            ("dt=0.013 method=heun", 3e-4), ("dt=0.1 method=rk4", 1e-4)])
@pytest.mark.parametrize("a, tau", [(-1, 1), (-2, 0.7), (-1, 0.03)])
def test_a_delay_meets_the_error(cnum, options, error, a, tau):
    done = cnum(one_cell(f"{a} * delay(x, {tau})", f"4.5 {options}", 1), "--precision", "f64", want="x")
    assert done.x.item() == pytest.approx(by_the_method_of_steps(4.5, a, tau), abs=2 * error)


def test_delays_of_expressions_of_time_and_of_delays(cnum):
    done = cnum("""dynamics d x y z w
                       x' = time() < 3
                       y' = delay(x ^ 2, 1)
                       z' = delay(time(), 2)
                       w' = delay(delay(x, 1), 0.5)
                   end
                   x = [0]
                   y = 0
                   z = 0
                   w = 0
                   d x y z w 5 start=1 trace=t layers=all""", want="t")
    np.testing.assert_allclose(done.t[-1], [6, 2, 8 / 3 + 8, 2 + 7.5, 2 + 3], rtol=1e-4)


def test_a_delayed_layer_keeps_its_boundary_and_its_mask(cnum, rng):
    states, mask = [rng.normal(size=(5, 8))] * 4, rng.random((5, 8)) < 0.7
    for _ in range(12):
        states.append(states[-1] + 0.25 * mask * (np.roll(states[-4], -1, 1) - states[-1]))
    done = cnum("dynamics d x\nx' = delay(x[0,1], 0.75) - x boundary=periodic\nend\nd x 3 dt=0.25 mask=m", want="x",
                x=states[0], m=mask)
    np.testing.assert_allclose(done.x, states[-1], atol=1e-5)


def test_settling_waits_for_the_past(cnum):
    done = cnum("dynamics d x y\nx' = 1 - x\ny' = delay(x, 30) - y\nend\nx = [0]\ny = 0\nd x y", want="y")
    assert done.y.item() == pytest.approx(1, abs=3e-3)


def test_a_past_that_cannot_fit_is_refused_at_once(cnum):
    errors = cnum("dynamics d x\nx' = delay(x, 1000)\nend\nNEW x 2000 2000\nd x 2000 dt=1e-4", status=1).errors
    assert "keeps 10000002 past states" in errors and "would fit" in errors


def test_a_run_is_recorded_as_numbers(cnum, tmp_path):
    cnum("dynamics d x\nx' = 2\nend\nNEW x 2 3 channels=2\nd x 2.5 record=run.npy")
    np.testing.assert_allclose(np.load(tmp_path / "run.npy"), np.multiply.outer([0, 2, 4, 5], np.ones((2, 3, 2))), 1e-6)


@pytest.mark.parametrize("precision, error", [("f32", 1e-6), ("f64", 1e-14)])
def test_functions_agree_with_numpy(cnum, rng, precision, error):
    a, b = (rng.normal(size=(2, 20, 50)) * 10.0 ** rng.integers(-6, 2, (2, 20, 50))).astype("f4").astype("f8")
    expected = {"tan(a)": np.tan(a), "atan(a)": np.arctan(a), "atan2(a, b)": np.arctan2(a, b), "sinh(a)": np.sinh(a),
                "cosh(a)": np.cosh(a), "hypot(a * 2 ^ 80, b * 2 ^ 80)": np.hypot(a, b) * 2.0 ** 80,
                "ceil(a)": np.ceil(a),
                "std(a * 2 ^ -90)": a.std() * 2.0 ** -90, "median(a)": np.median(a), "median(a > 0 or 1)": 1}
    names = [f"r{i}" for i in range(len(expected))]
    script = "\n".join(map("{} = {}".format, names, expected))
    done = cnum(script, "--precision", precision, want=" ".join(names), a=a, b=b)
    for name, (text, cells) in zip(names, expected.items()):
        np.testing.assert_allclose(getattr(done, name), cells, rtol=error, err_msg=text)


@pytest.mark.parametrize("coupling, start", [("", "[0.5]"), ("+ 0.1 * laplace(u)", "[0.5 0.5]")])
@pytest.mark.parametrize("rate", [3.5, 5])
def test_a_population_that_dies_down_grows_again_on_time(cnum, rate, coupling, start):
    # Hutchinson's equation. In its logarithm it is a quadrature of its own past.
    per_lag, logs = 2000, [math.log(0.5)]
    for step in range(45 * per_lag):
        then = [math.exp(logs[max(step + ahead - per_lag, 0)]) for ahead in (0, 1)]
        logs.append(logs[-1] + rate / per_lag * (1 - sum(then) / 2))
    script = f"dynamics d u boundary=zeroflux\nu' = {rate} * u * (1 - delay(u, 1)) {coupling}\nend\nu = {start}\n"
    trace = cnum(script + "d u 45 trace=h", want="h").h
    expected = np.exp(np.interp(trace[:, 0], np.arange(len(logs)) / per_lag, logs))
    assert np.abs(trace[:, 1] - expected).max() < 0.01 * expected.max()
