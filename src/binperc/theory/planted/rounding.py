"""How near the teacher a student's weights lie, if they are its magnetizations rounded to the alphabet."""

import math

import numpy as np
from scipy.special import ndtr

from binperc.errors import ConvergenceError
from binperc.model.alphabet import Alphabet
from binperc.theory.numerics.roots import find_root

_FAINTEST = 1e-200  # a conjugate that can be divided by


def rounded_cosine(weights: Alphabet, conjugate: float) -> float:
    """In the fields q̂w* + √q̂ Z. For ±1 it is erf √(q̂/2), and where all weights round to 0 it is 0."""
    conjugate, levels = max(conjugate, _FAINTEST), weights.levels
    borders = np.array([_field_for(weights, conjugate, middle) for middle in (levels[1:] + levels[:-1]) / 2])
    below = ndtr((borders - conjugate * levels[:, None]) / math.sqrt(conjugate))
    joint = weights.shares[:, None] * np.diff(below, prepend=0, append=1)  # by [teacher's value, rounded value]
    sizes = math.sqrt(weights.mean_square * float(joint.sum(axis=0) @ levels**2))
    return float(levels @ joint @ levels) / sizes if sizes else 0.0


def _field_for(weights: Alphabet, conjugate: float, mean: float) -> float:
    def excess(field: float) -> float:
        return float(weights.posterior(np.array(field), conjugate).mean) - mean

    guess, width = conjugate * mean, 1 / weights.largest
    failure = ConvergenceError(f"no field gives a weight of {weights} the mean {mean:g}: use a less uneven prior")
    limits = guess - 1e3 / weights.spacing, guess + 1e3 / weights.spacing  # past the odds of any prior
    return find_root(
        excess, guess - width, guess + width, tolerance=1e-13 * width, failure=failure, limits=limits
    ).place
