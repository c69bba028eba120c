"""What every call that takes an array returns."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from binperc.errors import ConvergenceError
from binperc.model.activations import Activation
from binperc.model.ensemble import Ensemble
from binperc.results.estimate import ANY_LABELS, Standing, for_labels, with_options
from binperc.support.arrays import Floats, read_only

if TYPE_CHECKING:
    import pandas as pd

_WORST_ERROR = 1e-7  # relative to 1 + |value|
_ROUNDING = 1e-12


class Sample(NamedTuple):
    """One point of a curve."""

    standard: float  # the value with the standard rule
    fine: float  # and with the fine one
    overlap: float = math.nan
    residual: float = 0.0  # of the search for the order parameters


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Curve(NDArrayOperatorsMixin):
    """`values` of a quantity at the points `x` of its `variable`. In arithmetic it is the array of its values.

    `errors`, `labels`, `standing`, `reason` and `notes` are as on an `Estimate`. `overlaps` has the order parameter
    that was solved for at each point, where there is one: the function's help says which.
    """

    quantity: str
    variable: str
    activation: Activation | None
    standing: Standing
    reason: str
    x: Floats
    values: Floats
    errors: Floats
    overlaps: Floats
    labels: str = ANY_LABELS
    notes: tuple[str, ...] = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.x)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(one, Curve) for one in options.get("out", ())):
            options.pop("out")  # `curve += 1` makes a new array, as a curve doesn't change
        return getattr(ufunc, method)(*(one.values if isinstance(one, Curve) else one for one in inputs), **options)

    def __eq__(self, other: object) -> Any:
        """With numbers, point by point. A curve equals no other curve, so that curves can be keys."""
        return self is other if isinstance(other, Curve | None) else self.values == other

    def __ne__(self, other: object) -> Any:
        return self is not other if isinstance(other, Curve | None) else self.values != other

    __hash__ = object.__hash__

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __iter__(self) -> Iterator[float]:
        return map(float, self.values)

    def __float__(self) -> float:
        if len(self) != 1:
            raise TypeError(f"a curve of {len(self)} points is not one number: take one of its values")
        return float(self.values[0])

    def __round__(self, digits: int = 0) -> Floats:
        return self.values.round(digits)

    def __repr__(self) -> str:
        x, values = (
            np.array2string(
                array,
                separator=", ",
                formatter={"float_kind": "{:.6g}".format},
                threshold=6,
                edgeitems=2,
                max_line_width=200,
            )
            for array in (self.x, self.values)
        )
        subject = self.quantity if self.activation is None else f"{self.quantity} of {self.activation}"
        head = f"{subject} at {self.variable} = {x}: {values}{for_labels(self.labels)} ({self.standing})"
        return "<" + "; ".join([head, *self.notes]) + ">"

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {self.variable: self.x, "value": self.values, "error": self.errors}
        return pd.DataFrame(columns | {"order_parameter": self.overlaps})


def sampled(
    quantity: str,
    variable: str,
    ensemble: Ensemble | None,
    standing: tuple[Standing, str],
    x: Floats,
    sample: Callable[[float], Sample],
) -> Curve:
    standard, fine, overlaps, residuals = np.array([sample(point) for point in x.tolist()]).reshape(-1, 4).T.copy()
    errors, finite = np.zeros(len(x)), fine != -np.inf
    errors[finite] = np.abs(fine[finite] - standard[finite]) + (_ROUNDING + residuals[finite]) * (
        1 + np.abs(fine[finite])
    )
    if (bad := np.flatnonzero(~(errors <= _WORST_ERROR * (1 + np.abs(fine))))).size:
        raise ConvergenceError(f"the {quantity} did not converge at {variable} = {x[bad[0]]:g}: leave it out")
    return Curve(
        quantity=quantity if ensemble is None else with_options(quantity, ensemble),
        variable=variable,
        activation=None if ensemble is None else ensemble.activation,
        labels=ANY_LABELS if ensemble is None else ensemble.labels,
        standing=standing[0],
        reason=standing[1],
        x=read_only(x),
        values=read_only(fine),
        errors=read_only(errors),
        overlaps=read_only(overlaps),
    )
