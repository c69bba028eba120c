"""Array types shared by the whole package."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Booleans = NDArray[np.bool_]
Indices = NDArray[np.intp]
Matrix = NDArray[np.floating[Any]]  # rows of patterns, in the precision in which they are stored

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """Freeze an array that we own."""
    array.flags.writeable = False
    return array


def signs(values: Floats) -> Floats:
    """±1 for each value. Unlike `np.sign`, never 0."""
    return np.copysign(1.0, values)
