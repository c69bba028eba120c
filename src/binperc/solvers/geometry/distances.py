"""The distance between two vectors of weights: the share of them that differ."""

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError
from binperc.support import checks
from binperc.support.arrays import Floats, read_only


def checked_distances(distance: ArrayLike) -> Floats:
    distances = checks.points("distance", distance, low=-np.inf, high=np.inf)
    if not distances.size:
        raise InputError("distance is empty: give at least one")
    if (bad := distances[(distances <= 0) | (distances > 0.5)]).size:
        raise InputError(
            f"distance is the share of weights that differ, and must be above 0 and at most 0.5, not {bad[0]:g}"
        )
    return read_only(distances)


def listed(distances: Floats) -> str:
    return ", ".join(f"{distance:g}" for distance in distances)
