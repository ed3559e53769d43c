"""Dynamics with no numerical option, against SciPy or an exact solution."""

import numpy as np
import pytest
from problems import PROBLEMS, Problem, lap, noise

# These turn a step's error into a shift in time, which then grows.
AMPLIFYING = {"Kepler", "bang-bang"}


def solve(cnum, problem, options=""):
    run = cnum(problem.script(options), want=" ".join(problem.starts), **problem.arrays())
    assert run.errors == ""
    return run


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_is_within_the_default_error(cnum, name):
    assert PROBLEMS[name].error_of(solve(cnum, PROBLEMS[name])) < (3e-3 if name in AMPLIFYING else 1e-3)


@pytest.mark.parametrize("error", [1e-2, 1e-5])
@pytest.mark.parametrize("name", ["harmonic oscillator", "Van der Pol", "heat", "plate", "wave", "Allen-Cahn"])
def test_it_is_within_a_given_error(cnum, name, error):
    assert PROBLEMS[name].error_of(solve(cnum, PROBLEMS[name], f"error={error}")) < error


@pytest.mark.parametrize("method, name", [
    ("euler", "heat"), ("euler", "logistic growth"), ("heun", "wave"), ("heun", "bang-bang"), ("rk4", "Kepler"),
    ("rk4", "Cahn-Hilliard")])
def test_a_given_method_chooses_its_steps(cnum, method, name):
    assert PROBLEMS[name].error_of(solve(cnum, PROBLEMS[name], f"method={method}")) < 3e-3


@pytest.mark.parametrize("backend", ["ref", "mc", "cuda-emu", "sim"])
@pytest.mark.parametrize("name", ["epidemic", "plate"])
def test_on_other_back_ends(cnum, backend, name):
    problem = PROBLEMS[name]
    run = cnum(problem.script(), "-b", backend, want=" ".join(problem.starts), **problem.arrays())
    assert problem.error_of(run) < 1e-3


@pytest.mark.parametrize("name, eulers_steps", [("heat", 400), ("plate", 3200), ("Robertson", 500_000)])
def test_stiff_equations_take_far_fewer_steps_than_euler(cnum, name, eulers_steps):
    assert solve(cnum, PROBLEMS[name]).steps < eulers_steps / 5


def test_mass_is_kept_between_walls(cnum):
    problem = Problem(PROBLEMS["Cahn-Hilliard"].equations, {"u": noise(-0.1, 0.5)}, 300)
    assert solve(cnum, problem).u.mean() == pytest.approx(problem.arrays()["u"].mean(), abs=1e-5)


def test_a_trace_is_right_at_every_step(cnum):
    problem = PROBLEMS["heat"]
    run = cnum(problem.script("trace=t cell=[3 5]"), want="t", **problem.arrays())
    start = problem.arrays()["u"].astype(float)
    assert len(run.t) == run.steps + 1 and run.t[-1, 0] == problem.time
    assert run.t[:, 1] == pytest.approx([problem.exact(time, start)[0][3, 5] for time in run.t[:, 0]], abs=1e-3)


def test_a_wave_that_grows_under_diffusion_is_followed(cnum):
    rate = 2 * np.cos(np.pi / 8) - 2 + 0.4
    start = np.cos(np.arange(16) * np.pi / 8)
    problem = Problem(f"u' = {lap('u')} + 0.4 * u", {"u": start + np.resize([1, -1], 16)}, 20, boundary="periodic")
    assert solve(cnum, problem).u[0] == pytest.approx(start * np.exp(20 * rate), abs=2e-3 * np.exp(20 * rate))


@pytest.mark.parametrize("equations, call, cause", [
    ("x' = x * x", "d x 2", "near t = 1"),
    ("x' = -sign(x)", "x = [1e-3]\nd x 1e6 error=1e-5", "keeps jumping"),
])
def test_what_cannot_be_solved_names_its_cause(cnum, equations, call, cause):
    assert cause in cnum(f"dynamics d x\n{equations}\nend\nx = [1]\n{call}", status=1).errors


def test_a_hopeless_method_is_named(cnum):
    problem = PROBLEMS["harmonic oscillator"]
    assert "leave method= out" in cnum(problem.script("method=euler"), status=1, **problem.arrays()).errors


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("equations, start, time, end", [
    ("x' = 1\ny' = x > 20", (0, 0), 50, (50, 30)),
    ("x' = 1\ny' = x > 185", (0, 0), 500, (500, 315)),
    ("x' = 1\ny' = (x > 37) - y", (0, 1e-12), 38, (38, 1 - np.exp(-1))),
    ("x' = 0.5 - sign(x)\ny' = 1", (0, 0), 10, (0, 10)),
    ("x' = y\ny' = -x - 0.1 * sign(y)", (1.05, 0), 40, (-0.05, 0)),  # It sticks, and must not creep.
])
def test_jumps_in_a_layer_at_rest(cnum, equations, start, time, end, precision):
    run = cnum(f"dynamics d x y\n{equations}\nend\nx = [{start[0]}]\ny = [{start[1]}]\nd x y {time}",
               "--precision", precision, want="x y")
    assert (run.x.item(), run.y.item()) == pytest.approx(end, rel=1e-3, abs=2e-3)
