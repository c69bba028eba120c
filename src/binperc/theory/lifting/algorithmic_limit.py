"""Where efficient algorithms are conjectured to stop: the limit of the parametric levels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import Estimate, Standing, estimated
from binperc.support.progress import Progress, no_progress
from binperc.theory.lifting import starts
from binperc.theory.lifting.extrapolation import after_doublings
from binperc.theory.lifting.parametric import Climb
from binperc.theory.numerics.quadrature import STANDARD
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.minimum import LocalMinimum, minima_from
from binperc.theory.replica.saddle import refined

_FIRST_STEPS = 5  # the levels are climbed one by one up to this many steps, which are then doubled twice
_STAGES = _FIRST_STEPS + 2
_LEAST_GAIN = 1e-6  # of α; with less a new step merged
_UNSEEN_SCALE = 1e-4  # of α: about what the faintest scale holds that a start was seen to miss
_WORST_ERROR = 3e-3  # of the limit
# The range in which the limit was checked.
_NARROWEST = 0.2  # the widest allowed interval
_LEAST_LIKELY, _MOST_LIKELY = 1e-3, 1 - 5e-5  # that random weights satisfy a row

_remembered: dict[Constraints, Estimate] = {}  # a table, its picture and a study all ask for the same limit


def algorithmic_limit(
    activation: Activation | str,
    *,
    labels: str | None = None,
    progress: Progress | None = None,
    alphabet: ArrayLike | None = None,
) -> Estimate:
    """The α up to which stable algorithms are conjectured to find solutions: `lifted_gap` as the level tends to ∞.

    It climbs to level 22 or more, which takes some seconds, and fits the tail. `error` covers the choice of
    that fit. `progress` gets (stages done, stages).

    >>> import binperc as bp
    >>> round(bp.algorithmic_limit("sign").value, 4)
    0.7624
    """
    checked_alphabet(alphabet).require_binary("the algorithmic limit")
    constraints = Constraints.checked(activation, labels=labels)
    _require_in_range(constraints)
    if constraints not in _remembered:
        try:
            _remembered[constraints] = _extrapolated(constraints, progress or no_progress)
        except (ConvergenceError, OutOfRangeError) as error:
            raise ConvergenceError(
                f"the algorithmic limit of {constraints.activation} is out of reach: "
                "use fewer or wider intervals, or bound it from above with overlap_gap at a given number of clones"
            ) from error
    return _remembered[constraints]


def _require_in_range(constraints: Constraints) -> None:
    for _, allowed in constraints.sets:
        if allowed.widest_interval < _NARROWEST * (1 - 1e-9):
            raise OutOfRangeError(
                f"the algorithmic limit needs an allowed interval at least {_NARROWEST:g} wide: "
                f"widen those of {constraints.activation} "
                f"(for the square wave, to delta = {_NARROWEST:g}; for symmetric, to kappa = {_NARROWEST / 2:g})"
            )
    if not math.log(_LEAST_LIKELY) <= constraints.log_probability <= math.log(_MOST_LIKELY):
        raise OutOfRangeError(
            f"the algorithmic limit needs rows that random weights satisfy with a probability from {_LEAST_LIKELY:g} "
            f"to {_MOST_LIKELY:g}: move the edges of {constraints.activation} towards 0"
        )


def _extrapolated(constraints: Constraints, progress: Progress) -> Estimate:
    """Splitting every step refines all scales at once, so the gains follow the law far better than single levels do."""
    climb = Climb(constraints, thorough=False)
    for minimum in climb:
        progress(_free_steps(minimum), _STAGES)
        if _free_steps(minimum) >= _FIRST_STEPS:
            break
    gains = []
    for stage in _STAGES - 1, _STAGES:
        coarse = _with_any_outer_scale(climb, minimum, is_last_chance=stage == _STAGES)
        minimum = _doubled(climb, coarse)
        gains.append(coarse.alpha - minimum.alpha)
        progress(stage, _STAGES)
    if min(gains) <= 0:
        raise ConvergenceError("splitting the steps gained nothing")
    top = refined(climb.problem, minimum.saddle, STANDARD)
    limit = after_doublings(top.alpha, (gains[0], gains[1]), 2 * _free_steps(coarse))
    held_back = 3 * minimum.descent.position.restraint
    unseen = _UNSEEN_SCALE if climb.may_taper(top) else 0.0
    error = limit.error + abs(top.alpha - minimum.alpha) + (top.residual + held_back + unseen) * limit.value
    if error > _WORST_ERROR * limit.value:
        raise ConvergenceError("the levels don't settle to three digits")
    return estimated(
        "algorithmic limit",
        constraints.ensemble,
        (Standing.CONJECTURE, "the limit of the lifted gaps; that stable algorithms reach it, and no further, is open"),
        value=limit.value,
        error=error,
        notes=(f"extrapolated from levels up to {top.level}, which gives {top.alpha:.6g}",),
    )


def _doubled(climb: Climb, coarse: LocalMinimum) -> LocalMinimum:
    tries = (starts.with_all_steps_split(coarse.saddle, boldness) for boldness in (1.0, 0.5, 0.2))
    found, failures = minima_from(climb.problem, tries, enough=1)
    if not found:
        raise ConvergenceError(failures[0])
    return found[0]


def _free_steps(minimum: LocalMinimum) -> int:
    return int(np.count_nonzero(~starts.freezes(minimum.saddle)))


def _with_any_outer_scale(climb: Climb, minimum: LocalMinimum, *, is_last_chance: bool) -> LocalMinimum:
    """Splitting refines the scales that are there. An outer one may have had no step yet."""
    saddle = minimum.saddle
    if not climb.may_taper(saddle) or saddle.exponents[-1] < saddle.exponents[-2]:
        return minimum
    tries = [starts.with_a_taper(saddle), *([starts.with_an_outer_scale(saddle)] if is_last_chance else [])]
    found, _ = minima_from(climb.problem, tries)  # where there is nothing to gain, the new step merges
    return found[0] if found and found[0].alpha < minimum.alpha * (1 - _LEAST_GAIN) else minimum
