"""The theory of what a sweep with the objective "teacher" measures."""

import functools
import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from binperc.errors import UnsupportedError
from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.ensemble import Ensemble
from binperc.reports.question import ask
from binperc.results.estimate import Estimate
from binperc.theory.planted.evolution import conjugate_for
from binperc.theory.planted.generalization import generalization_error

_LIKE_ONE = 1 - 1e-9  # the weights' overlap is nearer still
_LEAST_CONJUGATE = 1e-12  # at 0 the field has no spread to divide by
_VAST_ODDS = 1000  # in logs: beyond any prior's


def vote_error(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run is judged by the vote of its magnetizations, which is the Bayes student's."""
    return _bayes_student(ensemble, alpha, optimal).value


def weights_overlap(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run's weights are the signs of its magnetizations, and lie nearer the teacher than those do.

    At the conjugate q̂, a weight's field times the teacher's weight is q̂ + √q̂ Z. So its sign has the mean erf √(q̂/2).
    In another alphabet they are the nearest values, and the overlap is their cosine with the teacher.
    """
    weights, q = ensemble.weights, _bayes_student(ensemble, alpha, optimal).overlaps[0]
    if weights.norm is not None:
        raise UnsupportedError("it is not computed for weights that are rounded to a norm")
    if q >= _LIKE_ONE * weights.mean_square:
        return 1.0
    conjugate = conjugate_for(weights, q)
    return math.erf(math.sqrt(conjugate / 2)) if weights == BINARY else _rounded_cosine(weights, conjugate)


def _rounded_cosine(weights: Alphabet, conjugate: float) -> float:
    """A weight's field is q̂w* + √q̂ Z. Its mean rises with it, and so rounds to each value on one interval of fields."""
    levels, conjugate = weights.levels, max(conjugate, _LEAST_CONJUGATE)
    reach = conjugate * weights.largest + _VAST_ODDS / weights.spacing

    def border(middle: float) -> float:
        return float(brentq(lambda h: weights.posterior(np.array(h), conjugate).mean - middle, -reach, reach))

    borders = np.array([-math.inf, *map(border, (levels[1:] + levels[:-1]) / 2), math.inf])
    given_the_teacher = np.diff(ndtr((borders - conjugate * levels[:, None]) / math.sqrt(conjugate)))
    joint = weights.shares[:, None] * given_the_teacher  # by [the teacher's value, the student's]
    lengths = math.sqrt(weights.mean_square * (joint.sum(axis=0) @ levels**2))
    return float(levels @ joint @ levels) / lengths if lengths else 0.0


@functools.lru_cache(maxsize=1024)  # both scores come from it
def _bayes_student(ensemble: Ensemble, alpha: float, optimal: bool) -> Estimate:
    return ask(generalization_error, ensemble, alpha=alpha, optimal=optimal)
