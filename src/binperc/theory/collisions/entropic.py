"""How many m-tuples of pairs there are, with given overlaps.

A pair (w₁, w₂) is s = (w₁ + w₂)/2 and t = (w₁ − w₂)/2, so each site is (±1, 0) or (0, ±1), the second on a share d.
Any two pairs have the overlaps q_s and q_t. The entropy is the least, over three fields θ that hold V_s = 1 − d − q_s,
V_t = d − q_t and d in place, of a sum over how many of the m pairs are in each state.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from binperc.errors import ConvergenceError
from binperc.support.arrays import Floats
from binperc.theory.numerics.descent import Ending, descend

_TOLERANCE = 1e-11
_LONGEST_STEP = 2.0  # the function is convex, and a field goes up to about 20


@functools.lru_cache(maxsize=8)
def _states(m: int) -> tuple[Floats, Floats]:
    """For each way to share m pairs among the four states: the log of its multiplicity, and its m·(V_s, V_t, d)."""
    counts = np.array([(*some, m - sum(some)) for some in itertools.product(range(m + 1), repeat=3) if sum(some) <= m])
    totals, sums = counts[:, ::2] + counts[:, 1::2], counts[:, ::2] - counts[:, 1::2]
    variances = totals - (sums**2 - totals) / (m - 1)
    return gammaln(m + 1) - gammaln(counts + 1).sum(axis=1), np.column_stack([variances, totals[:, 1]])


@dataclass(frozen=True, eq=False)
class _Dual:
    """m times the entropy, before the fields are chosen. It is a `Position` of the descent."""

    m: int
    targets: Floats
    unknowns: Floats
    value: float
    gradient: Floats

    @staticmethod
    def at(m: int, targets: Floats, fields: Floats) -> "_Dual":
        log_multiplicities, observables = _states(m)
        logs = log_multiplicities - observables @ fields
        weights = np.exp(logs - logs.max())
        value = logs.max() + np.log(weights.sum()) + fields @ targets
        return _Dual(m, targets, fields, float(value), targets - weights @ observables / weights.sum())

    def moved_to(self, unknowns: Floats) -> "_Dual":
        return _Dual.at(self.m, self.targets, unknowns)


def pairs_entropy(m: int, differing: float, sum_variance: float, difference_variance: float) -> float:
    """For each pair and weight, at V_s and V_t."""
    targets = m * np.array([sum_variance, difference_variance, differing])
    descent = descend(_Dual.at(m, targets, np.zeros(3)), tolerance=_TOLERANCE, longest_step=_LONGEST_STEP)
    if descent.ending is not Ending.CONVERGED:
        raise ConvergenceError(
            f"the entropy of {m} collisions was not found ({descent.ending.value}): use fewer clones"
        )
    return descent.position.value / m
