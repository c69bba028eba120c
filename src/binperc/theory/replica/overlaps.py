"""The overlaps between solutions, level by level."""

import math
from typing import NamedTuple

import numpy as np

from binperc.support.arrays import Floats


class Overlaps(NamedTuple):
    """q at each level, innermost first. Q − q is kept too, because q may be within 1e-15 of the norm Q."""

    values: Floats
    distances: Floats  # norm − values
    teacher: float = 0.0
    norm: float = 1.0

    @staticmethod
    def of_clones(overlap: float, distance: float) -> "Overlaps":
        """With no overlap between different sets of clones."""
        return Overlaps(np.array([overlap, 0.0]), np.array([distance, 1.0]))

    @property
    def distance(self) -> float:
        return float(self.distances[0])

    @property
    def steps(self) -> Floats:
        """q_k − q_{k+1}, from whichever of q and Q − q is the more precise. The last is the outermost q."""
        by_values = self.values - np.append(self.values[1:], 0.0)
        by_distances: Floats = np.append(self.distances[1:], self.norm) - self.distances
        return np.where(self.values < self.norm / 2, by_values, by_distances)

    @property
    def log_odds(self) -> float:
        """log(q/(Q − q)) of the innermost overlap: it keeps its precision at both ends."""
        return math.log(max(self.values[0], 1e-300)) - math.log(max(self.distance, 1e-300))
