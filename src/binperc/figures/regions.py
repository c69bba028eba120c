"""The regions into which the thresholds divide α: their names and shades, for every picture that has them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from binperc.figures.style import EASY, HARD, NO_SOLUTIONS, UNDECIDED
from binperc.support.arrays import Floats

Height = float | Floats  # an α, or one for each member of a family


class Region(NamedTuple):
    name: str
    colour: str
    low: Height
    high: Height


def regions(thresholds: Mapping[str, Height], *, planted: bool) -> list[Region]:
    """From α = 0 to ∞, by the thresholds' keys. One that is NaN throughout borders nothing."""
    known = {key: height for key, height in thresholds.items() if not np.isnan(height).all()}
    return _planted(known) if planted else _storage(known)


def _storage(known: Mapping[str, Height]) -> list[Region]:
    """Only the limit says where it is easy. A gap says where it is hard."""
    capacity, limit = known.get("capacity"), known.get("algorithmic_limit")
    gaps = [height for key, height in known.items() if "gap" in key]
    if capacity is None:
        if limit is None:
            return []
        return [Region("easy", EASY, 0.0, limit), Region("hard, or no solutions", HARD, limit, math.inf)]
    if limit is not None:
        limit = np.minimum(limit, capacity)
        below = [Region("easy", EASY, 0.0, limit), Region("hard", HARD, limit, capacity)]
    elif gaps:
        gap = np.minimum(np.fmin.reduce(np.array(gaps)), capacity)
        below = [Region("solutions exist, may be easy", UNDECIDED, 0.0, gap), Region("hard", HARD, gap, capacity)]
    else:
        below = [Region("solutions exist", UNDECIDED, 0.0, capacity)]
    return [*below, Region("no solutions", NO_SOLUTIONS, capacity, math.inf)]


def _planted(known: Mapping[str, Height]) -> list[Region]:
    teacher, recovery = known.get("teacher_threshold"), known.get("recovery_threshold")
    found = []
    if teacher is not None:
        found.append(Region("other solutions", UNDECIDED, 0.0, teacher))
        if recovery is None:
            found.append(Region("only the teacher is left", NO_SOLUTIONS, teacher, math.inf))
        else:
            found.append(Region("hard to find the teacher", HARD, teacher, recovery))
    if recovery is not None:
        found.append(Region("easy for AMP", EASY, recovery, math.inf))
    return found
