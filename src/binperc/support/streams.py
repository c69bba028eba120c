"""Random numbers that a seed gives for ever, on every machine.

NumPy does not promise that of its distributions, so everything here is integer arithmetic on the raw bits of
SplitMix64 (Steele, Lea and Flood 2014). That generator is a function of a counter, so any entry of a matrix
can be drawn alone. Any change to the numbers needs a new `GENERATOR_VERSION`.
"""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from binperc.support.arrays import Floats, Indices
from binperc.support.compiled import compiled, inlined

GENERATOR_VERSION = 1

Singles = NDArray[np.float32]

SEGMENT_BITS = 9  # the quantile function is linear on 512 segments of each octave of probability
FRACTION_BITS = 23 - SEGMENT_BITS
BINARY_PLACES = 21  # of a normal: it fits float32, and sums of normals are exact in float64
LARGEST_NORMAL = 8.0  # none is as large, so a normal has 24 bits


def stream_key(parent: int, purpose: str, number: int) -> int:
    """The key of an independent stream. It does not show the parent."""
    text = f"binperc {GENERATOR_VERSION} {parent} {purpose} {number}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")


def random_signs(key: int, count: int) -> Floats:
    """The stream's first `count` values ±1."""
    out = np.empty((1, count), np.float32)
    fill_rows(out, np.array([key], np.uint64), 0, gaussian=False)
    return out.ravel().astype(np.float64)


def random_normals(key: int, count: int) -> Floats:
    """The stream's first `count` standard normals."""
    out = np.empty((1, count), np.float32)
    fill_rows(out, np.array([key], np.uint64), 0, gaussian=True)
    return out.ravel().astype(np.float64)


def random_uniforms(key: int, count: int) -> Floats:
    """The stream's first `count` numbers strictly between 0 and 1."""
    return _uniforms(np.uint64(key), count)


def fill_rows(out: Singles, keys: NDArray[np.uint64], start: int, *, gaussian: bool) -> None:
    """Draw rows `start`, `start` + 1, ... of a matrix of normals or of ±1, each from its key's stream."""
    _fill_rows(out, keys, start, segments(), gaussian)


def fill_columns(
    out: Singles, keys: NDArray[np.uint64], start: int, n: int, columns: Indices, *, gaussian: bool
) -> None:
    """The same for only these of the matrix's n columns."""
    _fill_columns(out, keys, start, n, columns, segments(), gaussian)


def exact_knots() -> Floats:
    """Before rounding: the z with P(Z > z) = u/2³², as u runs from 1 to just past 2³¹ in octaves."""
    octave, segment = np.divmod(np.arange((31 << SEGMENT_BITS) + 2), 1 << SEGMENT_BITS)
    knots: Floats = -ndtri(np.ldexp(1 + segment / (1 << SEGMENT_BITS), octave - 32)) * 2.0**BINARY_PLACES
    return knots


@cache
def segments() -> NDArray[np.int64]:
    """Each segment's left knot and its rise, packed so that one load fetches both."""
    knots = np.rint(exact_knots()).astype(np.int64)
    return (np.diff(knots) << 32) | knots[:-1]


@inlined
def _splitmix(key: np.uint64, counter: int) -> np.uint64:
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def _uniforms(key: np.uint64, count: int) -> Floats:
    out = np.empty(count)
    for i in range(count):
        out[i] = ((_splitmix(key, i) >> np.uint64(12)) + 0.5) * 2.0**-52
    return out


@inlined
def _to_entries(
    words: NDArray[np.uint32],
    segments: NDArray[np.int64],
    gaussian: bool,
    found: NDArray[np.int64],
    out: Singles,
) -> None:
    """A word's low bit is the sign. The others give u, whose float32 bits locate it among the knots.

    Every step is cast to 32 bits and the table look-up has its own loop, so that the rest is vectorised.
    """
    i32 = np.int32
    if not gaussian:
        for i in range(len(out)):
            out[i] = np.float32(i32(2 * (words[i] & 1) - 1))
        return
    bits = out.view(np.uint32)
    for i in range(len(out)):
        out[i] = np.float32(i32((words[i] >> 1) | 1))
    for i in range(len(out)):
        found[i] = segments[np.uint64((bits[i] >> FRACTION_BITS) - (127 << SEGMENT_BITS))]
    for i in range(len(out)):
        fraction = i32(bits[i] & ((1 << FRACTION_BITS) - 1))
        size = i32(i32(found[i]) + (i32(i32(found[i] >> 32) * fraction) >> FRACTION_BITS))
        out[i] = np.float32(i32(size * i32(2 * (words[i] & 1) - 1))) * np.float32(2.0**-BINARY_PLACES)


@compiled
def _fill_rows(out: Singles, keys: NDArray[np.uint64], start: int, segments: NDArray[np.int64], gaussian: bool) -> None:
    n = out.shape[1]
    draws_per_row = (n + 1) // 2  # a draw gives two words, the low half first
    draws, found = np.empty(512, np.uint64), np.empty(1024, np.int64)
    for row in range(len(out)):
        key = keys[row]
        for column in range(0, n, 1024):
            piece = out[row, column : column + 1024]
            first = (start + row) * draws_per_row + column // 2
            for i in range((len(piece) + 1) // 2):
                draws[i] = _splitmix(key, first + i)
            _to_entries(draws.view(np.uint32), segments, gaussian, found, piece)


@compiled
def _fill_columns(
    out: Singles,
    keys: NDArray[np.uint64],
    start: int,
    n: int,
    columns: Indices,
    segments: NDArray[np.int64],
    gaussian: bool,
) -> None:
    words, found = np.empty(len(columns), np.uint32), np.empty(len(columns), np.int64)
    for row in range(len(out)):
        key, first = keys[row], (start + row) * ((n + 1) // 2)
        for i in range(len(columns)):
            words[i] = _splitmix(key, first + (columns[i] >> 1)) >> np.uint64(32 * (columns[i] & 1))
        _to_entries(words, segments, gaussian, found, out[row])
