"""What happens at a row between the two products of an int8 pass. Every device runs this one code, on the CPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binperc.support.arrays import Floats
from binperc.support.compiled import inlined

LARGEST_FACTOR = 32767.0  # g is rounded to int16


@cache
def row_answers(slopes: Callable[..., None], count: int) -> Callable[..., None]:
    """For a `Table`'s `slopes`, and `count` vectors."""

    def answer(
        first: int,
        sums: NDArray[np.int32],
        factors: NDArray[np.int16],
        inputs: Any,
        largest_g: float,
        units: Floats,
        variances: Floats,
        products: Floats,
        messages: Floats,
    ) -> None:
        """From the integer `sums` of the rows from `first` on, to their g in units of largest_g/LARGEST_FACTOR."""
        offsets, omega, g, g_slope = messages[0], messages[1], messages[2], messages[3]
        to_factor, to_g = LARGEST_FACTOR / largest_g, largest_g / LARGEST_FACTOR
        for place in range(min(sums.shape[1], g.shape[1] - first)):
            row = np.uint64(first + place)
            for k in range(count):
                products[k, row] += units[k] * sums[k, place]
                omega[k, row] = products[k, row] - variances[k, 0] * g[k, row] - offsets[k, row]
            slopes(inputs, row, omega, g, g_slope)
            for k in range(count):
                factor = np.rint(min(max(g[k, row] * to_factor, -LARGEST_FACTOR), LARGEST_FACTOR))
                factors[k, place], g[k, row] = factor, factor * to_g

    return inlined(answer)
