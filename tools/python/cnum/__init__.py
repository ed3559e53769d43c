"""Runs CDO scripts on NumPy arrays.

>>> cnum.run("include ip.cdo\\nedge a 0 out", {"a": array})["out"]
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._native import Error, Script, help_on

__all__ = ["Error", "Machine", "Script", "help_on", "run"]
__version__ = _native.version()
Error.__module__ = Script.__module__ = "cnum"

Text = str | os.PathLike[str]  # A script itself, or the path of one.
Input = npt.ArrayLike | str


def _number(name: str, value: npt.ArrayLike) -> float:
    array = np.asarray(value)
    if array.ndim > 0 or not (array.dtype.kind in "biuf" or isinstance(value, int)):
        raise Error(f"the param '{name}' must be a number or a string; give anything else as a register")
    number = array.item()
    if isinstance(number, int) and (number.bit_length() > 1023 or float(number) != number):
        raise Error(f"'{name}' is {number}, which cannot be held exactly, as it is beyond 2^53")
    return float(number)


def _cell_type(dtype: np.dtype[Any]) -> npt.DTypeLike:
    """Wide integers stay integers, so that the library can refuse one that it would have to round."""
    if dtype.kind == "b":
        return np.bool_
    if np.can_cast(dtype, np.float32):
        return np.float32
    return {"i": np.int64, "u": np.uint64}.get(dtype.kind, np.float64)


class Machine(MutableMapping[str, Any]):
    """Keeps registers and definitions from one script to the next. It is also the mapping of its registers.

    An array of height x width, or height x width x channels, is an image; one axis is a row, and four are CONV's
    weights. Booleans make a truth image, which comes back as booleans. Other images come back as float32, or float64
    under precision="f64".
    """

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, backend: str | None = None, *, threads: int | None = None, precision: str = "f32",
                 dt: float | None = None, polarity: str = "black", machine: str | None = None,
                 include_folders: Iterable[Text] = (), report: bool = False, seed: int | None = None,
                 device: int | None = None) -> None:
        """The options are those of the command."""
        if machine is not None and backend not in (None, "sim"):
            raise Error(f"machine= is for the back end sim, and not {backend}")
        backend = backend or ("sim" if machine else "mc")
        options = {"backend": backend, "threads": threads, "precision": precision, "dt": dt, "polarity": polarity,
                   "machine": machine, "seed": seed, "device": device}
        self._native = _native.Machine({name: str(value) for name, value in options.items() if value is not None},
                                       [os.fspath(folder) for folder in include_folders], report or backend == "sim")

    def compile(self, script: Text, *, params: Mapping[str, float | str] | None = None,
                inputs: Iterable[str] = ()) -> Script:
        """`params` are as -D gives them. `inputs` names registers that are not set yet, but will be."""
        if isinstance(script, str) and script.endswith(".cdo") and os.path.isfile(script):
            raise Error(f"a str is the script itself; for the file, give pathlib.Path({script!r})")
        texts = {name: value if isinstance(value, str) else repr(_number(name, value)).removesuffix(".0")
                 for name, value in (params or {}).items()}
        return self._native.compile(os.fspath(script), not isinstance(script, str), texts, list(inputs))

    def run(self, script: Text | Script, registers: Mapping[str, Input] | None = None, *, args: Iterable[object] = (),
            params: Mapping[str, float | str] | None = None) -> "Machine":
        """Sets those registers, runs the script with `args` for $1, $2, ..., and returns the machine."""
        if isinstance(script, Script) and params:
            raise Error("the params of a compiled script are fixed; give them to compile()")
        if isinstance(args, str):
            raise Error(f"args is a list of arguments, such as [{args!r}]")
        self.update(registers or {})
        compiled = script if isinstance(script, Script) else self.compile(script, params=params)
        self._native.run(compiled, [str(argument) for argument in args])
        return self

    @property
    def report(self) -> Any:
        """What --report would write of the last run, if the machine was made with report=True or is sim; else None."""
        return json.loads(self._native.report() or "null")

    def __setitem__(self, name: str, value: Input) -> None:
        if isinstance(value, str):
            return self._native.set_value(name, value)
        array = np.asarray(value)
        if array.dtype.kind not in "biuf" or array.ndim > 4:
            raise Error(f"'{name}' has {array.ndim} axes of {array.dtype}, but must have up to 4, of real numbers")
        if array.ndim == 0:
            return self._native.set_value(name, _number(name, array))
        filters = len(array) if array.ndim == 4 else 0
        if array.ndim == 4:
            array = array.reshape(filters * array.shape[1], *array.shape[2:])
        else:
            array = np.moveaxis(np.atleast_3d(array), 2, 0)
        self._native.set_cells(name, np.require(array, _cell_type(array.dtype), "A"), filters)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        value = self._native.get(name)
        if not isinstance(value, tuple):
            return value
        array, filters, truth = value
        if truth:
            array = array > 0
        if filters:
            return array.reshape(filters, -1, *array.shape[1:])
        return array[0] if len(array) == 1 else np.ascontiguousarray(np.moveaxis(array, 0, 2))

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


def run(script: Text, registers: Mapping[str, Input] | None = None, *, args: Iterable[object] = (),
        params: Mapping[str, float | str] | None = None, **options: Any) -> dict[str, Any]:
    """Runs a script on a new Machine with those options, and returns all its registers."""
    return dict(Machine(**options).run(script, registers, args=args, params=params))
