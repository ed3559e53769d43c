"""The machine, and a run on a new one."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Literal

import numpy.typing as npt

from . import _native
from ._arrays import array_of, copy_of, number_of, planes_of, view_of
from ._messages import Error
from ._native import Script

Text = str | os.PathLike[str]  # A script itself, or the path of one.
Input = npt.ArrayLike | str
Precision = Literal["f32", "f64"]
Polarity = Literal["black", "white"]


class Step:
    """A gene or dynamics between two steps. Its images can be read only during the callback; what was read stays."""

    def __init__(self, time: float, taken: int, dt: float, image: Callable[[bool], _native.Image]) -> None:
        self.time = time
        self.taken = taken
        self.dt = dt
        self._image: Callable[[bool], _native.Image] | None = image
        self._read: dict[bool, npt.NDArray[Any]] = {}

    def _part(self, of_state: bool) -> npt.NDArray[Any]:
        if of_state not in self._read:
            if self._image is None:
                raise Error("the run has gone on from this step; read its output or state in the callback")
            self._read[of_state] = view_of(self._image(of_state))
        return self._read[of_state]

    @property
    def output(self) -> npt.NDArray[Any]:
        """A gene's y, or the first layer of dynamics."""
        return self._part(False)

    @property
    def state(self) -> npt.NDArray[Any]:
        """A gene's x, or the first layer of dynamics."""
        return self._part(True)


class Machine(MutableMapping[str, Any]):
    """Keeps registers and definitions from one script to the next. It is also the mapping of its registers.

    An array of height x width, or height x width x channels, is an image; one axis is a row, and four are a batch
    or CONV's weights. Booleans make a truth image, which comes back as booleans. Other images come back as float32,
    or float64 under precision="f64".
    """

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, backend: str | None = None, *, threads: int | None = None, precision: Precision = "f32",
                 dt: float | None = None, polarity: Polarity = "black", machine: str | None = None,
                 include_folders: Iterable[Text] = (), report: bool = False, seed: int | None = None,
                 device: int | None = None, execute_pes: bool = False) -> None:
        """The options are those of the command."""
        if (machine is not None or execute_pes) and backend not in (None, "sim"):
            raise Error(f"{'execute_pes' if execute_pes else 'machine'}= is for the back end sim, and not {backend}")
        backend = backend or ("sim" if machine or execute_pes else "mc")
        options = {"backend": backend, "threads": threads, "precision": precision, "dt": dt, "polarity": polarity,
                   "machine": machine, "seed": seed, "device": device}
        self._native = _native.Machine({name: str(value) for name, value in options.items() if value is not None},
                                       [os.fspath(folder) for folder in include_folders], report or backend == "sim",
                                       execute_pes)
        self._polarity = polarity
        self._on_step: Callable[[Step], object] | None = None
        self._display: _native.Display | None = None

    def compile(self, script: Text, *, params: Mapping[str, float | str] | None = None,
                inputs: Iterable[str] = ()) -> Script:
        """`params` are as -D gives them. `inputs` names registers that are not set yet, but will be."""
        if isinstance(script, str) and script.endswith(".cdo") and os.path.isfile(script):
            raise Error(f"a str is the script itself; for the file, give pathlib.Path({script!r})")
        texts = {name: value if isinstance(value, str) else repr(number_of(name, value)).removesuffix(".0")
                 for name, value in (params or {}).items()}
        return self._native.compile(os.fspath(script), not isinstance(script, str), texts, list(inputs))

    def run(self, script: Text | Script, registers: Mapping[str, Input] | None = None, *, args: Iterable[object] = (),
            params: Mapping[str, float | str] | None = None) -> Machine:
        """Sets those registers, runs the script with `args` for $1, $2, ..., and returns the machine."""
        if isinstance(script, Script) and params:
            raise Error("the params of a compiled script are fixed; give them to compile()")
        if isinstance(args, str):
            raise Error(f"args is a list of arguments, such as [{args!r}]")
        self.update(registers or {})
        compiled = script if isinstance(script, Script) else self.compile(script, params=params)
        self._native.run(compiled, [str(argument) for argument in args],
                         self._take_step if self._on_step else None, self._display)
        return self

    def on_each_step(self, callback: Callable[[Step], object] | None) -> None:
        """Has it called at the start of every network and after each step, in place of any earlier callback."""
        self._on_step = callback

    def _take_step(self, time: float, taken: int, dt: float, image: Callable[[bool], _native.Image]) -> None:
        step = Step(time, taken, dt, image)
        try:
            if self._on_step:
                self._on_step(step)
        finally:
            step._image = None

    def view(self, name: str) -> npt.NDArray[Any]:
        """The image as it is now, read-only, and on cpu and mc with no copy. A truth image is 1 and 0."""
        value = self._value(name)
        if not isinstance(value, tuple):
            raise Error(f"'{name}' is {value!r}, and no image")
        return view_of(value)

    def help_on(self, name: str) -> str:
        """What --help NAME prints, also of the machine's own definitions."""
        return self._native.help_on(name)

    @property
    def report(self) -> Any:
        """What --report would write of the last run, if the machine was made with report=True or is sim; else None."""
        return json.loads(self._native.report() or "null")

    def __setitem__(self, name: str, value: Input) -> None:
        if isinstance(value, str):
            return self._native.set_value(name, value)
        array = array_of(value)
        if array.dtype.kind not in "biuf" or array.ndim > 4:
            raise Error(f"'{name}' has {array.ndim} axes of {array.dtype}, but must have up to 4, of real numbers")
        if array.ndim == 0:
            return self._native.set_value(name, number_of(name, array))
        self._native.set_cells(name, *planes_of(array))

    def _value(self, name: str) -> float | str | _native.Image:
        if name not in self:
            raise KeyError(name)
        return self._native.get(name)

    def __getitem__(self, name: str) -> Any:
        return copy_of(self._value(name))

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self._native.erase(name)

    def __contains__(self, name: object) -> bool:
        return name in self._native.registers()

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.registers())

    def __len__(self) -> int:
        return len(self._native.registers())

    def __repr__(self) -> str:
        return f"<cnum.Machine with the registers {self._native.registers()}>"


class Registers(MutableMapping[str, Any]):
    """The registers that a run has left. An image is copied when it is first read."""

    def __init__(self, machine: _native.Machine) -> None:
        self._values: dict[str, Any] = {name: machine.get(name) for name in machine.registers()}
        self._unread = set(self._values)

    def __getitem__(self, name: str) -> Any:
        if name in self._unread:
            self[name] = copy_of(self._values[name])
        return self._values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._values[name] = value
        self._unread.discard(name)

    def __delitem__(self, name: str) -> None:
        del self._values[name]
        self._unread.discard(name)

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))


def run(script: Text, registers: Mapping[str, Input] | None = None, *, args: Iterable[object] = (),
        params: Mapping[str, float | str] | None = None, backend: str | None = None, threads: int | None = None,
        precision: Precision = "f32", dt: float | None = None, polarity: Polarity = "black",
        machine: str | None = None, include_folders: Iterable[Text] = (), report: bool = False,
        seed: int | None = None, device: int | None = None, execute_pes: bool = False) -> Registers:
    """Runs a script on a new Machine with those options, and returns all its registers."""
    own = Machine(backend, threads=threads, precision=precision, dt=dt, polarity=polarity, machine=machine,
                  include_folders=include_folders, report=report, seed=seed, device=device, execute_pes=execute_pes)
    return Registers(own.run(script, registers, args=args, params=params)._native)
