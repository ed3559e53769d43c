"""The pictures and tables of published models. Their figures are checked by what they print."""

import csv
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal

from checks import ROOT, shows


@shows("paced-nerve", "out.png", shift=8)
def test_three_straight_waves_cross_the_sheet(picture):
    assert picture.std(0).mean() < 0.1
    peaks = signal.find_peaks(picture.mean(0), height=0.5, distance=20)[0]
    assert peaks == pytest.approx([21, 69, 115], abs=4)


@shows("lenia", "out.png", shift=30)
def test_the_glider_is_seen_along_a_line(picture):
    assert np.median(picture) == -1
    ink = ndimage.gaussian_filter(picture + 1, 5, mode="wrap")
    peaks = np.argwhere((ink == ndimage.maximum_filter(ink, 9, mode="wrap")) & (ink > 0.1))
    oldest_first = peaks[ink[tuple(peaks.T)].argsort()]
    assert len(peaks) == 5
    assert np.diff(oldest_first, axis=0) % 128 == pytest.approx(np.tile([13, 25], (4, 1)), abs=3)
    assert oldest_first[0] == pytest.approx([91, 16], abs=10)


@shows("vortex-street", "out.png", shift=12)
def test_vortices_of_both_signs_leave_the_cylinder(picture):
    assert abs(picture[35:47, 35:46]).max() < 0.01
    assert picture[27:31, 35:45].mean() < -0.8 and picture[51:55, 35:45].mean() > 0.8
    wake = picture[20:64, 100:]
    assert min(ndimage.label(wake > 0.4)[1], ndimage.label(wake < -0.4)[1]) >= 2


def test_photos_are_measured_into_one_table(request, tmp_path):
    rows, cols = np.mgrid[:80, :120]
    discs = {"a 2.png": [(30, 30, 14), (34, 55, 13)], "a 10.png": [(50, 90, 20)]}
    for name, own in discs.items():
        dark = np.any([np.hypot(rows - y, cols - x) <= r for y, x, r in own], 0)
        grain = np.random.default_rng(1).normal(0, 10, dark.shape)
        Image.fromarray((190 - 120 * dark + grain).astype(np.uint8)).save(tmp_path / name)
    subprocess.run([Path(request.config.getoption("cnum")).resolve(), ROOT / "cdo-scripts/measure-photos.cdo", "*.png"],
                   cwd=tmp_path, check=True, timeout=100)
    table = sorted(csv.DictReader((tmp_path / "out.csv").open()), key=lambda row: float(row["col"]))
    expected = [(name, *disc) for name, own in discs.items() for disc in own]
    assert [row["file"] for row in table] == [disc[0] for disc in expected]
    for row, (_, y, x, r) in zip(table, expected):
        assert float(row["area"]) == pytest.approx(np.pi * r * r, rel=0.05)
        assert [float(row["row"]), float(row["col"])] == pytest.approx([y, x], abs=0.6)
