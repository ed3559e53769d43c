"""Textbook problems. Each gives its equations in CDO, and what is true by SciPy or in closed form."""

from dataclasses import dataclass
from typing import Callable

import numpy as np
from scipy import integrate, ndimage

LAPLACE = "[0 1 0; 1 -4 1; 0 1 0]"
MODES = {"zeroflux": "reflect", "periodic": "wrap", "0": "constant"}


def laplace(u, boundary="zeroflux"):
    return ndimage.laplace(u, mode=MODES[boundary])


@dataclass
class Problem:
    equations: str
    starts: dict
    time: float
    rates: Callable = None
    exact: Callable = None  # The layers at a time, in place of `rates`.
    boundary: str = "zeroflux"
    solver: str = "DOP853"

    def script(self, options=""):
        names = " ".join(self.starts)
        return f"dynamics d {names} boundary={self.boundary}\n{self.equations}\nend\nd {names} {self.time} {options}"

    def arrays(self):
        return {name: np.atleast_2d(start).astype("f4") for name, start in self.starts.items()}

    def history(self):
        """Time, layer, row, column."""
        start = np.array(list(self.arrays().values()), float)
        if self.exact:
            return np.array([self.exact(t, *start) for t in np.linspace(0, self.time, 200)])
        solved = integrate.solve_ivp(lambda _, flat: np.ravel(self.rates(*flat.reshape(start.shape))), (0, self.time),
                                     start.ravel(), self.solver, rtol=1e-10, atol=1e-13)
        return solved.y.T.reshape(-1, *start.shape)

    def error_of(self, run):
        """The largest, as a share of its layer's range."""
        history = self.history()
        return max(abs(getattr(run, name) - history[-1, layer]).max() / np.ptp(history[:, layer])
                   for layer, name in enumerate(self.starts))


def noise(low, high, shape=(24, 24)):
    return np.random.default_rng(2).uniform(low, high, shape)


