"""Binary entries that look no further than the 3x3 block, each on all 512 such blocks."""

import numpy as np
from jobs import CROSS, SQUARE, STEPS, assert_binary, count, every_neighbourhood, grey_noise, job, neighbour
from scipy import ndimage

U = every_neighbourhood()


def matches(*patterns):
    """Where any pattern fits. Rows are split by spaces; # is an object, . the background and ? either."""
    found = np.zeros_like(U)
    for pattern in patterns:
        cells = np.array([list(row) for row in pattern.split()])
        found |= ndimage.binary_hit_or_miss(np.pad(U, 1), cells == "#", cells == ".")[1:-1, 1:-1]
    return found


def turned(pattern, eighths):
    """Clockwise."""
    ring = [0, 1, 2, 6, 10, 9, 8, 4]
    cells = list(pattern)
    for place, source in zip(ring, np.roll(ring, eighths)):
        cells[place] = pattern[source]
    return "".join(cells)


LIFE = (count(U) == 3) | (U & (count(U) == 2))
RULES = {
    "edge": U & ~ndimage.binary_erosion(U, SQUARE),
    "edge4": U & ~ndimage.binary_erosion(U, CROSS),
    "corner": U & (count(U) <= 3),
    "diagonalLineDetector": matches(".?# ?#? #?."),
    "antiDiagonalLineDetector": matches("#?. ?#? .?#"),
    "horizontalLineDetector": matches("??? ##? ???", "??? ?## ???"),
    "verticalLineDetector": matches("?#? ?#? ???", "??? ?#? ?#?"),
    "diagonalLineRemover": matches(".?. ?#? .?."),
    "verticalLineRemover": matches("?.? ?#? ?.?"),
    "horizontalLineRemover": matches("??? .#. ???"),
    "isolatedPixelDetector": U & (count(U) == 0),
    "isolatedPixelRemover": U & (count(U) > 0),
    "lineEndDetector": U & (count(U) <= 1),
    "deadEndRemover": U & (count(U, CROSS) >= 2),
    "junctionDetector": U & (count(U) >= 3),
    "localSouthernElement": matches("??? ?#? ..."),
    "localConcavePlace": matches("??? ### #.?", "??? ### ?.#"),
    "patternMatch": matches("#.# ?#? #.#"),
    "majority": ndimage.median_filter(U, 3, mode="constant"),
    "erosion": ndimage.binary_erosion(U, SQUARE),
    "erosion4": ndimage.binary_erosion(U, CROSS),
    "dilation": ndimage.binary_dilation(U, SQUARE),
    "dilation4": ndimage.binary_dilation(U, CROSS),
    "lifeAtLeast3Total": count(U) + U >= 3,
    "lifeAtMost3Neighbours": count(U) <= 3,
    "lifeGene": LIFE,
    "logicNot": ~U,
    "fillBlack": np.ones_like(U),
    "fillWhite": np.zeros_like(U),
}
for quarter, side in enumerate(["Up", "Right", "Down", "Left"]):
    RULES[f"contour{side}"] = matches(turned("?.? ?#? ?#?", 2 * quarter))
    RULES[f"peel{side}"] = U & neighbour(U, STEPS[side])
    for stage, patterns in {
        f"skeleton{2 * quarter + 1}": ["..? .## ?#?"],
        f"skeleton{2 * quarter + 2}": ["... ?#? ##?", "... ?#? ?##"],
        f"centre{2 * quarter + 1}": [".?? .## .??"],
        f"centre{2 * quarter + 2}": ["... .#? .?#"],
    }.items():
        RULES[stage] = U & ~matches(*(turned(pattern, 2 * quarter) for pattern in patterns))


@job(*RULES)
def test_rule_holds_from_any_start(cnum, rng, name):
    assert_binary(cnum.gene(name, U, np.clip(grey_noise(rng, 1.5, U.shape), -1, 1)), RULES[name])


@job("life")
def test_life(cnum, name):
    assert_binary(cnum.script(f"{name} u out", u=U), LIFE)


OTHER = U[::-1]
LOGIC = {"logicAnd": U & OTHER, "logicOr": U | OTHER, "logicDifference": OTHER & ~U, "logicOrNot": OTHER | ~U}


@job(*LOGIC)
def test_logic(cnum, name):
    assert_binary(cnum.gene(name, U, OTHER), LOGIC[name])
