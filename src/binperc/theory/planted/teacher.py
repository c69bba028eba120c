"""The teacher threshold: the α above which the teacher is the only solution of a planted problem."""

import functools
import math

from binperc.errors import UnsupportedError
from binperc.model.activations import Activation
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.quadrature import FINE, Rule
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import METHOD_NAMES, checked_method
from binperc.theory.replica.single_overlap import EntropyTerms, Extremes, extremes, pair_energy, pair_entropy, rs_terms

_LARGEST_CONJUGATE = {"rs": 20.0, "annealed": 6.0}  # 1 − p is about 1e-5 there


def teacher_threshold(
    activation: Activation | str, *, method: str = "rs", noise: float = 0.0, field_noise: float = 0.0
) -> Estimate:
    """The α at which the entropy of the other solutions vanishes (Benedetti et al. 2025, eq. 27 and 113).

    `method` is "rs" (replica symmetric) or "annealed" (the first moment, an upper bound). `noise` is the
    probability that a label is flipped; above the threshold the teacher then outweighs all other weights together.

    >>> import binperc as bp
    >>> round(bp.teacher_threshold("sign").value, 4), round(bp.teacher_threshold("sign", noise=0.05).value, 4)
    (1.2447, 1.835)
    """
    constraints = Constraints.checked(activation, planted=True, noise=noise, field_noise=field_noise)
    method = checked_method(method, constraints)
    require_exact_recovery(constraints, "teacher threshold")
    found = terms_at_teacher_threshold(constraints, method)
    fine = planted_terms(constraints, method, found.conjugate, FINE)
    is_rs = method == "rs"
    return estimated(
        f"{METHOD_NAMES[method]} teacher threshold",
        constraints.ensemble,
        planted_standing(method),
        value=fine.alpha,
        error=refinement_error(
            "teacher threshold", found.alpha, fine.alpha, rounding=constraints.rounding, residual=found.residual
        ),
        overlaps=(fine.overlap,) if is_rs else (),
        conjugates=(fine.conjugate,) if is_rs else (),
        teacher_overlap=fine.overlap,
        teacher_conjugate=fine.conjugate,
        stability=fine.alpha * fine.stability_per_alpha if is_rs else None,
        notes=("the activation is even, so minus the teacher is a solution too",) if constraints.even else (),
    )


def require_exact_recovery(constraints: Constraints, what: str) -> None:
    if constraints.channel.blur:
        raise UnsupportedError(
            f"there is no {what} under field noise, which leaves some weights in doubt at every α: "
            "leave field_noise out, or use generalization_error"
        )


def planted_standing(method: str) -> tuple[Standing, str]:
    if method == "annealed":
        return Standing.PROVED_BOUND, "an upper bound, from the expected number of other solutions"
    reason = "the RS entropy is exact here (Barbier et al. 2019); its global maximum is found numerically"
    return Standing.PROVED_UNDER_CONDITION, reason


def terms_at_teacher_threshold(constraints: Constraints, method: str) -> EntropyTerms:
    """The teacher itself always has zero entropy, so the threshold is a maximum over p < 1."""
    failure = "the teacher threshold has no saddle point with p < 1: widen the intervals"
    return planted_extremes(constraints, method, None).best(lambda terms: terms.alpha, failure)


def planted_extremes(constraints: Constraints, method: str, alpha: float | None) -> Extremes:
    return extremes(functools.partial(planted_terms, constraints, method), alpha, largest=_LARGEST_CONJUGATE[method])


def planted_terms(constraints: Constraints, method: str, conjugate: float, rule: Rule) -> EntropyTerms:
    if method == "rs":
        return rs_terms(constraints, conjugate, rule)
    # Eq. 114 and 115. The teacher and a student are a pair, with either label.
    agreement = agreement_slope = 0.0
    for weight, allowed in constraints.sets:
        one_label = constraints.without_teacher(((1.0, allowed),))
        log_both, slope = pair_energy(one_label, conjugate, rule)
        agreement += weight * math.exp(log_both)
        agreement_slope += weight * math.exp(log_both) * slope
    return EntropyTerms(
        conjugate, math.tanh(conjugate), pair_entropy(conjugate), math.log(agreement), agreement_slope / agreement
    )
