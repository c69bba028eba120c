"""The flip rate, blur and intercept that best explain the labels, given a Gaussian belief about each row's field."""

import math
from typing import NamedTuple

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.channel import LEAST_NOISE, MOST_NOISE, Channel
from binperc.model.instance import Instance
from binperc.model.kernel import kernel
from binperc.support.arrays import Floats

# While the fields are unknown, the labels say little about the channel. A weak Gaussian prior then keeps it near no
# noise at all, since AMP stalls if it overrates the noise. These are its widths.
_NOISE_WIDTH = 0.1
_BLUR_WIDTH, _BLUR_WIDTH_IN_AN_INTERVAL = 1.0, 0.02  # squared typical fields, and squared lengths of the narrowest
_INTERCEPT_WIDTH = 3.0  # typical fields
_START_NOISE, _START_BLUR = 0.01, 0.1  # the blur in units of its width
_START_INTERCEPTS = 33  # quantiles of the fields; several edges give several maxima
_LEAST_BLUR = 1e-4  # of its width, for known fields: labels that they separate would take it to 0
_MOST_STEPS, _MOST_HALVINGS = 100, 10
_LEAST_GAIN = 1e-4  # of the log posterior; one standard error is worth 0.5


class Guess(NamedTuple):
    noise: float = LEAST_NOISE
    blur: float = 0.0
    intercept: float = 0.0  # added to every field

    @property
    def channel(self) -> Channel:
        return Channel.flipping(self.noise, self.blur)


class Fit(NamedTuple):
    guess: Guess
    log_posterior: float
    step: Floats  # towards the maximum


class ChannelFit:
    """Maximises Σ log K(ω + intercept, V) over the rows, with K the channel of noisy labels.

    At a fixed point of AMP, ω and V ignore the row's own label. So the sum is a leave-one-out likelihood, and it is
    stationary where expectation-maximisation is (Krzakala et al. 2012). Newton's steps get there much sooner.
    """

    def __init__(self, instance: Instance, typical_field: float, *, fit_intercept: bool) -> None:
        self._groups = [(allowed_set(instance.activation, y), np.flatnonzero(instance.labels == y)) for y in (-1, 1)]
        narrowest = min(allowed.narrowest for allowed, _ in self._groups)
        self.blur_width = min(_BLUR_WIDTH * typical_field**2, _BLUR_WIDTH_IN_AN_INTERVAL * narrowest**2)
        self.least_blur = _LEAST_BLUR * self.blur_width
        intercept_width = _INTERCEPT_WIDTH * typical_field if fit_intercept else 0.0
        self._fit_intercept = fit_intercept
        # Steps are found in these units, so a width of 0 fixes its parameter.
        self._widths = np.array([_NOISE_WIDTH, self.blur_width, intercept_width])
        self._lowest, self._highest = np.array([LEAST_NOISE, 0, -math.inf]), np.array([MOST_NOISE, math.inf, math.inf])

    def at(self, guess: Guess, mean: Floats, variance: Floats) -> Fit:
        """The curvature is taken as the sum of the rows' squared gradients (Berndt et al. 1974), which is never < 0."""
        hard = np.empty((3, len(mean)))
        for allowed, rows in self._groups:
            hard[:, rows] = kernel(allowed, mean[rows] + guess.intercept, np.sqrt(variance[rows] + guess.blur))
        inside, slope, curvature = np.exp(hard[0]), hard[1], hard[2]
        # The noise keeps K far from underflow. `Channel.kernel` works in logarithms, and would take a tenth longer.
        likelihood = guess.noise + (1 - 2 * guess.noise) * inside
        share = 1 - guess.noise / likelihood
        # I obeys the heat equation, so ∂I/∂blur is I″/2.
        by_row = np.array([(1 - 2 * inside) / likelihood, share * (curvature + slope**2) / 2, share * slope])
        by_row *= self._widths[:, None]
        values = np.array(guess)
        deviations = np.divide(values, self._widths, out=np.zeros(3), where=self._widths > 0)
        gradient, stiffness = by_row.sum(axis=1) - deviations, np.einsum("ip,jp->ij", by_row, by_row) + np.eye(3)
        is_held = ((values <= self._lowest) & (gradient < 0)) | ((values >= self._highest) & (gradient > 0))
        free, step = np.flatnonzero(~is_held), np.zeros(3)
        if np.isfinite(stiffness).all():  # at an extreme scale the slopes overflow, and the guess stays
            step[free] = np.linalg.solve(stiffness[np.ix_(free, free)], gradient[free])
        return Fit(guess, float(np.log(likelihood).sum() - deviations @ deviations / 2), step * self._widths)

    def moved(self, fit: Fit, share: float) -> Guess:
        """The guess after this share of the step."""
        return Guess(*(np.array(fit.guess) + share * fit.step).clip(self._lowest, self._highest).tolist())

    def for_known_fields(self, fields: Floats) -> Fit:
        """The best fit to certain fields, such as those of weights ±1. They count as blurred by `least_blur`."""
        variance, intercepts = np.full(len(fields), self.least_blur), [0.0]
        if self._fit_intercept:
            intercepts += np.quantile(-fields, np.linspace(0, 1, _START_INTERCEPTS)).tolist()
        starts = (Guess(_START_NOISE, _START_BLUR * self.blur_width, intercept) for intercept in intercepts)
        start = max(starts, key=lambda guess: self.at(guess, fields, variance).log_posterior)
        return self.best_from(start, fields, variance)

    def best_from(self, guess: Guess, mean: Floats, variance: Floats) -> Fit:
        """Climb to the nearest maximum."""
        fit = self.at(guess, mean, variance)
        for _ in range(_MOST_STEPS):
            trials = (self.at(self.moved(fit, 0.5**k), mean, variance) for k in range(_MOST_HALVINGS))
            least = fit.log_posterior + _LEAST_GAIN
            if (better := next((trial for trial in trials if trial.log_posterior > least), None)) is None:
                break
            fit = better
        return fit
