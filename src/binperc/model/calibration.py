"""From a classifier's decisions d to probabilities: label +1 has f + (1 − 2f)·Φ((d + shift)/σ)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, ndtri

from binperc.model.activations import Sign, allowed_set
from binperc.model.channel import LEAST_NOISE, MOST_NOISE, Channel
from binperc.support.arrays import Floats, Indices

_POSITIVE = allowed_set(Sign(), 1)
_NOISE_WIDTH = 0.1  # of a Gaussian prior on f: where σ explains the labels as well, it is preferred
_WIDEST, _NARROWEST = 1e3, 1e-2  # σ, in typical decisions; at the first they hardly count
# In log likelihood. Decisions that say nothing gain more than this over a constant guess once in forty times.
_LEAST_GAIN = 1.92
_UNEVEN = 2  # standard errors between the sizes of the classes


class Calibration(NamedTuple):
    noise: float  # f
    width: float  # σ
    shift: float = 0.0

    def log_probabilities(self, decisions: Floats) -> Floats:
        """A column for label −1, and one for +1."""
        channel, shifted = Channel.flipping(self.noise), decisions + self.shift
        return np.column_stack([channel.kernel(_POSITIVE, y * shifted / self.width, 1.0).log for y in (-1, 1)])


def calibrate(decisions: Floats, labels: Floats, *, may_shift: bool) -> Calibration:
    """The best fit to labels ±1. With a shift, decisions that say nothing give way to the larger class.

    As by Platt (1999), each label is doubted by 1/(2 + the size of its class), so few samples give no certainty.
    """
    is_positive = labels > 0
    count = np.count_nonzero(is_positive)
    target = np.where(is_positive, (count + 1) / (count + 2), 1 / (len(labels) - count + 2))
    targets = np.column_stack([1 - target, target])
    centre = float(decisions.mean()) if may_shift else 0.0
    typical = float(np.abs(decisions - centre).mean()) or 1.0

    def calibration(unknowns: Floats) -> Calibration:
        noise, log_width, bias = unknowns.tolist()
        width = typical * math.exp(log_width)
        return Calibration(noise, width, bias * width - centre)

    def cost(unknowns: Floats) -> float:
        likelihood = np.vdot(targets, calibration(unknowns).log_probabilities(decisions))
        return float((unknowns[0] / _NOISE_WIDTH) ** 2 / 2 - likelihood)

    bias = float(ndtri(count / len(labels))) if may_shift else 0.0
    noises, widths = (LEAST_NOISE, MOST_NOISE), (math.log(_NARROWEST), math.log(_WIDEST))
    bounds = noises, widths, (-math.inf, math.inf) if may_shift else (0.0, 0.0)
    best = minimize(cost, [_NOISE_WIDTH / 10, 0.0, bias], method="L-BFGS-B", bounds=bounds).x
    if not may_shift:
        return calibration(best)
    constant = np.array([LEAST_NOISE, math.log(_WIDEST), bias])
    is_informed = cost(best) + _LEAST_GAIN < cost(constant)
    if abs(labels.sum()) < _UNEVEN * math.sqrt(len(labels)):  # a constant guess is then no better than a weak signal
        return calibration(best) if is_informed else calibrate(decisions, labels, may_shift=False)
    if not is_informed:
        return calibration(constant)
    # Naming the rarer class must beat a constant guess by a standard error, or else the edge moves past all samples.
    rarer = 1 if 2 * count < len(labels) else -1
    named = rarer * labels[rarer * (decisions + calibration(best).shift) > 0]
    if named.sum() >= math.sqrt(len(named)):
        return calibration(best)
    second, first = np.sort(rarer * decisions)[-2:].tolist()
    shift = -rarer * (2 * first - second)  # the end of their range, by Robson and Whitlock (1964)
    return calibrate(decisions + shift, labels, may_shift=False)._replace(shift=shift)


def softmax_scale(scores: Floats, classes: Indices) -> float:
    """The factor with which a softmax of the scores, a column for each class, best fits (Guo et al. 2017).

    Each sample's class is doubted as in `calibrate`.
    """
    doubts = 1 / (np.bincount(classes)[classes, None] + 2)
    targets = np.where(classes[:, None] == np.arange(scores.shape[1]), 1 - doubts, doubts / (scores.shape[1] - 1))

    def cost(log_scale: float) -> float:
        return -float(np.vdot(targets, log_softmax(math.exp(log_scale) * scores, axis=1)))

    return math.exp(minimize_scalar(cost, bounds=(-math.log(_WIDEST), -math.log(_NARROWEST))).x)
