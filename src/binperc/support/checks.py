"""Checks of users' arguments. Each returns the value in a plain type, or raises `InputError`."""

import difflib
import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from binperc.errors import InputError, TooLargeError
from binperc.support.arrays import Floats, read_only
from binperc.support.memory import own_memory_left, shared_memory_left

_ALWAYS_FITS = 2**24  # bytes; asking the system would take longer than such a job

_Name = TypeVar("_Name", bound=str)


def real(name: str, value: object, *, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    if not abs(cast("float", value.item() if isinstance(value, np.generic) else value)) < 1e300:  # false for NaN too
        raise InputError(f"{name} must be a finite number, not {value}")
    number = float(value) + 0.0  # turns -0.0 into 0.0
    if not low <= number <= high:
        raise InputError(f"{name} must be {_range_in_words(low, high)}, not {number:g}")
    return number


def positive(name: str, value: object) -> float:
    number = real(name, value)
    if number <= 0:
        raise InputError(f"{name} must be greater than 0, not {number:g}")
    return number


def integer(name: str, value: object, *, low: int = 0, high: float = math.inf) -> int:
    """A whole number from `low` to `high`; 1e4 counts as one."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    number: int = int(value)  # type: ignore[call-overload]
    if not low <= number <= high:
        raise InputError(f"{name} must be {_range_in_words(low, high)}, not {number}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[_Name]) -> _Name:
    """One of `options`, in any letter case. The error suggests the nearest."""
    typed = value.strip().lower() if isinstance(value, str) else ""
    for option in options:
        if option == typed:
            return option
    nearest = difflib.get_close_matches(typed, options, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}? Choose" if nearest else "choose"
    raise InputError(f"unknown {name} {value!r}: {hint} from {', '.join(options)}")


def real_array(name: str, values: object) -> NDArray[Any]:
    """An array of real numbers, which may share memory with `values`."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries: fill or drop them")
    if "pandas" in sys.modules and isinstance(values, sys.modules["pandas"].DataFrame | sys.modules["pandas"].Series):
        values = _from_pandas(name, values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be rectangular: its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values")
    return array


def _from_pandas(name: str, table: Any) -> Any:
    """Columns of several types, or of pandas' own, would otherwise come as Python objects."""
    types = table.dtypes.items() if table.ndim == 2 else [(table.name, table.dtype)]
    for column, dtype in types:
        if (dtype.categories.dtype if dtype.name == "category" else dtype).kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, but its column {column!r} holds {dtype} values")
    array = table.to_numpy()
    return array if array.dtype.kind in "biuf" else table.astype(np.float64).to_numpy()


def vector(name: str, values: object, length: int, one_for: str) -> Floats:
    """A read-only copy of `length` finite numbers, given as a row, a column or flat."""
    array = real_array(name, values)
    if array.size != length or array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise InputError(f"{name} must be {length} values, one for each {one_for}, not shape {array.shape}")
    result = array.astype(np.float64).ravel()
    if (bad := np.flatnonzero(~np.isfinite(result))).size:
        raise InputError(f"{name} must be finite, but {name}[{bad[0]}] is {result[bad[0]]}")
    return read_only(result)


def points(name: str, values: object, *, low: float, high: float) -> Floats:
    """A number, or a list of numbers, from `low` to `high`."""
    array = real_array(name, values)
    if array.ndim > 1:
        raise InputError(f"{name} must be a number or a list of numbers, not shape {array.shape}")
    return np.array([real(name, value, low=low, high=high) for value in array.ravel().tolist()])


def sign_vector(name: str, values: object, length: int, one_for: str) -> Floats:
    """A `vector` of ±1."""
    result = vector(name, values, length, one_for)
    if (bad := np.flatnonzero(np.abs(result) != 1)).size:
        hint = "; convert 0/1 values with 2*x - 1" if np.isin(result, (0, 1)).all() else ""
        raise InputError(f"{name} must be +1 or -1, but {name}[{bad[0]}] is {result[bad[0]]:g}{hint}")
    return result


def fits_in_memory(what: str, size: int, remedy: str = "reduce n or alpha", *, processes: int = 1) -> None:
    """Refuse `size` bytes in each of some processes now, before the system starts to swap or kills one."""
    if size * processes <= _ALWAYS_FITS:
        return
    for needed, left in (size * processes, shared_memory_left()), (size, own_memory_left()):
        if needed > left:
            raise TooLargeError(
                f"{what} would need {needed / 1e9:,.1f} GB of memory, and {left / 1e9:,.1f} GB is available: {remedy}"
            )


def _range_in_words(low: float, high: float) -> str:
    if high == math.inf:
        return f"at least {low:,.12g}"
    return f"from {low:,.12g} to {high:,.12g}"
