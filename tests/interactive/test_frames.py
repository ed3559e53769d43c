"""Video, GIFs, patterns of files and record=."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence


def gif_frames(name, mode="L"):
    return np.array([np.array(frame.convert(mode)) for frame in ImageSequence.Iterator(Image.open(name))])


def moving_bar(name, frames=12, options=""):
    """Odd in both sides; only the last row and column are grey."""
    return (f"NEW a 31 47\nrepeat {frames} as i\na = row() == 30 or col() == 46 ? 0 : bipolar(abs(col() - 3 * i) < 4)\n"
            f"OUTPUT {name} a {options}\nend")


@pytest.mark.parametrize("ending, tolerance", [("gif", 0.01), ("avi", 0.01), ("mp4", 0.25), ("webm", 0.25)])
def test_frames_come_back_with_every_pixel(command, ending, tolerance):
    command.prints(moving_bar(f"bar.{ending}", options="fps=10"))
    lines = command.prints(f"frames bar.{ending} as f index=i color=gray\nCROP f f size=[31 47]\n"
                           "e = abs(f - (row() == 30 or col() == 46 ? 0 : bipolar(abs(col() - 3 * i) < 4)))\n"
                           "PRINT i mean(e) (sum(e * (row() == 30)) / 47)\nend")
    rows = np.array([line.split() for line in lines], float)
    assert list(rows[:, 0]) == list(range(12))
    assert rows[:, 1:].max() < tolerance
    assert os.listdir() == [f"bar.{ending}"]


def test_a_gif_is_exact_up_to_256_colours_and_near_beyond(command):
    command.prints("RANDOM a 33 35\nOUTPUT grey.png a\nOUTPUT grey.gif a fps=4\nOUTPUT grey.gif (a > 0)\n"
                   "STACK (row() / 16 - 1 + 0 * a) (col() / 17 - 1) 0.3 c\nOUTPUT colour.png c\nOUTPUT colour.gif c")
    grey = np.array(Image.open("grey.png"))
    assert np.array_equal(gif_frames("grey.gif"), [grey, np.where(grey < 128, 0, 255)])
    assert (Image.open("grey.gif").info["duration"], Image.open("grey.gif").info["loop"]) == (250, 0)
    assert np.abs(gif_frames("colour.gif", "RGB")[0] - np.array(Image.open("colour.png"), float)).mean() < 6


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_a_gif_of_partial_frames_reads_as_others_show_it(command, disposal):
    pictures = np.full((4, 20, 30), 255, np.uint8)
    for i, picture in enumerate(pictures):
        picture[2 + 3 * i:6 + 3 * i, 5 * i:5 * i + 7] = 60 * i
    first, *rest = (Image.fromarray(picture).convert("RGB") for picture in pictures)
    first.save("in.gif", save_all=True, append_images=rest, disposal=[1, disposal, disposal, 1])
    command.prints('frames in.gif as f index=i black=0 white=255\nOUTPUT "{i}.npy" f\nend')
    shown = gif_frames("in.gif")
    for i in range(4):
        # What a disposal uncovers is up to the viewer.
        drawn = pictures[i] != 255 if disposal == 2 else ...
        assert np.array_equal(np.load(f"{i}.npy").round()[drawn], shown[i][drawn])


def test_a_pattern_takes_files_in_the_order_of_their_numbers(command):
    names = ["scan 2.png", "scan 09.png", "scan 10.png", "scan 011.png", "scan 100.png"]
    for number, name in enumerate(names):
        Image.new("RGB", (3, 2), (number,) * 3).save(name)
    script = 'frames "scan *.png" as f name=n black=0 white=255 color=rgb\nPRINT n (round(mean(f))) channels(f)\nend'
    assert command.prints(script) == [f"{name} {number} 3" for number, name in enumerate(names)]
    assert command.prints('repeat 2\nframes "*.png" as f index=i\nif i\nbreak\nend\nend\nPRINT i\nend') == ["1", "1"]
    assert "no file fits the pattern *.tif" in command.error('frames "*.tif" as f\nend')


@pytest.mark.parametrize("ending", ["gif", "avi", "mp4", "webm"])
def test_a_cut_off_animation_is_an_error(command, ending):
    command.prints(f"repeat 60\nRANDOM a 64 64\nOUTPUT a.{ending} a\nend")
    os.truncate(f"a.{ending}", os.path.getsize(f"a.{ending}") // 2)
    error = command.error(f"frames a.{ending} as f\nend")
    assert f"cannot read a.{ending}" in error and "cut off" in error


@pytest.mark.parametrize("ending", ["gif", "mp4"])
def test_a_failed_run_leaves_the_old_file(command, ending):
    name = Path(f"a.{ending}")
    name.write_text("old")
    assert "the first was 31 x 47" in command.error(moving_bar(name) + f"\nNEW b 8 8\nOUTPUT {name} b")
    noise = f"repeat 50\nRANDOM a 128 128\nOUTPUT {name} a\nend"
    full = command.error(noise, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000)))
    assert f"cannot write {name}" in full
    assert name.read_text() == "old" and os.listdir() == [name.name]


@pytest.mark.parametrize("ending", ["gif", "mp4"])
def test_ctrl_c_leaves_the_frames_so_far(command, ending):
    process = command.start(moving_bar(f"a.{ending}") + "\nOUTPUT ready.txt 1\nwhile 1\nend",
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not Path("ready.txt").exists():
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert command.prints(f"frames a.{ending} as f index=i\nend\nPRINT i") == ["11"]


@pytest.mark.parametrize("ending", ["gif", "avi"])
def test_memory_stays_level_over_many_frames(command, ending):
    def peak_kibibytes(frames):
        for script in (f"RANDOM a 24 24\nrepeat {frames}\nOUTPUT a.{ending} (a > 0)\nend",
                       f"frames a.{ending} as f\nend"):
            done = subprocess.run(["/usr/bin/time", "-f", "%M", command.program, "-e", script], capture_output=True)
            yield int(done.stderr)

    for few, many in zip(list(peak_kibibytes(100)), peak_kibibytes(10000)):
        assert many < few + 4000


def test_record_has_the_start_each_interval_and_the_end(command):
    gene = "def fade B=[1] dt=0.25\nNEW u 3 3 fill=1\n"
    assert command.prints(gene + "fade u -1 y 2.25 record=a.gif every=0.5\n"
                          "fade u -1 z 2.25\nPRINT (all(abs(y - z) < 1e-6))") == ["1"]
    expected = [255 * 0.75**steps for steps in (0, 2, 4, 6, 8, 9)]
    assert np.abs(gif_frames("a.gif")[:, 1, 1] - expected).max() <= 0.5
    command.prints("dynamics d x y dt=1\nx' = y\ny' = 0\nend\nNEW x 2 2 fill=-1\ny = 0.5\nd x y 4 record=b.gif every=2")
    assert list(gif_frames("b.gif")[:, 0, 0]) == [255, 128, 0]
    assert "record= writes .gif" in command.error(gene + "fade u 0 y 1 record=a.png")


def test_frames_that_may_run_at_once_cannot_depend_on_each_other(command):
    command.prints('NEW a 2 2\nOUTPUT 1.npy a\nOUTPUT 2.npy a')
    loop = 'n = 0\nframes "*.npy" as f index=i split=frame\n{}\nend\n'
    assert command.prints(loop.format("repeat 5 as j\nbreak\nend\nPRINT i j") + "PRINT n") == ["0 0", "1 0", "0"]
    assert "this loop changes 'n'" in command.error(loop.format("n = n + 1"))
    assert "'m' is read before" in command.error(loop.format("if i == 0\nm = 1\nend\nPRINT m"))
    assert "two write last.csv" in command.error(loop.format("OUTPUT last.csv f"))
    assert command.finish(1, loop.format("PRINT i\nASSERT (i < 1)"))[0] == "0\n1\n"
    for leaving in ["break", "jump 1 1"]:
        assert "nothing can leave" in command.finish(2, loop.format(leaving))[1]
