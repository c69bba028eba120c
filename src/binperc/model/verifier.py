"""The one judge of whether weights solve an instance, and of their scores. It reads the original patterns only."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from binperc.model.activations import allowed_set, satisfied
from binperc.model.instance import (
    Instance,
    Rows,
    alphabet_of,
    fields_from_sums,
    operator_of,
    patterns_of,
    require_instance,
)
from binperc.operators.rounding import DOUBLE_ROUNDING, SINGLE_ROUNDING, product_rounding, sum_rounding
from binperc.support import checks
from binperc.support.arrays import Booleans, Floats, Indices, read_only

FIELD_ROUNDING = 4 * DOUBLE_ROUNDING  # once each for √N, the division by it, the offset's subtraction and the edge


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether some weights solve an instance. It is true or false as `solved` is."""

    solved: bool
    violations: int
    rows: Indices = field(repr=False)  # the violated ones, counted from 0
    margin: float = math.nan  # the least of `margins`: positive exactly if solved, and infinite if there are no rows
    distance: float = math.nan  # Stojnic's ξ: the norm of the fields' distances from their allowed sets, over √N
    keeps_norm: bool = field(default=True, repr=False)  # weights that miss the instance's norm are no solution

    def __bool__(self) -> bool:
        return self.solved


@dataclass(frozen=True, eq=False)
class Verdicts(Verdict):
    """On several vectors: solved if there are some and all are, with the rows that any violates and the worst scores.

    Index it, or loop over it, for each one's own.
    """

    each: tuple[Verdict, ...] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.each)

    def __getitem__(self, index: int) -> Verdict:
        return self.each[index]

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.each)


def verify(instance: Instance, weights: ArrayLike, *, device: str = "auto") -> Verdict:
    """Check N weights against every row. A field on an edge, or within rounding of one, is a violation.

    Given several vectors as the rows of an array, as from `sample_solutions`, it is solved if all are, and a loop over
    it gives each one's verdict. `device` is as for `solve`.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1, 1], [1, 2, 0, 0]], labels=[1, -1], activation="sign")
    >>> bp.verify(instance, [1, -1, 1, 1])
    Verdict(solved=True, violations=0, margin=0.5, distance=0.0)
    >>> bp.verify(instance, [1, 1, 1, 1]).rows.tolist()
    [1]
    """
    instance, array = require_instance(instance), checks.real_array("weights", weights)
    are_several = array.ndim == 2 and array.shape[1] == instance.n
    vectors = [alphabet_of(instance).checked("weights", w, instance.n) for w in (array if are_several else [array])]
    with operator_of(instance, device=device) as operator:
        each = tuple(judge(instance, w, operator.exact_sums(w)) for w in vectors)
    return _together(each) if are_several else each[0]


def _together(each: tuple[Verdict, ...]) -> Verdicts:
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *(one.rows for one in each)]))
    return Verdicts(
        solved=bool(each) and all(each),
        violations=rows.size,
        rows=read_only(rows),
        margin=min((one.margin for one in each), default=math.nan),
        distance=max((one.distance for one in each), default=math.nan),
        keeps_norm=all(one.keeps_norm for one in each),
        each=each,
    )


def margins(instance: Instance, weights: ArrayLike) -> Floats:
    """Each field's depth in its allowed set: positive exactly where the row holds, 0 for a tie, negative outside.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1, 1], [1, 2, 0, 0]], labels=[1, -1], activation="sign")
    >>> bp.margins(instance, [1, 1, 1, 1]).tolist()
    [2.0, -1.5]
    """
    checked = alphabet_of(require_instance(instance)).checked("weights", weights, instance.n)
    with operator_of(instance, device="auto") as operator:
        return margins_from_sums(instance, operator.exact_sums(checked))


def margins_from_sums(instance: Instance, sums: Floats) -> Floats:
    """`margins`, given all rows' exact sums."""
    return _depths(instance, sums, violated(instance, sums, slice(None)))


