"""DRAW and TEXT."""

import numpy as np
from PIL import Image


def picture(name):
    return np.array(Image.open(name).convert("RGB")).astype(int)


def test_boxes_are_outlined_in_their_colour_and_clipped(command):
    command.prints("NEW a 8 9 fill=-1\nDRAW [1 2 4 5; 6 -3 9 5] a color=red\n"
                   "DRAW [7 8 0] a size=[1 1] color=[0 10 20]\n"
                   "SELECT 0 ([0] > 1) none\nDRAW none a\nOUTPUT a.png a")
    expected = np.full((8, 9, 3), 255)
    expected[1:5, 2:7] = expected[6, :2] = expected[6:, 1] = 255, 0, 0
    expected[2:4, 3:6] = 255
    expected[7, 8] = 0, 10, 20
    assert np.array_equal(picture("a.png"), expected)
    assert command.prints("NEW a 3 4\nDRAW [0 0 3 3] a color=5\nPRINT a") == ["[5 5 5 0; 5 0 5 0; 5 5 5 0]"]
    assert "row, col, height, width" in command.error("NEW a 3 4\nDRAW [0 0 3] a")


def test_text_lies_below_and_right_of_its_corner(command):
    command.prints('NEW a 60 200 fill=-1\nn = 50\nTEXT "{n} km/h" a at=[10 20] size=20 color=black\nOUTPUT a.png a')
    rows, cols = np.nonzero(np.array(Image.open("a.png")) < 128)
    assert 9 <= rows.min() <= 13 and 22 <= rows.max() <= 30
    assert 20 <= cols.min() <= 24 and 80 < cols.max() < 140
