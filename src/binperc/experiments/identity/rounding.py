"""Numbers that differ only by rounding are one point of a sweep."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from binperc.model import spec
from binperc.model.activations import Activation
from binperc.solvers.run import Solver

_DIGITS = 12  # more than anyone types, and few enough to leave out what a long `arange` gathers
# The relative error that a grid gathers, and the digits of a decimal that a number so close to it surely stands for.
_DOUBLE_ERROR, _DOUBLE_DIGITS = 1e-14, 8
_SINGLE_ERROR, _SINGLE_DIGITS = 1e-6, 5
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_FIELD_SCALE = 0.25  # α, noises and edges come from sums of numbers about this large, even where they cancel to 0


def as_typed(number: float, scale: float = 0.0) -> float:
    """The short decimal that it stands for, if there is one: 0.3 for 0.1 + 0.2 or float32(0.3), and 0 for −0.

    Other numbers stay as they are, since an edge at 3/√N may be meant to lie exactly on a field. Rounding errors are
    relative to the number, or to `scale` if that is larger.
    """
    number = float(str(number) if isinstance(number, np.float16) else number) + 0.0
    if not abs(number) < _LARGEST_SINGLE or _rounded(number, _DIGITS) == number:
        return number
    is_single = float(np.float32(number)) == number
    error, digits = (_SINGLE_ERROR, _SINGLE_DIGITS) if is_single else (_DOUBLE_ERROR, _DOUBLE_DIGITS)
    short = _rounded(round(number, digits) if abs(number) < scale else number, digits)
    if math.isclose(number, short, rel_tol=error, abs_tol=error * scale):
        return short
    return float(str(np.float32(number))) if is_single else number


def grid_point(number: Any) -> Any:
    """An α, a noise or an overlap. What is no float is left for the checks."""
    if not isinstance(number, float | np.floating):
        return number
    return _rounded(as_typed(number, _FIELD_SCALE), _DIGITS)  # type: ignore[arg-type]


def tidy_activation(activation: Activation) -> Activation:
    tidy: Activation = _with_each_number(activation, lambda number: as_typed(number, _FIELD_SCALE))
    return tidy


def tidy_solver(solver: Solver) -> Solver:
    tidy: Solver = _with_each_number(solver, lambda number: _rounded(as_typed(number), _DIGITS))
    return tidy


def spellings(specs: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each spec, the first that differs from it only by rounding, as those with √2 and 2/√2 do."""
    chosen: dict[str, str] = {}
    by_outline: dict[str, list[tuple[str, list[float]]]] = {}
    for one in dict.fromkeys([*known, *specs]):
        activation: Any = spec.activation(one)
        numbers = np.hstack([value or 0.0 for value in dataclasses.astuple(activation)]).tolist()
        alike = by_outline.setdefault(f"{type(activation)}{[_rounded(x, _SINGLE_DIGITS) for x in numbers]}", [])
        chosen[one] = next((other for other, its in alike if np.allclose(numbers, its, _DOUBLE_ERROR, atol=0)), one)
        if chosen[one] == one and tidy_activation(activation) == activation:
            alike.append((one, numbers))
    return chosen


def _with_each_number(settings: Any, change: Callable[[Any], float]) -> Any:
    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, float | np.floating) else value

    given = {field.name: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    changes = {name: changed(value) for name, value in given.items() if repr(changed(value)) != repr(value)}
    return dataclasses.replace(settings, **changes) if changes else settings


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:z.{digits}g}")
