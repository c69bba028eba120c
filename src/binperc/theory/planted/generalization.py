"""How often a student mislabels a fresh pattern (Barbier et al. 2019).

At the overlap q, a pattern's field has the mean √q Z under the posterior, and the variance Q − q, where Q is
the norm. So its clean label is +1 with the probability J = I₊(√q Z, √(Q − q)).
"""

import functools
import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError
from binperc.model.activations import Activation, allowed_set
from binperc.model.ensemble import Ensemble
from binperc.model.kernel import kernel
from binperc.results.curve import Curve
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.theory.numerics.error import absolute_error
from binperc.theory.numerics.quadrature import FINE, STANDARD, Grid, Rule, around_each, gaussian_masses, single_node
from binperc.theory.numerics.roots import find_root
from binperc.theory.planted.evolution import certain_conjugate, conjugate_for, rests
from binperc.theory.planted.rounding import rounded_cosine
from binperc.theory.planted.teacher import planted_standing
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.one_or_many import one_or_many
from binperc.theory.replica.scales import prior_mean
from binperc.theory.replica.single_overlap import planted_overlaps

_STUDENTS = {"bayes": "Bayes", "gibbs": "Gibbs"}
_LARGEST_ALPHA = 1e6
_LIKE_THE_TEACHER = 2.5e-10  # a variance, over the squared spacing; the rounded weights are nearer still
_NO_KINK = 1e-10  # where J stays this near ½, its crossings are rounding, and change nothing


@overload
def generalization_error(
    activation: Activation | str,
    *,
    alpha: float,
    noise: float = 0.0,
    field_noise: float = 0.0,
    student: str = "bayes",
    optimal: bool = False,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
) -> Estimate: ...
@overload
def generalization_error(
    activation: Activation | str,
    *,
    alpha: ArrayLike,
    noise: float = 0.0,
    field_noise: float = 0.0,
    student: str = "bayes",
    optimal: bool = False,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
) -> Any: ...
def generalization_error(
    activation: Activation | str,
    *,
    alpha: ArrayLike,
    noise: float = 0.0,
    field_noise: float = 0.0,
    student: str = "bayes",
    optimal: bool = False,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
) -> Estimate | Curve:
    """The probability that a student gets a fresh pattern's clean label wrong, after αN labelled patterns.

    A list of α gives a `Curve`, whose `overlaps` are the student's with the teacher.

    Args:
        noise: the probability that a label which the student saw was flipped.
        field_noise: the standard deviation of a Gaussian that was added to the teacher's field.
        student: "bayes" takes the vote of all weights that the data leave likely, and "gibbs" is one of them.
        optimal: the best that the data allow, and not what AMP reaches. They differ below the recovery threshold.
        alphabet, norm, prior: as for `teacher_threshold`.

    >>> import binperc as bp
    >>> bp.generalization_error("sign", alpha=[1, 2], noise=0.01).values.round(3).tolist()
    [0.241, 0.0]
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior)
    student, optimal = checks.choice("student", student, _STUDENTS), checks.flag("optimal", optimal)
    estimate_at = functools.partial(_estimate, constraints, student, optimal)
    return one_or_many("alpha", alpha, estimate_at, low=0, high=_LARGEST_ALPHA)


def decided_overlap(ensemble: Ensemble, overlap: float) -> float:
    """The cosine between a teacher and the weights nearest to magnetizations that have this `overlap` with it."""
    weights = Constraints.of(ensemble).weights
    if overlap > weights.mean_square - _LIKE_THE_TEACHER * weights.spacing**2:
        return 1.0
    return rounded_cosine(weights, conjugate_for(weights, overlap))


def _estimate(constraints: Constraints, student: str, optimal: bool, alpha: float) -> Estimate:
    error_at = functools.partial(_error_rate, constraints, student)
    conjugate, overlap, uncertainty = 0.0, prior_mean(constraints.weights) ** 2, 0.0
    if alpha > 0:
        stable = [rest for rest in rests(constraints, alpha) if rest.stable]
        conjugate, overlap, _, _, uncertainty = max(stable, key=lambda rest: rest.potential) if optimal else stable[0]
    if conjugate < math.inf:
        value = error_at(conjugate, FINE)
        error = absolute_error("generalization error", error_at(conjugate * math.exp(uncertainty), STANDARD), value)
    else:  # under field noise the overlap is not quite 1
        value, error = (
            0.0,
            error_at(certain_conjugate(constraints.weights), STANDARD) if constraints.channel.blur else 0.0,
        )
    by_amp = Standing.REPLICA_PREDICTION, "at the fixed point that AMP's state evolution reaches"
    return estimated(
        f"{'optimal ' if optimal else ''}generalization error of the {_STUDENTS[student]} student",
        constraints.ensemble,
        planted_standing(constraints, "rs") if optimal else by_amp,
        value=value,
        error=error,
        overlaps=(overlap,),
        teacher_overlap=overlap,
        norm=constraints.norm,
    )


def _error_rate(constraints: Constraints, student: str, conjugate: float, rule: Rule) -> float:
    """E min(J, 1 − J) for the Bayes student, and E 2J(1 − J) for the Gibbs student."""
    positive, overlaps = allowed_set(constraints.activation, 1), planted_overlaps(constraints.weights, conjugate, rule)
    q, sigma = float(overlaps.values[0]), math.sqrt(overlaps.distance)
    reach = rule.reach * math.sqrt(q)
    period = positive.period if positive.period and positive.period < 2 * reach else None

    def probability(fields: Floats) -> Floats:
        return np.exp(kernel(positive, fields, sigma).log)

    def grid_with(kinks: list[float]) -> Grid:
        window, widest = (
            (reach, 2 * math.sqrt(q)) if period is None else (period / 2, min(period / 8, 2 * math.sqrt(q)))
        )
        features = [(positive.borders.place, sigma), (np.array(kinks), 0.0)]
        return around_each(features, window, widest, rule)._replace(period=period)

    def crossing(low: float, high: float) -> float:
        failure = ConvergenceError("the student's decision boundary was not found: move alpha a little")
        return find_root(
            lambda x: probability(np.array([x]))[0] - 0.5, low, high, tolerance=1e-9 * (high - low), failure=failure
        ).place

    grid = grid_with([]) if q else single_node(0.0)
    if student == "bayes" and q:  # min(J, 1 − J) has a kink wherever J is ½
        lean = probability(grid.nodes) - 0.5
        nodes, sides = grid.nodes[np.abs(lean) > _NO_KINK], lean[np.abs(lean) > _NO_KINK] > 0
        grid = grid_with([crossing(nodes[i], nodes[i + 1]) for i in np.flatnonzero(sides[1:] != sides[:-1])])
    j = probability(grid.nodes)
    return float(gaussian_masses(grid, q) @ (np.minimum(j, 1 - j) if student == "bayes" else 2 * j * (1 - j)))
