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
from scipy.special import expit

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, patterns_of, require_instance
from binperc.model.kernel import kernel
from binperc.model.matrix_properties import MatrixProperties, matrix_properties
from binperc.model.support import checks
from binperc.model.support.arrays import Floats, read_only
from binperc.model.support.progress import Progress
from binperc.model.support.threads import Threads
from binperc.results.curve import Curve
from binperc.results.estimate import Standing
from binperc.solvers.conflicts import conflicts
from binperc.solvers.geometry.distances import binary_entropy, checked_distances, listed
from binperc.solvers.message_passing.directions import Split, split_directions
from binperc.solvers.message_passing.float_iteration import FloatIteration
from binperc.solvers.message_passing.iteration import LARGEST_FIELD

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
    instance = require_instance(instance)
    weights = checks.sign_vector("weights", weights, instance.n, "column of the instance")
    distances, properties = checked_distances(distance), matrix_properties(instance)
    is_too_near = distances * instance.n < 1 - _ROUNDING
    points, notes = [_NO_VALUE] * len(distances), []
    with Threads(threads, instance.p * instance.n) as pool, np.errstate(all="ignore"):
        if conflict := next(conflicts(instance, properties), ()):
            points = [_Point(-math.inf, 0.0, math.nan)] * len(distances)
            notes.append(f"there are no solutions at all: no weights meet rows {list(conflict)} (counted from 0)")
        else:
            split = _split(instance, properties)
            iteration = FloatIteration(instance, properties, pool, split, _DAMPING) if instance.p else None
            for index in np.flatnonzero(~is_too_near).tolist():
                points[index] = _point(instance, properties, iteration, weights, float(distances[index]))
                if progress is not None:
                    progress(index + 1, len(distances))
            if split is not None and not _look_independent(properties, split):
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


def _split(instance: Instance, properties: MatrixProperties) -> Split | None:
    """A user's matrix may have strong directions. Each would add only about log(N)/N to the entropy."""
    if instance.p == 0 or patterns_of(instance).has_standard_entries:
        return None
    return split_directions(instance, properties, check_time=lambda: None)


def _look_independent(properties: MatrixProperties, split: Split) -> bool:
    """Not so with unequal sizes, heavy tails, a strong direction, or a repeated row, which would count twice."""
    kept = float(np.einsum("ij,ij->", split.bulk, split.bulk, dtype=np.float64)) / split.bulk.size
    prints = properties.fingerprints
    has_repeats = prints is not None and len(np.unique(np.abs(prints).round(10))) < len(prints)
    return properties.is_homogeneous and kept > 1 - _SPLIT_OFF and not has_repeats


def _point(
    instance: Instance, properties: MatrixProperties, iteration: FloatIteration | None, weights: Floats, distance: float
) -> _Point:
    """Without rows there is no `iteration`, and all weights are solutions."""
    n, bound = instance.n, float(binary_entropy(np.array(distance)))
    # By Stirling's formula the value is too large by half of this. The other half is an allowance for the rows' terms.
    left_out = math.log(2 * math.pi * n * distance * (1 - distance)) / n
    if iteration is None:
        return _Point(bound, left_out, (1 - 2 * distance) ** 2)
    if (fields := _fixed_point(iteration, weights, distance)) is None:
        return _NO_VALUE
    omega, variance, _, _ = iteration.row_messages()
    total = float(binary_entropy(expit(-2 * np.abs(fields))).sum())
    for label in 1, -1:
        rows = (instance.labels == label) & ~properties.empty_rows  # an empty row that is no conflict always holds
        log, g, _ = kernel(allowed_set(instance.activation, label), omega[rows], np.sqrt(variance[rows]))
        total += float((log + variance[rows] * g**2 / 2).sum())
    return _Point(min(total / n, bound), left_out, float(np.square(np.tanh(fields)).mean()))  # `min` is for rounding


def _fixed_point(iteration: FloatIteration, weights: Floats, distance: float) -> Floats | None:
    """The fields h, or None if they overflow, freeze or don't settle."""
    iteration.reset()
    cavity, m = np.zeros(len(weights)), (1 - 2 * distance) * weights
    for _ in range(_MOST_ITERATIONS):
        cavity = _DAMPING * cavity + (1 - _DAMPING) * iteration.cavity_fields(m)
        if not np.abs(cavity).max() < LARGEST_FIELD:
            return None
        fields = cavity + _pull(cavity * weights, 1 - 2 * distance) * weights
        previous, m = m, np.tanh(fields)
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
