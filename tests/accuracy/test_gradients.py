"""Gradients against central differences of the same script, run with no fit around it."""

import random
import re
import subprocess

import numpy as np
import pytest

UNKNOWNS = {"a": (6, 7), "c": (6, 7, 2), "A": (3, 3), "K": (3, 5), "w": (3, 2, 3, 2), "t": (3, 1), "n": (2, 2, 6, 7)}
NUMBERS = {"p": 0.6, "q": -0.3}
BOUNDARIES = ["", "boundary=0.7", "boundary=zeroflux", "boundary=nearest", "boundary=periodic",
              "left=1 right=zeroflux top=periodic bottom=periodic", "boundary=nearest top=-0.5"]


def check(cnum, rng, body, *options, nudge=1e-6, tolerance=2e-6, definitions="", shapes=UNKNOWNS):
    """`body` leaves an image or a number in `out`. Each unknown that it names is nudged in a random direction."""
    names = [name for name in [*shapes, *NUMBERS] if re.search(rf"\b{name}\b(?!=)", body)]
    arrays = {f"{name}{role}": rng.uniform(-1, 1, shapes[name]) for name in names if name in shapes for role in "01"}
    start = "\n".join(f"{name} = {name}0" for name in names)
    loss = "sum(sin(out + 1))"
    lines = [definitions, *(f"{name}0 = {value}\n{name}1 = 1" for name, value in NUMBERS.items()), start,
             f"fit {' '.join(names)} rounds=1 rate=0", body, f"minimize {loss}", "end"]
    for name in names:
        lines += [f"change = 0\nrepeat 2 as side\n{start}\n{name} = {name}0 + (2 * side - 1) * {nudge} * {name}1", body,
                  f"change = {loss} - change\nend",
                  f"PRINT sum(grad({name}) * {name}1) (change / {2 * nudge})"]
    printed = cnum("\n".join(lines), "--precision", "f64", *options, **arrays).printed
    found, expected = np.array([line.split() for line in printed.splitlines()], float).T
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(found, expected, tolerance, 10 * tolerance, err_msg=f"{names} in\n{definitions}\n{body}")
    return expected


FUNCTIONS = ["-{0}", "{0} + {1}", "{0} - {1}", "{0} * {1}", "{0} / (2 + sin({1}))", "{0} % (2 + sin({1}))",
             "(2 + sin({0})) ^ sin({1})", "sin({0}) ^ 3", "{0} ^ 2", "{0} > {1} ? {1} : {2}", "({0} < {1}) * {2}",
             "({0} and not {1} or {2} >= 0.3) + {0}", "abs({0})", "min({0}, {1})", "max({0}, {1}, {2})",
             "clamp({0}, sin({1}) - 1, sin({2}) + 1)", "sat({0})", "sign({0}) * {1}", "sqrt(2 + sin({0}))",
             "exp(sin({0}))", "log(2 + sin({0}))", "tanh({0})", "sigmoid({0})", "cos({0})", "tan(sin({0}))",
             "atan({0})",
             "atan2({0}, {1} + 0.13)", "sinh(sin({0}))", "cosh(sin({0}))", "hypot({0}, {1})", "ceil({0} + 0.31) * {1}",
             "floor({0} + 0.31) * {1}", "round({0} + 0.13) * {1}", "bipolar({0}) * {1}",
             "{0} > 0.1 ? sqrt({0}) * log({0}) : {1}"]
STENCILS = ["laplace({0})", "stencil(A, {0})", "stencil(K, {0})", "stencil([1 0 -2], {0})", "stencil([(p) 0 1], {0})",
            "a[1,-2] * {0}", "a[0,1] + {0}", "stencil(A, sin(a[] - {0}))", "sin(row() * p + col()) * {0}"]
WHOLE = ["sum({0})", "mean({0})", "std({0})", "median({0})", "minval({0})", "maxval({0})", "at(a, 2, 3) * {0}",
         "channel(c, 1) * {0}", "a[40,-75] * {0}"]


def expression(dice, forms, leaves, depth):
    if depth == 0:
        return dice.choice(leaves)
    form = dice.choice(forms)
    return "(" + form.format(*(expression(dice, forms, leaves, dice.randrange(depth)) for _ in "abc")) + ")"


