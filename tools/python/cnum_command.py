"""The `cnum` command of a pip installation. It stands outside the package, whose import takes longer than most runs."""

import os
import sys


def main() -> None:
    folder = os.path.join(os.path.dirname(__file__), "cnum")
    os.environ["LD_ORIGIN_PATH"] = folder  # Where the program's libraries are found from, if there is no /proc.
    os.environ.setdefault("CNUM_PYTHON", sys.executable)
    os.execv(os.path.join(folder, "cnum"), ["cnum", *sys.argv[1:]])
