"""Checks that need no reference values: sampling, plain quadrature, finite differences and brute force."""

import numpy as np
import pytest
from scipy.special import logsumexp, ndtr

import binperc as bp
from binperc.model.alphabet import BINARY
from binperc.theory.lifting.collapse import lowest_alpha
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.entropic import rs_entropic_term
from binperc.theory.replica.landscape import Landscape, unknowns_of
from binperc.theory.replica.saddle import Problem
from tests.helpers import all_weights


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5", "steps:-0.3,0.9,1.1", "symmetric:1"])
@pytest.mark.parametrize("correlation", [1.0, 0.7])
def test_clones_energy_against_monte_carlo(spec, correlation):
    m, q, random, activation = 3, 0.8, np.random.default_rng(0), bp.activation(spec)
    shared = correlation * q
    fields = np.sqrt(shared) * random.normal(size=(400_000, 1)) + np.sqrt(1 - shared) * random.normal(size=(400_000, m))
    sampled = np.mean([np.log(activation.allows(fields, y).all(axis=1).mean()) / m for y in (1, -1)])
    options = {"overlap": q, "clones": m, "method": "annealed", "correlation": correlation, "labels": "random"}
    at_0, at_1 = (bp.clone_entropy(spec, alpha=alpha, **options).values[0] for alpha in (0, 1))
    assert at_1 - at_0 == pytest.approx(sampled, abs=4e-3)


@pytest.mark.parametrize(("spec", "alpha"), [("sign", 1.2), ("square-wave:1.5", 2.0), ("steps:-0.3,0.9,1.1", 0.9)])
def test_state_evolution_follows_amp_step_by_step(spec, alpha):
    traces = [
        bp.solve(
            bp.random_instance(spec, n=4000, alpha=alpha, seed=seed, planted=True),
            solver=bp.AMP(),
            max_iterations=5,
            trace=True,
        ).trace
        for seed in range(6)
    ]
    measured = np.mean([trace["teacher_overlap"] for trace in traces], axis=0)
    assert measured == pytest.approx(bp.state_evolution(spec, alpha=alpha, iterations=5).values[1:], abs=0.015)


def test_weak_recovery_shows_in_the_magnetizations():
    weak, full = (bp.recovery_threshold("symmetric:1", weak=weak).value for weak in (True, False))
    assert weak < 1.15 < full

    def overlap(alpha):
        """Near the onset single instances vary widely."""
        found = []
        for seed in range(5):
            instance = bp.random_instance("symmetric:1", n=4000, alpha=alpha, seed=seed, planted=True)
            found.append(bp.solve(instance, solver=bp.AMP(), max_iterations=200).magnetizations @ instance.teacher)
        return np.median(np.abs(found)) / 4000

    assert overlap(0.7) < 0.01
    assert 0.05 < overlap(1.15) < 0.4
    assert overlap(1.6) > 0.9


def test_biases_are_as_predicted():
    table = bp.teacher_bias(bp.random_instance("steps:-0.3,0.9,1.1", n=100, alpha=400, planted=True))
    assert ((table["measured"] - table["predicted"]).abs() < 4 * table["standard_error"]).all()
    assert (table["predicted"].abs() > 8 * table["standard_error"]).all()


@pytest.mark.parametrize(("conjugate", "teacher_conjugate"), [(0, 0), (0, 0.7), (2.5, 0), (2.5, 2.5), (30, 4)])
def test_the_entropic_term_against_its_textbook_form(conjugate, teacher_conjugate):
    z = np.arange(-10, 10, 0.01)
    masses, fields = np.exp(-(z**2) / 2) * 0.01 / np.sqrt(2 * np.pi), teacher_conjugate + np.sqrt(conjugate) * z
    p, q = masses @ np.tanh(fields), masses @ np.tanh(fields) ** 2
    textbook = masses @ np.logaddexp(fields, -fields) - conjugate * (1 - q) / 2 - p * teacher_conjugate
    found = rs_entropic_term(BINARY, conjugate, FINE, teacher_conjugate)
    assert (found.value, found.overlaps.values[0], found.overlaps.teacher) == pytest.approx((textbook, q, p), abs=1e-10)


