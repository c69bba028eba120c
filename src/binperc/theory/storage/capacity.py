"""The storage capacity: the α up to which solutions exist."""

import functools

from binperc.model.activations import Activation
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import checked_method
from binperc.theory.replica.single_overlap import EntropyTerms, extremes, rs_terms, unstable_note

_LARGEST_CONJUGATE = 1e4  # 1 − q is 0.008 there; the largest margin in range needs about 100


def capacity(activation: Activation | str, *, method: str = "rs", labels: str | None = None) -> Estimate:
    """The α at which the entropy of solutions vanishes (Benedetti et al. 2025, eq. 19 and 20).

    `method` is "rs" (replica symmetric) or "annealed" (the first moment, an upper bound). `labels` is
    "random" or "positive"; the default is positive for `Symmetric` and `UFunction`.

    >>> import binperc as bp
    >>> round(bp.capacity("sign").value, 6)
    0.833079
    """
    constraints = Constraints.checked(activation, labels=labels)
    if checked_method(method, constraints) == "annealed":
        value = constraints.annealed_capacity
        return estimated(
            "annealed capacity",
            constraints.ensemble,
            (Standing.PROVED_BOUND, "an upper bound: above it the expected number of solutions vanishes"),
            value=value,
            error=refinement_error("capacity", value, value, rounding=constraints.rounding),
            overlaps=(0.0,),
            conjugates=(0.0,),
        )
    return rs_capacity(constraints)


def rs_capacity(constraints: Constraints) -> Estimate:
    found = terms_at_capacity(constraints)
    fine = rs_terms(constraints, found.conjugate, FINE)
    stability = fine.alpha * fine.stability_per_alpha
    return estimated(
        "RS capacity" if stability <= 1 else "RS upper estimate of the capacity",
        constraints.ensemble,
        _standing(constraints, stability),
        value=fine.alpha,
        error=refinement_error(
            "capacity", found.alpha, fine.alpha, rounding=constraints.rounding, residual=found.residual
        ),
        overlaps=(fine.overlap,),
        conjugates=(fine.conjugate,),
        stability=stability,
        notes=unstable_note(stability),
    )


@functools.lru_cache(maxsize=8)
def terms_at_capacity(constraints: Constraints) -> EntropyTerms:
    """The storage potential is a minimum over q, although eq. 20 prints a maximum."""
    found = extremes(functools.partial(rs_terms, constraints), None, largest=_LARGEST_CONJUGATE)
    return found.best(lambda terms: -terms.alpha, "the capacity has no saddle point with q < 1: widen the intervals")


def _standing(constraints: Constraints, stability: float) -> tuple[Standing, str]:
    if stability > 1:
        return Standing.REPLICA_PREDICTION, "an upper estimate: breaking replica symmetry lowers the entropy"
    (_, allowed), *others = constraints.sets
    if not others:
        if allowed.half_line_margin == 0:
            return Standing.PROVED_UNDER_CONDITION, "lower bound by Ding and Sun 2019, upper by Huang 2024"
        if allowed.is_centred_window:
            return Standing.PROVED, "Aubin, Perkins and Zdeborová 2019; Abbe, Li and Sly 2021"
    return Standing.REPLICA_PREDICTION, "the zero of the replica-symmetric entropy (Krauth and Mézard 1989)"
