"""An activation with a margin, whose thresholds predict the largest margin that weights can have."""

import dataclasses
import math

import numpy as np

from binperc.errors import UnsupportedError
from binperc.model.activations import Activation, Sign, Steps, allowed_set
from binperc.model.allowed import AllowedSet


def with_margin(activation: Activation, labels: str, margin: float) -> Activation:
    """The activation whose solutions are the weights that have at least this margin."""
    positive, negative = allowed_set(activation, 1), allowed_set(activation, -1)
    if labels == "positive":  # the other label's set plays no part, and may vanish
        return _steps(positive.shrunk(margin), 0.0)
    if negative == positive.complement():
        return _steps(positive, margin)
    if isinstance(activation, Sign):
        return Sign(activation.kappa + margin)
    # Margins add up, unless the activation's own has closed an interval or a gap, and this one would reopen it.
    if isinstance(activation, Steps):
        bare = dataclasses.replace(activation, margin=0.0)
        if all(_interval_count(bare, label) == _interval_count(activation, label) for label in (1, -1)):
            return dataclasses.replace(activation, margin=activation.margin + margin)
    raise UnsupportedError(f"the margin of {activation} has closed an interval, so it can't be given another")


def _interval_count(activation: Activation, label: int) -> int:
    return len(allowed_set(activation, label).intervals(0.0))


def _steps(allowed: AllowedSet, margin: float) -> Steps:
    """With this set for the label +1, before the margin."""
    intervals = allowed.intervals(0.0)
    if allowed.period is not None:  # any one period will do
        intervals = intervals[intervals[:, 1] > -allowed.period / 2][: allowed.intervals_per_period]
    ends = intervals.ravel()
    return Steps(ends[np.isfinite(ends)].tolist(), 1 if math.inf in ends else -1, allowed.period, margin)
