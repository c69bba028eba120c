"""Linear regression with normal errors, where some values are known only to be exceeded."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from binperc.errors import ConvergenceError
from binperc.support.arrays import Booleans, Floats, Indices

_LEAST_SPREAD = 0.05  # of log T; rates on a grid can make all times at one α equal
_LARGEST_SPREAD = 1000.0  # keeps 1/σ positive
_RELATIVE_GAIN = 1e-12  # the optimiser stops below it
_FLAT_SLOPE = 1e-4  # for each value: a line search that fails on such a slope has failed by rounding, at the optimum


class Regression(NamedTuple):
    deviance: float  # −2 log likelihood, up to a constant
    coefficients: Floats
    spread: float  # σ


def censored_regression(design: Floats, values: Floats, is_observed: Booleans) -> Regression:
    """Maximum likelihood for values ~ N(design·coefficients, σ²). Those not observed are lower bounds.

    The unknowns are coefficients/σ and 1/σ, in which the problem is convex (Olsen 1978).
    """
    column_sizes = np.abs(design[is_observed]).max(axis=0)
    scaled = np.column_stack([design / column_sizes, -values])
    observed = np.count_nonzero(is_observed)

    def minus_log_likelihood(unknowns: Floats) -> tuple[float, Floats]:
        excess, precision = scaled @ unknowns, unknowns[-1]  # (mean − value)/σ, and 1/σ
        log_survival = log_ndtr(excess)
        gradient = np.where(is_observed, excess, -_hazard(excess, log_survival)) @ scaled
        gradient[-1] -= observed / precision
        total = np.where(is_observed, excess**2 / 2, -log_survival).sum() - observed * math.log(precision)
        return float(total), gradient

    start = np.append(np.linalg.lstsq(scaled[is_observed, :-1], values[is_observed])[0], 1.0)
    bounds = [(-math.inf, math.inf)] * len(column_sizes) + [(1 / _LARGEST_SPREAD, 1 / _LEAST_SPREAD)]
    found = minimize(
        minus_log_likelihood, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": _RELATIVE_GAIN}
    )
    slope_within_bounds = np.clip(found.x - found.jac, *np.transpose(bounds)) - found.x
    if not (found.success or np.abs(slope_within_bounds).max() < _FLAT_SLOPE * len(values)):
        raise ConvergenceError(f"the likelihood's maximum was not found ({found.message})")
    return Regression(2 * float(found.fun), found.x[:-1] / found.x[-1] / column_sizes, 1 / found.x[-1])


def _hazard(excess: Floats, log_survival: Floats) -> Floats:
    return np.exp(-(excess**2) / 2 - log_survival) / math.sqrt(2 * math.pi)


def variance_inflation(design: Floats, residuals: Floats, is_observed: Booleans, groups: Indices) -> float:
    """By how much the likelihood understates the last coefficient's variance, if values within a group depend on each
    other or σ varies. `residuals` are (value − fit)/σ.

    It is the ratio to the jackknife's variance, with one Newton step for each group that is left out.
    """
    hazard = _hazard(-residuals, log_ndtr(-residuals))
    slopes = np.column_stack([design / np.abs(design).max(axis=0), -residuals])  # of −residual, in Olsen's unknowns
    scores = np.where(is_observed, residuals, hazard)[:, None] * slopes
    scores[:, -1] += is_observed
    curvatures = np.einsum("p,pi,pj->pij", np.where(is_observed, 1, hazard * (hazard - residuals)), slopes, slopes)
    curvatures[:, -1, -1] += is_observed
    count = groups.max() + 1
    score, curvature = (np.zeros((count, *part.shape[1:])) for part in (scores, curvatures))
    np.add.at(score, groups, scores)
    np.add.at(curvature, groups, curvatures)
    total = curvature.sum(axis=0)
    steps = (np.linalg.pinv(total - curvature) @ score[:, :, None])[:, -2, 0]
    return float((count - 1) * steps.var() / np.linalg.pinv(total)[-2, -2])
