"""Small runs of each solver, from `solve` to the magnetizations, against the same run in plain NumPy."""

import numpy as np
import pytest

import binperc as bp
from binperc.model.channel import Channel
from tests.solvers import twins

N, SEED = 203, 3
PROBLEMS = [("sign", 0.93), ("square-wave:1.5", 0.9), ("symmetric:1", 1.7), ("steps:-0.3,0.9,1.1", 0.8)]
ITERATIONS = {"float": twins.Float, "int8": twins.Int8}
EACH_PROBLEM = pytest.mark.parametrize(("spec", "alpha"), PROBLEMS)
EACH_PRECISION = pytest.mark.parametrize("precision", ITERATIONS)


def problem(spec, alpha):
    """In float64, with offsets, and too hard for a short run, though not so hard that a teacher is sought."""
    drawn = bp.random_instance(spec, n=N, alpha=alpha, seed=1)
    offsets = 0.1 * np.random.default_rng(0).normal(size=drawn.p)
    return bp.Instance(patterns=drawn.patterns, labels=drawn.labels, activation=spec, offsets=offsets)


def faint(random, n=N):
    return 0.01 * random.normal(size=n)


def run(instance, solver, length, **options):
    return bp.solve(instance, solver=solver, seed=SEED, max_iterations=length, trace=True, **options)


@EACH_PROBLEM
@EACH_PRECISION
@pytest.mark.parametrize("rate", [0, 0.02])
def test_amp_and_ramp(spec, alpha, precision, rate):
    instance, length = problem(spec, alpha), 20 if rate else 3
    solver = bp.RAMP(rate=rate, precision=precision) if rate else bp.AMP(precision=precision)
    expected = twins.ramp(ITERATIONS[precision](instance), faint(twins.stream(SEED)), rate, length)
    assert run(instance, solver, length).magnetizations == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("solver", "rate"), [(bp.RAMP(), 1e-3), ("ramp", 1e-3), (bp.AMP(), 0)])
def test_by_default_they_are_the_papers(solver, rate):
    instance = problem("sign", 0.93)
    expected = twins.ramp(twins.Float(instance), faint(twins.stream(SEED)), rate, 5)
    assert run(instance, solver, 5).magnetizations == pytest.approx(expected, abs=1e-8)


def test_the_rate_search_is_the_papers_ramp_afresh_at_half_the_rate():
    instance, random = problem("sign", 0.93), twins.stream(SEED)
    faint(random)  # the start of the first stage, which lasts 1/r + 8/√r iterations
    expected = twins.ramp(twins.Float(instance), faint(random), 0.032, 10)
    assert run(instance, bp.RateSearch(), 48 + 10).magnetizations == pytest.approx(expected, abs=1e-8)


@EACH_PROBLEM
@EACH_PRECISION
@pytest.mark.parametrize(
    ("objective", "aim"),
    [
        ("satisfy", {}),
        ("errors", {"channel": Channel(floor=0.15), "caution": 0.1}),
        ("distance", {"channel": Channel(blur=0.05), "caution": 0.0}),
    ],
)
def test_a_cooling(spec, alpha, precision, objective, aim):
    instance = problem(spec, alpha)
    m, rhos = twins.cooling(ITERATIONS[precision](instance), faint(twins.stream(SEED)), 20, **aim)
    solution = run(instance, bp.Cooling(precision=precision), 20, objective=objective)
    assert solution.trace["reinforcement"].tolist() == pytest.approx(rhos, abs=1e-7)
    assert solution.magnetizations == pytest.approx(m, abs=1e-7)


@pytest.mark.parametrize("spec", ["sign", "steps:-0.3,0.9,1.1"])
def test_the_remedies_for_a_common_mean_and_uneven_rows(spec):
    random = np.random.default_rng(0)
    patterns = (random.normal(size=(95, 101)) + 0.7) * random.uniform(0.6, 1.1, (95, 1))
    instance = bp.Instance(patterns=patterns, labels=random.choice([-1, 1], 95), activation=spec)
    expected = twins.ramp(twins.WithRemedies(instance), faint(twins.stream(SEED), 101), 0.02, 15)
    found = run(instance, bp.RAMP(rate=0.02, precision="auto"), 15).magnetizations
    assert found == pytest.approx(expected, abs=1e-5)  # the matrix is kept in float32


@pytest.mark.parametrize(
    ("solver", "betas", "couplings", "replicas"),
    [(bp.SimulatedAnnealing(), (0.3, 8), (0, 0), 1), (bp.ReplicatedAnnealing(), (0.2, 3), (0.7, 1.5), 7)],
)
def test_annealing(solver, betas, couplings, replicas):
    instance = bp.random_instance("sign", n=51, alpha=1.2, patterns="binary")
    schedule = np.geomspace(*betas, 6), np.linspace(*couplings, 6)
    expected = twins.annealing(instance, twins.stream(SEED), *schedule, replicas)
    assert np.array_equal(run(instance, solver, 6).magnetizations, expected)


def test_sbpi():
    instance = bp.random_instance("sign", n=51, alpha=1.2, patterns="binary")
    assert np.array_equal(run(instance, bp.SBPI(), 8).magnetizations, twins.sbpi(instance, twins.stream(SEED), 8))
