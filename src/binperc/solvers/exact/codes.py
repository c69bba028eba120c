"""A vector of weights as one integer: digit i counts weight i's place from the largest value down.

So for ±1, bit i is set where weight i is −1.
"""

import numpy as np
from numpy.typing import NDArray

from binperc.model.alphabet import BINARY, Alphabet
from binperc.support.arrays import Floats

Codes = NDArray[np.int64]
MOST_CODES = 2**62


def corners(codes: Codes, n: int, alphabet: Alphabet = BINARY) -> Floats:
    base = len(alphabet.values)
    return alphabet.levels[::-1][codes[:, None] // base ** np.arange(n) % base]


def code_of(weights: Floats, alphabet: Alphabet = BINARY) -> int:
    base = len(alphabet.values)
    return int((base - 1 - alphabet.levels.searchsorted(weights)) @ base ** np.arange(len(weights)))
