"""What a designer of a hash weighs against the theory of collisions."""

import math

from binperc.model.alphabet import binary_entropy
from binperc.support.arrays import Floats

EXISTENCE = "no collision exists above, as N → ∞ (proved)"


def code_rate(overlap: Floats) -> Floats:
    """1 − H₂(d): codes of this rate exist whose words differ in a share d = (1 − overlap)/2 (Gilbert and Varshamov)."""
    rate: Floats = 1 - binary_entropy((1 - overlap) / 2) / math.log(2)
    return rate
