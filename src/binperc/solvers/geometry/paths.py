"""`find_path`: single flips from some weights to others, with few rows violated on the way."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from binperc.model.activations import Activation, allowed_set
from binperc.model.instance import Instance, alphabet_of, fields_from_sums, operator_of, require_instance
from binperc.model.kernel import kernel
from binperc.model.verifier import violated
from binperc.operators.operator import Operator
from binperc.solvers.geometry.walks import Walks
from binperc.solvers.solution import counted
from binperc.support import checks
from binperc.support.arrays import Floats, Indices, read_only
from binperc.support.progress import Progress, no_progress
from binperc.support.streams import stream_key

METHODS = ("detour", "straight", "random")
_PLACES = 101  # at which the formula for a random path is given


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FlipPath:
    """A path between two vectors of weights. The verifier has counted the violated rows at each of its places."""

    flips: Indices  # the weights that flip, in order, counted from 0; a detour flips some more than once
    violations: Indices  # at the first end, and after each flip
    random_violations: Floats  # their mean over random straight paths, by a formula, at each hundredth of the way
    distance: float  # the share of the weights in which the ends differ
    method: str
    activation: Activation
    n: int
    p: int

    @property
    def barrier(self) -> int:
        """The most rows that are violated anywhere on it. That is an upper bound: another path may have fewer."""
        return int(self.violations.max())

    def __str__(self) -> str:
        path = f"a path of {counted(len(self.flips), 'flip')}"
        if self.barrier == 0:
            return f"barrier 0: {path} through verified solutions connects the two"
        found = f"barrier {self.barrier}: {path} violates at most {counted(self.barrier, 'row')}"
        if self.barrier in self.violations[[0, -1]]:
            return f"{found}, as one of its ends does"
        return f"{found}; that is an upper bound, and a lower path may exist"

    def __repr__(self) -> str:
        return f"<{self}>"


def find_path(
    instance: Instance,
    first: ArrayLike,
    second: ArrayLike,
    *,
    method: str = "detour",
    seed: int = 0,
    progress: Progress | None = None,
) -> FlipPath:
    """Seek single flips from `first` to `second` that violate few rows on the way. The ends need not be solutions.

    The result has `flips`, `violations` and their maximum, the `barrier`. A barrier of 0 proves that solutions
    connect the ends. A higher one proves nothing, since the search is a heuristic.

    Args:
        method: "straight" flips each differing weight once, in an order that it seeks. "detour" does that first, and
            then tries a path that may flip any weight; it returns the lower. "random" is straight, in a random order.
        seed: for the random order. The searches need none.
        progress: called with (distance covered, whole distance), in weights, during each search.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=301, alpha=0.2)
    >>> first, second = bp.sample_solutions(instance, count=2)
    >>> bp.find_path(instance, first, second).barrier
    0
    """
    method = checked_method(require_instance(instance), method)
    first = checks.sign_vector("first", first, instance.n, "column of the instance")
    second = checks.sign_vector("second", second, instance.n, "column of the instance")
    random = np.random.default_rng(stream_key(checks.integer("seed", seed), "path", 0))
    differing = np.flatnonzero(first != second)
    with operator_of(instance) as operator:
        if method == "random":
            flips = random.permutation(differing)
            violations = _violations_along(instance, operator, first, flips)
        else:
            flips, violations = _seek(instance, operator, first, second, progress or no_progress, method == "detour")
        changes = -2 * first[differing, None] * operator.columns(differing)
        expected = _expected_violations(instance, operator.exact_sums(first), changes)
    expected[[0, -1]] = violations[[0, -1]]
    return FlipPath(
        flips=read_only(flips),
        violations=read_only(violations),
        random_violations=read_only(expected),
        distance=len(differing) / instance.n,
        method=method,
        activation=instance.activation,
        n=instance.n,
        p=instance.p,
    )


def checked_method(instance: Instance, method: str) -> str:
    """If it can serve the instance."""
    alphabet_of(instance).require_binary("a path of flips")
    return checks.choice("method", method, METHODS)


def _seek(
    instance: Instance, operator: Operator, first: Floats, second: Floats, progress: Progress, may_detour: bool
) -> tuple[Indices, Indices]:
    """The flips and the violations. A straight path that is no higher than its ends can't be bettered."""
    walks = Walks(instance, operator, first, second)
    flips = walks.walk(progress, may_detour=False)
    violations = _violations_along(instance, operator, first, flips)
    if may_detour and violations.max() > violations[[0, -1]].max():
        detour = walks.walk(progress, may_detour=True)
        if (on_the_detour := _violations_along(instance, operator, first, detour)).max() < violations.max():
            return detour, on_the_detour
    return flips, violations


def _violations_along(instance: Instance, operator: Operator, first: Floats, flips: Indices) -> Indices:
    """Each from sums of its own: those that a walk updates gather rounding errors, which may hide a tie."""
    weights, counts = first.copy(), np.empty(len(flips) + 1, np.intp)
    for place in range(len(counts)):
        counts[place] = len(violated(instance, operator.exact_sums(weights), slice(None)))
        weights[flips[place : place + 1]] *= -1
    return counts


def _expected_violations(instance: Instance, sums: Floats, changes: Floats) -> Floats:
    """Σ (1 − I) over the rows, once a random share t of the D flips is made. `changes` has a line for each flip.

    What they add to a row's sum is drawn without replacement, so its mean is t·D times that of the row's changes, and
    its variance t(1 − t)·D times their sample variance. It is taken as Gaussian. For Gaussian patterns that puts the
    field at (1 − t)h + t·h′, with the variance 4t(1 − t)·D/N.
    """
    whole_change, expected = changes.sum(axis=0), np.zeros(_PLACES)
    spreads = np.zeros(instance.p)
    if len(changes) > 1:
        spreads = changes.std(axis=0, ddof=1) * math.sqrt(len(changes) / instance.n)
    rigid = np.flatnonzero(spreads == 0)
    for place, share in enumerate(np.linspace(0, 1, _PLACES)[1:-1].tolist(), 1):
        moved = sums + share * whole_change
        means, sigmas = fields_from_sums(instance, moved, slice(None)), math.sqrt(share * (1 - share)) * spreads
        expected[place] = len(violated(instance, moved[rigid], rigid))
        for label in 1, -1:
            rows = (instance.labels == label) & (spreads > 0)
            with np.errstate(all="ignore"):  # far outside a set the probability vanishes, and its slopes overflow
                logs = kernel(allowed_set(instance.activation, label), means[rows], sigmas[rows]).log
            expected[place] -= np.expm1(logs).sum()
    return expected
