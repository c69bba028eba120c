"""A problem to solve: patterns, labels and an activation."""

import copy
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binperc.errors import InputError
from binperc.model import spec
from binperc.model.activations import Activation, satisfied
from binperc.model.alphabet import Alphabet, checked_alphabet
from binperc.model.channel import noisy_labels
from binperc.model.ensemble import ASK_FOR_A_NORM, Ensemble, Recipe, as_typed, may_vanish
from binperc.operators.devices import open_operator
from binperc.operators.moments import moments
from binperc.operators.operator import Operator
from binperc.operators.patterns import Patterns, StoredPatterns
from binperc.operators.properties import MatrixProperties, matrix_properties
from binperc.operators.rounding import most_sum_rounding
from binperc.support import checks
from binperc.support.arrays import Floats, Indices, Matrix, read_only
from binperc.support.threads import row_blocks

MOST_WEIGHTS = 10_000_000
MOST_ROWS = 100_000_000
_LARGEST_ENTRY = 1e150  # squares and sums stay finite

Rows = slice | list[int] | Indices


@dataclass(frozen=True)
class Unshared:
    """A matrix that nobody will change, such as one just read from a file. An instance keeps it without a copy."""

    matrix: NDArray[Any]

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        return self.matrix


class Instance:
    """P constraints on N weights: row μ needs its field h = w·x/√N − offset to have its label.

    `patterns` is an array of any real type, a DataFrame or a SciPy sparse matrix. Everything is copied, so your
    arrays are never changed, and later changes to them don't reach the instance.

    The weights are ±1, or else from `alphabet`, a list of up to 16 values. `norm` fixes the mean of w². `prior` tells
    solvers the share of each value, in sorted order, in the teacher that gave the labels.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1, 1], [1, 2, 0, 0]], labels=[1, -1], activation="sign")
    >>> instance.fields([1, -1, 1, 1]).tolist()
    [1.0, -0.5]
    """

    _patterns: Patterns
    _labels: Floats
    _activation: Activation
    _offsets: Floats | None
    _teacher: Floats | None
    _alphabet: Alphabet
    _noises = 0.0, 0.0  # of the labels and of the fields
    _recipe: Recipe | None

    def __init__(
        self,
        *,
        patterns: ArrayLike,
        labels: ArrayLike,
        activation: Activation | str,
        offsets: ArrayLike | None = None,
        teacher: ArrayLike | None = None,
        alphabet: ArrayLike | None = None,
        norm: float | None = None,
        prior: ArrayLike | None = None,
    ) -> None:
        self._activation, self._alphabet = spec.activation(activation), checked_alphabet(alphabet, norm, prior)
        self._patterns = _checked_patterns(patterns)
        self._labels = checks.sign_vector("labels", labels, self.p, "row of patterns")
        self._offsets = None if offsets is None else checks.vector("offsets", offsets, self.p, "row")
        self._teacher = None if teacher is None else self._alphabet.checked("teacher", teacher, self.n, "column")
        self._recipe = None
        if self._teacher is not None and not self._alphabet.keeps_norm(self._teacher):
            raise InputError(f"the teacher's norm is {np.square(self._teacher).mean():g}, not {self.norm:g}")
        if teacher is None and self.p and may_vanish(self._alphabet):
            at_zero = fields_from_sums(self, np.zeros(self.p), slice(None))
            if satisfied(self._activation, at_zero, self._labels).all():
                raise InputError(ASK_FOR_A_NORM.format(self._alphabet))

    @classmethod
    def _drawn(cls, patterns: Patterns, labels: Floats, teacher: Floats | None, recipe: Recipe) -> Self:
        self = cls.__new__(cls)
        self._patterns, self._labels, self._activation = patterns, read_only(labels), recipe.ensemble.activation
        self._offsets, self._teacher, self._recipe = None, teacher, recipe
        return self._of(recipe.ensemble)

    def _of(self, ensemble: Ensemble) -> Self:
        self._alphabet, self._noises = ensemble.weights, (ensemble.noise, ensemble.field_noise)
        return self

    @property
    def n(self) -> int:
        """The number of weights."""
        return self._patterns.shape[1]

    @property
    def p(self) -> int:
        """The number of patterns."""
        return self._patterns.shape[0]

    @property
    def alpha(self) -> float:
        """P/N."""
        return self.p / self.n

    @property
    def activation(self) -> Activation:
        return self._activation

    @property
    def alphabet(self) -> tuple[float, ...]:
        """What a weight may be, in increasing order."""
        return self._alphabet.values

    @property
    def norm(self) -> float | None:
        """The mean of w² that a solution must have, if any."""
        return self._alphabet.norm

    @property
    def prior(self) -> tuple[float, ...] | None:
        """The teacher's share of each value, unless they are even."""
        return self._alphabet.prior

    @property
    def labels(self) -> Floats:
        return self._labels

    @property
    def offsets(self) -> Floats | None:
        return self._offsets

    @property
    def teacher(self) -> Floats | None:
        """The planted weights, if there are any."""
        return self._teacher

    @property
    def noise(self) -> float:
        """The probability with which `random_instance` flipped each of the teacher's labels; else 0."""
        return self._noises[0]

    @property
    def field_noise(self) -> float:
        """The standard deviation of the Gaussian that `random_instance` added to the teacher's fields; else 0."""
        return self._noises[1]

    @property
    def patterns(self) -> Floats:
        """The P×N matrix, in float64. Each access may build it anew, so keep the result."""
        return self.rows(0, self.p)

    def rows(self, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` − 1 of the matrix, as far as it has them."""
        start, stop = checks.integer("start", start), checks.integer("stop", stop)
        rows = slice(min(start, stop, self.p), min(stop, self.p))
        if isinstance(self._patterns, StoredPatterns) and self._patterns.matrix.dtype == np.float64:
            return np.asarray(self._patterns.matrix[rows], np.float64)
        count = rows.stop - rows.start
        checks.fits_in_memory(f"{count:,} rows", 8 * count * self.n, "take fewer with rows(start, stop)")
        out = np.empty((count, self.n))
        for block in row_blocks(rows, self.n, entries=2**18):
            out[block.start - rows.start : block.stop - rows.start] = self._patterns.rows(block)
        return read_only(out)

    def fields(self, weights: ArrayLike) -> Floats:
        """Each row's field for any real weights."""
        w = checks.vector("weights", weights, self.n, "column")
        with operator_of(self, device="auto") as operator:
            return fields_from_sums(self, operator.exact_sums(w), slice(None))

    def __repr__(self) -> str:
        planted = ", planted" if self._teacher is not None else ""
        options = self._alphabet.options if self._recipe is None else self._recipe.ensemble.options
        shown = "".join(f", {name}={as_typed(value)}" for name, value in options.items())
        return f"<Instance {self._activation}, n={self.n}, p={self.p}{planted}{shown}>"


# What other packages may know of an instance beyond its public face. They are functions, so that users don't see them.


def operator_of(
    instance: Instance, threads: int | None = None, device: str = "cpu", check_time: Callable[[], None] | None = None
) -> Operator:
    """A search gives its `check_time`."""
    return open_operator(instance._patterns, device, threads, check_time)


def properties_of(instance: Instance) -> MatrixProperties:
    return matrix_properties(instance._patterns)


def patterns_of(instance: Instance) -> Patterns:
    """The matrix as it is held. For this package only: others ask the operator."""
    return instance._patterns


def alphabet_of(instance: Instance) -> Alphabet:
    return instance._alphabet


def recipe_of(instance: Instance) -> Recipe | None:
    return instance._recipe


def is_noisy(instance: Instance) -> bool:
    """Whether it is known to have been drawn with noise."""
    return any(instance._noises)


def with_noises(instance: Instance, noise: float, field_noise: float) -> Instance:
    """The same instance, known to have been drawn with these."""
    noisy_labels(noise, field_noise)
    noisy = copy.copy(instance)
    noisy._noises = float(noise), float(field_noise)
    return noisy


def entries_to_save(instance: Instance) -> Matrix | None:
    """In their own precision. None if they are too many to keep in memory, and the recipe stands for them."""
    if isinstance(instance._patterns, StoredPatterns):
        return instance._patterns.matrix
    return instance.patterns if instance._recipe is None else None


def without_secrets(instance: Instance) -> Instance:
    """What a solver may see: no teacher, no noise, and no seed from which to draw it."""
    blind = copy.copy(instance)
    blind._teacher, blind._recipe, blind._noises = None, None, (0.0, 0.0)
    return blind


def fields_from_sums(instance: Instance, sums: Floats, rows: Rows) -> Floats:
    """h = w·x/√N − offset for some rows. Dividing once, after the sum, keeps the ties of integer data."""
    fields = sums / math.sqrt(instance.n)
    return fields if instance.offsets is None else fields - instance.offsets[rows]


def require_instance(instance: object) -> Instance:
    if not isinstance(instance, Instance):
        raise InputError(
            f"expected an Instance, not {type(instance).__name__}: "
            "make one with Instance, random_instance or load_instance"
        )
    return instance


def _dense(patterns: Any) -> Any:
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(patterns):
        checks.fits_in_memory("the sparse patterns, made dense,", 16 * math.prod(patterns.shape))
        return patterns.toarray()
    return patterns


def _checked_patterns(patterns: ArrayLike) -> StoredPatterns:
    array = checks.real_array("patterns", _dense(patterns))
    if array.ndim != 2:
        raise InputError(f"patterns must be a matrix with one pattern a row, not shape {array.shape}")
    rows, columns = array.shape
    checks.integer("the number of columns of patterns", columns, low=1, high=MOST_WEIGHTS)
    checks.integer("the number of rows of patterns", rows, high=MOST_ROWS)
    dtype: np.dtype[np.floating[Any]] = np.dtype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)
    checks.fits_in_memory(f"a copy of the {rows:,} × {columns:,} patterns", dtype.itemsize * array.size)
    matrix, measured = np.ascontiguousarray(array, dtype), None
    if np.may_share_memory(matrix, array) and not isinstance(patterns, Unshared):
        original, matrix = read_only(matrix.view()), np.empty_like(matrix)
        measured = moments((rows, columns), lambda use: [use(slice(0, rows), original)], copy=matrix)
    sizes = np.array([matrix.max(initial=0), -matrix.min(initial=0)]) if measured is None else measured.largest
    largest = float(sizes.max())
    if not largest <= _LARGEST_ENTRY:
        bad = ~(np.abs(matrix) <= min(_LARGEST_ENTRY, float(np.finfo(dtype).max)))
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"patterns must be finite and at most {_LARGEST_ENTRY:g} in size, "
            f"but patterns[{row}, {column}] is {matrix[row, column]}"
        )
    if array.dtype.kind in "iu" and largest * columns >= 2**53:
        raise InputError("patterns has integers too large to sum exactly: n × |entry| must be below 2^53")
    most_rounding = 0.0 if array.dtype.kind in "biu" else most_sum_rounding(columns, largest)
    return StoredPatterns(read_only(matrix), most_rounding, known_moments=measured, largest_entry=largest)
