"""The live view, on a display of the test's own."""

import os
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

WAVE = ("NEW u 60 60\nu = bipolar(abs(max(abs(row() - 30), abs(col() - 30)) - 15) < 2)\n"
        "def fill z=-1 A=[0 1 0; 1 3 1; 0 1 0] B=[4] boundary=-1 dt=0.001\nfill u 1 y 300\nPRINT count(y)")


@pytest.fixture
def display(command):
    reader, writer = os.pipe()
    # By default it resets whenever its last client leaves, and then refuses the next.
    server = subprocess.Popen(["Xvfb", "-noreset", "-displayfd", str(writer), "-nolisten", "tcp", "-screen", "0",
                               "1280x1024x24"], pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with open(reader) as number:
        command.environment["DISPLAY"] = ":" + number.readline().strip()
    yield command.environment["DISPLAY"]
    server.terminate()
    server.wait()


def screen(display):
    return np.array(ImageGrab.grab(xdisplay=display))


def press(command, key):
    subprocess.run(["xdotool", "mousemove", "100", "100", "key", key], env=command.environment, check=True)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def still_screen(display):
    def is_still():
        shots.append(screen(display))
        return len(shots) > 8 and all(np.array_equal(shot, shots[-1]) for shot in shots[-8:])

    shots = []
    wait_for(is_still)
    return shots[-1]


def test_a_wave_can_be_paused_stepped_and_dismissed(command, display):
    process = command.start(WAVE, "--viz")
    wait_for(lambda: (screen(display) == 255).all(2).sum() > 100_000)
    press(command, "space")
    paused = still_screen(display)
    assert process.poll() is None
    press(command, "s")
    wait_for(lambda: not np.array_equal(screen(display), paused))
    still_screen(display)
    assert process.poll() is None
    press(command, "q")
    assert process.communicate(timeout=60)[0] == f"{33 * 33}\n"


def test_show_keeps_its_window_for_someone_at_a_terminal(command, display):
    child = command.at_terminal("-e", "NEW a 10 10\nSTACK (a - 1) 1 1 red\nSHOW red")
    child.expect("close the window")
    wait_for(lambda: (screen(display) == (255, 0, 0)).all(2).sum() == 640 * 640)
    press(command, "q")
    assert child.wait() == 0


@pytest.mark.parametrize("name", [None, "", "no display"])
def test_without_a_display_nothing_aborts(command, name):
    if name is not None:
        command.environment["DISPLAY"] = name
    out, errors = command.finish(0, "NEW a 2 2\ndef g z=1\ng a a a 1\nSHOW a\nPRINT 1", "--viz")
    assert out == "1\n" and "no display answers" in errors
    assert command.at_terminal("-e", "NEW a 2 2\nSHOW a\nPRINT 1").read() == "1\r\n"
