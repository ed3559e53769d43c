"""`fit` as a user meets it. tests/accuracy/test_gradients.py has the gradients themselves."""

import os
import re

import numpy as np
import pytest


@pytest.mark.parametrize("options", ["", "method=sgd", "normalize=1", "method=sgd normalize=1"])
def test_the_registers_move_as_the_method_says(command, options):
    script = f"""w = [3 -4]\nk = 2\nsame = w
                 fit w k rounds=5 rate=(0.1 / (1 + i)) {options} as i
                     minimize sum(w ^ 2 * same) + k ^ 3
                 end
                 PRINT at(w, 0, 0) at(w, 0, 1) k"""
    values, mean, square = np.array([3., -4, 2]), 0, 0
    for done in range(1, 6):
        slopes = np.array([6 * values[0], -8 * values[1], 3 * values[2] ** 2])
        if "normalize" in options:
            slopes /= [np.hypot(*slopes[:2])] * 2 + [abs(slopes[2])]
        if "sgd" not in options:
            mean, square = 0.9 * mean + 0.1 * slopes, 0.999 * square + 0.001 * slopes ** 2
            slopes = mean / (1 - 0.9 ** done) / (np.sqrt(square / (1 - 0.999 ** done)) + 1e-8)
        values -= 0.1 / done * slopes
    np.testing.assert_allclose(list(map(float, command.prints(script, "--precision", "f64")[0].split())), values, 1e-12)


def test_what_earlier_rounds_left_is_constant(command):
    script = ("k = 2\nn = 1\na = [1]\nfit k rounds=3 rate=0\nn = n * k\na = a * k\nminimize n + sum(a)\n"
              "PRINT grad(k)\nend")
    assert command.prints(script) == ["2", "4", "8"]


def test_break_leaves_the_registers_of_the_last_whole_round(command):
    script = "k = 0\nfit k rounds=9 rate=1 method=sgd as i\nif i == 2\nbreak\nend\nminimize -k\nend\nPRINT k grad(k)"
    assert command.prints(f"repeat 2\n{script}\nend") == ["2 -1"] * 2


def test_fit_and_minimize_are_free_for_other_uses(command):
    assert command.prints("proc fit a b\nb = a\nend\nproc minimize a\nPRINT a\nend\nfit 3 k\nminimize k") == ["3"]


def test_ctrl_c_keeps_whole_rounds_and_the_line_shows_the_loss(command):
    terminal = command.at_terminal("--noviz")
    for line in ["a = 0", "NEW b 300 300", "fit a b rounds=1e9 rate=1 method=sgd", "minimize -a - sum(b)", "end"]:
        terminal.expect("[>.] ")
        terminal.sendline(line)
    terminal.expect(r"fit, round \d+ of 1000000000, loss -\d.*left")
    terminal.sendintr()
    terminal.expect("> ")
    terminal.sendline('PRINT "whole {a > 0 and all(b == a)}"')
    terminal.expect("whole 1")
    terminal.close()


@pytest.mark.parametrize("body, cause", [
    ("minimize log(k - i - 0.5)", "the loss is nan in round 2"),
    ("minimize sum(sqrt(w - 1))", "the gradient of 'w' is infinite or NaN in round 0"),
    ("LABEL w n\nminimize sum(n)", "LABEL on line 5 has no gradient"),
    ("APPEND table k\nminimize sum(table)", "APPEND on line 5 has no gradient"),
    ("g w 0 y 1 dt=(k / 9)\nminimize sum(y)", "dt= on line 5 has no gradient"),
    ("g w 0 y 1 trace=t\nminimize sum(t)", "trace= on line 5 has no gradient"),
    ("g w 0 y 1 bits=4\nminimize sum(y)", "bits= is on the way to the loss"),
    ("y = w[0,1] boundary=k\nminimize sum(y)", "a boundary has no gradient"),
    ("minimize w", "the loss must be a number"),
    ("minimize k + sum(w)\nminimize k", "minimize runs twice in round 0"),
    ("if i < 1\nminimize k + sum(w)\nend", "round 1 of this fit has ended with no minimize"),
    ("minimize k + sum(w)\nw = 0", "'w' began the round as an image of 1 x 2"),
])
def test_errors_in_a_round(command, body, cause):
    _, errors = command.finish(1, f"def g B=[1]\nk = 2\nw = [1 2]\nfit k w rounds=3 rate=0 as i\n{body}\nend")
    assert cause in errors


@pytest.mark.parametrize("script, cause", [
    ("fit k\nminimize k", "a fit is written"), ("fit k rounds=2\nPRINT k\nend", "has no line such as"),
    ("fit k k rounds=2\nminimize k\nend", "given twice"), ("fit k rounds=2 speed=1\nminimize k\nend", "no option"),
    ("fit k rounds=2\nminimize k\nend\nminimize k", "belongs inside"), ("PRINT grad(k)", "only after the minimize"),
    ("PRINT grad(k + 1)", "takes the name"), ("a:\nfit k rounds=2\nminimize k\njump a 1\nend", "cannot leave"),
    ("fit k rounds=2\nfit k rounds=2\nminimize k\nend\nend", "inside another"),
])
def test_errors_before_the_run(command, script, cause):
    out, errors = command.finish(2, f"PRINT 1\nk = 2\n{script}")
    assert out == "" and cause in errors


def test_no_gradient_is_silently_zero(command):
    _, errors = command.finish(0, "a = 1\nb = [1]\nc = 5\nfit a b c rounds=3\nLABEL b n\n"
                                  "minimize a + sum(n > 0) + sat(c)\nend")
    assert re.findall("warning: (.*?) in ", errors) == ["the loss does not depend on 'b'", "the gradient of 'c' was 0"]


def test_what_a_choice_leaves_out_may_be_nan(command):
    script = "k = 1\nt = [2 (0 / 0)]\nfit k rounds=1\nd = (k - t) ^ 2\nminimize sum(t == t ? d : 0)\nend\nPRINT grad(k)"
    assert command.prints(script) == ["-2"]


def test_a_long_round_fits_in_little_memory_and_has_the_same_gradient(command):
    # 1500 states of 1 MiB, as a gene and as a loop.
    results = []
    for body in ["g u u x 150", "x = u\nrepeat 1500\nx = x + 0.1 * (stencil(A, sat(x)) - x + u)\nend"]:
        process = command.start(f"""RANDOM u 512 512 low=-0.01 high=0.01\nRANDOM A 3 3 low=0.1 high=0.11
                                    def g A=A B=[1] dt=0.1\nfit A rounds=1\n{body}\nminimize mean(x ^ 2)\nend
                                    PRINT sum(grad(A))""")
        results.append(float(process.stdout.read()))
        assert os.wait4(process.pid, 0)[2].ru_maxrss < 450 << 10
    assert results[0] == pytest.approx(results[1], rel=1e-3)
