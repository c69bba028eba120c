"""The syntax that activations and solvers share: "name:value,key=value". Case, spaces and `_` for `-` don't matter."""

import re
from collections.abc import Collection
from typing import NamedTuple

from binperc.errors import InputError
from binperc.support import checks

# What people paste from a paper.
_PASTED = str.maketrans({"δ": "delta", "κ": "kappa", "γ": "gamma", "−": "-"})


class Spec(NamedTuple):
    name: str
    bare: list[str]  # the values without a key, in order
    keyed: dict[str, str]


def parse_spec(text: str, what: str, keys_by_name: dict[str, Collection[str]]) -> Spec:
    """Checks the name and the keys, and leaves the values as text. `what` is "activation" or "solver"."""
    typed_name, _, parameters = text.lower().translate(_PASTED).partition(":")
    spec = Spec(spelled(what, typed_name, keys_by_name), [], {})
    for part in filter(str.strip, parameters.split(",")):
        typed_key, has_key, value = part.rpartition("=")
        if not keys_by_name[spec.name] and has_key:
            raise InputError(f"the {what} {spec.name} has no parameters, so it can't take {typed_key.strip()!r}")
        if not has_key:
            spec.bare.append(value.strip())
        elif (key := spelled(f"{spec.name} parameter", typed_key, keys_by_name[spec.name])) in spec.keyed:
            raise InputError(f"{text!r} gives {key} twice")
        else:
            spec.keyed[key] = value.strip()
    return spec


def spelled(what: str, typed: str, options: Collection[str]) -> str:
    """The option that `typed` names."""
    for option in options:
        if _squeezed(option) == _squeezed(typed):
            return option
    return checks.choice(what, typed.strip(), options)


def spec_number(text: str, advice: str) -> float:
    try:
        return float(text.replace("_", "-"))  # float() alone would read 1_5 as 15
    except ValueError:
        raise InputError(f"{text!r} is not a number: {advice}") from None


def _squeezed(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower().translate(_PASTED))
