"""Reading an activation from its spec, such as "square-wave:delta=1.5"."""

import dataclasses
from collections.abc import Collection
from typing import Any

from binperc.errors import InputError
from binperc.model.activations import (
    Activation,
    ReversedWedge,
    Sign,
    SquareWave,
    Steps,
    Symmetric,
    TruncatedSquareWave,
    UFunction,
)
from binperc.support.spec_syntax import Spec, parse_spec, spec_number, spelled

_KINDS: dict[str, Any] = {
    kind._name: kind for kind in (Sign, Symmetric, UFunction, SquareWave, ReversedWedge, TruncatedSquareWave, Steps)
}
_EXAMPLE_VALUES = {"edges": "-0.3,0.9,1.1", "k": "k=2"}
PARAMETERS: dict[str, Collection[str]] = {
    name: [field.name for field in dataclasses.fields(kind)] for name, kind in _KINDS.items()
}


def activation(spec: str | Activation, /) -> Activation:
    """The activation that a spec names: `activation("square-wave:1.5") == SquareWave(delta=1.5)`.

    A lone parameter may drop its key. Case, spaces and `_` for `-` don't matter.

    >>> import binperc as bp
    >>> bp.activation("Square_Wave: 1.5")
    SquareWave(delta=1.5)
    >>> bp.activation("sign:0.5").allows([0.4, 0.6]).tolist()
    [False, True]
    """
    if isinstance(spec, Activation):
        return spec
    if not isinstance(spec, str):
        raise InputError(f"an activation must be a spec such as 'square-wave:1.5', not {spec!r}")
    parsed = parse_spec(spec, "activation", PARAMETERS)
    return _completed(parsed.name, _given(parsed, spec))


def with_parameter(spec: str, parameter: str, value: float) -> Activation:
    """The spec with one parameter set. It may leave that one out. The edges of `Steps` are edge1, edge2, …"""
    parsed = parse_spec(spec, "activation", PARAMETERS)
    given = _given(parsed, spec)
    edges = {f"edge{number}": edge for number, edge in enumerate(given.get("edges", ()), 1)}
    numbers = [key for key in PARAMETERS[parsed.name] if key not in ("edges", "last")]
    key = spelled("parameter", parameter, [*numbers, *edges])
    change = {"edges": list((edges | {key: value}).values())} if key in edges else {key: value}
    return _completed(parsed.name, given | change)


def _given(parsed: Spec, text: str) -> dict[str, Any]:
    """The parameters that a spec sets, by name."""
    advice, keys = f"write the spec like {_example(parsed.name)}", list(PARAMETERS[parsed.name])
    bare = [spec_number(value, advice) for value in parsed.bare]
    given: dict[str, Any] = {key: spec_number(value, advice) for key, value in parsed.keyed.items()}
    if parsed.name == "steps" and (bare or "edges" in given):
        return given | {"edges": [given["edges"], *bare] if "edges" in given else bare}
    if len(bare) == len(keys) == 1 and not given:
        return {keys[0]: bare[0]}
    if bare:
        raise InputError(f"can't tell which parameter is which in {text!r}: write it like {_example(parsed.name)}")
    return given


def _completed(name: str, given: dict[str, Any]) -> Activation:
    for field in dataclasses.fields(_KINDS[name]):
        if field.name not in given and field.default is dataclasses.MISSING:
            raise InputError(f"{name} needs {field.name}: write it like {_example(name)}")
    result: Activation = _KINDS[name](**given)
    return result


def _example(name: str) -> str:
    fields = dataclasses.fields(_KINDS[name])
    needed = [field.name for field in fields if field.default is dataclasses.MISSING or len(fields) == 1]
    return f"{name}:" + ",".join(_EXAMPLE_VALUES.get(key, f"{key}=1.5") for key in needed)
