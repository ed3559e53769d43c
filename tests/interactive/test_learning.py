import re
import signal
from pathlib import Path

import numpy as np
import pytest

# Sets u to black and white noise, and t to what these weights make of it.
THRESHOLD = "RANDOM u 48 48 seed={}\nu = bipolar(u)\nt = stencil([2 -1 0; 1 3 -2; 0 1 1], u) > 2 boundary=-1\n"
LEARN = "def g boundary=-1\n" + THRESHOLD.format(1) + "LEARN g u 0 t 5 error=e margin=m save=g.cdo "


def saved(part):
    return np.loadtxt(re.search(part + r"=(\[.*?\]|\S+)", Path("g.cdo").read_text())[1].strip("[]").split(";"), ndmin=2)


def test_a_binary_job_is_learned_with_a_margin(command):
    error, margin = map(float, command.prints(LEARN + "\nPRINT e m")[0].split())
    # The job's own weights have a margin of 1 in a norm of 5.
    assert error <= 1e-8 and margin > 0.1
    check = "include g.cdo\n" + THRESHOLD.format(2) + "g u 0 y\ng u 0 w mismatch=0.03\n"
    assert command.prints(check + "PRINT count((y > 0) != t) count((w > 0) != t)") == ["0 0"]


def test_the_seed_alone_decides(command):
    texts = []
    for seed, words in [(1, ["-b", "cpu"]), (1, ["--threads", "3"]), (2, [])]:
        command.prints(LEARN + f"budget=500 seed={seed}", *words)
        texts.append(Path("g.cdo").read_text())
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize("symmetry", ["mirror", "isotropic"])
def test_weights_are_such_as_a_chip_could_hold(command, symmetry):
    learn = LEARN.replace("def g", "def g A=[.3 0 .1]")
    command.prints(learn + f"budget=900 free=zB bits=2 bound=1.6 symmetry={symmetry}")
    control = saved("B")
    assert control.any() and np.array_equal(control, control[::-1]) and np.array_equal(control, control[:, ::-1])
    assert symmetry == "mirror" or np.array_equal(control, control.T)
    numbers = np.append(control, saved("z"))
    assert np.array_equal(numbers, np.round(numbers * 4) / 4) and np.abs(numbers).max() <= 1.5
    assert saved("A").tolist() == [[0.3, 0, 0.1]]


@pytest.mark.parametrize("definition", [
    "boundary=periodic dt=0.3 method=heun bias=0.25",
    "{ y = x > -gain and not x[0,1] > 1 ? tanh(gain * -x) : bipolar(x) / 3 } boundary=zeroflux",
    "A=[0.1 0 0 0 0.2] boundary=nearest",
    "left=1 right=-1 top=zeroflux",
    "B=[0.1 0 0 0 0.2] boundary=zeroflux",
    "{ $01;+|$01;-|-0.5;* } boundary=-0.5 bits=8 mismatch=0.1 seed=4",
])
def test_the_saved_gene_reads_back_to_the_same_result(command, definition):
    data = "RANDOM u 9 8 channels=2 seed=1\nRANDOM t 9 8 channels=2 seed=2\n"
    learned = command.prints(f"gain = 0.7\ndef g {definition}\n{data}LEARN g u 0 t 1.5 budget=200 error=e save=g.cdo\n"
                             "g u 0 y 1.5\nPRINT y\nPRINT e mean((y - t) ^ 2)")
    assert command.prints(f"include g.cdo\n{data}g u 0 y\nPRINT y", "--dt", "1") == learned[:1]
    assert np.allclose(*map(float, learned[1].split()))


def test_a_saved_gene_has_only_the_sides_that_were_given(command):
    command.prints("def g left=1\nLEARN g [1 2] 0 0 1 budget=5 error=e save=g.cdo")
    sides = re.findall(r"(boundary|left|right|top|bottom)=(\S+)", Path("g.cdo").read_text())
    assert sides == [("boundary", "0"), ("left", "1")]


def test_a_wave_is_learned(command):
    job = "RANDOM u 16 16 seed={}\nu = u > 0.85\nt = u\nrepeat 16\nt = t or t[0,1]\nend\n"
    script = "def g boundary=-1 dt=0.5\n" + job.format(1) + "LEARN g u u t 40\n" + job.format(2)
    assert command.prints(script + "g u u y 40\nPRINT count((y > 0) != t)") == ["0"]


def test_ctrl_c_keeps_the_best_gene_so_far(command):
    hopeless = "def g\nRANDOM u 48 48\nRANDOM t 48 48\nLEARN g u 0 (u + t / 9) 5 budget=1e15 save=g.cdo"
    terminal = command.at_terminal("--noviz", "-e", hopeless)
    terminal.expect(r"LEARN, trial \d+ of \d+, error 0\.0")
    terminal.sendintr()
    terminal.read()
    terminal.close()
    assert terminal.signalstatus == signal.SIGINT
    assert command.prints("include g.cdo\nRANDOM u 48 48\ng u 0 y\nPRINT (mean((y - u) ^ 2) < 0.05)") == ["1"]
