"""A gene's own step, the warning for an unstable one, and steps too small for f32."""

import re

import numpy as np
import pytest
from problems import by_fourier, lap, noise

SMALL = noise(-0.01, 0.01)


@pytest.mark.parametrize("weight, steps", [(0.25, 20), (1.25, 20), (5, 80)])
def test_a_gene_steps_as_its_template_allows(cnum, weight, steps):
    template = f"[0 {weight} 0; {weight} {1 - 4 * weight} {weight}; 0 {weight} 0]"
    run = cnum(f"def g A={template} boundary=periodic\ng 0 x y 2", want="y", x=SMALL)
    assert run.steps == steps and run.errors == ""
    assert run.y == pytest.approx(by_fourier(lambda e: weight * e)(2, SMALL)[0], abs=2e-4)


# Each network, and the step at which Euler's method is on its limit.
NETWORKS = {
    "gene": ("def n A=[0 2 0; 2 -7 2; 0 2 0] boundary=periodic\nn 0 x x", 1 / 8),
    "output function": ("def n { y = 10 * x } A=[-0.9]\nn 0 x x", 0.2),
    "heat": (f"dynamics n x boundary=periodic\nx' = {lap('x')}\nend\nn x", 1 / 4),
    "plate": (f"dynamics n x boundary=zeroflux\nx' = -{lap(lap('x'))}\nend\nn x", 1 / 32),
    "reaction": ("dynamics n x\nx' = -50 * sin(x)\nend\nn x", 1 / 25),
}


@pytest.mark.parametrize("method, scale", [("euler", 1), ("rk4", 1.39)])
@pytest.mark.parametrize("name", NETWORKS)
def test_only_an_unstable_step_gets_a_warning(cnum, name, method, scale):
    script, limit = NETWORKS[name]

    def errors(dt):
        return cnum(f"{script} {10 * dt} dt={dt} method={method}", x=SMALL).errors

    assert errors(0.99 * scale * limit) == ""
    advice = float(re.search(r"dt=([\d.]+) would do", errors(1.1 * scale * limit))[1])
    assert limit / 4 < advice < limit


@pytest.mark.parametrize("script", [
    "def n A=[-5]\nn 0 x x 3 dt=1",
    "dynamics n x\nx' = 30 * x\nend\nn x 0.3 dt=0.1",
    "include ip.cdo\nhalftone5 x x y",
])
def test_no_false_alarm(cnum, script):
    assert cnum(script, x=SMALL).errors == ""


@pytest.mark.parametrize("dt", [1e-1, 1e-2, 1e-3, 1e-4])
def test_a_smaller_step_is_never_worse(cnum, dt):
    run = cnum(f"dynamics d x\nx' = (1000 - x) / 1000\nend\nx = [1001]\nd x 100 dt={dt}", want="x")
    assert run.x.dtype == "f4" and run.x == pytest.approx(1000 + np.exp(-0.1), abs=2e-4)


def test_a_gene_does_not_drift(cnum):
    run = cnum("def g A=[0.3 0.4 0.3] boundary=periodic\ng 0 x y 3 dt=2e-6", want="y", x=np.full((2, 8), 0.6))
    assert run.y == pytest.approx(0.6, abs=1e-5)


def test_any_time_takes_a_step(cnum):
    assert cnum("def g z=1e9\ng 0 [0] y 1e-10", want="y").y == pytest.approx(0.1)


@pytest.mark.parametrize("gene, start, time, end", [
    ("{ y = x * abs(x) } A=[-1] z=110", "0", 10, 100),
    ("{ y = exp(x) } A=[-1] z=30", "0", 10, 26.715),
    ("{ y = 10 * (x[0,1] + x[0,-1] - 2 * x) } A=[1] boundary=periodic", "0 0.1 0 0", 1, 0),
    ("A=[1 0.85 -1] boundary=periodic", "0.1 0 0 0", 100, 0),
])
def test_a_gene_is_stable_beyond_its_template(cnum, gene, start, time, end):
    run = cnum(f"def g {gene}\ng 0 [{start}] y {time}", want="y")
    assert run.errors == "" and run.y == pytest.approx(end, abs=0.01)


@pytest.mark.parametrize("equations, starts, time", [
    (f"x' = 2.2 * ({lap('x')} + x - x^3)\ny' = 0", "RANDOM x 32 32 low=0 high=0.01\ny = 0", 20),  # Stiff only later.
    ("x' = 25 * x * (1 - x)\ny' = 0", "x = [0.1]\ny = 0", 10),
    ("x' = 25 * x * (1 - x)\ny' = 0", "x = [0.1]\ny = 0", 10.1),
    (f"x' = y * {lap('x')}\ny' = 0", "RANDOM x 200 200\ny = 1 + 4 * (x == maxval(x))", 1),  # In one cell.
    ("x' = 40 * x\ny' = -25 * y", "x = [0]\ny = 1", 3),
    ("x' = y\ny' = -500 * x - y", "x = [1]\ny = 0", 2),
])
def test_an_instability_that_is_hard_to_see(cnum, equations, starts, time):
    script = f"dynamics d x y boundary=zeroflux dt=0.1\n{equations}\nend\n{starts}\nd x y {time}"
    assert "unstable" in cnum(script).errors


@pytest.mark.parametrize("options", ["", "dt=0.01"])
def test_a_slow_run_split_over_a_loop(cnum, options):
    run = cnum(f"dynamics d x {options}\nx' = (290 - x) / 1e4\nend\nx = [300]\nrepeat 2000\nd x 0.01\nend", want="x")
    assert run.x == pytest.approx(290 + 10 * np.exp(-0.002), abs=1e-4)


def test_a_drift_that_outlasts_a_transient(cnum):
    run = cnum("dynamics d x y\nx' = 100 * y + 1e-6\ny' = -y\nend\nx = [100]\ny = [1]\nd x y 2e5 dt=0.5", want="x")
    assert run.x == pytest.approx(200.2, abs=0.01)
