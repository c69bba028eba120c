"""Cells that cover the overlaps with the teacher. They narrow towards the supremum, where little room is left."""

import functools
from bisect import bisect_left
from collections.abc import Callable
from decimal import ROUND_CEILING, Decimal
from fractions import Fraction

from binperc.certificates.balls import ball, require, rounded
from binperc.certificates.certificate import MOST_CELLS, Witness
from binperc.certificates.claims.teacher import LARGEST_CONJUGATE, falls_beyond
from binperc.certificates.sets import Label
from binperc.errors import NotProvedError
from binperc.model.ensemble import Ensemble
from binperc.theory.numerics.quadrature import STANDARD
from binperc.theory.planted.teacher import terms_at_teacher_threshold
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.single_overlap import EntropyTerms, rs_terms

_ROOM = 5e-11  # above the supremum, as a share of it; half is left for the errors of floating point
_STRIDES = [LARGEST_CONJUGATE * 0.85**power for power in range(128)]  # in r, down to 2e-8
_LAST_OVERLAPS = [1 - Fraction(rounded(Fraction(1, 4) * Fraction(2, 3) ** power, 2)) for power in range(26)]


def witness(ensemble: Ensemble, labels: list[Label]) -> Witness:
    """The search runs along r, at which the theory gives q, and the tangent there."""
    constraints = Constraints.of(ensemble)
    terms_at = functools.cache(lambda conjugate: rs_terms(constraints, conjugate, STANDARD))
    top = terms_at_teacher_threshold(constraints, "rs")
    alpha = top.alpha * (1 + _ROOM / 2)
    last = next((q for q in _LAST_OVERLAPS if falls_beyond(labels, ball(Fraction(alpha)), q)), None)
    if last is None:
        raise NotProvedError("the entropy is not seen to be negative near overlap 1: widen the intervals")

    def covers(tangent: EntropyTerms, end: EntropyTerms) -> bool:
        rise = tangent.conjugate * (tangent.overlap - end.overlap) / 2
        return tangent.entropic + rise + alpha * end.energetic <= 0

    def farthest(start: EntropyTerms, holds: Callable[[EntropyTerms, EntropyTerms], bool]) -> EntropyTerms:
        """Beyond `start`, or else `start` itself."""
        places = [min(start.conjugate + stride, LARGEST_CONJUGATE) for stride in _STRIDES] + [start.conjugate]
        return terms_at(places[bisect_left(places[:-1], True, key=lambda place: holds(start, terms_at(place)))])

    cells: list[tuple[Decimal, Decimal]] = []
    start = terms_at(0.0)
    while start.overlap < last:
        tangent = farthest(start, lambda end, tangent: covers(tangent, end))
        end = farthest(tangent, covers)
        require(
            end.overlap > start.overlap and len(cells) < MOST_CELLS,
            f"the entropy is too flat, or not known well enough, at the overlap {start.overlap:.6g}: "
            "move the parameters a little",
        )
        cells.append((rounded(Fraction(tangent.conjugate), 10), rounded(min(Fraction(end.overlap), last), 12)))
        start = end
    return {
        "conjugate": rounded(Fraction(top.conjugate), 10),
        "ceiling": rounded(Fraction(top.alpha * (1 + _ROOM)), 13, ROUND_CEILING),
        "cells": tuple(cells),
    }
