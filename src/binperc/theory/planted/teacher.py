"""The teacher threshold: the α above which the teacher is the only solution, or outweighs the others."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import UnsupportedError
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.quadrature import FINE, Rule
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import METHOD_NAMES, checked_method
from binperc.theory.replica.scales import ALIKE
from binperc.theory.replica.single_overlap import EntropyTerms, Extremes, extremes, pair_energy, pair_entropy, rs_terms

_LARGEST_CONJUGATE = {"rs": 20.0, "annealed": 6.0}  # 1 − p is about 1e-5 there


def teacher_threshold(
    activation: Activation | str,
    *,
    method: str = "rs",
    noise: float = 0.0,
    field_noise: float = 0.0,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> Estimate:
    """The α at which the entropy of the other solutions vanishes (Benedetti et al. 2025, eq. 27 and 113).

    `method` is "rs" (replica symmetric) or "annealed" (the first moment, an upper bound). `noise` is the
    probability that a label is flipped; above the threshold the teacher then outweighs all other weights together.

    The weights are ±1, or else from `alphabet`. The teacher's values are equally likely, unless `prior` has their
    shares in sorted order, or `norm` fixes the mean of w². With `planting="conditioned"` the labels are those of
    storage, and the patterns are drawn given that the teacher satisfies them.

    >>> import binperc as bp
    >>> round(bp.teacher_threshold("sign").value, 4), round(bp.teacher_threshold("sign", noise=0.05).value, 4)
    (1.2447, 1.835)
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior, planting)
    method = checked_method(method, constraints)
    require_exact_recovery(constraints, "teacher threshold")
    found = terms_at_teacher_threshold(constraints, method)
    fine = planted_terms(constraints, method, found.conjugate, FINE)
    is_rs = method == "rs"
    return estimated(
        f"{METHOD_NAMES[method]} teacher threshold",
        constraints.ensemble,
        planted_standing(constraints, method),
        value=fine.alpha,
        error=refinement_error(
            "teacher threshold", found.alpha, fine.alpha, rounding=constraints.rounding, residual=found.residual
        ),
        overlaps=(fine.overlap,) if is_rs else (),
        conjugates=(fine.conjugate,) if is_rs else (),
        teacher_overlap=fine.overlap,
        teacher_conjugate=fine.conjugate,
        stability=fine.alpha * fine.stability_per_alpha if is_rs else None,
        norm=constraints.norm,
        notes=_notes(constraints),
    )


def _notes(constraints: Constraints) -> tuple[str, ...]:
    notes, weights = [], constraints.ensemble.weights
    if constraints.even and np.allclose(weights.levels, -weights.levels[::-1], rtol=ALIKE, atol=0):
        notes.append("the activation is even, so minus the teacher is a solution too")
    if weights.prior is not None:
        notes.append("above it the teacher outweighs the other solutions under the prior, but needn't be the only one")
    return tuple(notes)


def require_exact_recovery(constraints: Constraints, what: str) -> None:
    if constraints.channel.blur:
        raise UnsupportedError(
            f"there is no {what} under field noise, which leaves some weights in doubt at every α: "
            "leave field_noise out, or use generalization_error"
        )


def planted_standing(constraints: Constraints, method: str) -> tuple[Standing, str]:
    if method == "annealed":
        return Standing.PROVED_BOUND, "an upper bound, from the expected number of other solutions"
    if constraints.weights != BINARY or constraints.ensemble.planting:
        return Standing.REPLICA_PREDICTION, "replica symmetric, which holds for a student that knows the prior"
    reason = "the RS entropy is exact here (Barbier et al. 2019); its global maximum is found numerically"
    return Standing.PROVED_UNDER_CONDITION, reason


def terms_at_teacher_threshold(constraints: Constraints, method: str) -> EntropyTerms:
    """The teacher itself always has zero entropy, so the threshold is a maximum over p < 1."""
    failure = "the teacher threshold has no saddle point with p < 1: widen the intervals"
    return planted_extremes(constraints, method, None).best(lambda terms: terms.alpha, failure)


def planted_extremes(constraints: Constraints, method: str, alpha: float | None) -> Extremes:
    terms_at = functools.partial(planted_terms, constraints, method)
    return extremes(terms_at, alpha, largest=_LARGEST_CONJUGATE[method], weights=constraints.weights)


def planted_terms(constraints: Constraints, method: str, conjugate: float, rule: Rule) -> EntropyTerms:
    if method == "rs":
        return rs_terms(constraints, conjugate, rule)
    # Eq. 114 and 115. The teacher and a student are a pair, with either label.
    terms = functools.partial(EntropyTerms, conjugate, math.tanh(conjugate), pair_entropy(conjugate))
    if constraints.ensemble.planting:  # the labels are given, and so is it that the teacher satisfies them
        storage = constraints.without_teacher(tuple((1 / len(constraints.sets), one) for _, one in constraints.sets))
        log_both, slope = pair_energy(storage, conjugate, rule)
        return terms(log_both - storage.log_probability, slope)
    agreement = agreement_slope = 0.0
    for weight, allowed in constraints.sets:
        one_label = constraints.without_teacher(((1.0, allowed),))
        log_both, slope = pair_energy(one_label, conjugate, rule)
        agreement += weight * math.exp(log_both)
        agreement_slope += weight * math.exp(log_both) * slope
    return terms(math.log(agreement), agreement_slope / agreement)
