"""Which iteration suits a matrix: int8 if it looks like independent entries of one size, else float with remedies."""

import warnings
from typing import Literal

from binperc.errors import TooLargeError
from binperc.operators.passes import WeightSizes
from binperc.solvers.message_passing.iteration import Iteration, RowRule
from binperc.solvers.run import Run

Precision = Literal["auto", "int8", "float"]
PRECISIONS: tuple[Precision, ...] = ("auto", "int8", "float")

_DAMPING, _FIELD_DAMPING = 0.7, 0.85
# Top singular values as the operator measures them, in units of a Gaussian matrix's.
_SAFE_FOR_INT8 = 1.15  # above it, a direction has to be split off
_LEAST_IF_INDEPENDENT, _MOST_IF_INDEPENDENT = 0.85, 1.05  # outside these the entries are correlated
_FINEST_FOR_INT8 = 30  # the mean w² over d²; sixteen even levels have 21, and beyond, rounding hides a step of d


def needs_remedies(run: Run, precision: str) -> bool:
    """Whether the matrix is so awkward that the first choice is damped, with its strong directions split off."""
    operator = run.operator
    return precision == "auto" and not (
        operator.properties.is_homogeneous and operator.top_singular_value < _SAFE_FOR_INT8
    )


def needs_float(run: Run, precision: str) -> bool:
    is_too_fine = run.alphabet.mean_square > _FINEST_FOR_INT8 * run.alphabet.spacing**2
    return precision == "float" or (precision == "auto" and is_too_fine) or needs_remedies(run, precision)


def first_choice(run: Run, precision: str, rule: RowRule) -> Iteration:
    if needs_remedies(run, precision):
        return _in_float(run, rule, split=True, damping=_DAMPING)
    if needs_float(run, precision):
        return _in_float(run, rule, split=False)
    return Iteration(run.instance, run.operator.int8_passes(rule.vectors, _sizes(run)), rule)


def fallback(run: Run, precision: str, rule: RowRule) -> Iteration | None:
    """Another iteration, for when the first choice fails. Independent entries gain nothing from one."""
    if needs_remedies(run, precision):  # to damp the fields does better where there are many rows for each weight
        return _in_float(run, rule, split=True, field_damping=_FIELD_DAMPING)
    if precision != "auto" or _LEAST_IF_INDEPENDENT < run.operator.top_singular_value < _MOST_IF_INDEPENDENT:
        return None
    try:
        return _in_float(run, rule, split=True, damping=_DAMPING)
    except TooLargeError as error:
        warnings.warn(f"the search goes on in int8, without a second try in float: {error}", stacklevel=2)
        return None


def heavily_damped(run: Run, rule: RowRule) -> Iteration:
    """Slow, and with nothing split off. On real data of a few dozen columns it often estimates best."""
    return _in_float(run, rule, split=False, damping=_DAMPING, field_damping=_FIELD_DAMPING)


def _in_float(run: Run, rule: RowRule, *, split: bool, damping: float = 0.0, field_damping: float = 0.0) -> Iteration:
    passes = run.operator.float_passes(rule.vectors, _sizes(run), split=split)
    return Iteration(run.instance, passes, rule, damping, field_damping)


def _sizes(run: Run) -> WeightSizes:
    return WeightSizes(run.alphabet.mean_square, run.alphabet.spacing**2 / 4)
