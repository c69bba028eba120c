"""The solvers on other alphabets than ±1."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binperc as bp
from binperc.model.alphabet import checked_alphabet
from binperc.solvers.sites.levels import LevelSites
from tests.helpers import alphabets

TERNARY = [-1, 0, 1]


@given(alphabets(), st.integers(0, 99))
def test_beliefs_and_their_slope_are_those_of_the_alphabet(values, seed):
    random = np.random.default_rng(seed)
    alphabet = checked_alphabet(values, prior=random.dirichlet(np.full(len(values), 5)))
    sites, cavity, previous = LevelSites(alphabet), random.normal(size=(2, 20)), random.normal(size=(3, 20))
    beliefs, (h, stiffness) = sites.believe(cavity, previous, 0.4), cavity + 0.4 * previous[:2]
    _, mean, variance = alphabet.posterior(h, stiffness + previous[2])
    assert beliefs.magnetizations == pytest.approx(mean, abs=1e-11)
    assert beliefs.squares[0] == pytest.approx(variance + mean**2, abs=1e-11)
    assert beliefs.variance == pytest.approx(variance.mean() * 4 / alphabet.spacing**2)
    up, down = (sites.believe(cavity, previous, 0.4 + step).variance for step in (1e-6, -1e-6))
    assert beliefs.fall == pytest.approx((down - up) / 2e-6, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5"])
def test_naming_plus_and_minus_one_gives_the_same_run(spec):
    plain, named = (
        bp.solve(bp.random_instance(spec, n=200, alpha=0.7, **more)) for more in ({}, {"alphabet": [1, -1]})
    )
    assert np.array_equal(plain.magnetizations, named.magnetizations)


@pytest.mark.parametrize(
    ("spec", "values", "norm", "alpha"),
    [
        ("sign", [0, 1], None, 0.45),
        ("sign", [0, 1], 0.1, 0.3),
        ("sign", TERNARY, None, 0.95),
        ("sign", TERNARY, 1, 0.65),
        ("sign", [-3, -1, 1, 3], 3, 1.1),
        ("sign", [-3e-3, 1e-3, 2e-3], None, 0.8),
        ("sign", [-5e5, 0, 5e5], None, 0.95),
        ("sign", [-100, -1, 1, 100], None, 0.8),
        ("sign", range(-8, 8), None, 1.5),
        ("square-wave:1.5", TERNARY, None, 1.25),
        ("symmetric:1", TERNARY, 2 / 3, 3.3),
    ],
)
def test_the_default_solver_comes_near_the_capacity(spec, values, norm, alpha):
    instance = bp.random_instance(spec, n=500, alpha=alpha, alphabet=values, norm=norm, seed=1)
    solution = bp.solve(instance)
    assert solution.solved
    assert bp.activation(spec).allows(instance.labels * (instance.patterns @ solution.weights) / np.sqrt(500)).all()
    assert norm is None or np.mean(solution.weights**2) == pytest.approx(norm, abs=0.01)


@pytest.mark.parametrize("solver", [None, "amp", bp.AMP(precision="int8")])
@pytest.mark.parametrize(("values", "prior", "alpha"), [(TERNARY, None, 3.6), ([0, 1], [0.9, 0.1], 1.6)])
def test_a_teacher_is_found(solver, values, prior, alpha):
    instance = bp.random_instance("sign", n=400, alpha=alpha, alphabet=values, prior=prior, planted=True)
    assert np.array_equal(bp.solve(instance, solver=solver).weights, instance.teacher)


def test_a_teacher_is_learned_from_noisy_labels_and_doubt_is_owned_up_to():
    ample, scant = (
        bp.random_instance("sign", n=300, alpha=alpha, alphabet=TERNARY, planted=True, noise=0.05)
        for alpha in (10, 0.1)
    )
    solution = bp.solve(ample)
    assert np.array_equal(solution.weights, ample.teacher)
    assert solution.noise == pytest.approx(0.05, abs=0.015)
    assert "say little" in bp.solve(scant).explanation


@pytest.mark.parametrize("objective", ["margin", "errors", "distance"])
def test_every_objective_keeps_the_norm_and_beats_a_plain_search(objective):
    instance = bp.random_instance(
        "sign", n=150, alpha=0.6 if objective == "margin" else 1.5, alphabet=TERNARY, norm=0.5
    )
    best, plain = (bp.solve(instance, objective=each, max_iterations=400) for each in (objective, "satisfy"))
    assert np.count_nonzero(best.weights) == 75
    score = {"margin": lambda s: -s.margin, "errors": lambda s: s.violations, "distance": lambda s: s.distance}[
        objective
    ]
    assert score(best) < score(plain)


def test_a_users_awkward_matrix():
    random = np.random.default_rng(0)
    patterns = (random.normal(size=(240, 300)) + 0.7) * random.uniform(0.2, 3, (240, 1))
    solution = bp.solve(
        bp.Instance(patterns=patterns, labels=random.choice([-1, 1], 240), activation="sign", alphabet=TERNARY)
    )
    assert (solution.solved, solution.precision) == (True, "float")


def test_a_start_is_kept_near():
    instance = bp.random_instance("sign", n=300, alpha=0.2, alphabet=TERNARY)
    start = np.random.default_rng(0).choice(TERNARY, 300)
    assert np.mean(bp.solve(instance, start=start).weights == start) > 0.5
    with pytest.raises(bp.InputError, match="start"):
        bp.solve(instance, start=2 * start)


@settings(max_examples=12)
@given(
    alphabets(),
    st.sampled_from(["sign", "square-wave:1.5"]),
    st.sampled_from(["gaussian", "binary"]),
    st.booleans(),
    st.integers(0, 99),
)
def test_small_instances_against_brute_force(values, spec, kind, has_norm, seed):
    n, random = int(np.log(800) / np.log(len(values))), np.random.default_rng(seed)
    patterns = random.normal(size=(random.integers(1, n + 2), n))
    instance = bp.Instance(
        patterns=np.sign(patterns) if kind == "binary" else patterns,
        labels=random.choice([-1, 1], len(patterns)),
        activation=spec,
        alphabet=values,
        norm=np.mean(np.square(values)) if has_norm else None,
    )
    vectors = np.array(list(itertools.product(values, repeat=n)))
    verdicts = bp.verify(instance, vectors)
    solutions = vectors[[verdict.solved for verdict in verdicts]]
    assert bp.count_solutions(instance) == len(solutions)
    assert sorted(bp.list_solutions(instance).tolist()) == sorted(solutions.tolist())
    assert bp.solve(instance).status == ("solved" if len(solutions) else "infeasible")
    allowed = [verdict for verdict in verdicts if verdict.keeps_norm]
    assert bp.solve(instance, objective="errors").violations == min(verdict.violations for verdict in allowed)
    assert bp.solve(instance, objective="margin").margin == pytest.approx(max(verdict.margin for verdict in allowed))


def test_a_count_that_would_take_too_long_is_refused():
    for n in 32, 100:
        with pytest.raises(bp.TooLargeError, match=rf"3\^{n}"):
            bp.count_solutions(bp.random_instance("sign", n=n, alpha=1, alphabet=TERNARY))


@pytest.mark.parametrize(
    "call",
    [
        lambda instance: bp.find_collision(instance, overlap=0.5),
        lambda instance: bp.verify_collision(instance, np.ones(10), -np.ones(10), overlap=0.5),
        lambda instance: bp.flatness(instance, np.ones(10), distance=[0.1]),
        lambda instance: bp.local_entropy(instance, np.ones(10), distance=[0.1]),
        lambda instance: bp.find_path(instance, np.ones(10), np.ones(10)),
        lambda instance: bp.solve(instance, solver="sa"),
        lambda instance: bp.solve(instance, solver="sbpi"),
        bp.sample_solutions,
        bp.overlap_histogram,
    ],
)
def test_what_stays_at_plus_and_minus_one_says_so(call):
    with pytest.raises(bp.UnsupportedError, match="only for weights ±1"):
        call(bp.random_instance("sign", n=10, alpha=0.5, alphabet=TERNARY))
