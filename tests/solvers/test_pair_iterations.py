"""The pair's compiled iterations against a plain NumPy twin."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import ndtr

import binperc as bp
from binperc.model.instance import operator_of
from binperc.operators.floats import passes as float_passes
from binperc.operators.int8 import on_cpu
from binperc.operators.int8.vector import available_backends
from binperc.solvers.collisions.agreement import Agreement
from binperc.solvers.collisions.sites import PairSites
from binperc.solvers.message_passing.iteration import Iteration
from binperc.support import threads as threading_rules
from tests.solvers.twins import Int8

EDGES = {"sign": np.array([0.0]), "square-wave:1.5": 1.5 * np.arange(-8, 9), "steps:-0.3,0.9": np.array([-0.3, 0.9])}
# The tables round σ by up to 1%, and a square wave's signal falls exponentially with σ².
TABLE_ERRORS = {"sign": 0.02, "square-wave:1.5": 0.08, "steps:-0.3,0.9": 0.035}


def log_agreement(edges, omega, variance):
    """By another route: given b, the labels differ where a lies between an edge's two copies, at ±b from it."""
    z = np.linspace(-6, 6, 241)[:, None]
    b = omega[1] + np.sqrt(variance[1]) * z
    changes = np.sort(np.concatenate([edges[:, None, None] - b, edges[:, None, None] + b]), axis=0)
    below = ndtr((changes - omega[0]) / np.sqrt(variance[0]))
    return np.log(np.average(1 - (below[1::2] - below[::2]).sum(axis=0), axis=0, weights=np.exp(-(z[:, 0] ** 2) / 2)))


def twin(instance, edges, moments, g, *, one_variance):
    a, m, step = instance.patterns / np.sqrt(instance.n), moments[:2], 0.05
    squares = np.full(a.shape, 1 / instance.n) if one_variance else a * a
    variance = (np.stack([1 - moments[2], moments[2]]) - m * m) @ squares.T
    rounded = m
    if one_variance:
        unit = np.abs(m).max(axis=1, keepdims=True) / 127
        a, rounded, variance = Int8(instance).a, np.rint(m / unit) * unit, variance + 4.5 * (4 / 127) ** 2 / 12
    omega = rounded @ a.T - variance * g - np.outer([1, 0], instance.offsets)
    steps = step * np.sqrt(variance)
    here = log_agreement(edges, omega, variance)
    up, down = (
        np.array([log_agreement(edges, omega + sign * steps * unit[:, None], variance) for unit in np.eye(2)])
        for sign in (1, -1)
    )
    g, slope = (up - down) / (2 * steps), (up + down - 2 * here) / steps**2
    return np.maximum(-slope @ squares, 0) * m + g @ a, g


def iteration_of(instance, precision, threads=1, damping=0.0):
    operator = operator_of(instance, threads)
    passes = operator.int8_passes(2) if precision == "int8" else operator.float_passes(2, split=True)
    return Iteration(instance, passes, Agreement(instance, operator.properties), damping)


def cavity_fields(iteration, moments):
    return iteration.step(moments[:2], np.stack([1 - moments[2], moments[2]])).fields


def int8_fields(instance, backend, moments):
    with patch.object(on_cpu, "available_backends", lambda: [backend]):
        return cavity_fields(iteration_of(instance, "int8"), moments)


def moments_of(fields, share):
    """⟨s⟩, ⟨t⟩ and ⟨t²⟩."""
    beliefs = PairSites(share * fields.shape[1], fields.shape[1]).believe(fields, fields, 0.0)
    return np.vstack([beliefs.means, beliefs.squares[1]])


def random_moments(random, n, share):
    return moments_of(random.normal(size=(3, n)) * [[1], [1], [0]], share)


@pytest.mark.parametrize("spec", EDGES)
@pytest.mark.parametrize("precision", ["int8", "float"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
def test_an_iteration_is_its_twin(spec, precision, share):
    random, n, p = np.random.default_rng(0), 203, 45
    instance = bp.Instance(
        patterns=random.normal(size=(p, n)), labels=np.ones(p), activation=spec, offsets=random.normal(size=p) / 2
    )
    iteration, g = iteration_of(instance, precision), np.zeros((2, p))
    for _ in range(2):
        moments = random_moments(random, n, share)
        expected, g = twin(instance, EDGES[spec], moments, g, one_variance=precision == "int8")
        errors = np.linalg.norm(cavity_fields(iteration, moments) - expected, axis=1)
        assert (errors < TABLE_ERRORS[spec] * np.linalg.norm(expected, axis=1)).all()


@pytest.mark.parametrize(("n", "alpha"), [(2, 1), (63, 0.3), (257, 3)])
def test_back_ends_agree_to_the_bit(n, alpha):
    instance = bp.random_instance("square-wave:1.5", n=n, alpha=alpha)
    moments = random_moments(np.random.default_rng(0), n, 0.2)
    portable = int8_fields(instance, "portable", moments)
    assert portable.any()
    for backend in available_backends():
        assert np.array_equal(int8_fields(instance, backend, moments), portable)


def test_the_float_pair_shares_its_blocks_between_threads(monkeypatch):
    monkeypatch.setattr(threading_rules, "_ENTRIES_PER_THREAD", 1000)
    monkeypatch.setattr(float_passes, "_BLOCK_ENTRIES", 1000)
    random = np.random.default_rng(0)
    instance = bp.Instance(patterns=random.normal(size=(100, 60)) + 0.5, labels=np.ones(100), activation="sign")
    moments, fields = random_moments(random, 60, 0.3), []
    for threads in 1, 3:
        iteration = iteration_of(instance, "float", threads, damping=0.7)
        fields.append([cavity_fields(iteration, moments) for _ in range(3)])
    assert np.array_equal(*fields)


def test_beliefs_are_sums_over_the_four_states():
    fields = np.random.default_rng(0).normal(size=(3, 50))
    moments = moments_of(fields, 0.2)
    states = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 1], [0, -1, 1]])
    weights = np.exp(states @ fields)
    weights[2:] *= moments[2, 0] / (1 - moments[2, 0]) * weights[:2, 0].sum() / weights[2:, 0].sum()  # exp μ
    assert moments == pytest.approx(states.T @ weights / weights.sum(axis=0))
    assert moments[2].mean() == pytest.approx(0.2, rel=1e-3)
    first, second = PairSites(10, 50).decide(fields).weights
    assert np.count_nonzero(first != second) == 10
