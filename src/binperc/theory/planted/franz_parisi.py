"""The entropy of the solutions at a given distance from a teacher (Franz and Parisi 1995), replica symmetric.

With p = 1 − 2·distance, and u the teacher's field, drawn from those at least `margin` inside their allowed set,

    s = extr over q, q̂, p̂ of  −½ q̂(1 − q) − p p̂ + E log 2cosh(p̂ + √q̂ Z) + α E log I(p·u + √(q − p²) Z, √(1 − q))

With a margin this is the setting of Barbier, El Alaoui, Krzakala and Zdeborová (arXiv 2310.02850).
"""

import functools
import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, InputError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY, checked_alphabet
from binperc.model.kernel import kernel, log_probability
from binperc.results.curve import Curve
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support import checks
from binperc.theory.numerics.error import absolute_error
from binperc.theory.numerics.quadrature import FINE, Rule, around_each
from binperc.theory.numerics.roots import find_root
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.energetic import teacher_scale, teacher_weights
from binperc.theory.replica.entropic import Entropic, rs_entropic_term
from binperc.theory.replica.one_or_many import one_or_many
from binperc.theory.replica.options import checked_alpha
from binperc.theory.replica.single_overlap import EntropyTerms, extremes, unstable_note

_CLOSEST = 1e-7  # a distance of one weight in the largest instance
_LEAST_VARIANCE = 1e-15  # q − p² is known no better
_LARGEST_CONJUGATE = 1e3
_RAREST = 1e-9  # the probability of a field that deep


@overload
def franz_parisi(
    activation: Activation | str,
    *,
    alpha: float,
    distance: float,
    margin: float = 0.0,
    alphabet: ArrayLike | None = None,
) -> Estimate: ...
@overload
def franz_parisi(
    activation: Activation | str,
    *,
    alpha: float,
    distance: ArrayLike,
    margin: float = 0.0,
    alphabet: ArrayLike | None = None,
) -> Any: ...
def franz_parisi(
    activation: Activation | str,
    *,
    alpha: float,
    distance: ArrayLike,
    margin: float = 0.0,
    alphabet: ArrayLike | None = None,
) -> Estimate | Curve:
    """log(number of solutions that differ from a teacher in a share `distance` of the weights)/N.

    A negative value means that there are none. With a `margin`, all the teacher's fields lie that deep inside their
    allowed sets; the solutions need none. This is not the entropy around a typical solution of random labels.
    A list of distances gives a `Curve`, whose `overlaps` are q, between two of those solutions.

    >>> import binperc as bp
    >>> bp.franz_parisi("sign", alpha=0.7, distance=[0.002, 0.03]).values.round(4).tolist()
    [-0.0104, 0.0395]
    """
    checked_alphabet(alphabet).require_binary("the Franz–Parisi entropy")
    constraints = Constraints.checked(activation, planted=True)
    alpha, margin = checked_alpha(alpha), checks.real("margin", margin, low=0)
    if (checks.points("distance", distance, low=0, high=0.5) < _CLOSEST).any():
        raise InputError(f"distance is the share of weights that differ, and must be from {_CLOSEST:g} to 0.5")
    if _share_that_deep(constraints, margin) < _RAREST:
        raise OutOfRangeError(f"under {constraints.activation} next to no field lies {margin:g} deep: lower the margin")
    estimate_at = functools.partial(_estimate, constraints, alpha, margin)
    return one_or_many("distance", distance, estimate_at, low=0, high=0.5)


def _share_that_deep(constraints: Constraints, margin: float) -> float:
    deep = [(weight, allowed.shrunk(margin)) for weight, allowed in constraints.sets]
    return sum(weight * math.exp(log_probability(allowed)) for weight, allowed in deep if allowed.border_count)


def _estimate(constraints: Constraints, alpha: float, margin: float, distance: float) -> Estimate:
    terms_at = functools.partial(_terms, constraints, margin, 1 - 2 * distance)
    failure = (
        f"at alpha = {alpha:g} the solutions at distance {distance:g} have no saddle point, and are gone: lower alpha"
    )
    found = extremes(terms_at, alpha, largest=_LARGEST_CONJUGATE).best(lambda terms: -terms.entropy(alpha), failure)
    fine = terms_at(found.conjugate, FINE)
    stability = alpha * fine.stability_per_alpha
    return estimated(
        f"Franz–Parisi entropy for α = {alpha:g} and margin {margin:g}",
        constraints.ensemble,
        (Standing.REPLICA_PREDICTION, "replica symmetric, around planted weights; a negative value means no solutions"),
        value=fine.entropy(alpha),
        error=absolute_error("Franz–Parisi entropy", found.entropy(alpha), fine.entropy(alpha), found.residual + 1e-12),
        overlaps=(fine.overlap,),
        conjugates=(fine.conjugate,),
        teacher_overlap=1 - 2 * distance,
        stability=stability,
        notes=unstable_note(stability),
    )


def _terms(constraints: Constraints, margin: float, p: float, conjugate: float, rule: Rule) -> EntropyTerms:
    entropic = _entropic_at_overlap(p, conjugate, rule)
    sigma = math.sqrt(entropic.overlaps.distance)
    q = max(float(entropic.overlaps.values[0]), p * p + _LEAST_VARIANCE)
    reach, sums = rule.reach * math.sqrt(q) + margin, np.zeros(3)
    for weight, allowed in constraints.sets:
        if not (deep := allowed.shrunk(margin)).border_count:
            continue
        features = [(allowed.turns_of_depth(reach), sigma / 2)]
        if p:  # the teacher's field is near p·x/q
            features.append((deep.turns_of_depth(reach) * q / p, teacher_scale(p, q)))
        grid = around_each(features, reach if p else rule.reach * math.sqrt(q), 2 * math.sqrt(q), rule)
        log, slope, curvature = kernel(allowed, grid.nodes, sigma)
        sums += weight * np.stack([log, slope**2, curvature**2]) @ teacher_weights(deep, grid, q, p, rule)[0]
    energetic, squared_slope, squared_curvature = (sums / _share_that_deep(constraints, margin)).tolist()
    return EntropyTerms(
        conjugate, q, entropic.value, energetic, squared_slope, entropic.squared_curvature * squared_curvature
    )


def _entropic_at_overlap(p: float, conjugate: float, rule: Rule) -> Entropic:
    """With the p̂ for which E tanh(p̂ + √q̂ Z) = p. It is atanh(p) at q̂ = 0, and grows with √q̂."""
    at = functools.partial(rs_entropic_term, BINARY, conjugate, rule)
    if p == 0:
        return at(0.0)
    least, most = math.atanh(p) / 2, 1.01 * math.atanh(p) * (1 + 2 * math.sqrt(conjugate))
    failure = ConvergenceError(f"no field holds the solutions at the distance {(1 - p) / 2:g}: move it a little")
    return at(find_root(lambda x: at(x).overlaps.teacher - p, least, most, tolerance=1e-14, failure=failure).place)
