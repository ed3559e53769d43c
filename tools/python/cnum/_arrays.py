"""Between NumPy's axes and cnum's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from ._messages import Error

if TYPE_CHECKING:
    from ._native import Image

# The library reads these as they lie. It refuses an integer that it would have to round.
_NATIVE_TYPES = [np.dtype(name) for name in "? u1 i2 u2 i4 i8 u8 f4 f8".split()]


def array_of(value: Any) -> npt.NDArray[Any]:
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def number_of(name: str, value: npt.ArrayLike) -> float:
    array = array_of(value)
    if array.ndim > 0 or not (array.dtype.kind in "biuf" or isinstance(value, int)):
        raise Error(f"the param '{name}' must be a number or a string; give anything else as a register")
    number = array.item()
    if isinstance(number, int) and (number.bit_length() > 1023 or float(number) != number):
        raise Error(f"'{name}' is {number}, which cannot be held exactly, as it is beyond 2^53")
    return float(number)


def planes_of(array: npt.NDArray[Any]) -> tuple[npt.NDArray[Any], int]:
    """With the axes (channel, row, column), and its filters."""
    filters = len(array) if array.ndim == 4 else 0
    if array.ndim == 4:
        array = array.reshape(filters * array.shape[1], *array.shape[2:])
    else:
        array = np.moveaxis(np.atleast_3d(array), 2, 0)
    other = {"i": "i8", "u": "u8"}.get(array.dtype.kind, "f4" if array.itemsize <= 4 else "f8")
    return np.require(array, array.dtype if array.dtype in _NATIVE_TYPES else other, "A"), filters


def view_of(image: Image) -> npt.NDArray[Any]:
    planes, filters, _ = image
    if filters:
        return planes.reshape(filters, -1, *planes.shape[1:])
    return planes.reshape(planes.shape[1:]) if len(planes) == 1 else np.moveaxis(planes, 0, 2)


def copy_of(value: float | str | Image) -> Any:
    if not isinstance(value, tuple):
        return value
    return np.array(view_of(value), bool if value[2] else None, order="C")
