"""The recovery threshold: the α above which AMP finds the teacher."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support import checks
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.minima import dips, minimum_at_dip
from binperc.theory.numerics.quadrature import FINE, ROUGH, STANDARD, Rule
from binperc.theory.planted.hermite import expansion, has_first_order, slope_noise
from binperc.theory.planted.teacher import require_exact_recovery
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.scales import prior_variance, stretched
from binperc.theory.replica.single_overlap import rs_terms

_SCAN = np.concatenate([np.arange(-24, -3, 1.0), np.arange(-3, 3.6, 0.2)])  # log q̂
_FLAT_BELOW = -13.0  # from p = 0 the curve is flat, and rounding would show folds that aren't there
_RIVALS = 0.3  # a fold that the scan puts this far below the highest, in log α, can't be the highest
_FAINTEST_SQUARED_SLOPE = 1e-303  # the threshold is about its inverse, which must not overflow
_LEAST_SIGNAL = 1e7  # slope over its rounding error, for six digits


class _Threshold(NamedTuple):
    value: float
    error: float
    conjugate: float = 0.0


def recovery_threshold(
    activation: Activation | str,
    *,
    weak: bool = False,
    noise: float = 0.0,
    field_noise: float = 0.0,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> Estimate:
    """The α above which AMP, started with no information, reaches the teacher; it may be infinite.

    State evolution has a fixed point with conjugate q̂ at α = q̂/E[g²]. The threshold is the supremum of that
    α, which is a fold (Benedetti et al. 2025, eq. 44) or else its limit 1/g₂ at p = 0.

    With `weak`, it is the α above which AMP does better than a guess: 1/g₂ if H₁ and the teacher's mean are 0,
    and else 0. The other keywords are as for `teacher_threshold`.

    >>> import binperc as bp
    >>> round(bp.recovery_threshold("sign").value, 4), round(bp.recovery_threshold("sign", noise=0.05).value, 4)
    (1.4926, 2.1985)
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior, planting)
    require_exact_recovery(constraints, "recovery threshold")
    weak, onset = checks.flag("weak", weak), _weak_threshold(constraints)
    notes: tuple[str, ...] = ()
    if onset == math.inf:
        found = _Threshold(math.inf, 0.0)
        notes = ("H1 = H2 = 0, so AMP does no better than a guess at any finite α",)
    else:
        found = _at_onset(constraints, onset) if weak else _highest_fold(constraints, onset)
    value, error, conjugate = found
    overlap = rs_terms(constraints, conjugate, FINE).overlap
    reason = "AMP's state evolution; that no efficient algorithm does better is a conjecture"
    return estimated(
        "weak recovery threshold" if weak else "recovery threshold",
        constraints.ensemble,
        (Standing.REPLICA_PREDICTION, reason),
        value=value,
        error=error,
        overlaps=(overlap,),
        conjugates=(conjugate,),
        teacher_overlap=overlap,
        teacher_conjugate=conjugate,
        norm=constraints.norm,
        notes=notes,
    )


def _weak_threshold(constraints: Constraints) -> float:
    """The α at which p = 0 stops being a stable fixed point: 0 if it never is one, or else 1/g₂."""
    strongest, sigma = 0.0, math.sqrt(prior_variance(constraints.weights))
    for _, allowed in constraints.sets:
        fields = np.linspace(-1, 1, 9) * min(allowed.period or sigma, sigma) / 2
        slopes = constraints.channel.kernel(allowed, fields, sigma).slope
        strongest = max(strongest, sigma * float(np.abs(slopes).max()))
    noise = slope_noise(constraints)
    if strongest**2 < _FAINTEST_SQUARED_SLOPE or strongest < _LEAST_SIGNAL * noise:
        size = "overflows" if noise == 0 else "is too large to compute"
        raise OutOfRangeError(
            f"the recovery threshold of {constraints.activation} {size}, and AMP can't find the teacher at "
            f"any α in practice: widen the intervals (for the square wave, delta must be at least {0.12 * sigma:.3g})"
        )
    if has_first_order(constraints):
        return 0.0
    return 1 / g2 if (g2 := expansion(constraints).g2) > 0 else math.inf


def _at_onset(constraints: Constraints, onset: float) -> _Threshold:
    rounding = 4 * slope_noise(constraints) * math.sqrt(onset) + constraints.rounding
    return _Threshold(onset, refinement_error("recovery threshold", onset, onset, rounding=rounding))


def _highest_fold(constraints: Constraints, onset: float) -> _Threshold:
    def minus_log_alpha(log_conjugate: float, rule: Rule = STANDARD) -> float:
        per_alpha = rs_terms(constraints, math.exp(log_conjugate), rule).conjugate_per_alpha
        return math.log(max(per_alpha, 1e-308)) - log_conjugate

    failure = ConvergenceError(
        f"the recovery threshold of {constraints.activation} is too close to a divergence to compute: "
        "move the parameter away from it, or give the divergent value to full precision"
    )
    scan = stretched(_SCAN[_SCAN > _FLAT_BELOW] if onset else _SCAN, constraints.weights)
    rough = np.array([minus_log_alpha(x, ROUGH) for x in scan])
    rivals = [dip for dip in dips(rough) if rough[dip] < rough.min() + _RIVALS]
    folds = [minimum_at_dip(minus_log_alpha, scan, dip, failure=failure) for dip in rivals]
    best = min(folds, key=lambda fold: fold.value, default=None)
    if rough.argmin() == len(scan) - 1:
        raise failure
    if onset and (best is None or -best.value < math.log(onset)):
        return _at_onset(constraints, onset)
    if best is None or rough.argmin() == 0:
        raise failure
    conjugate = math.exp(best.place)
    per_alpha = rs_terms(constraints, conjugate, FINE).conjugate_per_alpha
    signal = math.sqrt(per_alpha * prior_variance(constraints.weights))
    rounding = 2 * slope_noise(constraints) / signal + 1e-15 * abs(best.value) + constraints.rounding
    standard, fine = math.exp(-best.value), conjugate / per_alpha
    error = refinement_error("recovery threshold", standard, fine, rounding=rounding, residual=best.residual)
    return _Threshold(fine, error, conjugate)