def judge(instance: Instance, weights: Floats, sums: Floats) -> Verdict:
    """The verdict, given all rows' exact sums."""
    rows = violated(instance, sums, slice(None))
    depth, keeps_norm = _depths(instance, sums, rows), alphabet_of(instance).keeps_norm(weights)
    return Verdict(
        solved=rows.size == 0 and keeps_norm,
        violations=rows.size,
        rows=read_only(rows),
        margin=float(depth.min(initial=math.inf)),
        distance=float(np.hypot.reduce(depth[rows], initial=0.0)) / math.sqrt(instance.n),
        keeps_norm=keeps_norm,
    )


def field_depths(instance: Instance, sums: Floats) -> Floats:
    """`margins`, given all rows' exact sums, but with no regard to ties."""
    fields, depth = fields_from_sums(instance, sums, slice(None)), np.empty(instance.p)
    for label in 1, -1:
        has_label = instance.labels == label
        depth[has_label] = allowed_set(instance.activation, label).depth(fields[has_label])
    return depth


def _depths(instance: Instance, sums: Floats, rows: Indices) -> Floats:
    """`margins`, given the violated `rows`. A tie has depth 0, to whichever side of the edge it was rounded."""
    depth = field_depths(instance, sums)
    outside = -depth[rows] - _field_rounding(instance, fields_from_sums(instance, sums[rows], rows), rows)
    is_near = outside <= _generous_tolerance(instance, rows)
    near = rows[is_near]
    depth[near[outside[is_near] <= tie_tolerance(instance, near)]] = 0.0
    depth[rows] = depth[rows].clip(max=0.0)  # a periodic edge has a rounding of its own
    return depth


def violated(instance: Instance, sums: Floats, rows: Rows) -> Indices:
    """The places among `rows` that are violated, given their exact sums."""
    generous = _generous_tolerance(instance, rows)
    doubtful = np.flatnonzero(~holds(instance, sums, rows, generous))
    if not doubtful.size or not np.any(generous):
        return doubtful
    numbers = np.arange(*rows.indices(instance.p)) if isinstance(rows, slice) else np.array(rows)
    which, sums = numbers[doubtful], sums[doubtful]
    passes = holds(instance, sums, which, 0.0)
    if passes.any():
        passes[passes] = holds(instance, sums[passes], which[passes], tie_tolerance(instance, which[passes]))
    return doubtful[~passes]


def _generous_tolerance(instance: Instance, rows: Rows) -> float | Floats:
    """At least `tie_tolerance`. It settles nearly every row without another look at its entries."""
    patterns, alphabet, n = patterns_of(instance), alphabet_of(instance), instance.n
    of_products = 0.0 if alphabet.multiplies_exactly else product_rounding(n) * n * patterns.largest_entry
    tolerance = (patterns.most_rounding + of_products) * alphabet.largest / math.sqrt(n)
    return tolerance if instance.offsets is None else tolerance + 2 * SINGLE_ROUNDING * np.abs(instance.offsets[rows])


def tie_tolerance(instance: Instance, rows: Indices) -> Floats:
    """How far the rounding of their entries, weights and offsets may have moved the fields of these rows."""
    patterns, alphabet = patterns_of(instance), alphabet_of(instance)
    rounding = patterns.rounding(rows)
    if not alphabet.multiplies_exactly:
        sizes = [np.abs(patterns.rows(slice(row, row + 1))).sum(dtype=np.float64) for row in rows.tolist()]
        rounding = rounding + product_rounding(instance.n) * np.array(sizes)
    tolerance = rounding * alphabet.largest / math.sqrt(instance.n)
    return tolerance if instance.offsets is None else tolerance + sum_rounding(instance.offsets[rows, None])


def holds(instance: Instance, sums: Floats, rows: Rows, tolerance: float | Floats) -> Booleans:
    """Whether each row's field is allowed, by more than `tolerance` and the rounding of the field's own formula."""
    fields = fields_from_sums(instance, sums, rows)
    tolerance = tolerance + _field_rounding(instance, fields, rows)
    return satisfied(instance.activation, fields, instance.labels[rows], tolerance)


def _field_rounding(instance: Instance, fields: Floats, rows: Rows) -> Floats:
    terms = np.abs(fields) if instance.offsets is None else np.abs(fields) + 2 * np.abs(instance.offsets[rows])
    return FIELD_ROUNDING * terms
