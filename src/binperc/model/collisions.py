"""The one judge of whether two weight vectors collide: they give every pattern the same label, and lie far apart."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, UnsupportedError
from binperc.model.activations import Activation, allowed_set
from binperc.model.instance import Instance, alphabet_of, operator_of, require_instance, without_secrets
from binperc.model.verifier import Verdict, margins_from_sums
from binperc.support import checks
from binperc.support.arrays import Floats, read_only


@dataclass(frozen=True, eq=False)
class PairVerdict(Verdict):
    """A row is violated unless both fields have one label. `margin` and `distance` speak of the rows alone."""

    overlap: float = math.nan  # w₁·w₂/N
    far_enough: bool = False  # whether the overlap is within its bound


def verify_collision(
    instance: Instance, first: ArrayLike, second: ArrayLike, *, overlap: float, device: str = "auto"
) -> PairVerdict:
    """Check that two vectors of N weights ±1 give every pattern the same label, at an overlap of at most `overlap`.

    The instance's own labels play no part. A field on an edge, or within rounding of one, has no label. For an even
    activation the bound is on |overlap|, so w and −w are no collision.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 2, 1, 3]], labels=[1], activation="sign")
    >>> verdict = bp.verify_collision(instance, [1, 1, 1, 1], [-1, 1, -1, 1], overlap=0.5)
    >>> verdict.solved, verdict.overlap
    (True, 0.0)
    """
    alphabet_of(require_instance(instance)).require_binary("a collision")
    overlap = checked_overlap(instance.activation, overlap)
    pair = checked_pair(first, second, instance.n)
    with operator_of(instance, device=device) as operator:
        return judge_pair(instance, pair, operator.exact_sums(pair), overlap)


def checked_overlap(activation: Activation, overlap: object) -> float:
    """The bound on a pair's overlap, if collisions are defined for it and for the activation."""
    if not 0 <= (bound := checks.real("overlap", overlap)) < 1:
        raise InputError(f"the overlap of a collision must be at least 0 and below 1, not {bound:g}")
    if allowed_set(activation, 1).complement() != allowed_set(activation, -1):
        raise UnsupportedError(
            f"{activation} has a margin, so a field's label is not defined: collisions need a margin of 0"
        )
    return bound


def checked_pair(first: object, second: object, n: int) -> Floats:
    """The two as the rows of an array."""
    named = ("the first weights", first), ("the second weights", second)
    return np.stack([checks.sign_vector(name, weights, n, "column of the instance") for name, weights in named])


def allowed_differences(instance: Instance, overlap: float) -> range:
    """The numbers of weights in which a collision may differ. There are none if N is odd and |overlap| must be 0."""
    n = instance.n
    # The quotient is rounded as the typed bound is, so 800/1000 counts as at most 0.8.
    fewest = bisect.bisect_left(range(n + 1), True, key=lambda count: (n - 2 * count) / n <= overlap)
    most = n - fewest if allowed_set(instance.activation, 1).is_even else n
    return range(fewest, most + 1)


def relabelled(instance: Instance, labels: Floats) -> Instance:
    """The same patterns, not copied, with other labels."""
    other = without_secrets(instance)
    other._labels = read_only(labels)
    return other


def judge_pair(instance: Instance, pair: Floats, sums: Floats, overlap: float) -> PairVerdict:
    """The verdict, given each vector's exact sums."""
    by_label = []
    for label in 1.0, -1.0:
        labelled = relabelled(instance, np.full(instance.p, label))
        by_label.append(np.minimum(*(margins_from_sums(labelled, each) for each in sums)))
    depth = np.maximum(*by_label)
    rows = np.flatnonzero(depth <= 0)
    differences = int(np.count_nonzero(pair[0] != pair[1]))
    far_enough = differences in allowed_differences(instance, overlap)
    return PairVerdict(
        solved=far_enough and rows.size == 0,
        violations=rows.size,
        rows=read_only(rows),
        margin=float(depth.min(initial=math.inf)),
        distance=float(np.hypot.reduce(depth[rows], initial=0.0)) / math.sqrt(instance.n),
        overlap=(instance.n - 2 * differences) / instance.n,
        far_enough=far_enough,
    )