def nested(leaf, grid, steps, exponents):
    """The recursion by the trapezoid rule, on one uniform grid."""
    values, width = leaf, grid[1] - grid[0]
    for variance, m in zip(steps[:-1], exponents[1:], strict=True):
        log_step = -((grid[:, None] - grid) ** 2) / (2 * variance) + np.log(width / np.sqrt(2 * np.pi * variance))
        values = logsumexp(log_step + m * values, axis=1) / m
    return np.sum(values * np.exp(-(grid**2) / (2 * steps[-1]))) * width / np.sqrt(2 * np.pi * steps[-1])


def test_a_lifted_level_against_the_trapezoid_rule():
    found = bp.lifted_gap("square-wave:1.5", level=4)
    p, q, m = map(np.array, (found.overlaps, found.conjugates, found.exponents))
    x, y = np.arange(-12, 12, 0.01), np.arange(-30, 30, 0.025)
    lows = np.arange(-6, 7)[:, None] * 3.0 - 1.5
    a, b = (lows - x) / np.sqrt(1 - p[0]), (lows + 1.5 - x) / np.sqrt(1 - p[0])
    inside = np.where(a > 0, ndtr(-a) - ndtr(-b), ndtr(b) - ndtr(a)).sum(axis=0)
    rows = nested(np.log(inside), x, -np.diff(p, append=0), m)
    weights = nested(np.logaddexp(y, -y), y, -np.diff(q, append=0), m)
    entropy = weights - q[0] * (1 - p[0]) / 2 + (m[1:] * np.diff(p * q)).sum() / 2
    assert -entropy / rows == pytest.approx(found.value, abs=1e-11)


@pytest.mark.parametrize("spec", ["sign:0.3", "square-wave:1.5"])
@pytest.mark.parametrize("annealed", [False, True])
def test_the_gradient_against_finite_differences(spec, annealed):
    steps, exponents = np.array([0.9, 0.06, 0.03]), np.array([1.0, 3.5, 11.0])
    unknowns = unknowns_of(steps, exponents, annealed=annealed)
    problem = Problem(Constraints.checked(spec), annealed)
    here = Landscape.at(problem, unknowns, FINE)
    for slope, nudge in zip(here.gradient, 1e-4 * np.eye(len(unknowns)), strict=True):
        up, down = (Landscape.at(problem, unknowns + sign * nudge, FINE).value for sign in (1, -1))
        assert slope == pytest.approx((up - down) / 2e-4, rel=2e-5)


def test_grids_are_renewed_when_a_strong_drift_leaves_them():
    problem = Problem(Constraints.checked("symmetric:0.1"), annealed=True)
    unknowns = unknowns_of(np.array([2.5e-4, 0.0]), np.array([1.0, 1e4]), annealed=True)
    moved = Landscape.at(problem, unknowns, FINE).moved_to(unknowns + np.array([0.13, 0]))
    assert moved.value == pytest.approx(Landscape.at(problem, moved.unknowns, FINE).value, abs=1e-10)


def test_the_collapse_search_can_find_an_improvement():
    constraints, second = Constraints.checked("sign"), bp.capacity("sign").value
    assert lowest_alpha(constraints, 3, ratios=(2.0, 6.0)) < second - 0.04
    assert second <= lowest_alpha(constraints, 3) < second + 0.01
    third = bp.lifted_capacity("sign", level=3)
    assert (third.value, third.collapsed) == (second, True)


def test_the_ground_state_against_brute_force():
    random, corners = np.random.default_rng(0), all_weights(14) / np.sqrt(14)
    least = [np.linalg.norm(np.minimum(corners @ random.normal(size=(14, 28)), 0), axis=1).min() for _ in range(300)]
    levels = [bp.ground_state("sign", alpha=2, **options).value for options in ({"level": 1}, {"partial": True}, {})]
    assert levels == sorted(levels)
    assert 0 < np.mean(least) / np.sqrt(14) - levels[-1] < 0.04