def bump(shape, width):
    rows, cols = np.indices(shape)
    return np.exp(-((rows - shape[0] // 2) ** 2 + (cols - shape[1] // 3) ** 2) / width ** 2)


def by_fourier(symbol):
    """The solution of a linear equation on a torus, whose eigenvalues are symbol(those of the Laplacian)."""
    def exact(time, u):
        eigenvalues = np.add.outer(*(2 * np.cos(2 * np.pi * np.arange(side) / side) - 2 for side in u.shape))
        return [np.fft.ifft2(np.fft.fft2(u) * np.exp(time * symbol(eigenvalues))).real]
    return exact


def lap(name):
    return f"stencil({LAPLACE}, {name})"


PROBLEMS = {
    "harmonic oscillator": Problem("x' = v\nv' = -400 * x", {"x": 1, "v": 0}, 50,
                                   exact=lambda t, x, v: [x * np.cos(20 * t), -20 * x * np.sin(20 * t)]),
    "pendulum": Problem("x' = v\nv' = -sin(x)", {"x": [1, 2, 2.8], "v": [0, 0, 0]}, 100, lambda x, v: [v, -np.sin(x)]),
    "Lotka-Volterra": Problem("x' = 1.5 * x - x * y\ny' = x * y - 3 * y", {"x": 10, "y": 5}, 50,
                              lambda x, y: [1.5 * x - x * y, x * y - 3 * y]),
    "Kepler": Problem("r = (x^2 + y^2)^1.5\nx' = p\ny' = q\np' = -x / r\nq' = -y / r",
                      {"x": 0.5, "y": 0, "p": 0, "q": 3 ** 0.5}, 60,
                      lambda x, y, p, q: [p, q, -x / np.hypot(x, y) ** 3, -y / np.hypot(x, y) ** 3]),
    "Van der Pol": Problem("x' = v\nv' = 100 * (1 - x^2) * v - x", {"x": 2, "v": 0}, 300,
                           lambda x, v: [v, 100 * (1 - x * x) * v - x], solver="LSODA"),
    "Robertson": Problem("a' = -0.04 * a + 1e4 * b * c\nb' = 0.04 * a - 1e4 * b * c - 3e7 * b^2\nc' = 3e7 * b^2",
                         {"a": 1, "b": 0, "c": 0}, 400,
                         lambda a, b, c: [-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b],
                         solver="LSODA"),
    "logistic growth": Problem("n' = n * (1 - n)", {"n": 1e-8}, 19,
                               exact=lambda t, n: [1 / (1 + (1 / n - 1) * np.exp(-t))]),
    "epidemic": Problem("s' = -0.3 * s * i / 1e6\ni' = 0.3 * s * i / 1e6 - 0.1 * i", {"s": 1e6, "i": 1}, 70,
                        lambda s, i: [-0.3 * s * i / 1e6, 0.3 * s * i / 1e6 - 0.1 * i]),
    "slow cooling": Problem("u' = -1e-6 * (u - 290)", {"u": 300}, 5000,
                            exact=lambda t, u: [290 + (u - 290) * np.exp(-1e-6 * t)]),
    "decay chain": Problem("a' = -a\n" + "".join(f"{to}' = {of} - {to}\n" for of, to in zip("abcefgh", "bcefghi")),
                           dict(zip("abcefghi", np.eye(8)[0])), 6, lambda *n: np.array([0 * n[0], *n[:-1]]) - n),
    "a short pulse": Problem("t' = 1\nx' = -x / 100 + exp(-(t - 130)^2 * 4)", {"t": 0, "x": 0}, 200,
                             exact=lambda t, _, x: [x + t, x + (t > 133) * np.pi ** 0.5 / 2 * np.exp((130 - t) / 100)]),
    "bang-bang": Problem("x' = v\nv' = -sign(x)", {"x": 0.5, "v": 0}, 20.5, exact=lambda t, x, v: [
        x * 0 + (-1) ** ((t + 1) // 2) * (1 - ((t + 1) % 2 - 1) ** 2) / 2,
        x * 0 - (-1) ** ((t + 1) // 2) * ((t + 1) % 2 - 1)]),
    "dry friction": Problem("v' = -sign(v)", {"v": noise(-1, 1, (4, 4))}, 3,
                            exact=lambda t, v: [np.sign(v) * np.maximum(abs(v) - t, 0)]),
    "heat": Problem(f"u' = 50 * {lap('u')}", {"u": noise(0, 1, (64, 64))}, 2, exact=by_fourier(lambda e: 50 * e),
                    boundary="periodic"),
    "plate": Problem(f"u' = -{lap(lap('u'))}", {"u": noise(0, 1, (32, 32))}, 100, exact=by_fourier(lambda e: -e * e),
                     boundary="periodic"),
    "wave": Problem(f"u' = v\nv' = {lap('u')}", {"u": bump((32, 48), 3), "v": np.zeros((32, 48))}, 150,
                    lambda u, v: [v, laplace(u, "0")], boundary="0"),
    "Schroedinger": Problem(f"a' = -{lap('b')}\nb' = {lap('a')}", {"a": bump((1, 96), 4), "b": np.zeros(96)}, 60,
                            lambda a, b: [-laplace(b), laplace(a)]),
    "Fisher": Problem(f"u' = 10 * {lap('u')} + u * (1 - u)", {"u": np.arange(300) < 10}, 30,
                      lambda u: [10 * laplace(u) + u * (1 - u)]),
    "Burgers": Problem(f"u' = 0.3 * {lap('u')} - (u[0,1]^2 - u[0,-1]^2) / 4",
                       {"u": 1 + np.sin(np.arange(128) * np.pi / 64)}, 100,
                       lambda u: [0.3 * laplace(u, "periodic") - (np.roll(u, -1) ** 2 - np.roll(u, 1) ** 2) / 4],
                       boundary="periodic"),
    "Allen-Cahn": Problem(f"u' = 2 * {lap('u')} + u - u^3", {"u": noise(-0.5, 0.5)}, 10,
                          lambda u: [2 * laplace(u) + u - u ** 3]),
    "Cahn-Hilliard": Problem(f"mu = u^3 - u - {lap('u')}\nu' = {lap('mu')}", {"u": noise(-0.3, 0.5)}, 40,
                             lambda u: [laplace(u ** 3 - u - laplace(u, "periodic"), "periodic")], boundary="periodic"),
    "FitzHugh-Nagumo": Problem(f"v' = {lap('v')} + v - v^3 / 3 - w\nw' = 0.08 * (v + 0.7 - 0.8 * w)",
                               {"v": 3 * bump((1, 120), 5) - 1.2, "w": np.full(120, -0.62)}, 60,
                               lambda v, w: [laplace(v) + v - v ** 3 / 3 - w, 0.08 * (v + 0.7 - 0.8 * w)]),
}
