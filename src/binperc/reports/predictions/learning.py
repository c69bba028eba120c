"""The theory of what a sweep with the objective "teacher" measures."""

import functools

from binperc.model.ensemble import Ensemble
from binperc.reports.question import ask
from binperc.results.estimate import Estimate
from binperc.theory.planted.generalization import decided_overlap, generalization_error


def vote_error(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run is judged by the vote of its magnetizations, which is the Bayes student's."""
    return _bayes_student(ensemble, alpha, optimal).value


def weights_overlap(ensemble: Ensemble, alpha: float, *, optimal: bool) -> float:
    """A run's weights are its magnetizations rounded to the alphabet, and lie nearer the teacher than those do."""
    return decided_overlap(ensemble, _bayes_student(ensemble, alpha, optimal).overlaps[0])


@functools.lru_cache(maxsize=1024)  # both scores come from it
def _bayes_student(ensemble: Ensemble, alpha: float, optimal: bool) -> Estimate:
    return ask(generalization_error, ensemble, alpha=alpha, optimal=optimal)
