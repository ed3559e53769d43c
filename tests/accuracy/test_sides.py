"""A boundary for each side and each layer, against images that NumPy pads."""

import numpy as np
import pytest
from scipy import signal

MODES = {"zeroflux": "symmetric", "nearest": "edge", "periodic": "wrap"}
BACKENDS = ["cpu", "ref"]


def random_sides(rng):
    """Left, right, top and bottom."""
    def pair():
        kinds = ["zeroflux", "nearest", 0, 1.5, -0.5]
        return ["periodic"] * 2 if rng.random() < 0.25 else [kinds[i] for i in rng.integers(0, 5, 2)]
    return pair() + pair()


def options(sides):
    return " ".join(f"{name}={rule}" for name, rule in zip(["left", "right", "top", "bottom"], sides))


def padded(image, sides, reach):
    def grown(cells, before, after):
        ends = [np.pad(cells, ((reach, reach), (0, 0)), MODES[rule]) if rule in MODES else
                np.pad(cells, ((reach, reach), (0, 0)), constant_values=rule) for rule in (before, after)]
        return np.vstack([ends[0][:-reach], ends[1][-reach:]])
    return grown(grown(image, *sides[2:]).T, *sides[:2]).T


def weighed(image, weights):
    return signal.correlate2d(image, weights, "valid")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (23, 40)])
def test_assignments_at_any_reach(cnum, rng, backend, shape):
    a, lines, expected = rng.normal(size=shape), [], {}
    weights = {f"w{side}": rng.normal(size=(side, side)) for side in (3, 5, 13)}
    for case in range(8):
        sides = random_sides(rng)
        down, right = rng.integers(-60, 60, 2) if case % 2 else rng.integers(-3, 4, 2)
        inner = np.tanh(weighed(padded(a, sides, 3), weights["w3"])) + np.arange(-2, shape[1] + 2)
        nested = weighed(inner, weights["w5"])
        for name, text, cells in [
                ("near", "stencil(w5, a ^ 2)", weighed(padded(a, sides, 2) ** 2, weights["w5"])),
                ("nested", "stencil(w5, tanh(stencil(w3, a)) + col())", nested),
                ("wide", "stencil(w13, a) + row()", weighed(padded(a, sides, 6), weights["w13"]) + np.c_[:shape[0]]),
                ("far", f"a[{down},{right}]", padded(a, sides, 60)[60 + down:, 60 + right:][:shape[0], :shape[1]])]:
            lines.append(f"{name}{case} = {text} {options(sides)}")
            expected[f"{name}{case}"] = cells
    done = cnum("\n".join(lines), "-b", backend, "--precision", "f64", want=" ".join(expected), a=a, **weights)
    for name, cells in expected.items():
        np.testing.assert_allclose(getattr(done, name), cells, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("case", range(6))
def test_each_layer_has_its_own_sides(cnum, backend, case):
    rng = np.random.default_rng(case)
    usual, own = random_sides(rng), random_sides(rng)
    p, q = start = rng.normal(size=(2, 11, 17))
    w = rng.normal(size=(3, 3)) / 3
    for _ in range(5):
        mixed = weighed(weighed(padded(p, usual, 2), w) * padded(q, own, 1), w)
        p, q = p + 0.1 * (mixed - p), q + 0.1 * weighed(np.tanh(padded(q, own, 1)), w)
    done = cnum(f"""dynamics d p q w dt=0.1 {options(usual)}
                        p' = stencil(w, stencil(w, p) * q) - p
                        q' = stencil(w, tanh(q)) {options(own)}
                    end
                    d p q w 0.5""", "-b", backend, want="p q", p=start[0], q=start[1], w=w)
    np.testing.assert_allclose([done.p, done.q], [p, q], atol=1e-5)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("case", range(4))
def test_genes_shifts_and_layers(cnum, backend, case):
    rng = np.random.default_rng(case)
    sides, u, (a, b) = random_sides(rng), rng.normal(size=(9, 14)), rng.normal(size=(2, 3, 5)) / 4
    x = u
    for _ in range(4):
        x = x + 0.5 * (weighed(padded(x.clip(-1, 1), sides, 2)[1:-1], a) + weighed(padded(u, sides, 2)[1:-1], b) - x)
    done = cnum(f"""def g A=a B=b dt=0.5 {options(sides)}
                    g u u y 2 state=x
                    SHIFT u moved southwest 2 {options(sides)}
                    CONV u b maps pad=2 stride=2 {options(sides)}""", "-b", backend, want="x moved maps", u=u, a=a, b=b)
    np.testing.assert_allclose(done.x, x, atol=1e-5)
    np.testing.assert_allclose(done.moved, padded(u, sides, 2)[:-4, 4:], atol=1e-6)
    np.testing.assert_allclose(done.maps, weighed(padded(u, sides, 2), b)[::2, ::2], atol=1e-5)


def test_one_hot_wall_gives_a_straight_line(cnum):
    done = cnum("dynamics heat x boundary=zeroflux left=1 right=0\nx' = laplace(x)\nend\nNEW x 4 9\nheat x", want="x")
    np.testing.assert_allclose(done.x, np.tile(np.linspace(0.9, 0.1, 9), (4, 1)), atol=2e-3)
