"""Errors and warnings."""

import inspect
import warnings


class Error(Exception):
    """What the command would print. `line` and `column` count from 1, and are None if it has no place in a script."""

    __module__ = "cnum"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line or None
        self.column = column or None


class Warning(UserWarning):
    """A warning of a script's."""

    __module__ = "cnum"


def warn(text: str) -> None:
    """At the line that has called this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text.rstrip().replace(": warning: ", ": ", 1), Warning, level)
