"""Colour maps and PLOT."""

from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

BLUE, RED = (0, 0x72, 0xB2), (0xD5, 0x5E, 0)


def picture(name):
    return np.array(Image.open(name).convert("RGB")).astype(int)


def colours_of(name, shares):
    return matplotlib.colormaps[name](np.array(shares, float))[..., :3] * 255


def where(page, colour):
    return np.nonzero((page == colour).all(2))


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno", "plasma", "cividis", "turbo", "gray"])
def test_a_map_is_matplotlibs_from_the_low_end_up(command, name):
    command.prints(f"NEW a 1 256\na = a + 3 + col()\nOUTPUT a.png a colors={name}")
    assert abs(picture("a.png")[0] - colours_of(name, np.linspace(0, 1, 256))).max() <= 1


@pytest.mark.parametrize("polarity", ["black", "white"])
def test_ranges_clamp_and_may_be_reversed(command, polarity):
    command.prints("a = [-5 0 1 2 9]\nOUTPUT a.png a colors=viridis range=[0 2]\n"
                   "OUTPUT b.png a colors=viridis range=[2 0]\nOUTPUT c.png [0 (1 / 0) 4] colors=viridis",
                   "--polarity", polarity)
    assert abs(picture("a.png")[0] - colours_of("viridis", [0, 0, 0.5, 1, 1])).max() <= 1
    assert abs(picture("b.png")[0] - colours_of("viridis", [1, 1, 0.5, 0, 0])).max() <= 1
    assert abs(picture("c.png")[0] - colours_of("viridis", [0, 1, 1])).max() <= 1


def test_a_diverging_map_has_zero_in_its_middle(command):
    command.prints("OUTPUT a.png [-1 0 4] colors=coolwarm")
    low, zero, high = picture("a.png")[0]
    assert np.ptp(zero) <= 3 and low[2] > low[0] and high[0] > high[2] + 100


def test_labels_differ_and_lie_on_a_photo(command):
    command.prints("NEW a 1 21\na = a + col()\nOUTPUT a.png a colors=labels\n"
                   "OUTPUT b.png a colors=labels over=(a * 0 + 1) opacity=0.25")
    labels = picture("a.png")[0]
    assert len(np.unique(labels, axis=0)) == 21
    assert (picture("b.png")[0, 0] == 0).all() and abs(picture("b.png")[0, 1:] - labels[1:] / 4).max() <= 1


def test_a_film_takes_colours(command):
    command.prints("dynamics rise a dt=0.5\na' = 1\nend\nNEW a 4 4\n"
                   "rise a 1 record=a.gif every=1 colors=viridis range=[0 1]")
    film = Image.open("a.gif")
    film.seek(film.n_frames - 1)
    assert abs(np.array(film.convert("RGB"))[0, 0] - colours_of("viridis", [1])).max() <= 8


def test_a_plot_has_each_column_in_its_own_colour(command):
    command.prints('PLOT a.png [0 0 9; 1 5 5; 2 9 0] title="Crossing" size=[300 400]')
    page = picture("a.png")
    assert page.shape == (300, 400, 3)
    for colour, slope in [(BLUE, -1), (RED, 1)]:
        assert slope * np.corrcoef(*where(page, colour))[0, 1] > 0.95
    tables = ["[1]", "[0 5; 1 5]", "[0 (0 / 0); (1 / 0) 1]", "[1e-30 -1e30; 2e-30 1e30]"]
    command.prints("\n".join(f"PLOT {i}.png {table}" for i, table in enumerate(tables)))
    assert all((picture(f"{i}.png") == 0).any() for i in range(len(tables)))


def test_a_power_law_is_straight_on_logarithmic_axes(command):
    command.prints("PLOT a.png [1 1; 10 1e-2; 100 1e-4; 1000 1e-6] log=xy")
    assert np.corrcoef(*where(picture("a.png"), BLUE))[0, 1] > 0.999
    assert "leaves out the 1 value(s) of y" in command.finish(0, "PLOT a.png [1 1; 2 0; 3 2] log=y")[1]


def test_a_long_line_keeps_its_one_spike(command):
    command.prints("NEW a 1000000 1\nPLOT a.png (row() == 750001 ? 1 : a)")
    rows, cols = where(picture("a.png"), BLUE)
    assert rows.min() < 60 and 440 < np.median(cols[rows < 200]) < 490


def test_an_image_with_values_on_its_axes_has_y_upward(command):
    command.prints("a = [0 0; 1 1]\nPLOT a.png a kind=image\nPLOT b.png a kind=image y=[0 1] x=[0 1]")
    for name, shares in ("a.png", [0, 1]), ("b.png", [1, 0]):
        assert abs(picture(name)[[120, 360], 250] - colours_of("viridis", shares)).max() <= 1


def test_text_in_an_svg_stays_text(command):
    title = "<script>a & b</script> $x^2$ \\alpha µ größe"
    Path("a.cdo").write_text('PLOT a.svg [0 1; 1 2] title=$1 header="τ _Δ" ylabel="$5 to $6"\nPLOT a.pdf [1 2]')
    command.prints("include a.cdo", title)
    texts = [node.text for node in ElementTree.parse("a.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {title, "τ", "_Δ", "$5 to $6"} <= set(texts)
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("script, message", [
    ("OUTPUT a.png [1] range=[1 1]", "two different, finite ends"),
    ("OUTPUT a.npy [1] colors=viridis", "colors"), ("OUTPUT a.png [1] opacity=1", "goes with over="),
    ("PLOT a.png [1] kind=image log=x", "is for kind=table"), ("PLOT a.csv [1]", "a plot is a picture"),
    ("PLOT a.png [1 2] log=x x=[0 1]", "must be positive"), ('PLOT a.png [1 2; 3 4] header="a"', "a name for each")])
def test_what_cannot_be_drawn_is_refused(command, script, message):
    assert message in command.error(script)
    assert not list(Path().glob("a.*"))


def test_a_missing_python_is_named(command):
    command.environment["CNUM_PYTHON"] = "no-such-python"
    assert "no-such-python" in command.error("PLOT a.png [1 2]")
