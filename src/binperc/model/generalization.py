"""How near one student is to the teacher, and how often it mislabels a fresh random pattern."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from binperc.errors import InputError
from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, alphabet_of
from binperc.model.kernel import kernel
from binperc.support import checks
from binperc.support.arrays import Floats

_REACH = 7.0  # standard deviations of the student's field; 3e-12 lies beyond
# Where the vote changes, a cell is misjudged in part. So the sum is good to about 1e-5.
_FEWEST_CELLS, _MOST_CELLS = 2**16, 2**21
_CELLS_PER_FEATURE = 200
_LEAST_DEVIATION = 1e-12  # the kernel needs some; this much changes nothing


def teacher_overlap(instance: Instance, weights: Floats) -> float | None:
    """The cosine of their angle, which for ±1 is w·teacher/N. None without a teacher."""
    return None if instance.teacher is None else cosine(weights, instance.teacher)


def cosine(first: Floats, second: Floats) -> float:
    """0 if either is 0."""
    sizes = math.sqrt(np.square(first).sum() * np.square(second).sum())
    return float((first * second).sum()) / sizes if sizes else 0.0


def measured_generalization_error(instance: Instance, student: ArrayLike) -> float:
    """The probability that the student and the instance's teacher give a fresh Gaussian pattern different labels.

    `student` is weights, or magnetizations m, for which it takes the vote of independent weights with those means.
    With the teacher's norm Q, q = m·m/N and r = m·teacher/N, the student's field ω has the variance q. It votes +1
    where I₊(ω, √(Q − q)) exceeds ½, and given ω the teacher's field has the mean ωr/q and the variance Q − r²/q. For
    other independent entries, such as ±1, that holds as N → ∞.
    """
    if instance.teacher is None:
        raise InputError("a generalization error needs a teacher: use a planted instance")
    m = checks.vector("student", student, instance.n, "column")
    alphabet, norm = alphabet_of(instance), float(np.square(instance.teacher).mean())
    alphabet.require_within("student", m)
    positive, negative = (allowed_set(instance.activation, label) for label in (1, -1))
    size = math.sqrt(np.square(m).mean())
    cosine = float((m * instance.teacher).mean()) / size if size else 0.0
    doubt, scatter = (max(math.sqrt(max(norm - x * x, 0.0)), _LEAST_DEVIATION) for x in (size, cosine))
    doubt = _LEAST_DEVIATION if np.isin(m, alphabet.levels).all() else doubt

    cells = min(
        max(_CELLS_PER_FEATURE * 2 * _REACH * alphabet.largest / positive.narrowest, _FEWEST_CELLS), _MOST_CELLS
    )
    borders = np.linspace(-_REACH, _REACH, 2 * math.ceil(cells / 2) + 1)
    z = (borders[1:] + borders[:-1]) / 2
    lean = kernel(positive, size * z, doubt).log - kernel(negative, size * z, doubt).log
    says_positive = np.heaviside(lean, 0.5)  # a tied vote is a coin toss
    is_positive = np.exp(kernel(positive, cosine * z, scatter).log)
    return float(np.diff(ndtr(borders)) @ (says_positive * (1 - is_positive) + (1 - says_positive) * is_positive))
