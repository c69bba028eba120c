"""What the patterns of one label show of the teacher (Benedetti et al. 2025, section 4.3.2)."""

import math
from typing import TYPE_CHECKING

import numpy as np

from binperc.errors import InputError
from binperc.model.instance import Instance, alphabet_of, require_instance
from binperc.support.threads import row_blocks
from binperc.theory.planted.hermite import hermite_coefficients

if TYPE_CHECKING:
    import pandas as pd


def teacher_bias(instance: Instance) -> "pd.DataFrame":
    """Two biases for each label, `predicted` for unit Gaussian patterns and `measured`, with a `standard_error`.

    With w the teacher, and means over all rows in which those of the other label count as 0:

        "barycentre":   mean of Σᵢ xᵢwᵢ/√N            →  H₁(label)   (eq. 57; eq. 61 has twice this)
        "correlation":  mean of Σ_{i≠j} xᵢxⱼwᵢwⱼ/N    →  H₂(label)   (eq. 63)

    >>> import binperc as bp
    >>> bp.teacher_bias(bp.random_instance("sign", n=50, alpha=20, planted=True))["predicted"].round(3).tolist()
    [0.399, -0.399, 0.0, 0.0]
    """
    import pandas as pd

    instance = require_instance(instance)
    alphabet_of(instance).require_binary("the teacher's bias")
    if instance.teacher is None or instance.p < 2:
        raise InputError("the biases need a teacher and two rows or more: draw the instance with planted=True")
    if instance.offsets is not None:
        raise InputError("the biases are predicted for instances without offsets")
    fields = instance.fields(instance.teacher)
    blocks = row_blocks(slice(0, instance.p), instance.n, entries=2**20)
    squares = np.concatenate([np.square(instance.rows(b.start, b.stop)).mean(axis=1) for b in blocks])
    hermite = hermite_coefficients(instance.activation)
    observables = {"barycentre": (hermite.h1, fields), "correlation": (hermite.h2, fields**2 - squares)}
    rows = []
    for name, (predicted, by_row) in observables.items():
        for label in 1, -1:
            terms = by_row * (instance.labels == label)
            rows.append((name, label, predicted[label], terms.mean(), terms.std(ddof=1) / math.sqrt(instance.p)))
    return pd.DataFrame(rows, columns=["bias", "label", "predicted", "measured", "standard_error"])
