"""The magics %%cdo and %cdo_machine, and what their scripts show inline."""

from __future__ import annotations

import argparse
import html
import io
import os
import shlex
import time
from typing import Any, NoReturn

import numpy as np
import PIL.Image  # type: ignore
from IPython import display  # type: ignore
from IPython.core.error import UsageError  # type: ignore

from . import _native
from ._machine import Machine
from ._messages import Error


class Inline:
    """For one cell. Each SHOW and PLOT has one place, which a loop updates."""

    def __init__(self, white_is_positive: bool) -> None:
        self._sign = 1 if white_is_positive else -1
        self._places: dict[tuple[str, int], Any] = {}
        self._waiting: dict[tuple[str, int], _native.Image] = {}
        self._bar: Any = None
        self._drawn_at = self._began = time.monotonic()

    def show(self, title: str, line: int, image: _native.Image) -> None:
        self._waiting[title, line] = image
        if (title, line) not in self._places or time.monotonic() > self._drawn_at + 0.2:
            self._draw()

    def _draw(self) -> None:
        while self._waiting:
            place, (planes, _, _) = self._waiting.popitem()
            cells = np.moveaxis(planes, 0, 2) if len(planes) == 3 else planes[0]
            picture = PIL.Image.fromarray((128 + self._sign * 127.5 * np.nan_to_num(cells).clip(-1, 1)).astype("u1"))
            zoom = max(1, 400 // max(picture.size))
            png = io.BytesIO()
            picture.resize((zoom * picture.width, zoom * picture.height), 0).save(png, "PNG")
            shown = display.Image(png.getvalue(), alt=place[0])
            if place in self._places:
                self._places[place].update(shown)
            else:
                self._places[place] = display.display(shown, display_id=True)
        self._drawn_at = time.monotonic()

    def film(self, file: bytes) -> None:
        name = os.fsdecode(file)
        if not os.path.isfile(name):
            return
        if name.lower().endswith(".gif"):
            display.display(display.Image(filename=name))
        elif not name.lower().endswith(".avi"):  # No browser plays FFV1.
            display.display(display.Video(filename=name, embed=True))

    def progress(self, text: str, share: float | None) -> None:
        if time.monotonic() < self._began + 1:
            return
        value = "" if share is None else f' value="{share:.3f}"'
        bar = display.HTML(f"<progress{value}></progress> {html.escape(text)}")
        if self._bar is None:
            self._bar = display.display(bar, display_id=True)
        else:
            self._bar.update(bar)

    def finish(self) -> None:
        self._draw()
        if self._bar is not None:
            self._bar.update(display.HTML(""))


class Words(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; {self.format_usage()}")


class Notebook:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._machine = Machine()

    def register(self) -> None:
        self._shell.register_magic_function(self.cdo, "cell")
        self._shell.register_magic_function(self.cdo_machine, "line")

    def cdo(self, line: str, cell: str) -> None:
        """%%cdo [-i NAME...] [-o NAME...] runs the cell, with variables from Python and registers back to it."""
        parser = Words("%%cdo", add_help=False)
        for flag in "-i", "-o":
            parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="NAME")
        names = parser.parse_args(shlex.split(line.replace(",", " ")))
        variables = self._shell.user_ns
        for name in names.i:
            if name not in variables:
                raise UsageError(f"Python has no variable '{name}' for -i")
        self._machine._display = inline = Inline(self._machine._polarity == "white")
        try:
            # With a line for the magic itself, so that errors count lines as the notebook does.
            self._machine.run("\n" + cell, {name: variables[name] for name in names.i})
        except Error as error:
            lines = str(error).splitlines()
            setattr(error, "_render_traceback_", lambda: lines)  # In place of Python's own frames.
            raise
        finally:
            self._machine._display = None
            inline.finish()
        for name in names.o:
            if name not in self._machine:
                raise UsageError(f"the machine has no register '{name}' for -o")
            variables[name] = self._machine[name]

    def cdo_machine(self, line: str) -> Machine:
        """%cdo_machine gives the cells' machine. With options, as in precision=f64, it first starts a new one."""
        if line.strip():
            options: dict[str, Any] = dict(word.partition("=")[::2] for word in shlex.split(line))
            for flag in {"report", "execute_pes"} & options.keys():
                options[flag] = options[flag].lower() not in ("0", "false")
            self._machine = Machine(**options)
        return self._machine
