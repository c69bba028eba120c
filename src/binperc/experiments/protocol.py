"""The time to solution and its divergence (Benedetti et al. 2025, section 3.3 and appendix I).

A run that ends unsolved is censored: all it shows is that the time exceeds what was spent.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, stdtrit

from binperc.errors import BinpercError, ConvergenceError, InputError
from binperc.experiments.censored import Regression, censored_regression, variance_inflation
from binperc.experiments.statistics import SIGNIFICANCE, Mishaps, each_series, grouped, normal_quantile, series_columns
from binperc.experiments.task import COLLISION, ensemble_of_run
from binperc.model.ensemble import PLANTED
from binperc.operators.patterns import PATTERN_KINDS
from binperc.support import checks
from binperc.support.arrays import Booleans, Floats
from binperc.theory.storage.capacity import capacity

_FEWEST_POINTS = 4
# α_alg is sought on a grid, as a multiple of the largest α that was solved: from just above it to three times it.
_TRIAL_LIMITS = 1 + np.geomspace(1e-3, 2, 240)
_COARSER = 3  # the fit with a prefactor is only a check, and uses every third


def _timed(runs: pd.DataFrame, charge_search: bool) -> pd.DataFrame:
    """The series that count iterations, with the column `time`.

    A run that raised, timed out or gave up may have no count. It stays as censored, since leaving it out would make
    the solver look faster.
    """
    column = "iterations" if checks.flag("charge_search", charge_search) else "rate_iterations"
    series = series_columns(runs, column)
    runs = runs.astype({"solved": bool})
    counts_in_series: pd.Series = grouped(runs, series)[column].transform("count")
    timed = runs[(counts_in_series > 0) & (runs[column].notna() | ~runs["solved"])]
    if timed.empty:
        raise InputError("no run has a count of iterations: the paper's protocol is the solver RateSearch")
    return timed.assign(time=timed[column].astype(float).fillna(1).clip(lower=1))


def time_to_solution(runs: pd.DataFrame) -> pd.DataFrame:
    """For each solver, N and α: how many runs were `censored`, and the medians `r_opt`, `t_sol` and `cost`.

    `t_sol` is the paper's T_sol, the iterations at the rate that succeeded; `cost` includes the search for that rate.
    A median counts a censored run as slower than any other, and is NaN once half are. `mean_t_sol` is the paper's
    average, given only where no run is censored.

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=51, alpha=[0.3, 1.5], samples=3, max_iterations=50, workers=0)
    >>> bp.time_to_solution(runs)["censored"].tolist()
    [0, 3]
    """
    timed, found = _timed(runs, True), []
    for point, rows in each_series(timed, [*series_columns(runs), "alpha"]):
        solved, cost = rows["solved"].to_numpy(), rows["time"].to_numpy()
        rate = rows["rate"].to_numpy(float, na_value=math.nan) if "rate" in rows else np.full(len(rows), math.nan)
        last = rows["rate_iterations"].to_numpy(float, na_value=math.nan) if "rate_iterations" in rows else cost
        last = np.where(np.isnan(last), cost, last)
        medians = {
            "r_opt": 1 / _median(1 / rate, solved),
            "t_sol": _median(last, solved),
            "cost": _median(cost, solved),
        }
        counts = {"samples": len(rows), "censored": int((~solved).sum())}
        mean = {"mean_t_sol": last.mean() if solved.all() else math.nan}
        found.append(point | counts | medians | mean | Mishaps.among(rows).columns())
    return pd.DataFrame(found)


def _median(values: Floats, solved: Booleans) -> float:
    median = float(np.median(np.where(solved, values, np.inf)))
    return median if math.isfinite(median) else math.nan


def fit_divergence(
    runs: pd.DataFrame, *, points: int = 5, charge_search: bool = True, confidence: float = 0.95
) -> pd.DataFrame:
    """Fit T ~ exp(a/(α_alg − α)) to the last `points` α at which anything was solved, and the censored runs beyond.

    log T is taken as normal about that curve, and `low` to `high` is the profile-likelihood interval of α_alg, widened
    if the seeds differ by more than that model allows. T is the whole cost, or without `charge_search` the paper's
    T_sol. If the data don't support the fit, `supported` is false, `alpha_alg` is NaN and `note` says why; `best_fit`
    then shows what it would have been. It is an extrapolation in any case: `with_prefactor` is α_alg if the curve may
    have a constant factor too.

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=51, alpha=[0.2, 0.3], samples=3, max_iterations=50, workers=0)
    >>> bp.fit_divergence(runs).loc[0, "note"]
    'it needs solved runs at 4 values of α or more'
    """
    points, z = checks.integer("points", points, low=_FEWEST_POINTS), normal_quantile(confidence)
    found = []
    for series, rows in each_series(_timed(runs, charge_search), series_columns(runs)):
        try:
            fit, objection = _fit(rows, points, z)
        except ConvergenceError as error:
            fit, objection = _Divergence(), f"the fit failed: {error}"
        objection = objection or _objection_by_capacity(series, fit.best_fit)
        if objection:
            fit = fit._replace(alpha_alg=math.nan, low=math.nan, high=math.nan)
        found.append(series | fit._asdict() | {"supported": not objection} | Mishaps.among(rows).columns(objection))
    return pd.DataFrame(found)


class _Divergence(NamedTuple):
    alpha_alg: float = math.nan
    low: float = math.nan
    high: float = math.nan
    a: float = math.nan
    best_fit: float = math.nan
    with_prefactor: float = math.nan


def _fit(rows: pd.DataFrame, points: int, z: float) -> tuple[_Divergence, str]:
    """The best fit, and the first objection that the times raise to it, if any."""
    reached = np.unique(rows["alpha"][rows["solved"]])[-points:]
    if len(reached) < _FEWEST_POINTS:
        return _Divergence(), f"it needs solved runs at {_FEWEST_POINTS} values of α or more"
    rows = rows[rows["alpha"] >= reached[0]]
    alpha, log_time, solved = rows["alpha"].to_numpy(float), np.log(rows["time"].to_numpy()), rows["solved"].to_numpy()

    def diverging_at(limit: float, *, prefactor: bool) -> Regression:
        below = alpha < limit  # beyond it every run is censored, as the curve predicts
        growth = 1 / (limit - alpha[below])
        design = np.column_stack([growth, np.ones_like(growth)] if prefactor else [growth])
        return censored_regression(design, log_time[below], solved[below])

    # The profile likelihood of α_alg. Its interval holds the limits whose deviance is near the least.
    limits = reached[-1] * _TRIAL_LIMITS
    fits = [diverging_at(limit, prefactor=False) for limit in limits]
    deviances = np.array([fit.deviance for fit in fits])
    best, farthest = int(deviances.argmin()), len(limits) - 1
    plausible = np.flatnonzero(deviances <= deviances[best] + _allowance(rows, limits[best], fits[best], z))

    # Two rivals: the same curve times a constant, and a mean of its own at each α.
    far_to_near = limits[::-_COARSER]
    with_prefactor = np.array([diverging_at(limit, prefactor=True).deviance for limit in far_to_near])
    in_reach = alpha <= reached[-1]
    at_each_alpha = (alpha[in_reach, None] == reached).astype(float)
    formless = censored_regression(at_each_alpha, log_time[in_reach], solved[in_reach])

    fit = _Divergence(
        alpha_alg=limits[best],
        low=limits[max(plausible[0] - 1, 0)],
        high=limits[min(plausible[-1] + 1, farthest)],
        a=fits[best].coefficients[0],
        best_fit=limits[best],
        with_prefactor=math.inf if with_prefactor.argmin() == 0 else far_to_near[with_prefactor.argmin()],
    )
    if plausible[-1] == farthest or fit.a <= 0:
        return fit, "the times don't diverge in this range: add larger α, or more seeds"
    if chdtrc(len(reached) - 2, max(deviances[best] - formless.deviance, 0)) < SIGNIFICANCE:
        return fit, "the times don't follow exp(a/(α_alg − α)): use α closer to the edge"
    if with_prefactor[0] <= with_prefactor.min() + z * z:
        return fit, "with a free prefactor the times need not diverge at all: add α closer to the edge"
    if with_prefactor.min() < deviances[best] - z * z:
        return fit, "the fit needs a prefactor, and α_alg depends on it: add α closer to the edge"
    return fit, ""


def _allowance(rows: pd.DataFrame, limit: float, fit: Regression, z: float) -> float:
    """z², or more if the seeds say so: a seed's times go together, and their spread grows towards the edge."""
    rows = rows[rows["alpha"] < limit]
    growth, (seeds, groups) = 1 / (limit - rows["alpha"].to_numpy(float)), np.unique(rows["seed"], return_inverse=True)
    if len(seeds) < 2:
        return z * z
    residuals = (np.log(rows["time"].to_numpy()) - fit.coefficients[0] * growth) / fit.spread
    design = np.column_stack([growth, growth**2])  # how the curve moves with a, and with α_alg
    inflation = variance_inflation(design, residuals, rows["solved"].to_numpy(), groups)
    return max(z * z, inflation * float(stdtrit(len(seeds) - 1, ndtr(z))) ** 2)


def _objection_by_capacity(series: dict[str, Any], alpha_alg: float) -> str:
    """No solver passes the capacity. A teacher or a collision has none, and for a user's ensemble it is not known."""
    labels, patterns = series.get("labels"), series.get("patterns", "gaussian")
    is_storage = labels != PLANTED and series.get("objective") != COLLISION
    if "activation" not in series or not is_storage or patterns not in PATTERN_KINDS:
        return ""
    try:
        ceiling = capacity(series["activation"], labels=labels, **ensemble_of_run(series).options).value
    except BinpercError as error:
        return f"the fit can't be checked against the capacity: {error}"
    return f"the fit lies above the capacity, {ceiling:.4f}: add α closer to the edge" if alpha_alg > ceiling else ""
