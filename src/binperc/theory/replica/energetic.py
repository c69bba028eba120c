"""The energetic term G_E: the recursion on the kernel of each label's allowed set."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from binperc.model.allowed import AllowedSet
from binperc.model.kernel import kernel
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import Grid, Rule, gaussian_masses, log_gaussian, too_fine
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.field_grids import field_grids
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.recursion import Recursion

_UNCORRELATED = 1e-30  # clones whose fields overlap by less meet a row independently, up to rounding
_MOST_IMAGES = 2_000_000  # nodes, once a periodic grid is unrolled


class Energetic(NamedTuple):
    value: float
    squared_slopes: Floats  # E f′² at each level; α times it is the conjugate q̂ that the rows ask for
    teacher_slope: float  # ∂G_E/∂p; α times it is p̂
    exponent_slopes: Floats  # m ∂G_E/∂m, for each exponent after the first
    squared_curvature: float  # E f″² at the outermost level
    grids: Sequence[Sequence[Grid]] = ()  # for each allowed set


def energetic_term(
    constraints: Constraints,
    overlaps: Overlaps,
    exponents: Floats,
    rule: Rule,
    grids: Sequence[Sequence[Grid]] | None = None,
) -> Energetic:
    """G_E (Benedetti et al. 2025, eq. 144, with any number of levels).

    With an outermost overlap of 0 it is the annealed average, given how many rows have each label.
    `grids` are those of a result nearby, to which this one then differs smoothly.
    """
    if len(exponents) > 1 and overlaps.values[0] < _UNCORRELATED:
        return Energetic(
            constraints.log_probability, np.zeros(len(exponents)), 0.0, np.zeros(len(exponents) - 1), math.nan
        )
    steps, count, sigma = overlaps.steps, len(exponents), math.sqrt(overlaps.distance)
    smooth_on = teacher_scale(overlaps.teacher, steps[-1]) if count > 1 else math.inf
    grids = grids or [
        field_grids(allowed, overlaps.distance, steps, exponents, rule, smooth_on, constraints.channel)
        for _, allowed in constraints.sets
    ]
    values, squared_slopes, teacher_slope, squared_curvature = np.zeros(count), np.zeros(count), 0.0, 0.0
    for (weight, allowed), levels in zip(constraints.sets, grids, strict=True):
        recursion = Recursion(
            functools.partial(constraints.channel.kernel, allowed, sigma=sigma), levels, steps, exponents
        )
        if not constraints.planted:
            law = gaussian_masses(levels[-1], steps[-1])
            law *= weight / law.sum()
        elif count == 1:  # the Nishimori line: the teacher is one more solution
            law = weight * gaussian_masses(levels[0], steps[0]) * np.exp(recursion.outermost.log)
        else:
            law, law_slope = weight * teacher_weights(allowed, levels[-1], steps[-1], overlaps.teacher, rule)
            teacher_slope += float(law_slope @ recursion.outermost.slope)
        for level, (masses, (f, slope, _)) in enumerate(zip(recursion.laws(law), recursion.profiles, strict=True)):
            values[level] += masses @ f
            squared_slopes[level] += masses @ slope**2
        squared_curvature += float(law @ recursion.outermost.curvature**2)
    return Energetic(float(values[-1]), squared_slopes, teacher_slope, -np.diff(values), squared_curvature, grids)


def annealed_planted_term(constraints: Constraints, overlaps: Overlaps, clones: float, rule: Rule) -> Energetic:
    """Eq. 88: the teacher and its labels are averaged inside the logarithm. Only the first overlap is read."""
    q, exponents = overlaps.values[0], np.array([1.0, clones])
    parts = []
    for weight, allowed in constraints.sets:
        scale = teacher_scale(overlaps.teacher, q)
        grid = field_grids(allowed, overlaps.distance, np.array([q, 0.0]), exponents, rule, scale)[0]
        leaf = kernel(allowed, grid.nodes, math.sqrt(overlaps.distance))
        parts.append([*(weight * teacher_weights(allowed, grid, q, overlaps.teacher, rule)), *leaf[:2]])
    law, law_slope, f, slope = np.concatenate(parts, axis=1)
    tilt = np.exp(clones * (f - f.max()))
    total = law @ tilt
    tilt /= total
    value = math.log(total) / clones + f.max()
    squared_slopes = np.array([(law * tilt) @ slope**2, 0.0])
    return Energetic(value, squared_slopes, (law_slope * tilt) @ slope, np.array([(law * tilt) @ f - value]), math.nan)


def teacher_scale(p: float, q: float) -> float:
    """The distance over which the probability of the teacher's label changes, in a field of variance q."""
    return math.sqrt(max(q * (q - p * p), 0.0)) / abs(p) if p else math.inf


def teacher_weights(allowed: AllowedSet, grid: Grid, q: float, p: float, rule: Rule) -> Floats:
    """Each node's mass times I(p·x/q, √(1 − p²/q)) (eq. 144), and times that kernel's derivative."""
    if p == 0:
        fields, masses, mean, sigma = np.zeros((1, 1)), gaussian_masses(grid, q), 0.0, 1.0
    else:
        cycles = 0 if grid.period is None else math.ceil(rule.reach * math.sqrt(q) / grid.period)
        if cycles * grid.nodes.size > _MOST_IMAGES:
            raise too_fine()
        fields = np.add.outer((grid.period or 0.0) * np.arange(-cycles, cycles + 1), grid.nodes)
        masses, mean, sigma = (
            grid.weights * np.exp(log_gaussian(fields, q, None)),
            p / q,
            math.sqrt(1 - p * p / q),
        )
    log, slope, _ = kernel(allowed, mean * fields.ravel(), sigma)
    masses = masses * np.exp(log).reshape(fields.shape)
    return np.stack([masses.sum(axis=0), (masses * slope.reshape(fields.shape)).sum(axis=0)])
