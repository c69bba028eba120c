"""Capacities from fully lifted random duality (Stojnic 2023)."""

import dataclasses
import functools
import math
from typing import Any

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support import checks
from binperc.theory.lifting import spherical
from binperc.theory.lifting.collapse import lowest_alpha
from binperc.theory.lifting.half_line import margin_of
from binperc.theory.lifting.levels import checked_level, level_name
from binperc.theory.lifting.partial import partial_capacity
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.quadrature import FINE, STANDARD
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.mean_distance import first_level_capacity, mean_squared_distance
from binperc.theory.storage.capacity import capacity_of

_HIGHEST = {"binary": 10, "spherical": 4}
_SPHERICAL_MARGINS = (-3.0, -0.1)
_GORDON = Standing.PROVED_BOUND, "an upper bound, by Gordon's comparison inequality"


def lifted_capacity(
    activation: Activation | str,
    *,
    level: int = 2,
    partial: bool = False,
    weights: str = "binary",
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
) -> Estimate:
    """The α at which the dual ψ of a lifting level turns positive. Each level is at most the one before.

    For "binary" weights level 2 is the RS capacity. For a higher one, a search confirms that no exponent m < 1
    does better, and level 2's value comes back `collapsed`. `partial` (level 2 with p₂ = q₂ = 0) and
    `weights="spherical"` are for the sign activation, with any margin.

    >>> import binperc as bp
    >>> [round(bp.lifted_capacity("sign", level=level).value, 4) for level in (1, 2)]
    [1.2732, 0.8331]
    """
    checked_alphabet(alphabet).require_binary("lifting")
    constraints = Constraints.checked(activation, labels=labels)
    weights = checks.choice("weights", weights, _HIGHEST)
    level, partial = checked_level(level, partial, _HIGHEST[weights], f"that is the limit for {weights} weights")
    found = (_binary if weights == "binary" else _spherical)(constraints, level, partial)
    name = f"{'spherical ' if weights == 'spherical' else ''}capacity at {level_name(level, partial)}"
    return dataclasses.replace(found, quantity=name, level=level, collapsed=bool(found.collapsed))


def _estimate(
    constraints: Constraints,
    standard: float,
    fine: float,
    standing: tuple[Standing, str],
    residual: float = 0.0,
    **details: Any,
) -> Estimate:
    error = refinement_error("lifted capacity", standard, fine, rounding=constraints.rounding, residual=residual)
    return estimated("capacity", constraints.ensemble, standing, value=fine, error=error, **details)


def _binary(constraints: Constraints, level: int, partial: bool) -> Estimate:
    estimate = functools.partial(_estimate, constraints)
    if level == 1 or partial:
        first = estimate(first_level_capacity(constraints, STANDARD), first_level_capacity(constraints, FINE), _GORDON)
        if level == 1:
            return first
        kappa, annealed = margin_of(constraints, "partial=True"), constraints.annealed_capacity
        options = [
            dataclasses.replace(first, exponents=(0.0,), collapsed=True),
            estimate(annealed, annealed, _GORDON, exponents=(math.inf,)),
        ]
        if finite := partial_capacity(kappa):
            options.append(
                estimate(finite.alpha, finite.alpha, _GORDON, finite.residual + 1e-12, exponents=(finite.exponent,))
            )
        return dataclasses.replace(min(options, key=float), overlaps=(0.0,), conjugates=(0.0,))

    second = dataclasses.replace(capacity_of(constraints), exponents=(1.0,))
    if level == 2:
        return second
    lowest = min(lowest_alpha(constraints, number) for number in {3, level})
    if lowest < second.value * (1 - 1e-9) or not second.stable:
        raise ConvergenceError(
            f"level {level} does not collapse for {constraints.activation}: replica symmetry breaks, and that "
            "minimum is not computed; level 2 is an upper estimate"
        )
    note = f"no exponents m < 1 were found to improve on level 2: the best gave {lowest:.6f}"
    return dataclasses.replace(second, collapsed=True, notes=(*second.notes, note))


def _spherical(constraints: Constraints, level: int, partial: bool) -> Estimate:
    kappa = margin_of(constraints, "weights='spherical'")
    gardner = [1 / mean_squared_distance(constraints, rule) for rule in (STANDARD, FINE)]
    if kappa >= 0:
        standing = Standing.PROVED, "Gardner's formula, proved for κ ≥ 0 (Shcherbina and Tirozzi 2003)"
        return _estimate(constraints, gardner[0], gardner[1], standing, collapsed=level > 1)
    if level == 1 or partial:
        point, standing = spherical.partial_level(kappa) if partial else None, _GORDON
    elif _SPHERICAL_MARGINS[0] <= kappa <= _SPHERICAL_MARGINS[1]:
        point = spherical.full_level(kappa, level)
        standing = Standing.REPLICA_PREDICTION, "a stationary point of the lifted dual; higher levels lower it"
    else:
        low, high = _SPHERICAL_MARGINS
        raise OutOfRangeError(f"the full spherical levels need κ from {low:g} to {high:g}, or κ ≥ 0: use level 1")
    if point is None or point.alpha(kappa, FINE) >= gardner[1]:
        if level > 1 and not partial:
            raise ConvergenceError("the spherical levels merged with level 1: ask for that one")
        return _estimate(constraints, gardner[0], gardner[1], _GORDON, collapsed=partial)
    return _estimate(
        constraints,
        point.alpha(kappa, STANDARD),
        point.alpha(kappa, FINE),
        standing,
        overlaps=tuple(1 - point.distances),
        exponents=tuple(point.exponents),
        residual=point.residual + 1e-12,
    )
