"""An instance whose patterns are partly drawn anew, as in the overlap gap's argument against stable algorithms."""

import dataclasses
import hashlib
import math
from typing import cast

import numpy as np
from scipy.special import ndtri

from binperc.errors import InputError
from binperc.model.instance import Instance, Unshared, patterns_of, properties_of, require_instance
from binperc.operators.patterns import DrawnPatterns, Patterns, StoredPatterns
from binperc.support import checks, streams
from binperc.support.arrays import Floats, Matrix, read_only


def resample(instance: Instance, *, correlation: float, seed: int = 0) -> Instance:
    """The instance with patterns X′ whose entries have this correlation ρ, from 0 to 1, with those of X.

    X′ = ρX + √(1 − ρ²) X̃ for a fresh Gaussian X̃, whose rows are as large as those of X. If all entries are ±1, each
    is instead drawn anew with the probability 1 − ρ. A seed gives one X̃ for every ρ, so the instances lie on one path.

    The labels, offsets, alphabet and norm stay. Below ρ = 1 a teacher no longer gives the labels, so it is dropped.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=400, alpha=0.5)
    >>> other = bp.resample(instance, correlation=0.9)
    >>> round(float((instance.patterns * other.patterns).mean()), 1)
    0.9
    """
    instance, correlation = require_instance(instance), checked_correlation(correlation)
    seed = checks.integer("seed", seed)
    if correlation == 1:
        return instance
    other = Instance(
        patterns=Unshared(resampled_matrix(instance, correlation, seed)),
        labels=instance.labels,
        activation=instance.activation,
        offsets=instance.offsets,
        alphabet=instance.alphabet,
        norm=instance.norm,
        prior=instance.prior,
    )
    # Solvers measure any other matrix, and the measured sizes of its rows alone would send a chaotic run elsewhere.
    is_standard = patterns_of(instance).has_standard_entries
    other._patterns = dataclasses.replace(cast("StoredPatterns", other._patterns), has_standard_entries=is_standard)
    return other


def checked_correlation(correlation: object) -> float:
    if not 0 <= (value := checks.real("correlation", correlation)) <= 1:
        raise InputError(f"correlation must be from 0 (new patterns) to 1 (the same ones), not {correlation}")
    return value


def resampled_matrix(instance: Instance, correlation: float, seed: int) -> Matrix:
    """In the precision of the instance's own, which it equals at a correlation of 1."""
    patterns, (p, n) = patterns_of(instance), (instance.p, instance.n)
    dtype = patterns.rows(slice(0, 0)).dtype
    checks.fits_in_memory("the resampled patterns", dtype.itemsize * p * n)
    digest, is_binary = _survey(patterns)
    matrix, sizes = np.empty((p, n), dtype), _row_sizes(instance)
    # X̃ depends on X too, or resampling the result with the same seed would add the same X̃ twice.
    key = streams.stream_key(seed, f"resampling {digest}", n)
    fresh = DrawnPatterns(np.full(p, key, np.uint64), n, "gaussian")
    spread = math.sqrt((1 - correlation) * (1 + correlation))

    def mix(rows: slice, old: Matrix) -> None:
        normals = fresh.rows(rows)
        if is_binary:  # a normal's size says whether the entry is drawn anew, and its sign is the new entry
            matrix[rows] = np.where(np.abs(normals) >= ndtri((1 + correlation) / 2), np.copysign(1, normals), old)
        else:
            matrix[rows] = correlation * old.astype(np.float64) + spread * sizes[rows, None] * normals

    patterns.visit(slice(0, p), mix)
    return read_only(matrix)


def _survey(patterns: Patterns) -> tuple[str, bool]:
    """A digest of the entries' values, whatever their type, and whether all of them are ±1."""
    digest = hashlib.sha256()

    def read(_: slice, values: Matrix) -> bool:
        digest.update(values.astype("<f8").tobytes())
        return bool((np.abs(values) == 1).all())

    is_binary = all(patterns.visit(slice(0, patterns.shape[0]), read))
    return digest.hexdigest(), is_binary


def _row_sizes(instance: Instance) -> Floats:
    """One for all rows, unless they differ by more than chance."""
    properties = properties_of(instance)
    if properties.has_standard_entries:
        return np.ones(instance.p)
    if properties.is_homogeneous:
        return np.full(instance.p, properties.scale)
    return np.where(properties.empty_rows, 0.0, properties.row_sizes)
