"""`settle` with no tolerance ends near the state of rest, however slowly that is reached."""

import numpy as np
import pytest
from problems import lap
from scipy import fft


@pytest.mark.parametrize("options", ["", "dt=0.4"])
def test_a_heated_rod(cnum, options):
    place = np.arange(150.0)
    run = cnum(f"dynamics rod u boundary=zeroflux\nu' = stencil([1 -2 1], u)\nend\nrod u settle mask=free {options}",
               want="u", u=1.0 * (place == 0), free=place % 149 > 0)
    assert run.u[0] == pytest.approx(1 - place / 149, abs=1e-3)


@pytest.mark.parametrize("side, source", [(40, 1e-7), (300, 1e-4)])
def test_poisson_solver(cnum, rng, side, source):
    q = rng.uniform(0, source, (side, side))
    eigenvalues = 2 - 2 * np.cos(np.arange(1, side + 1) * np.pi / (side + 1))
    exact = fft.idstn(fft.dstn(q, 1) / (eigenvalues + eigenvalues[:, None]), 1)
    assert abs(cnum("include ip.cdo\npoissonSolver q 0 u", want="u", q=q).u - exact).max() < 2e-3 * exact.max()


def test_harmonic_fill_across_a_wide_gap(cnum):
    rows, cols = np.indices((300, 300)) / 299
    saddle, known = rows ** 2 - cols ** 2 + rows * cols, (rows % 1 == 0) | (cols % 1 == 0)
    run = cnum("include ip.cdo\nharmonicFill known x", want="x", known=known, x=saddle * known)
    assert abs(run.x - saddle).max() < 2e-3 * np.ptp(saddle)


@pytest.mark.parametrize("equations, starts, rest", [
    ("x' = x * (1 - x)\ny' = -y", (1e-9, 1), (1, 0)),  # One grows unseen while the other fades.
    ("x' = 1e-7 * (2 - x)\ny' = x - y", (1, 0), (2, 2)),
    ("x' = y\ny' = 1 - x - 0.01 * y", (0, 0), (1, 0)),
    ("x' = -x^3\ny' = -y", (1, 1), (0, 0)),  # Slower than any exponential.
    ("x' = -x\ny' = x - 0.0003 * y", (1, 0), (0, 0)),
    ("x' = y - x + 0.01 * x * (1 - x^2)\ny' = x - y + 0.01 * y * (1 - y^2)", (1, -0.999), (1, 1)),
    ("x' = 0.0001 * x * (1 - x)\ny' = -y", (1e-6, 0), (1, 0)),
    ("x' = -tanh(200 * x) / 20000\ny' = -y", (1, 0), (0, 0)),
])
def test_slow_ways_to_rest(cnum, equations, starts, rest):
    run = cnum(f"dynamics d x y\n{equations}\nend\nx = [{starts[0]}]\ny = [{starts[1]}]\nd x y settle", want="x y")
    assert (run.x.item(), run.y.item()) == pytest.approx(rest, abs=2e-3)


@pytest.mark.parametrize("gene, start, rest", [
    ("A=[0.3 0.41 0.3] boundary=periodic", "0.5 -0.5 0.5 -0.499", 1), ("A=[1] z=1e-5", "0", 1),
    ("A=[0.99999] z=5e-6", "0", 0.5)])
def test_slow_genes(cnum, gene, start, rest):
    assert cnum(f"def g {gene}\ng 0 [{start}] y", want="y").y == pytest.approx(rest, abs=1e-3)


def test_global_maximum_of_any_numbers(cnum):
    assert cnum("include ip.cdo\nx = [1 5 2; 7 0 3]\nglobalMaximum x", want="x").x == pytest.approx(7, abs=1e-3)


def test_a_gene_beside_its_unstable_rest(cnum):
    assert cnum("def g A=[1.5]\ng 0 [1e-6 0 -1e-6] y", want="y").y.tolist() == [[1, 0, -1]]


@pytest.mark.parametrize("equations", ["x' = y\ny' = -x", "x' = 1\ny' = -y", f"x' = y\ny' = {lap('x')}"])
def test_what_never_rests_is_an_error(cnum, equations):
    script = f"dynamics d x y\n{equations}\nend\nRANDOM x 4 4\ny = 0\nd x y settle"
    assert "did not settle" in cnum(script, status=1).errors


def test_a_binary_wave_takes_no_longer_than_with_a_tolerance(cnum, rng):
    picture = rng.random((60, 80)) < 0.35
    steps = [cnum(f"include ip.cdo\nholeFiller p 1 y {options}", p=picture).steps for options in ("", "tol=1e-4")]
    assert steps[0] == steps[1] > 10


def test_a_tolerance_judges_the_rates(cnum):
    assert cnum("dynamics d x\nx' = -1e-5 * x\nend\nx = [1]\nd x settle tol=1e-4", want="x").x == 1
