"""The ground state ξ(α): the least norm of the violations, over √N, above the capacity (Stojnic 2023, eq. 24).

With c = c₂, q̂ = c²q₂, ε = 1 − p₂ and t = 2γ_sq/c, level 2 is

    c·ψ = q̂ε/2 + c²t/2 − E log Σ± e^{±y} Φ(s ± y/s) − α E softened(ε, t),    y ~ N(0, q̂),  s² = c² − q̂

Given t and ε, stationarity gives c and q̂ outright. So ε is one root, and ξ one maximum over t.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support import checks
from binperc.theory.lifting.half_line import averaged, field_grid, margin_of
from binperc.theory.lifting.levels import checked_level, level_name
from binperc.theory.numerics.minima import lowest_dip
from binperc.theory.numerics.quadrature import FINE, STANDARD, Rule, gaussian_masses
from binperc.theory.numerics.roots import find_root
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.mean_distance import mean_squared_distance
from binperc.theory.storage.capacity import terms_at_capacity

_LARGEST_LOAD = 1e4  # α·M; beyond it levels 1 and 2 differ by less than rounding
_MERGED = -16.0  # log ε; at a small c the overlap goes to 1, which is level 1
_LOG_DISTANCES = np.arange(-2, _MERGED, -2).tolist()
_LOG_SOFTNESSES = np.arange(-36, 12.1, 1.5)  # from just above the capacity to the largest load
_JUST_ABOVE, _FAINTEST = 1e-6, 1e-9  # ξ grows as (α/capacity − 1)^(3/2), and less than this is lost in rounding


class _Dual(NamedTuple):
    value: float  # ψ
    distance: float  # ε
    conjugate: float  # q₂
    exponent: float  # c₂
    softness: float
    stationary_distance: float  # the ε that this point asks for
    residual: float = 0.0


def ground_state(
    activation: Activation | str,
    *,
    alpha: float,
    level: int = 2,
    partial: bool = False,
    alphabet: ArrayLike | None = None,
) -> Estimate:
    """ξ = min over weights of ‖max(κ − h, 0)‖₂/√N, at lifting level 1 or 2. It is 0 below that level's capacity.

    `partial` is level 2 with p₂ = q₂ = 0. On the result, `overlaps` is (p₂,), `conjugates` (q₂,), `exponents`
    (c₂,) and `dual_norm` γ_sq.

    >>> import binperc as bp
    >>> round(bp.ground_state("sign", alpha=2).value, 4)
    0.2608
    """
    checked_alphabet(alphabet).require_binary("lifting")
    constraints = Constraints.checked(activation)
    kappa = margin_of(constraints, "ground_state")
    alpha = checks.real("alpha", alpha, low=0)
    level, partial = checked_level(level, partial, 2, "higher levels of ξ are not implemented")
    loads = [alpha * mean_squared_distance(constraints, rule) for rule in (STANDARD, FINE)]
    standard, value = (max(math.sqrt(load) - math.sqrt(2 / math.pi), 0.0) for load in loads)
    if level == 2 and loads[1] > _LARGEST_LOAD:
        raise OutOfRangeError(f"level 2 of ξ needs alpha at most {_LARGEST_LOAD * alpha / loads[1]:.4g} here")
    dual, unresolved = None, 1e-12 * (1 + value)
    if level == 2 and alpha > (onset := 0.0 if partial else terms_at_capacity(constraints).alpha):
        found = _second_level(kappa, alpha, partial)
        if found is not None and found.value > value:
            dual = _dual(kappa, alpha, found.softness, found.distance, FINE, partial)
            standard, value, unresolved = found.value, dual.value, unresolved + found.residual
        elif not partial and alpha > onset * (1 + _JUST_ABOVE):
            raise ConvergenceError("level 2 of ξ has no stationary point here: use level 1, or partial=True")
    if level == 2 and value < _FAINTEST:
        unresolved = _FAINTEST
    if level == 1 or partial:
        standing = Standing.PROVED_BOUND, "a lower bound, by Gordon's comparison inequality"
    else:
        standing = Standing.REPLICA_PREDICTION, "a stationary point of the lifted dual; higher levels might raise it"
    return estimated(
        f"ground state at α = {alpha:g}, {level_name(level, partial)}",
        constraints.ensemble,
        standing,
        value=value,
        error=abs(value - standard) + unresolved,
        overlaps=(1 - dual.distance,) if dual else (),
        conjugates=(dual.conjugate,) if dual else (),
        exponents=(dual.exponent,) if dual else (),
        dual_norm=dual.softness * dual.exponent / 2 if dual else math.sqrt(loads[1]) / 2 if value else None,
        level=level,
    )


def _second_level(kappa: float, alpha: float, partial: bool) -> _Dual | None:
    """The maximum of ψ over t. None if there is none but level 1."""
    failure = ConvergenceError("level 2 of ξ did not converge here: use level 1")

    def stationary(log_softness: float) -> _Dual:
        def at(log_distance: float) -> _Dual:
            return _dual(kappa, alpha, math.exp(log_softness), math.exp(log_distance), STANDARD, partial)

        def excess(log_distance: float) -> float:
            return math.log(at(log_distance).stationary_distance) - log_distance

        if partial:
            return at(0.0)
        for low in _LOG_DISTANCES:  # the largest root
            if excess(low) >= 0:
                root = find_root(excess, low, low + 2, tolerance=1e-12, failure=failure)
                return at(root.place)._replace(residual=root.residual)
        return at(_MERGED)

    found = lowest_dip(lambda log_softness: -stationary(log_softness).value, _LOG_SOFTNESSES, failure=failure)
    if found is None or (best := stationary(found.place)).distance <= math.exp(_MERGED):
        return None
    return best._replace(residual=best.residual * abs(best.value) + found.residual)


def _dual(kappa: float, alpha: float, softness: float, distance: float, rule: Rule, partial: bool) -> _Dual:
    rows, squared_slope, by_softness = averaged(kappa, distance, softness, rule)
    c_squared, q_hat = 2 * alpha * by_softness, 0.0 if partial else alpha * squared_slope
    s = math.sqrt(c_squared - q_hat)
    grid = field_grid(0.0, q_hat, min(s, 1.0), rule)
    y, masses = grid.nodes, gaussian_masses(grid, q_hat)
    up, down = y + log_ndtr(s + y / s), -y + log_ndtr(s - y / s)
    weights = np.logaddexp(up, down)
    undecided = float(masses @ (4 * np.exp(up + down - 2 * weights)))  # 1 − E tanh²
    total = q_hat * distance / 2 + c_squared * softness / 2 - float(masses @ weights) - alpha * rows
    c = math.sqrt(c_squared)
    return _Dual(total / c, distance, q_hat / c_squared, c, softness, undecided)
