"""Signals, closed streams, and faults that are found before any work is done."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

FOREVER = "PRINT 1\nwhile 1\nend"
GENE = "def g A=[2]\n"


def stopped(command, script, how=signal.SIGINT, wait=0):
    """The seconds from the signal to the end. The script prints a line once it is under way."""
    process = command.start(script)
    process.stdout.readline()
    time.sleep(wait)
    sent = time.monotonic()
    process.send_signal(how)
    assert process.wait(60) == -how
    return time.monotonic() - sent


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_frames_so_far(command, how):
    stopped(command, f"repeat 3\nRANDOM a 8 8\nOUTPUT a.gif a\nend\n{FOREVER}", how)
    assert Image.open("a.gif").n_frames == 3


def test_the_last_of_many_lines_is_not_held_back(command):
    process = command.start("repeat 500 as i\nPRINT i\nend\nwhile 1\nend")
    assert [process.stdout.readline() for _ in range(500)][-1] == "499\n"


@pytest.mark.parametrize("source, writing", [
    ("a.gif", f"OUTPUT ./a.gif f\n{FOREVER}"), ('"*.gif"', f"OUTPUT a.gif f\n{FOREVER}"),
    ("a.gif", "PRINT 1\ng 0 f y 1e9 record=a.gif every=1e8")])
def test_an_interrupt_keeps_the_file_that_is_being_read(command, source, writing):
    command.prints("repeat 5\nRANDOM a 8 8\nOUTPUT a.gif a\nend")
    before = Path("a.gif").read_bytes()
    stopped(command, f"{GENE}frames {source} as f\n{writing}\nend", wait=0.2)
    assert Path("a.gif").read_bytes() == before


def test_a_last_output_does_not_swallow_an_interrupt(command):
    os.mkfifo("a.npy")
    process = command.start("NEW a 500 500\nOUTPUT a.npy a")
    with open("a.npy", "rb") as pipe:
        pipe.read(1)
        process.send_signal(signal.SIGINT)
        pipe.read()
    assert process.wait(60) == -signal.SIGINT


@pytest.mark.parametrize("work", [
    "RANDOM t 2000000 2\nPRINT 1\nPLOT p.png t size=[4000 4000]",
    "NEW a 2000 2000\nNEW b 100000 4\nb = (col() > 1) * 2000\nPRINT 1\nDRAW b a thickness=999",
    "RANDOM a 6000 6000\nPRINT 1\nSELECT a (a > -2) t top=36000000",
])
def test_long_work_answers_an_interrupt(command, work):
    # Each would take far longer than this.
    assert stopped(command, work, wait=0.7) < 5


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_does_not_leak_into_a_file(command, closing):
    script = 'NEW a 4 4 fill=9\nOUTPUT a.gif a\nPRINT "secret"\nOUTPUT a.gif (a + 1)'
    subprocess.run(["bash", "-c", f'exec "$@" {closing}', "-", command.program, "-e", script], capture_output=True)
    written = Path("a.gif").read_bytes() if Path("a.gif").exists() else b"GIF"
    assert written.startswith(b"GIF") and b"secret" not in written and b"warning" not in written


@pytest.mark.parametrize("line, cause", [
    ("OUTPUT a.jpeg2 a", "a.jpeg2"), ("OUTPUT no/a.npy a", "no folder"), ("OUTPUT a.jpg a depth=16", "depth"),
    ("OUTPUT a.npz a", ".npy"), ("OUTPUT a.png a fps=3", "fps="), ("OUTPUT a.gif a fps=60", "50"),
    ("OUTPUT $1 a", "no folder"), ("PLOT a.csv a", "a plot is a picture"), ("INPUT gone.png a", "no such file"),
    ("INPUT . a", "folder"), ('frames "*.tif" as f\nend', "no file fits"), ("NETWORK gone.onnx a a", "no such file"),
    ("g a 0 a 1 record=no/a.gif", "no folder"), ("g a 0 a 1 record=a.png", "record="),
    ("g a 0 a 1e7 trace=t", "trace is limited"), ("LEARN g a 0 a 1 save=no/g.cdo", "no folder"),
    ("OUTPUT a.gif a\ng a 0 a 1 record=./a.gif", "both write"),
    ("proc p\nINPUT gone.npy b\nend\nrepeat 2\np\nend", "no such file"),
])
def test_what_cannot_work_is_found_first(command, line, cause):
    out, errors = command.finish(1, f"{GENE}NEW a 2 2\nPRINT 1\n{line}", "no/b.png")
    assert out == "" and cause in errors.splitlines()[0]


def test_a_report_that_cannot_be_written_is_found_first(command):
    assert command.finish(1, "PRINT 1", "--report", "no/r.json")[0] == ""


@pytest.mark.parametrize("script", [
    "if 0\nINPUT gone.png a\nend", "if 1\nelse\nOUTPUT no/a.png [1]\nend",
    "proc p\nINPUT gone.png a\nend\nif 0\np\nend", "repeat 1\nif 1\nbreak\nend\nINPUT gone.png a\nend"])
def test_under_a_condition_it_is_a_warning(command, script):
    out, errors = command.finish(0, f"{script}\nPRINT 1")
    assert out == "1\n" and errors.count("warning: if this line runs") == 1


@pytest.mark.parametrize("script", [
    "OUTPUT a.npy [7]\nINPUT ./a.npy a", 'n = 1\nOUTPUT "a{n}.npy" [7]\nINPUT a1.npy a',
    'OUTPUT a.npy [7]\nframes "*.npy" as a\nend', "proc unused\nINPUT gone.npy b\nend\na = [7]"])
def test_what_may_work_is_let_be(command, script):
    assert command.prints(f"{script}\nPRINT a") == ["[7]"]


def test_record_and_output_to_a_computed_name(command):
    assert "both write" in command.error(f'{GENE}f = "a.gif"\ng 0 [1] a 1 record=f\nOUTPUT f a')


def test_clamping_gets_a_warning_with_its_fix(command):
    labels = "NEW a 10 10\na = row() * 10 + col()\nOUTPUT a.png a"
    assert "give black=99 white=0" in command.finish(0, labels)[1]
    command.prints(f"{labels} black=99 white=0\nOUTPUT b.png (a < 10 ? 50 : 1.15)")
    assert len(np.unique(Image.open("a.png"))) == 100


def test_progress_reaches_a_log(command):
    process = command.start(f"{GENE}NEW a 300 300\ng 0 a a 1e9 method=rk4", "--progress")
    line = process.stderr.readline()
    assert "line 3: g, t = " in line and "\r" not in line and "\x1b" not in line
