"""The least share of rows that any weights violate, above the capacity (Krauth and Mézard 1989).

A violated row has the weight exp(−β), which is the channel's floor. With φ the RS free entropy, weights with a
share e of errors have the entropy φ + αβe at most. So none exist below e = max over β of −φ/αβ.
"""

import functools
import math
from typing import Any, overload

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.model.channel import Channel
from binperc.results.curve import Curve
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.theory.numerics.error import absolute_error
from binperc.theory.numerics.minima import find_minimum
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.one_or_many import one_or_many
from binperc.theory.replica.single_overlap import EntropyTerms, extremes, rs_terms, unstable_note
from binperc.theory.storage.capacity import capacity_of

_LARGEST_ALPHA = 1e6  # β is then about 0.003, and φ has ten digits left
_BETAS = (1e-4, 300.0)
_LARGEST_CONJUGATE = 1e6
_JUST_ABOVE = 1e-8  # of the capacity. The share of errors is less than this there, and β is out of range.


@overload
def minimum_errors(
    activation: Activation | str, *, alpha: float, labels: str | None = None, alphabet: ArrayLike | None = None
) -> Estimate: ...
@overload
def minimum_errors(
    activation: Activation | str, *, alpha: ArrayLike, labels: str | None = None, alphabet: ArrayLike | None = None
) -> Any: ...
def minimum_errors(
    activation: Activation | str, *, alpha: ArrayLike, labels: str | None = None, alphabet: ArrayLike | None = None
) -> Estimate | Curve:
    """The least share of the rows that weights ±1 must violate. It is 0 up to the capacity.

    A list of α gives a `Curve`, whose `overlaps` are q. On an `Estimate`, `stability` is the de Almeida–Thouless
    product, and `exponents` holds the inverse temperature β at which the entropy vanishes.

    >>> import binperc as bp
    >>> round(bp.minimum_errors("sign", alpha=1.5).value, 3)
    0.096
    """
    checked_alphabet(alphabet).require_binary("the least share of errors")
    constraints = Constraints.checked(activation, labels=labels)
    onset = capacity_of(constraints).value
    return one_or_many("alpha", alpha, functools.partial(_estimate, constraints, onset), low=0, high=_LARGEST_ALPHA)


def _estimate(constraints: Constraints, onset: float, alpha: float) -> Estimate:
    standing = Standing.REPLICA_PREDICTION, "the zero of the replica-symmetric entropy (Krauth and Mézard 1989)"
    estimate = functools.partial(estimated, "least share of errors", constraints.ensemble, standing)
    if alpha <= onset * (1 + _JUST_ABOVE):
        return estimate(value=0.0, error=_JUST_ABOVE if alpha > onset else 0.0)
    failure = f"the least share of errors has no saddle point at alpha = {alpha:g}: move alpha, or widen the intervals"

    def with_floor(beta: float) -> Constraints:
        return constraints._replace(channel=Channel(floor=math.exp(-beta)))

    def saddle(beta: float) -> EntropyTerms:
        found = extremes(functools.partial(rs_terms, with_floor(beta)), alpha, largest=_LARGEST_CONJUGATE)
        return found.best(lambda terms: -terms.entropy(alpha), failure)

    def minus_errors(log_beta: float) -> float:
        return saddle(beta := math.exp(log_beta)).entropy(alpha) / (alpha * beta)

    guess = math.log(4 * math.sqrt(onset / alpha))  # as for a random energy model, β ∝ 1/√α
    limits = math.log(_BETAS[0]), math.log(_BETAS[1])
    best = find_minimum(minus_errors, guess - 1, guess + 1, limits=limits, failure=ConvergenceError(failure))
    beta = math.exp(best.place)
    found = saddle(beta)
    fine = rs_terms(with_floor(beta), found.conjugate, FINE)
    value, stability = -fine.entropy(alpha) / (alpha * beta), alpha * fine.stability_per_alpha
    unresolved = best.residual + (found.residual + 1e-14) * abs(fine.energetic) / beta + 1e-15 / beta
    return estimate(
        value=value,
        error=absolute_error("least share of errors", -best.value, value, unresolved),
        overlaps=(fine.overlap,),
        conjugates=(fine.conjugate,),
        exponents=(beta,),
        stability=stability,
        notes=unstable_note(stability),
    )
