"""Reading an activation from its spec, such as "square-wave:delta=1.5"."""

import dataclasses
import re
from typing import Any

from binperc.errors import InputError
from binperc.model import checks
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

_KINDS: dict[str, Any] = {
    kind._name: kind for kind in (Sign, Symmetric, UFunction, SquareWave, ReversedWedge, TruncatedSquareWave, Steps)
}
_EXAMPLE_VALUES = {"edges": "-0.3,0.9,1.1", "k": "k=2"}
# What people paste from a paper.
_PASTED = str.maketrans({"δ": "delta", "κ": "kappa", "γ": "gamma", "−": "-"})


def activation(spec: str | Activation, /) -> Activation:
    """The activation that a spec names: `activation("square-wave:1.5") == SquareWave(delta=1.5)`.

    A lone parameter may drop its key. Case, spaces and `_` for `-` don't matter.
    """
    if isinstance(spec, Activation):
        return spec
    if not isinstance(spec, str):
        raise InputError(f"an activation must be a spec such as 'square-wave:1.5', not {spec!r}")
    typed_name, _, typed_parameters = spec.lower().translate(_PASTED).partition(":")
    name = _name(typed_name)
    fields = dataclasses.fields(_KINDS[name])
    keys = [field.name for field in fields]
    example = f"{name}:" + ",".join(
        _EXAMPLE_VALUES.get(field.name, f"{field.name}=1.5")
        for field in fields
        if field.default is dataclasses.MISSING or len(fields) == 1
    )

    bare: list[float] = []
    given: dict[str, Any] = {}
    for part in filter(str.strip, typed_parameters.split(",")):
        key, has_key, value = part.rpartition("=")
        if not has_key:
            bare.append(_number(value, example))
        elif (key := checks.choice(f"{name} parameter", key.strip(), keys)) in given:
            raise InputError(f"{spec!r} gives {key} twice")
        else:
            given[key] = _number(value, example)

    if name == "steps" and (bare or "edges" in given):
        given["edges"] = [given["edges"], *bare] if "edges" in given else bare
    elif len(bare) == len(keys) == 1 and not given:
        given[keys[0]] = bare[0]
    elif bare:
        raise InputError(f"can't tell which parameter is which in {spec!r}: write it like {example}")
    for field in fields:
        if field.name not in given and field.default is dataclasses.MISSING:
            raise InputError(f"{name} needs {field.name}: write it like {example}")
    result: Activation = _KINDS[name](**given)
    return result


def _name(typed: str) -> str:
    squeezed = re.sub(r"[\s_-]", "", typed)
    for name in _KINDS:
        if squeezed == name.replace("-", ""):
            return name
    return checks.choice("activation", typed.strip(), _KINDS)


def _number(text: str, example: str) -> float:
    try:
        return float(text.replace("_", "-"))  # float() alone would read 1_5 as 15
    except ValueError:
        raise InputError(f"{text.strip()!r} is not a number: write the spec like {example}") from None
