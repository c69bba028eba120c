"""A function without a known gradient, as a `Position` of the descent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from binperc.support.arrays import Floats

_STEP = 1e-3  # a central difference is then good to 1e-7, and its rounding is too small to spoil a Hessian


@dataclass(frozen=True, eq=False)
class Differenced:
    function: Callable[[Floats], float]
    unknowns: Floats
    value: float
    gradient: Floats

    @staticmethod
    def at(function: Callable[[Floats], float], unknowns: Floats) -> "Differenced":
        steps = _STEP * np.eye(len(unknowns))
        gradient = np.array([function(unknowns + step) - function(unknowns - step) for step in steps]) / (2 * _STEP)
        return Differenced(function, unknowns, function(unknowns), gradient)

    def moved_to(self, unknowns: Floats) -> "Differenced":
        return Differenced.at(self.function, unknowns)
