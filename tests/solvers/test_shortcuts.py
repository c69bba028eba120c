"""What makes a cooling quicker must not change what it computes."""

import numba
import numpy as np
import pytest

import binperc as bp
from binperc.errors import TooLargeError
from binperc.model.instance import operator_of
from binperc.operators.int8.on_cpu import CpuMatrix
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.own_labels import OwnLabels
from binperc.support.exponential import exp_in_parts

SQUARES = np.ones((1, 1))


def int8_iteration(instance):
    operator = operator_of(instance, 1)
    return Iteration(instance, operator.int8_passes(1), OwnLabels(instance, operator.properties))


def test_the_exponential_keeps_its_digits():
    x = -np.geomspace(1e-300, 700, 2000)
    parts = numba.njit(lambda value: exp_in_parts(value))
    scale, rest = np.transpose([parts(each) for each in x])
    assert scale * (1 + rest) == pytest.approx(np.exp(x), rel=2e-13, abs=0)
    assert scale * rest + (scale - 1) == pytest.approx(np.expm1(x), rel=1e-13, abs=0)


def test_weights_that_have_left_still_count_in_every_row():
    instance, random = bp.random_instance("sign", n=700, alpha=0.7), np.random.default_rng(0)
    whole, narrow = int8_iteration(instance), int8_iteration(instance)
    m, kept = random.choice([-1.0, 1.0], (1, 700)), np.sort(random.permutation(700)[:300])
    for iteration in whole, narrow:
        iteration.step(m, SQUARES)
    narrow.passes.narrow(kept)
    for _ in range(3):
        m[0, kept] = random.uniform(-1, 1, 300)
        assert narrow.step(m.take(kept, axis=1), SQUARES).fields[0] == pytest.approx(
            whole.step(m, SQUARES).fields[0, kept], abs=1e-3
        )
        assert narrow.omega == pytest.approx(whole.omega, abs=1e-6)
    narrow.passes.widen()
    assert narrow.step(m, SQUARES).fields == pytest.approx(whole.step(m, SQUARES).fields, abs=1e-3)


def test_without_room_for_a_copy_the_run_is_the_same(monkeypatch):
    instance, refused = bp.random_instance("square-wave:1.5", n=1000, alpha=0.88), []

    def no_room(*_):
        refused.append(True)
        raise TooLargeError("no room")

    usual = bp.solve(instance, max_iterations=150)
    monkeypatch.setattr(CpuMatrix, "copy_of", no_room)
    assert np.array_equal(bp.solve(instance, max_iterations=150).magnetizations, usual.magnetizations)
    assert refused


def test_the_exact_pass_cancels_the_matrixs_rounding():
    instance, errors = bp.random_instance("sign", n=1000, alpha=0.5), []
    weights = np.random.default_rng(0).choice([-1.0, 1.0], 1000)
    for cancels in False, True:
        iteration = int8_iteration(instance)
        if cancels:
            iteration.passes.cancel_rounding(weights)
        iteration.step(0.99 * weights[None], SQUARES)
        errors.append(np.std(iteration.omega[0] - instance.fields(0.99 * weights)))
    assert errors[0] == pytest.approx(0.009, rel=0.2)
    assert errors[1] < errors[0] / 50


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
def test_sums_that_are_updated_equal_fresh_ones(patterns, monkeypatch):
    monkeypatch.setattr("binperc.model.drawing._MOST_STORED_ENTRIES", 0)
    instance, random = bp.random_instance("sign", n=333, alpha=0.5, patterns=patterns), np.random.default_rng(0)
    operator, weights = operator_of(instance), random.choice([-3.0, 0.0, 1.0], 333)
    for changes in 0, 1, 40, 0, 300, 7:
        weights[random.permutation(333)[:changes]] = random.choice([-3.0, 0.0, 1.0], changes)
        assert np.array_equal(operator.exact_sums(weights), instance.patterns @ weights)
    assert operator._known is not None
