"""A Gaussian average of a function that is known on panels, however narrow the Gaussian is beside them."""

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import Rule

_NODES, _WEIGHTS = leggauss(24)  # enough for a whole Gaussian within one panel


def smoothing_weights(breaks: Floats, rule: Rule, centres: Floats, sigma: float) -> Floats:
    """A row for each centre, and a column for each of the rule's nodes on the panels between `breaks`.

    On each panel the function is taken as the polynomial through its nodes.
    """
    lows = np.maximum(breaks[:-1], centres[:, None] - rule.reach * sigma)
    highs = np.minimum(breaks[1:], centres[:, None] + rule.reach * sigma)
    centre, panel = np.nonzero(lows < highs)
    middles, halves = (highs + lows)[centre, panel, None] / 2, (highs - lows)[centre, panel, None] / 2
    places = middles + halves * _NODES
    masses = halves * _WEIGHTS * np.exp(-0.5 * ((places - centres[centre, None]) / sigma) ** 2)
    within_panel = 2 * (places - breaks[panel, None]) / np.diff(breaks)[panel, None] - 1
    moments = np.einsum("ij,ijk->ik", masses, legvander(within_panel, rule.order - 1))
    weights = np.zeros((len(centres), len(breaks) - 1, rule.order))
    weights[centre, panel] = moments @ np.linalg.inv(legvander(leggauss(rule.order)[0], rule.order - 1))
    rows: Floats = weights.reshape(len(centres), -1) / weights.sum(axis=(1, 2))[:, None]
    return rows
