"""The entropy of the solutions at a distance d from given weights w̃ (Baldassi et al. 2015), by message passing.

The usual iteration runs with h = u + γ·w̃, where γ holds mean(m·w̃) at 1 − 2d. At its fixed point the Bethe entropy is

    N·s = Σ_i H((1 + m_i)/2) + Σ_μ [log I(ω_μ, √V_μ) + ½ V_μ g_μ²]

The first sum is at most N·H(d), as H is concave, and no term of the second is positive. So s ≤ H(d).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from binperc.model.activations import allowed_set
from binperc.model.alphabet import BINARY, binary_entropy
from binperc.model.instance import Instance, alphabet_of, operator_of, require_instance
from binperc.model.kernel import kernel
from binperc.operators.operator import Operator
from binperc.operators.properties import MatrixProperties
from binperc.results.curve import Curve
from binperc.results.estimate import Standing
from binperc.solvers.conflicts import conflicts
from binperc.solvers.geometry.distances import checked_distances, listed
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.own_labels import OwnLabels
from binperc.solvers.sites.beliefs import LARGEST_FIELD
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.progress import Progress

_DAMPING = 0.5  # the share of the last g, and of the last u, that is kept
_SETTLED = 1e-4  # the change of m in an iteration, over its spread √(1 − q); float32 allows little less
_MOST_ITERATIONS = 500
_FEWEST_UNDECIDED = 1.0  # weights, as Σ(1 − m²); with fewer, only the iteration's floor on V keeps the fields finite
_ROUNDING = 1e-9  # d·N may fall this far short of one flip
_SPLIT_OFF = 1e-4  # a share of the matrix's squares; less is the rounding of float32


class _Point(NamedTuple):
    entropy: float
    error: float
    overlap: float  # q, between two of the solutions


_NO_VALUE = _Point(math.nan, math.nan, math.nan)


def local_entropy(
    instance: Instance,
    weights: ArrayLike,
    *,
    distance: ArrayLike,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Curve:
    """log(number of solutions that differ from `weights` in a share `distance` of the places)/N, by message passing.

    It is at most the binary entropy H(distance), which it nears inside a wide region. A negative value means that there
    are no solutions at that distance. The weights need not be a solution. Where the iteration doesn't converge the
    value is NaN, and `notes` says so. `errors` allows for the terms in log(N)/N that the method leaves out, and
    `overlaps` are q, between two of those solutions. `progress` is called with (distances done, distances).

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=1001, alpha=0.4, planted=True)
    >>> bp.local_entropy(instance, instance.teacher, distance=[0.1, 0.3]).values.round(1).tolist()
    [0.2, 0.4]
    """
    alphabet_of(require_instance(instance)).require_binary("the local entropy")
    weights = checks.sign_vector("weights", weights, instance.n, "column of the instance")
    distances = checked_distances(distance)
    is_too_near = distances * instance.n < 1 - _ROUNDING
    points, notes = [_NO_VALUE] * len(distances), []
    with operator_of(instance, threads) as operator, np.errstate(all="ignore"):
        properties = operator.properties
        if conflict := next(conflicts(instance, properties), ()):
            points = [_Point(-math.inf, 0.0, math.nan)] * len(distances)
            notes.append(f"there are no solutions at all: no weights meet rows {list(conflict)} (counted from 0)")
        else:
            iteration = _iteration(instance, operator) if instance.p else None
            for index in np.flatnonzero(~is_too_near).tolist():
                points[index] = _point(instance, properties, iteration, weights, float(distances[index]))
                if progress is not None:
                    progress(index + 1, len(distances))
            if not (properties.has_standard_entries or _look_independent(operator)):
                notes.append("the patterns are not independent entries of one size, so the errors may be too small")
    values, errors, overlaps = np.array(points).T.copy()
    if (too_near := distances[np.isnan(values) & is_too_near]).size:
        notes.append(f"no value at distance {listed(too_near)}, which is less than one of {instance.n} weights")
    if (unsettled := distances[np.isnan(values) & ~is_too_near]).size:
        notes.append(
            f"no value at distance {listed(unsettled)}: the iteration did not converge, "
            "as happens where there are few solutions or none"
        )
    return Curve(
        quantity="local entropy",
        variable="distance",
        activation=instance.activation,
        standing=Standing.REPLICA_PREDICTION,
        reason="the replica-symmetric (Bethe) entropy of this instance, for large N and dense, independent patterns",
        x=distances,
        values=read_only(values),
        errors=read_only(errors),
        overlaps=read_only(overlaps),
        notes=tuple(notes),
    )


def _iteration(instance: Instance, operator: Operator) -> Iteration:
    """A user's matrix may have strong directions. Each would add only about log(N)/N to the entropy."""
    passes = operator.float_passes(1, split=not operator.properties.has_standard_entries)
    return Iteration(instance, passes, OwnLabels(instance, operator.properties), _DAMPING, _DAMPING)


