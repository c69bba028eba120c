"""A call gives an `Estimate` for a number, and a `Curve` for a list."""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError
from binperc.results.curve import Curve
from binperc.results.estimate import Estimate
from binperc.support import checks
from binperc.support.arrays import read_only

_SYMBOLS = {"alpha": "α =", "distance": "distance"}


def one_or_many(
    variable: str, values: ArrayLike, estimate_at: Callable[[float], Estimate], *, low: float, high: float
) -> Estimate | Curve:
    """The curve's `overlaps` are each estimate's innermost. `estimate_at` leaves the point out of its `quantity`."""
    points = checks.points(variable, values, low=low, high=high)
    if not len(points):
        raise InputError(f"{variable} is empty: give at least one")
    found = [estimate_at(point) for point in points.tolist()]
    if np.ndim(values) == 0:
        return dataclasses.replace(found[0], quantity=f"{found[0].quantity} at {_SYMBOLS[variable]} {points[0]:g}")
    return Curve(
        quantity=found[0].quantity,
        variable=variable,
        activation=found[0].activation,
        labels=found[0].labels,
        standing=found[0].standing,
        reason=found[0].reason,
        x=read_only(points),
        values=read_only(np.array([one.value for one in found])),
        errors=read_only(np.array([one.error for one in found])),
        overlaps=read_only(np.array([one.overlap for one in found], float)),
        notes=tuple(
            f"at {variable} = {x:g}, {note}" for x, one in zip(points, found, strict=True) for note in one.notes
        ),
    )
