"""The teacher threshold: the α above which the teacher is the only solution of a planted problem."""

import functools
import math

import numpy as np
from scipy.special import entr, expit

from binperc.model import checks
from binperc.model.activations import Activation
from binperc.theory.capacity import METHODS
from binperc.theory.constraints import Constraints, planted
from binperc.theory.estimate import Estimate, Standing, refinement_error
from binperc.theory.one_level import Point, extremes, interior, symmetric_point
from binperc.theory.pattern_side import energy
from binperc.theory.quadrature import FINE, Rule
from binperc.theory.weight_side import Overlaps

_LARGEST_CONJUGATE = {"rs": 20.0, "annealed": 6.0}  # 1 − p is about 1e-5 there


def teacher_threshold(activation: Activation | str, *, method: str = "rs") -> Estimate:
    """The α at which the entropy of the other solutions vanishes (Benedetti et al. 2025, eq. 27 and 113).

    `method` is "rs" (replica symmetric) or "annealed" (the first moment, an upper bound).
    """
    constraints = planted(activation)
    method = checks.choice("method", method, METHODS)
    found = teacher_point(constraints, method)
    fine = planted_point(constraints, method, found.conjugate, FINE)
    is_rs = method == "rs"
    return Estimate(
        quantity=f"{'RS' if is_rs else method} teacher threshold",
        activation=constraints.activation,
        labels=constraints.labels,
        value=fine.alpha,
        error=refinement_error("teacher threshold", found.alpha, fine.alpha, constraints.rounding),
        standing=Standing.PROVED_UNDER_CONDITION if is_rs else Standing.PROVED_BOUND,
        reason=(
            "the RS entropy is exact here (Barbier et al. 2019); its global maximum is found numerically"
            if is_rs
            else "an upper bound: above it the expected number of other solutions vanishes"
        ),
        overlaps=(fine.overlap,) if is_rs else (),
        conjugates=(fine.conjugate,) if is_rs else (),
        teacher_overlap=fine.overlap,
        teacher_conjugate=fine.conjugate,
        stability=fine.alpha * fine.stability if is_rs else None,
        notes=("the activation is even, so minus the teacher is a solution too",) * constraints.even,
    )


def teacher_point(constraints: Constraints, method: str) -> Point:
    """The teacher itself always has zero entropy, so the threshold is a maximum over p < 1."""
    points = planted_extremes(constraints, method, None)
    return interior("teacher threshold", points, max(points, key=lambda point: point.alpha))


def planted_extremes(constraints: Constraints, method: str, alpha: float | None) -> list[Point]:
    point = functools.partial(planted_point, constraints, method)
    return extremes(point, alpha, largest=_LARGEST_CONJUGATE[method])


def planted_point(constraints: Constraints, method: str, conjugate: float, rule: Rule) -> Point:
    if method == "rs":
        return symmetric_point(constraints, conjugate, rule)
    # Eq. 114 and 115. The teacher and a student are two clones at overlap p, with either label.
    p, disagreeing = math.tanh(conjugate), float(expit(-2 * conjugate))
    agreement = pull = 0.0
    for weight, allowed in constraints.sets:
        one_label = constraints._replace(labels="positive", sets=((1.0, allowed),))
        if p == 0:
            both, squared_slope = 2 * one_label.log_probability, 0.0
        else:
            rows = energy(one_label, Overlaps(np.array([p, 0.0]), 2 * disagreeing), np.array([1.0, 2.0]), rule)
            both, squared_slope = 2 * rows.value, rows.squared_slopes[0]
        agreement += weight * math.exp(both)
        pull += weight * math.exp(both) * squared_slope
    entropy = float(entr(disagreeing) + entr(1 - disagreeing))
    return Point(conjugate, p, entropy, math.log(agreement), pull / agreement)
