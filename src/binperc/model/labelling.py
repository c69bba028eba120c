"""The teacher and the labels that a seed gives, whatever the patterns."""

import numpy as np
from scipy.special import ndtri

from binperc.model.activations import Activation, allowed_set
from binperc.model.alphabet import BINARY
from binperc.model.ensemble import Recipe
from binperc.support import streams
from binperc.support.arrays import Floats, read_only


def draw_teacher(recipe: Recipe, n: int) -> Floats:
    key, weights = streams.stream_key(recipe.seed, "teacher", n), recipe.ensemble.weights
    return read_only(
        streams.random_signs(key, n) if weights == BINARY else weights.drawn(streams.random_uniforms(key, n))
    )


def draw_labels(recipe: Recipe, n: int, p: int) -> Floats:
    """Those that don't follow from a teacher's fields."""
    is_random = -1 in recipe.ensemble.drawn_labels
    return streams.random_signs(streams.stream_key(recipe.seed, "labels", n), p) if is_random else np.ones(p)


def labels_of(activation: Activation, fields: Floats, tolerance: float | Floats = 0.0) -> Floats:
    """0 for a tie."""
    return np.select([allowed_set(activation, y).contains(fields, tolerance) for y in (1, -1)], [1.0, -1.0])


def noisy_teacher_labels(recipe: Recipe, fields: Floats, n: int) -> Floats:
    """The labels for a teacher's fields, none of them a tie. More noise flips the same labels, and others too."""

    def normals(purpose: str) -> Floats:
        return streams.random_normals(streams.stream_key(recipe.seed, purpose, n), len(fields))

    ensemble = recipe.ensemble
    labels = labels_of(ensemble.activation, fields)
    if ensemble.field_noise:
        shaken = labels_of(ensemble.activation, fields + ensemble.field_noise * normals("field noise"))
        labels = np.where(shaken == 0, labels, shaken)
    if ensemble.noise:
        labels = np.where(normals("flips") < ndtri(ensemble.noise), -labels, labels)
    return labels