def test_the_lists_have_every_function(request):
    listed = subprocess.check_output([request.config.getoption("cnum"), "--list"], text=True)
    without_slope = set("lifeRule random normal time noise delay count any all height width channels grad "
                        "machineSeconds".split())
    named = set(re.findall(r"(\w+)\(", " ".join(FUNCTIONS + STENCILS + WHOLE)))
    assert set(re.findall(r"^  (\w+)\(", listed, re.MULTILINE)) == named | without_slope


@pytest.mark.parametrize("operands", [("a", "(c * p)", "(q * a + 0.2)"), ("p", "q", "(p * q)")])
def test_every_function(cnum, rng, operands):
    for form in FUNCTIONS + WHOLE:
        check(cnum, rng, "out = " + form.format(*operands) + " + 0 * p")


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_every_stencil_at_every_boundary(cnum, rng, boundary):
    for form in [*STENCILS, "a[40,-75] * {0}", "laplace(stencil(K, {0}))", "laplace(laplace({0}))"]:
        for operand in ["tanh(a)", "(c * q + p)"]:
            check(cnum, rng, f"out = {form.format(operand)} {boundary}")


BACKENDS = {"cpu": 60, "ref": 12, "mc": 6, "sim": 6, "mpi": 3, "cuda-emu": 3}


@pytest.mark.parametrize("backend", BACKENDS)
def test_random_programs(cnum, rng, backend):
    for seed in range(BACKENDS[backend]):
        dice = random.Random(f"{backend} {seed}")

        def value(leaves, forms=FUNCTIONS + 2 * STENCILS + WHOLE):
            return f"tanh({expression(dice, forms, leaves.split(), 3)} + 0.3 * {leaves.split()[0]})"

        def stepping():
            return f"dt=0.25 method={dice.choice(['euler', 'heun', 'rk4'])} {dice.choice(BOUNDARIES)} " + \
                dice.choice(["", "", "mask=(a > -0.5)"])

        rates = [value("x y a p q c", FUNCTIONS + 2 * STENCILS) for _ in "xy"]
        definitions = f"def g\ndynamics d x y a c A K p q\nx' = {rates[0]}\ny' = {rates[1]} - y\nend"
        statements = [f"x = {value('x y a c p q')} {dice.choice(BOUNDARIES)}",
                      f"where x > y\ny = {value('y x a p')}\nelsewhere\nx = q * x\nend",
                      f"d x y a c A K p q {dice.choice([0.25, 1.5])} {stepping()}",
                      f"g x y y 1 A=A B=K z=p bias=c state=x {stepping()}"]
        body = "\n".join(["x = a\ny = 0.9 * a * q", *dice.sample(statements, 3), "out = x * y"])
        check(cnum, rng, body, "-b", backend, definitions=definitions, nudge=1e-7, tolerance=2e-5)


@pytest.mark.parametrize("body", [
    "ADD a p out\nMULT out c out\nSUB out q out\nMIN out a out\nMAX out q out\nCOPY out out",
    "NEW out 2 3 fill=p", "STACK a p c out\nCHANNEL out 0 out count=3", "TRANSPOSE c out\nout = out * row()",
    "SHIFT c out northeast 2 boundary=zeroflux", "BROADCAST c out row=2", "BROADCAST a out col=1",
    "ACCUMULATE c out", "ACCUMULATE a out along=cols", "CROP c out at=[1 2] size=[3 2]",
    "out = c\nPASTE A out at=[4 -1]", "RESIZE c out size=[4 11]", "RESIZE a out size=[9 3] method=nearest",
    *(f"REDUCE n out along={along} op={op}"
      for along, op in zip("rows cols channels batch".split(), "sum mean max min".split())),
    "OUTER t A out", "CROP a m size=[6 3]\nMATVEC m t out", "MATVEC [(p) 1 2; 0 (q) 1] t out",
    *(f"SCATTER a (col() % 3 + 0 * a) out op={op}" for op in ["sum", "mean", "max"]),
    "SELECT a (a > 0) out top=5", "out = 0\nfor e in A\nout = out * p + e\nend",
    "POOL c out", "POOL n out size=3 stride=2", "POOL c out size=3 stride=1 kind=mean", "POOL a out stride=3",
    "CONV c w out bias=t act=tanh", "CONV n w out bias=p stride=2 pad=1 act=relu", "CONV n w out pad=4 act=sigmoid",
    "CONV c K out pad=2 boundary=periodic", "CONV n w out pad=2 left=zeroflux top=1 connect=[1 0; 1 1; 0 1]",
    "CONV c p out stride=3", "CONV a [(p) 0; 1 (q)] out",
    "out = n * c + channel(n, 1) * n + a", "STACK n a c n out\nCHANNEL out 1 out along=batch\nout = out * p",
    "STACK c n out along=batch\nout = stencil(A, out) boundary=zeroflux",
    "out = stencil(K, a) boundary=zeroflux\nNEW z 11 11\nout = stencil(z + p - 0.6, out) + out",
    "out = a[0,5] + stencil(K, a * p) left=1 top=zeroflux",
])
@pytest.mark.parametrize("backend", ["cpu", "ref"])
def test_every_operation(cnum, rng, body, backend):
    assert check(cnum, rng, body, "-b", backend).all()


