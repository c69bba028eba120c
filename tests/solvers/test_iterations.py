"""The compiled iterations against plain NumPy twins."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import binperc as bp
from binperc.model.channel import Channel
from binperc.model.instance import operator_of
from binperc.operators.int8 import on_cpu
from binperc.operators.int8.vector import available_backends
from binperc.solvers.message_passing.aim import PLAIN, Aim
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.own_labels import OwnLabels, slope_grid
from binperc.support import threads as threading_rules
from tests.solvers import twins


def iteration_of(instance, precision):
    operator = operator_of(instance, 1)
    passes = operator.int8_passes(1) if precision == "int8" else operator.float_passes(1, split=False)
    return Iteration(instance, passes, OwnLabels(instance, operator.properties))


def cavity_fields(iteration, m, aim=PLAIN):
    return iteration.step(m[None], np.ones((1, 1)), aim).fields[0]


def int8_fields(instance, backend, m):
    with patch.object(on_cpu, "available_backends", lambda: [backend]):
        return cavity_fields(iteration_of(instance, "int8"), m)


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5", "steps:-0.3,0.9,1.1"])
@pytest.mark.parametrize("precision", ["int8", "float"])
@pytest.mark.parametrize(
    "aim", [Aim(), Aim(Channel(floor=0.1)), Aim(Channel(0.05, 0.95, 0.3)), Aim(margin=0.2), Aim(margin=-0.2)], ids=repr
)
def test_an_iteration_is_its_twin(spec, precision, aim):
    instance = bp.random_instance(spec, n=333, alpha=301 / 333, seed=1)
    is_int8 = precision == "int8"
    iteration = iteration_of(instance, precision)
    random, twin = np.random.default_rng(0), (twins.Int8 if is_int8 else twins.Float)(instance)
    for _ in range(3):
        m = np.tanh(random.normal(size=instance.n))
        assert cavity_fields(iteration, m, aim) == pytest.approx(twin(m, aim), abs=1e-10 if is_int8 else 1e-5)


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="only Linux lists the processor's features there")
def test_the_fastest_back_end_that_the_processor_has_comes_first():
    flags = Path("/proc/cpuinfo").read_text().split()
    expected = [name for name, flag in (("vnni", "avx512_vnni"), ("avx2", "avx2")) if flag in flags]
    assert available_backends() == [*expected, "portable"]


@pytest.mark.parametrize("backend", available_backends())
def test_the_padding_of_the_last_rows_adds_nothing(backend):
    m = np.tanh(np.random.default_rng(0).normal(size=200))
    for p in range(32, 49):
        instance = bp.random_instance("sign:1", n=200, alpha=p / 200)
        assert int8_fields(instance, backend, m) == pytest.approx(twins.Int8(instance)(m, Aim()), abs=1e-10), p


@pytest.mark.parametrize("precision", ["int8", "float"])
def test_amp_follows_the_replica_symmetric_overlap(precision):
    for seed in range(8):
        instance = bp.random_instance("sign:1", n=500, alpha=0.23, seed=seed)
        solution = bp.solve(instance, solver=bp.AMP(precision=precision), max_iterations=100)
        assert np.mean(solution.magnetizations**2) == pytest.approx(0.568, abs=0.04)


@pytest.mark.parametrize(("n", "alpha"), [(1, 1), (63, 0.3), (257, 3), (1100, 0.6)])
def test_back_ends_agree_to_the_bit(n, alpha):
    instance = bp.random_instance("square-wave:1", n=n, alpha=alpha)
    m = np.tanh(np.random.default_rng(0).normal(size=n))
    portable = int8_fields(instance, "portable", m)
    for backend in available_backends():
        assert np.array_equal(int8_fields(instance, backend, m), portable)


@pytest.mark.parametrize("solver", [None, bp.RAMP(rate=0.01), bp.RAMP(rate=0.01, precision="int8")])
def test_a_seed_gives_one_run_on_any_number_of_threads(solver, monkeypatch):
    monkeypatch.setattr(threading_rules, "_ENTRIES_PER_THREAD", 1000)
    instance = bp.random_instance("sign", n=2100, alpha=0.6)
    one, three = (bp.solve(instance, solver=solver, seed=5, threads=count) for count in (1, 3))
    assert np.array_equal(one.magnetizations, three.magnetizations)


def test_lanczos_sees_a_strong_direction():
    random = np.random.default_rng(0)
    patterns = random.normal(size=(600, 1000)) + 0.15
    instance = bp.Instance(patterns=patterns, labels=np.ones(600), activation="sign")
    expected = np.linalg.norm(patterns, 2) / (np.sqrt(600) + np.sqrt(1000))
    assert operator_of(instance).top_singular_value == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("mean", "low", "high"), [(0.0, 0.93, 1.0), (0.07, 1.15, 1.45)])
def test_lanczos_tells_a_faint_direction_from_none(mean, low, high):
    """The second matrix's top singular value is 1.4, and its start has no special overlap with it."""
    patterns = np.random.default_rng(1).normal(size=(1000, 1500)) + mean
    instance = bp.Instance(patterns=patterns, labels=np.ones(1000), activation="sign")
    assert low < operator_of(instance).top_singular_value < high


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5", "square-wave:0.3", "symmetric:0.5"])
@pytest.mark.parametrize("aim", [Aim(), Aim(caution=0.35), Aim(Channel(floor=0.05), margin=0.05)])
def test_an_interpolated_table_is_the_kernel(spec, aim):
    activation = bp.activation(spec)
    for variance in np.geomspace(1e-3, 1, 12):
        table, sigma = slope_grid(activation, aim, variance, 7.0), np.sqrt(variance)
        means = table.start + np.arange(table.values.shape[1]) / table.cells_per_unit
        exact = [aim.channel.kernel(aim.working_set(activation, y, sigma), means, sigma).slope for y in (-1, 1)]
        assert np.abs(table.values - exact).max() < 0.01 * np.abs(exact).max()
        assert np.abs(table.values).max() <= table.largest * (1 + 1e-12)


@pytest.mark.parametrize(("precision", "tolerance"), [("float", 1e-9), ("int8", 0.06)])
def test_the_rows_are_asked_where_the_equations_say(precision, tolerance):
    random, n, p = np.random.default_rng(0), 200, 301
    patterns, offsets = 2 * random.normal(size=(p, n)).clip(-3.5, 3.5), random.normal(size=p)
    instance = bp.Instance(patterns=patterns, labels=np.ones(p), offsets=offsets, activation="sign")
    iteration, aim, g = iteration_of(instance, precision), Aim(Channel(floor=0.1, ceiling=0.9, blur=0.3)), 0.0
    for m in random.uniform(-0.9, 0.9, size=(2, n)):
        cavity_fields(iteration, m, aim)
        (omega,), (variances,) = iteration.omega, iteration.variances
        assert variances.mean() == pytest.approx(np.mean(patterns**2 @ (1 - m * m)) / n, abs=tolerance)
        assert omega == pytest.approx(instance.fields(m) - variances * g, abs=tolerance)
        g = aim.channel.kernel(aim.working_set(instance.activation, 1, 0), omega, np.sqrt(variances.squeeze())).slope
