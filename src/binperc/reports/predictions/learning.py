"""The theory of what a sweep with the objective "teacher" measures."""

import functools
import math

from binperc.model.alphabet import BINARY
from binperc.model.ensemble import Ensemble
from binperc.reports.question import ask
from binperc.results.estimate import Estimate
from binperc.theory.planted.evolution import conjugate_for
from binperc.theory.planted.generalization import generalization_error

_LIKE_ONE = 1 - 1e-9  # the weights' overlap is nearer still


def vote_error(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run is judged by the vote of its magnetizations, which is the Bayes student's."""
    return _bayes_student(ensemble, alpha, optimal).value


def weights_overlap(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run's weights are the signs of its magnetizations, and lie nearer the teacher than those do.

    At the conjugate q̂, a weight's field times the teacher's weight is q̂ + √q̂ Z. So its sign has the mean erf √(q̂/2).
    """
    q = _bayes_student(ensemble, alpha, optimal).overlaps[0]
    return math.erf(math.sqrt(conjugate_for(BINARY, q) / 2)) if q < _LIKE_ONE else 1.0


@functools.lru_cache(maxsize=1024)  # both scores come from it
def _bayes_student(ensemble: Ensemble, alpha: float, optimal: bool) -> Estimate:
    return ask(generalization_error, ensemble, alpha=alpha, optimal=optimal)
