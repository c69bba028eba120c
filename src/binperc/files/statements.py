"""What binperc states in a table or a MATLAB file besides the numbers: the activation, and what the weights may be."""

from typing import Any

import numpy as np

from binperc.errors import InputError
from binperc.model import spec
from binperc.model.instance import Instance, alphabet_of

# Others' files may well have an array called norm or prior.
ARRAY_NAMES = {"activation": "activation"} | {name: f"binperc_{name}" for name in ("alphabet", "norm", "prior")}


def exactly(value: float) -> str:
    """The shortest digits that read back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def statements(instance: Instance) -> dict[str, str]:
    weights = {name: " ".join(map(exactly, np.ravel(value))) for name, value in alphabet_of(instance).options.items()}
    return {"activation": str(instance.activation)} | weights


def as_keywords(stated: dict[str, str]) -> dict[str, Any]:
    """Of `Instance`."""

    def value(name: str, text: str) -> Any:
        if name == "activation":
            return spec.activation(text)
        try:
            return float(text) if name == "norm" else tuple(map(float, text.split()))
        except ValueError:
            raise InputError(f"it states the {name} {text[:60]!r}, which should be numbers parted by spaces") from None

    return {name: value(name, text) for name, text in stated.items()}
