"""What to tell a user whose search failed, or whose patterns seem to have the wrong scale."""

import math
import warnings
from dataclasses import replace

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.alphabet import Alphabet
from binperc.model.instance import Instance, alphabet_of, is_noisy
from binperc.model.kernel import kernel
from binperc.operators.properties import MatrixProperties
from binperc.solvers.run import Run, Solver

_FEW_ROWS, _FEW_ROWS_SHARE = 3, 0.005  # violated after a full budget; longer searches seldom mend more than these
_SMALL_ENTRIES, _LARGE_ENTRIES = 0.5, 2.0  # their root mean square, which the theory takes as 1
_NORMS_TRIED = np.array([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])  # shares of their range
_FEWEST_ENTRIES = 16  # fewer may all be small by chance
_OUT_OF_REACH = 3.0  # typical fields from 0 to an edge; hardly a row then feels it
_OUT_OF_REACH_IF_DIVIDED, _NEARLY_UNIT_LENGTH = 1.5, 0.1  # rows of length 1 are a sign of the mistake by themselves

FEWEST_ERRORS = 'ask for the fewest violated rows with objective="errors"'


def log_expected_solutions(instance: Instance, properties: MatrixProperties) -> float:
    """N log|W| + Σ log P(random weights satisfy the row), as if the rows were independent and the fields Gaussian.

    If the norm is free, it is the largest over several norms.
    """
    alphabet = alphabet_of(instance)
    squares, kinds = alphabet.levels**2, [alphabet]
    if alphabet.norm is None and alphabet.prior is None and np.ptp(squares):
        kinds += [replace(alphabet, norm=norm) for norm in (squares.min() + _NORMS_TRIED * np.ptp(squares)).tolist()]
    return max(_log_expected(instance, properties, each) for each in kinds)


def _log_expected(instance: Instance, properties: MatrixProperties, weights: Alphabet) -> float:
    total, root_norm = instance.n * weights.log_size, math.sqrt(weights.mean_square)
    for label in 1, -1:
        if count := np.count_nonzero(rows := instance.labels == label):
            mean = np.zeros(1) if instance.offsets is None else -instance.offsets[rows]
            size = root_norm * (properties.scale if properties.is_homogeneous else properties.row_sizes[rows])
            with np.errstate(all="ignore"):  # at an extreme scale a probability may vanish
                logs = kernel(allowed_set(instance.activation, label), *np.broadcast_arrays(mean, size)).log
            total += count * float(np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf).mean())
    return total


def is_far_off(run: Run, solver: Solver, violations: int) -> bool:
    """Whether a longer search is unlikely to mend what this one left violated."""
    return run.budget >= solver.usual_budget() and violations > _FEW_ROWS + _FEW_ROWS_SHARE * run.instance.p


def after_a_failure(run: Run, solver: Solver, violations: int) -> str:
    """For a search for a solution that used its budget up. Empty if more of the same may well succeed."""
    instance = run.instance
    if is_noisy(instance):
        return 'the labels are noisy, so even the teacher violates rows: use objective="teacher" and the default solver'
    is_overloaded = log_expected_solutions(instance, run.operator.properties) < 0
    if is_overloaded and instance.teacher is None:
        by = "" if solver.is_default else " and the default solver"
        return (
            f"so many rows leave no solution, unless a teacher labelled them: {FEWEST_ERRORS}{by}, "
            f'or learn from noisy labels with objective="teacher"{_about_the_scale(run)}'
        )
    if not solver.is_default:
        return "this solver found none: try the default solver, which reaches furthest, or lower alpha"
    if not is_far_off(run, solver, violations):
        return ""
    if is_overloaded:
        return "the teacher was not found, and more iterations seldom help: raise alpha well past recovery_threshold"
    return f"more iterations seldom mend so many rows: lower alpha, or {FEWEST_ERRORS}{_about_the_scale(run)}"


def _about_the_scale(run: Run) -> str:
    scale = run.operator.properties.scale
    if math.isinf(_nearest_edge(run.instance)) or _SMALL_ENTRIES <= scale <= _LARGE_ENTRIES:
        return ""
    return f". Check the scale too: the patterns' entries are of size {scale:.2g}, where 1 is usual"


def _nearest_edge(instance: Instance) -> float:
    """The nearest to 0 that is not at 0. Without one, the scale of the patterns plays no part."""
    places = np.abs(np.concatenate([allowed_set(instance.activation, y).borders.place for y in (1, -1)]))
    return float(places[places > 0].min(initial=math.inf))


def warn_of_the_scale(instance: Instance, properties: MatrixProperties, stacklevel: int) -> None:
    """Patterns that were divided by √N already pose quite another problem, and often a trivial one."""
    scale = properties.scale
    if scale >= _SMALL_ENTRIES or instance.p * instance.n < _FEWEST_ENTRIES:
        return
    own = scale * math.sqrt(alphabet_of(instance).mean_square)
    field = own if instance.offsets is None else math.hypot(own, float(np.abs(instance.offsets).mean()))
    seem_divided = abs(scale * math.sqrt(instance.n) - 1) < _NEARLY_UNIT_LENGTH
    edge = _nearest_edge(instance)
    if (_OUT_OF_REACH_IF_DIVIDED if seem_divided else _OUT_OF_REACH) * field < edge < math.inf:
        remedy = "these seem to be divided already, so multiply them by √N" if seem_divided else "rescale them"
        warnings.warn(
            f"the patterns' scale gives fields of about {own:.2g}, but {instance.activation} has an edge no nearer "
            f"than {edge:g}. binperc divides w·x by √N, and expects entries of size 1: {remedy}",
            stacklevel=stacklevel,
        )