@pytest.mark.parametrize("definitions, body", [
    ("def g", "g p q out 10 z=q bias=a dt=0.1 A=(0.2 * A) B=K"),
    ("def g { y = tanh(p * x + 0.2 * x[0,1]) } dt=0.2", "g a c out 2 A=A B=K boundary=0.5 z=p"),
    ("def g dt=0.2 mismatch=0.2", "g a c out 2 A=A B=K z=p boundary=zeroflux"),
    ("def g dt=0.5", "g a 0 out settle A=(0.05 * A) B=(0.1 * K) tol=1e-12"),
    ("def g dt=0.1", "g a c out 0 state=s\nout = out + s * a\ng out out out 3 A=p B=q"),
    ("dynamics d x p q\nx' = laplace(x) + p * sin(q * time()) * x ^ 3 + cos(time())\nend",
     "out = a\nd out p q 0.7 dt=0.01 start=2 boundary=zeroflux"),
    ("dynamics d x p\nx' = p * x * noise() - x[0,1] * random()\nend", "out = a\nd out p 0.3 seed=2"),
    ("dynamics d x p\nx' = -p * sin(delay(x, 0.35)) + x[1,0]\nend", "out = a\nd out p 1 dt=0.1 method=rk4"),
    ("dynamics d x\nx' = -x * x\nend\nproc twice x\nd x 0.2 dt=0.1\nd x 0.2 dt=0.1\nend", "out = a\ntwice out"),
])
def test_networks(cnum, rng, definitions, body):
    assert check(cnum, rng, body, definitions=definitions).all()


@pytest.mark.parametrize("rate, time", [("p * laplace(x) + sin(a * x)", "2"), ("200 * p * laplace(x) - a * x", "0.3"),
                                        ("p * a - x + 0.2 * laplace(x)", "settle tol=1e-10"),
                                        ("a - p * tanh(delay(x, 0.5))", "1.3")])
def test_chosen_steps(cnum, rng, rate, time):
    definitions = f"dynamics d x a p boundary=zeroflux error=1e-7\nx' = {rate}\nend"
    assert check(cnum, rng, f"out = c\nd out a p {time}", definitions=definitions, nudge=1e-3, tolerance=1e-3).any()


def test_large_images_have_the_gradient_of_ref_in_f32(cnum, rng):
    script = """def g dt=0.2
        fit A w u rounds=1 rate=0
            g u 0 x 1 A=A B=[1]
            STACK x u both
            CONV both w out pad=1 act=tanh
            minimize mean(out ^ 2)
        end
        dA = grad(A)\ndw = grad(w)\ndu = grad(u)"""
    arrays = {name: rng.uniform(-0.2, 0.2, shape)
              for name, shape in {"A": (3, 5), "w": (5, 2, 3, 3), "u": (70, 530)}.items()}
    fast, plain = (cnum(script, "-b", backend, want="dA dw du", **arrays) for backend in ["mc", "ref"])
    for name in ["dA", "dw", "du"]:
        expected = getattr(plain, name)
        np.testing.assert_allclose(getattr(fast, name), expected, atol=1e-4 * np.abs(expected).max())
