"""Finite-size scaling: one likelihood for the runs at all sizes.

A run at the size N succeeds with the probability F(x), where x = ±(α − centre)/width, and with s = N/N₀

    centre = limit + (centre₀ − limit)·s^(−exponent),    width = width₀·s^(−width exponent).

F(0) = ½ whatever F's shape, which all sizes share: logit F(x) = sinh(tails·asinh x + skew) − sinh(skew), after Jones
and Pewsey 2009. Without skew and with tails 1, F is logistic.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, leastsq
from scipy.special import expit, fdtrc, log_expit, ndtr, stdtrit, xlogy

from binperc.errors import ConvergenceError
from binperc.support.arrays import Floats, Indices

# The places of the parameters. After them come a shift of each size's centre, and then of its log width: the fit
# keeps these at 0, and a test of it frees them.
LIMIT, _CENTRE, EXPONENT, _LOG_WIDTH, WIDTH_EXPONENT, _SKEW, _LOG_TAILS, _SHIFTS = range(8)
# Normal priors, by their deviations. Those of the shape allow the normal and Gumbel laws, and hold it where few runs
# lie on the slope. The others only keep finite a width that no run resolves.
_PRIORS = {_SKEW: 0.5, _LOG_TAILS: 0.3, _LOG_WIDTH: 10.0, WIDTH_EXPONENT: 10.0, EXPONENT: 10.0}
_PRIOR_OF_A_LOG_WIDTH = 10.0
_LARGEST_LOG = 30.0  # of a factor, so that a wild trial step doesn't overflow
_TOLERANCE, _MOST_EVALUATIONS = 1e-6, 2000  # the first is relative, of the deviance


class Transition(NamedTuple):
    """The runs at one size. `solved` is by [seed, point], and NaN where there is no run."""

    n: int
    axis: Floats  # success falls along it, so it descends where success rises with the parameter
    solved: Floats
    half: float  # about where success passes ½


class Fit(NamedTuple):
    values: Floats  # of all parameters
    free: Indices  # the places of those that were fitted
    deviance: float


class Scaling:
    def __init__(self, transitions: Sequence[Transition]) -> None:
        """Three or more, in the order of their sizes."""
        self._transitions = transitions
        self._log_sizes = np.log([one.n for one in transitions])
        self.usual_size = math.exp(self._log_sizes.mean())  # N₀
        self._log_sizes -= self._log_sizes.mean()
        self._size = np.concatenate([np.full(len(one.axis), place) for place, one in enumerate(transitions)])
        self._axis = np.concatenate([one.axis for one in transitions])
        self._won = np.concatenate([np.nansum(one.solved, axis=0) for one in transitions])
        self._tried = np.concatenate([np.count_nonzero(~np.isnan(one.solved), axis=0) for one in transitions])
        self._side = math.copysign(1, transitions[0].axis[-1] - transitions[0].axis[0])
        self.unit = math.exp(np.mean([math.log(_rough_width(one)) for one in transitions]))
        count = len(transitions)
        self._centre_shifts, self._width_shifts = _SHIFTS + np.arange(2 * count).reshape(2, count)
        self._stiffness = np.zeros(_SHIFTS + 2 * count)  # 1/deviation of each parameter's prior
        self._stiffness[list(_PRIORS)] = 1 / np.array(list(_PRIORS.values()))
        self._stiffness[self._width_shifts] = 1 / _PRIOR_OF_A_LOG_WIDTH
        # A seed's runs at one size depend on each other, so seeds are counted. An estimate leans on only some sizes.
        self._freedom = sum(len(one.solved) - 1 for one in transitions) / 2

    def fit(self, exponent: float, *, is_free: bool = False) -> Fit:
        """At this exponent of the centres, or from it."""
        decay, start = np.exp(-exponent * self._log_sizes), np.zeros(len(self._stiffness))
        design, halves = np.column_stack([1 - decay, decay]), [one.half for one in self._transitions]
        start[[LIMIT, _CENTRE]], start[EXPONENT] = np.linalg.lstsq(design, halves)[0], exponent
        fit = self._best(start, np.setdiff1d(np.arange(_SHIFTS), EXPONENT))
        return self._best(fit.values, np.arange(_SHIFTS)) if is_free else fit

    def slope(self, fit: Fit) -> float:
        """Of the centres against N^(−exponent)."""
        return float((fit.values[_CENTRE] - fit.values[LIMIT]) * self.usual_size ** fit.values[EXPONENT])

    def width(self, fit: Fit, n: float) -> float:
        """Between the places at which F is ¼ and ¾."""
        skew, tails = fit.values[_SKEW], math.exp(fit.values[_LOG_TAILS])
        quartiles = np.sinh((np.arcsinh(math.sinh(skew) + np.log([1 / 3, 3])) - skew) / tails)
        log_width = fit.values[_LOG_WIDTH] - fit.values[WIDTH_EXPONENT] * math.log(n / self.usual_size)
        return float(np.ptp(quartiles)) * self.unit * math.exp(log_width)

    def centres(self, fit: Fit) -> Floats:
        limit, centre, exponent = fit.values[[LIMIT, _CENTRE, EXPONENT]]
        found: Floats = limit + (centre - limit) * _exp(-exponent * self._log_sizes) + fit.values[self._centre_shifts]
        return found

    def with_own_centres(self, fit: Fit) -> Fit:
        """The first size and the last need no shift for that."""
        start, halves = fit.values.copy(), np.array([one.half for one in self._transitions])
        decay = np.exp(-start[EXPONENT] * self._log_sizes[[0, -1]])
        start[[LIMIT, _CENTRE]] = np.linalg.solve(np.column_stack([1 - decay, decay]), halves[[0, -1]])
        start[self._centre_shifts[1:-1]] = (halves - self.centres(fit._replace(values=start)))[1:-1]
        return self._best(start, np.union1d(fit.free, self._centre_shifts[1:-1]))

    def with_own_widths(self, fit: Fit) -> Fit:
        return self._best(fit.values, np.union1d(fit.free, self._width_shifts[1:-1]))

    def chance_of(self, fit: Fit, freer: Fit) -> float:
        """That the freer fit gains as much as it does, if the other is true."""
        count, (_, inflation) = len(freer.free) - len(fit.free), self._spread(freer, np.setdiff1d(freer.free, fit.free))
        return float(fdtrc(count, self._freedom, max(fit.deviance - freer.deviance, 0) / count / inflation))

    def interval(self, fit: Fit, place: int, z: float, ends: tuple[float, float]) -> tuple[float, float]:
        """By the profile likelihood, worth z standard errors. A side that doesn't close within `ends` is infinite.

        The deviance is rescaled for the dependence among a seed's runs (Rotnitzky and Jewell 1990).
        """
        variance, inflation = self._spread(fit, np.array([place]))
        height, best = math.sqrt(inflation) * float(stdtrit(self._freedom, float(ndtr(z)))), float(fit.values[place])
        others, found = np.setdiff1d(fit.free, place), []
        for end in ends:
            known = {best: fit._replace(free=others)}

            def excess(value: float, known: dict[float, Fit] = known) -> float:
                if value not in known:
                    known[value] = self._profile(known, place, value)
                return math.sqrt(max(known[value].deviance - fit.deviance, 0)) - height

            step = min(1.1 * height * math.sqrt(variance), self.unit if place == LIMIT else 0.25)
            inner, outer = best, best
            while outer != end and excess(outer) < 0:
                inner, outer = outer, outer + math.copysign(step, end - outer) if abs(end - outer) > step else end
                step *= 2
            is_closed = ends[0] < best < ends[1] and excess(outer) > 0
            open_end = -math.inf if end == ends[0] else math.inf
            found.append(brentq(excess, inner, outer, xtol=abs(outer - best) / 500) if is_closed else open_end)
        return found[0], found[1]

    def _profile(self, known: Mapping[float, Fit], place: int, value: float) -> Fit:
        """From the nearest fit that is known. If that fits badly, its widths may have shrunk too far to grow again."""
        nearest = known[min(known, key=lambda other: abs(other - value))]
        start = nearest.values.copy()
        start[place] = value
        found = self._best(start, nearest.free)
        if abs(start[_LOG_WIDTH]) + abs(start[WIDTH_EXPONENT]) < 1.5:
            return found
        start[np.intersect1d(nearest.free, [_LOG_WIDTH, WIDTH_EXPONENT, _SKEW, _LOG_TAILS])] = 0
        return min(found, self._best(start, nearest.free), key=lambda fit: fit.deviance)

    def _logits(self, values: Floats) -> tuple[Floats, Floats]:
        """At each point, and their derivatives by [point, parameter]."""
        size, log_size = self._size, self._log_sizes[self._size]
        decay, tails = _exp(-values[EXPONENT] * log_size), math.exp(np.clip(values[_LOG_TAILS], -1.5, 1.5))
        log_width = values[_LOG_WIDTH] - values[WIDTH_EXPONENT] * log_size + values[self._width_shifts][size]
        per_width, skew = self._side / (self.unit * _exp(log_width)), np.clip(values[_SKEW], -3, 3)
        x = (self.centres(Fit(values, size, 0.0))[size] - self._axis) * per_width
        angle = np.clip(tails * np.arcsinh(x) + skew, -_LARGEST_LOG, _LARGEST_LOG)
        by_x = np.cosh(angle) * tails / np.hypot(1, x)
        by_centre, by_log_width, points = by_x * per_width, -by_x * x, np.arange(len(x))
        slopes = np.zeros((len(x), len(values)))
        slopes[:, LIMIT], slopes[:, _CENTRE] = by_centre * (1 - decay), by_centre * decay
        slopes[:, EXPONENT] = by_centre * (values[LIMIT] - values[_CENTRE]) * decay * log_size
        slopes[:, _LOG_WIDTH], slopes[:, WIDTH_EXPONENT] = by_log_width, -by_log_width * log_size
        slopes[:, _SKEW] = np.cosh(angle) - math.cosh(skew)
        slopes[:, _LOG_TAILS] = np.cosh(angle) * tails * np.arcsinh(x)
        slopes[points, self._centre_shifts[size]], slopes[points, self._width_shifts[size]] = by_centre, by_log_width
        return np.sinh(angle) - math.sinh(skew), slopes

    def _best(self, start: Floats, free: Indices) -> Fit:
        """The deviance is a sum of squares, of each point's deviance residual and of the priors' terms."""
        values, won, lost = start.copy(), self._won, self._tried - self._won
        saturated = xlogy(won, won / self._tried) + xlogy(lost, lost / self._tried)
        last: dict[bytes, tuple[Floats, Floats]] = {}

        def residuals_and_slopes(trial: Floats) -> tuple[Floats, Floats]:
            if trial.tobytes() not in last:
                values[free] = trial
                logits, slopes = self._logits(values)
                surplus, spread = won - self._tried * expit(logits), self._tried * expit(logits) * expit(-logits)
                sizes = np.sqrt(2 * (saturated - won * log_expit(logits) - lost * log_expit(-logits)).clip(0))
                by_logit = -np.divide(np.abs(surplus), sizes, out=np.sqrt(spread), where=sizes > 1e-4)
                last.clear()
                last[trial.tobytes()] = (
                    np.append(np.copysign(sizes, surplus), self._stiffness * values),
                    np.vstack([by_logit[:, None] * slopes[:, free], np.diag(self._stiffness)[:, free]]),
                )
            return last[trial.tobytes()]

        scales = np.where(np.isin(free, [LIMIT, _CENTRE, *self._centre_shifts]), 1 / self.unit, 1.0)
        trial, _, report, message, status = leastsq(
            lambda trial, *_: residuals_and_slopes(trial)[0],
            start[free],
            Dfun=lambda trial, *_: residuals_and_slopes(trial)[1],
            full_output=True,
            ftol=_TOLERANCE,
            maxfev=_MOST_EVALUATIONS,
            diag=scales,
        )
        if status in (0, 5) or not np.isfinite(deviance := np.square(report["fvec"]).sum()):
            raise ConvergenceError(f"the likelihood's maximum was not found ({' '.join(message.split())})")
        values[free] = trial
        return Fit(values, free, float(deviance))

    def _spread(self, fit: Fit, places: Indices) -> tuple[float, float]:
        """The variance of these parameters if runs were independent, and how many times larger it is by a jackknife
        of the seeds. For several, that is the mean over their directions (Rao and Scott 1981).
        """
        logits, slopes = self._logits(fit.values)
        slopes, rates, priors = slopes[:, fit.free], expit(logits), self._stiffness[fit.free] ** 2
        spreads = rates * expit(-logits)
        information = slopes.T * (self._tried * spreads) @ slopes + np.diag(priors)
        information += np.diag(1e-10 * information.diagonal() + 1e-30)  # where no run lies on a slope, it has none
        covariance = np.linalg.inv(information)
        by_seeds = covariance * priors @ covariance
        for place, one in enumerate(self._transitions):
            here, ran = self._size == place, ~np.isnan(one.solved)
            scores = np.where(ran, one.solved - rates[here], 0.0) @ slopes[here]
            own = np.einsum("sp,pi,pj->sij", ran * spreads[here], slopes[here], slopes[here], optimize=True)
            moves = np.linalg.solve(information - own, (scores - scores.mean(axis=0))[..., None])[..., 0]
            by_seeds += moves.T @ moves
        chosen = np.ix_(*2 * [np.isin(fit.free, places)])
        inflation = np.linalg.solve(covariance[chosen], by_seeds[chosen]).diagonal().mean()
        return float(covariance[chosen].trace()), max(float(inflation), 1.0)


def _exp(logs: Floats) -> Floats:
    found: Floats = np.exp(np.clip(logs, -_LARGEST_LOG, _LARGEST_LOG))
    return found


def _rough_width(transition: Transition) -> float:
    """∫F(1 − F) is a logistic law's scale. If no rate lies on the slope, it is a share of the step across it."""
    rates, steps = np.nanmean(transition.solved, axis=0), np.abs(np.diff(transition.axis))
    spreads = rates * (1 - rates)
    return max(float(steps @ (spreads[1:] + spreads[:-1])) / 2, float(steps[np.abs(np.diff(rates)).argmax()]) / 8)
