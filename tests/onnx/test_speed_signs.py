"""cdo-scripts/speed-signs.cdo on random weights of the real shapes, against NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from graphs import windows

SCRIPT = Path(__file__).parents[2] / "cdo-scripts" / "speed-signs.cdo"
LAYERS = [((6, 1, 6, 6), 2), ((16, 6, 6, 6), 2), ((80, 16, 5, 5), 1), ((8, 80, 1, 1), 1)]
SPEEDS = [30, 50, 60, 70, 80, 90, 100]


def potentials(folder, frame, rng):
    """Also writes the weights. Each bias centres its map, so that about half the windows hold a sign."""
    maps = frame[None, None].astype(float)
    for number, (shape, stride) in enumerate(LAYERS, 1):
        weights = rng.normal(0, 8 / np.sqrt(np.prod(shape[1:])), shape) * (rng.random((*shape[:2], 1, 1)) < 0.7)
        sums = np.einsum("oikl,niklyx->noyx", weights, windows(maps, shape[2:], (stride, stride), (1, 1), [0] * 4, 0))
        bias = -sums.mean((0, 2, 3)) / 256
        np.save(folder / f"weight{number}.npy", weights)
        np.save(folder / f"bias{number}.npy", bias)
        sums += 256 * bias[:, None, None]
        maps = np.trunc(255.999 / (1 + np.exp(-sums / 256)))
    return sums[0]


@pytest.mark.parametrize("backend", ["ref", "mc"])
def test_it_lists_the_windows_that_hold_a_sign(cnum, backend):
    rng = np.random.default_rng(1)
    frame = rng.integers(0, 256, (48, 64), np.uint8)
    Image.fromarray(frame).save(cnum.folder / "frame.png")
    sign, *classes = potentials(cnum.folder, frame, rng)
    best = np.max(classes, 0)
    expected = [(0, 4 * x, 4 * y, SPEEDS[np.argmax(classes, 0)[y, x]], int(100 / (1 + np.exp(-best[y, x] / 256))))
                for y, x in np.argwhere((sign >= 0) & (best > 0))]
    assert 5 < len(expected) < sign.size - 5

    done = cnum.run("-b", backend, "--precision", "f64", SCRIPT, ".", "frame.png")
    *found, (count,) = [tuple(map(int, re.findall(r"\d+", line))) for line in done.stdout.splitlines()]
    assert (found, count) == (expected, len(expected))


def test_it_boxes_the_signs_of_a_video(cnum):
    rng = np.random.default_rng(1)
    frame = rng.integers(0, 256, (48, 64), np.uint8)
    potentials(cnum.folder, frame, rng)
    Image.fromarray(frame).save(cnum.folder / "in.gif", save_all=True, append_images=[Image.fromarray(frame[::-1])])
    done = cnum.run(SCRIPT, ".", "in.gif", "-D", "out=out.gif")
    x, y = map(int, re.search(r"frame 1, x=(\d+) y=(\d+)", done.stdout).groups())
    boxed = Image.open(cnum.folder / "out.gif")
    boxed.seek(1)
    red, green, _ = boxed.convert("RGB").getpixel((x, y + 31))
    assert boxed.n_frames == 2 and red > 240 and green < 20
