"""A family: activations that differ in one number."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from binperc.errors import InputError
from binperc.model import spec
from binperc.model.activations import Activation
from binperc.reports.rows import in_words
from binperc.support.spec_syntax import parse_spec

FamilyLike = str | Activation | Callable[[Any], Activation | str]


class Family(NamedTuple):
    parameter: str  # its name
    function: Callable[[float], Activation | str]

    def at(self, value: float) -> Activation:
        """Whatever the function raises, it refuses this value."""
        try:
            return spec.activation(self.function(value))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the family raised {in_words(error)}") from error


def as_family(family: FamilyLike, parameter: str | None = None) -> Family:
    """`parameter` chooses among those of a spec. For a function it is only a name, by default its argument's."""
    if callable(family):
        return Family(_argument_name(family) if parameter is None else str(parameter), family)
    if not isinstance(family, str | Activation):
        raise InputError(f"a family is a name such as 'symmetric', or a function of one number, not {family!r}")
    text = str(family)
    name = _only_parameter(text) if parameter is None else str(parameter).strip().lower()
    return Family(name, lambda value: spec.with_parameter(text, name, value))


def _argument_name(function: Callable[..., Any]) -> str:
    with suppress(ValueError, StopIteration):  # not every callable tells
        return next(iter(inspect.signature(function).parameters))
    return "parameter"


def _only_parameter(text: str) -> str:
    kind = parse_spec(text, "activation", spec.PARAMETERS).name
    name, *others = spec.PARAMETERS[kind]
    if others:
        raise InputError(
            f"{kind} has several parameters: name the one that varies with parameter, such as gamma or edge2"
        )
    return name