def _look_independent(operator: Operator) -> bool:
    """Not so with unequal sizes, heavy tails, a strong direction, or a repeated row, which would count twice."""
    properties, bulk = operator.properties, operator.split.bulk
    kept = float(np.einsum("ij,ij->", bulk, bulk, dtype=np.float64)) / bulk.size
    prints = properties.fingerprints
    has_repeats = prints is not None and len(np.unique(np.abs(prints).round(10))) < len(prints)
    return properties.is_homogeneous and kept > 1 - _SPLIT_OFF and not has_repeats


def _point(
    instance: Instance, properties: MatrixProperties, iteration: Iteration | None, weights: Floats, distance: float
) -> _Point:
    """Without rows there is no `iteration`, and all weights are solutions."""
    n, bound = instance.n, float(binary_entropy(distance))
    # By Stirling's formula the value is too large by half of this. The other half is an allowance for the rows' terms.
    left_out = math.log(2 * math.pi * n * distance * (1 - distance)) / n
    if iteration is None:
        return _Point(bound, left_out, (1 - 2 * distance) ** 2)
    if (fields := _fixed_point(iteration, weights, distance)) is None:
        return _NO_VALUE
    (omega,), (variance,) = iteration.omega, iteration.variances
    total = float(BINARY.entropy(fields).sum())
    for label in 1, -1:
        rows = (instance.labels == label) & ~properties.empty_rows  # an empty row that is no conflict always holds
        log, g, _ = kernel(allowed_set(instance.activation, label), omega[rows], np.sqrt(variance[rows]))
        total += float((log + variance[rows] * g**2 / 2).sum())
    return _Point(
        min(total / n, bound), left_out, float(np.square(BINARY.mean(fields)).mean())
    )  # `min` is for rounding


def _fixed_point(iteration: Iteration, weights: Floats, distance: float) -> Floats | None:
    """The fields h, or None if they overflow, freeze or don't settle."""
    iteration.reset()
    m = (1 - 2 * distance) * weights
    for _ in range(_MOST_ITERATIONS):
        cavity = iteration.step(m[None], np.ones((1, 1))).fields[0]
        if not np.abs(cavity).max() < LARGEST_FIELD:
            return None
        fields: Floats = cavity + _pull(cavity * weights, 1 - 2 * distance) * weights
        previous, m = m, BINARY.mean(fields)
        if (undecided := float((1 - m * m).sum())) < _FEWEST_UNDECIDED:
            return None
        if np.square(m - previous).sum() < _SETTLED**2 * undecided:
            return fields
    return None


def _pull(along_the_weights: Floats, overlap: float) -> float:
    """The γ for which mean tanh(u·w̃ + γ) is `overlap`. The extreme fields bracket it."""
    centre = math.atanh(overlap)
    low, high = centre - along_the_weights.max() - 1, centre - along_the_weights.min() + 1
    return float(brentq(lambda pull: np.tanh(along_the_weights + pull).mean() - overlap, low, high, maxiter=500))
