"""The storage capacity: the α up to which solutions exist."""

import functools

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import checked_method
from binperc.theory.replica.single_overlap import EntropyTerms, unstable_note
from binperc.theory.storage.norms import Saddle, storage_saddle, storage_terms

_FIRST_MOMENT = Standing.PROVED_BOUND, "an upper bound: above it the expected number of solutions vanishes"


def capacity(
    activation: Activation | str,
    *,
    method: str = "rs",
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
) -> Estimate:
    """The α at which the entropy of solutions vanishes (Benedetti et al. 2025, eq. 19 and 20).

    `method` is "rs" (replica symmetric) or "annealed" (the first moment, an upper bound). `labels` is
    "random" or "positive"; the default is positive for `Symmetric` and `UFunction`.

    The weights are ±1, or else from `alphabet`. `norm` fixes the mean of w²; without it, the result's `norm` is that
    of the last solutions. Where the result is not `stable`, the RS value is only an upper bound.

    >>> import binperc as bp
    >>> round(bp.capacity("sign").value, 6)
    0.833079
    >>> ternary = bp.capacity("sign", alphabet=[-1, 0, 1])
    >>> round(ternary.value, 6), round(ternary.norm, 3)
    (1.174482, 0.631)
    """
    constraints = Constraints.checked(activation, labels=labels, alphabet=alphabet, norm=norm)
    return capacity_of(constraints, checked_method(method, constraints))


def capacity_of(constraints: Constraints, method: str = "rs") -> Estimate:
    at_its_norm, found, _, shortfall = saddle_at_capacity(constraints, method)
    fine = storage_terms(at_its_norm, method, found.conjugate, FINE)
    residual = found.residual + shortfall / found.alpha
    estimate = functools.partial(
        estimated,
        value=fine.alpha,
        error=refinement_error("capacity", found.alpha, fine.alpha, rounding=at_its_norm.rounding, residual=residual),
        overlaps=(fine.overlap,),
        conjugates=(fine.conjugate,),
        norm=at_its_norm.norm,
    )
    if method == "annealed":
        return estimate("annealed capacity", constraints.ensemble, _FIRST_MOMENT)
    stability = fine.alpha * fine.stability_per_alpha
    return estimate(
        "RS capacity" if stability <= 1 else "RS upper estimate of the capacity",
        constraints.ensemble,
        _standing(constraints, stability),
        stability=stability,
        notes=tuple(f"{note}: take it as an upper bound" for note in unstable_note(stability)),
    )


def terms_at_capacity(constraints: Constraints) -> EntropyTerms:
    return saddle_at_capacity(constraints, "rs").terms


@functools.lru_cache(maxsize=16)
def saddle_at_capacity(constraints: Constraints, method: str) -> Saddle:
    if (saddle := storage_saddle(constraints, method, None)).is_far_end:
        other = "" if constraints.weights == BINARY else ", or let the weights vary more beside their mean"
        raise ConvergenceError(f"the capacity has no saddle point with q below the norm: widen the intervals{other}")
    return saddle


def _standing(constraints: Constraints, stability: float) -> tuple[Standing, str]:
    if stability > 1:
        return Standing.REPLICA_PREDICTION, "only an upper bound: breaking replica symmetry lowers the entropy"
    if constraints.weights != BINARY:
        return Standing.REPLICA_PREDICTION, "the zero of the replica-symmetric entropy (Gutfreund and Stein 1990)"
    (_, allowed), *others = constraints.sets
    if not others:
        if allowed.half_line_margin == 0:
            return Standing.PROVED_UNDER_CONDITION, "lower bound by Ding and Sun 2019, upper by Huang 2024"
        if allowed.is_centred_window:
            return Standing.PROVED, "Aubin, Perkins and Zdeborová 2019; Abbe, Li and Sly 2021"
    return Standing.REPLICA_PREDICTION, "the zero of the replica-symmetric entropy (Krauth and Mézard 1989)"
