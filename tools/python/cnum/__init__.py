"""Runs CDO scripts on NumPy arrays.

>>> cnum.run("include ip.cdo\\nedge a 0 out", {"a": array})["out"]
"""

import os
import sys
from typing import Any

from . import _native
from ._machine import Machine, Registers, Step, run
from ._messages import Error, Warning
from ._native import Script, help_on

__all__ = ["Error", "Machine", "Registers", "Script", "Step", "Warning", "help_on", "run"]
__version__ = _native.version()
Machine.__module__ = Registers.__module__ = Script.__module__ = Step.__module__ = "cnum"

# PLOT then finds the Matplotlib that was installed with this package.
os.environ.setdefault("CNUM_PYTHON", sys.executable)


def load_ipython_extension(shell: Any) -> None:
    """For %load_ext cnum."""
    from ._notebook import Notebook

    Notebook(shell).register()
