"""The share of rows that are violated once some of the weights are flipped at random.

Flipping a share d of N weights turns a row's s = w·x/√N into a sum drawn without replacement. With p = 1 − 2d and r²
the mean square of the row, its mean is p·s and its variance (1 − p²)(r²N − s²)/(N − 1). It is taken as Gaussian.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, alphabet_of, fields_from_sums, operator_of, require_instance
from binperc.model.kernel import kernel
from binperc.model.verifier import violated
from binperc.results.curve import Curve
from binperc.results.estimate import Standing
from binperc.solvers.geometry.distances import checked_distances, listed
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.threads import row_blocks

_LEAST_SPREAD = 1e-9  # of a row's size; the kernel needs one, and a row of equal terms has none

# The check of the Gaussian against real flips. It is good to about 0.002.
_TRIALS, _MOST_ROWS_TRIED = 32, 2000
_STANDARD_ERRORS, _BEYOND_CHANCE = 2, 4  # that go into the error; and beyond which a gap is worth a note


def flatness(instance: Instance, weights: ArrayLike, *, distance: ArrayLike) -> Curve:
    """The expected share of violated rows after a share `distance` of the weights is flipped at random.

    The slower it rises, the wider the region around the weights, which need not be a solution. The values treat a
    field's change as Gaussian, and involve no sampling. `errors` is their gap from some real flips, plus two standard
    errors of those. A note says where the gap is beyond chance, as it is for sparse rows or very few flips.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=1001, alpha=0.4, planted=True)
    >>> bp.flatness(instance, instance.teacher, distance=[0.01, 0.5]).values.round(2).tolist()
    [0.07, 0.5]
    """
    alphabet_of(require_instance(instance)).require_binary("flatness")
    weights = checks.sign_vector("weights", weights, instance.n, "column of the instance")
    distances = checked_distances(distance)
    values, gaps, standard_errors = np.zeros((3, len(distances)))
    if instance.p:
        with operator_of(instance) as operator:
            sums, properties = operator.exact_sums(weights), operator.properties
        tried = slice(0, instance.p, math.ceil(instance.p / _MOST_ROWS_TRIED))
        for index, share in enumerate(distances.tolist()):
            chances = _chances_of_violation(instance, sums, properties.row_sizes, share)
            empty = np.flatnonzero(properties.empty_rows)
            chances[empty] = 0.0
            chances[empty[violated(instance, sums[empty], empty)]] = 1.0
            trials = _violated_in_trials(instance, weights, share, tried)
            values[index], gaps[index] = chances.mean(), abs(chances[tried].mean() - trials.mean())
            one_violation = 1 / (_TRIALS * len(chances[tried]))  # the trials can't tell less from none
            standard_errors[index] = trials.std(ddof=1) / math.sqrt(_TRIALS) + one_violation
    is_off = gaps > _BEYOND_CHANCE * standard_errors
    note = (
        f"at distance {listed(distances[is_off])} real flips differ from the Gaussian value by up to "
        f"{gaps[is_off].max(initial=0):.2g}: they move too few entries of a row, or leave ties"
    )
    return Curve(
        quantity="flatness",
        variable="distance",
        activation=instance.activation,
        standing=Standing.PROVED_UNDER_CONDITION,
        reason="by the central limit theorem, if many entries of each row are flipped; the errors test that",
        x=distances,
        values=read_only(values),
        errors=read_only(gaps + _STANDARD_ERRORS * standard_errors),
        overlaps=read_only(np.full(len(distances), np.nan)),
        notes=(note,) if is_off.any() else (),
    )


def _chances_of_violation(instance: Instance, sums: Floats, row_sizes: Floats, distance: float) -> Floats:
    n = instance.n
    chances: Floats = np.empty(instance.p)
    means = fields_from_sums(instance, (1 - 2 * distance) * sums, slice(None))
    variances = 4 * distance * (1 - distance) * (1 - (sums / (n * row_sizes)) ** 2) * n / max(n - 1, 1)
    sigmas = row_sizes * np.sqrt(variances.clip(_LEAST_SPREAD**2))
    for label in 1, -1:
        rows = instance.labels == label
        with np.errstate(all="ignore"):  # at an extreme scale the probability may vanish, and its slopes overflow
            chances[rows] = -np.expm1(kernel(allowed_set(instance.activation, label), means[rows], sigmas[rows]).log)
    return np.clip(chances, 0.0, 1.0)


def _violated_in_trials(instance: Instance, weights: Floats, distance: float, tried: slice) -> Floats:
    """The share of the `tried` rows, in each trial. If d·N is no whole number, the trials flip so many on average."""
    random, n = np.random.default_rng(0), instance.n
    flipped = np.tile(weights, (_TRIALS, 1))
    for trial, copy in enumerate(flipped):
        copy[random.choice(n, int(distance * n + (trial + 0.5) / _TRIALS), replace=False)] *= -1
    rows = np.arange(instance.p)[tried]
    with operator_of(instance) as operator:
        blocks = row_blocks(slice(0, len(rows)), n, entries=2**20)
        sums = np.concatenate([flipped @ operator.rows(rows[block].tolist()).T for block in blocks], axis=1)
    return np.array([len(violated(instance, trial, rows)) / len(rows) for trial in sums])
