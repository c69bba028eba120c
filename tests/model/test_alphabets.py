"""Alphabets, norms and priors in instances and in the verifier."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binperc as bp
from binperc.model.alphabet import BINARY, Alphabet, checked_alphabet
from tests.helpers import alphabets

TERNARY = [-1, 0, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"alphabet": []}, "from 2 to 16 values"),
        ({"alphabet": [1]}, "from 2 to 16 values"),
        ({"alphabet": range(17)}, "from 2 to 16 values"),
        ({"alphabet": [0, 1, 1.0]}, "repeated"),
        ({"alphabet": [0.0, -0.0]}, "repeated"),
        ({"alphabet": [0, np.inf]}, "finite"),
        ({"alphabet": [0, np.nan]}, "finite"),
        ({"alphabet": [0, 1e7]}, "at most"),
        ({"alphabet": "0,1"}, "list of numbers"),
        ({"alphabet": TERNARY, "norm": 1.1}, "between 0 and 1"),
        ({"alphabet": TERNARY, "norm": 0}, "norm"),
        ({"norm": 0.5}, "is 1"),
        ({"alphabet": [0, 1], "prior": [0.5, 0.4], "planted": True}, "sum to 1"),
        ({"alphabet": TERNARY, "prior": [0.5, 0.5], "planted": True}, "3 values"),
        ({"alphabet": [0, 1], "prior": [0.8, 0.2]}, "needs a teacher"),
        ({"alphabet": [0, 1], "prior": [0.8, 0.2], "norm": 0.5, "planted": True}, "gives the norm 0.2"),
    ],
)
def test_a_bad_alphabet_is_refused(options, cause):
    with pytest.raises(bp.InputError, match=cause):
        bp.random_instance("sign", n=20, alpha=0.5, **options)


@pytest.mark.parametrize("spec", ["symmetric:1", "sign:kappa=-0.5"])
def test_a_problem_that_zero_solves_asks_for_a_norm(spec):
    with pytest.raises(bp.InputError, match="norm"):
        bp.random_instance(spec, n=20, alpha=1, alphabet=TERNARY)
    drawn = bp.random_instance(spec, n=20, alpha=1, alphabet=TERNARY, norm=0.5)
    with pytest.raises(bp.InputError, match="norm"):
        bp.Instance(patterns=drawn.patterns, labels=drawn.labels, activation=spec, alphabet=TERNARY)
    verdict = bp.verify(drawn, np.zeros(20))
    assert (verdict.solved, verdict.violations, verdict.keeps_norm) == (False, 0, False)


@pytest.mark.parametrize("weights", [[0, 1, 2], [0, 0.5, 1], [0, 1, np.nan], [0, 1, 1e-9]])
def test_weights_outside_the_alphabet_are_refused(weights):
    with pytest.raises(bp.InputError, match="weights"):
        bp.verify(bp.random_instance("sign", n=3, alpha=1, alphabet=TERNARY), weights)


def test_zero_is_no_solution_by_way_of_rounding():
    assert (
        bp.count_solutions(bp.random_instance("symmetric:1", n=8, alpha=20, alphabet=TERNARY, norm=0.05))
        == sum(np.abs(bp.random_instance("symmetric:1", n=8, alpha=20).patterns).max(axis=0) < np.sqrt(8)) * 2
    )
    with pytest.raises(bp.InputError, match=r"norm=0\.04 "):
        bp.random_instance("symmetric:1", n=8, alpha=1, alphabet=np.arange(-0.3, 0.31, 0.1))


def test_a_sparse_teacher_is_never_zero():
    for seed in range(20):
        assert bp.random_instance(
            "sign", n=5, alpha=1, alphabet=[0, 1], prior=[0.9, 0.1], planted=True, seed=seed
        ).teacher.any()


@pytest.mark.filterwarnings("error")
def test_float32_serves_as_an_alphabet_and_as_a_start():
    assert bp.random_instance("sign", n=5, alpha=1, alphabet=np.float32(TERNARY)).alphabet == (-1, 0, 1)
    instance = bp.random_instance("sign", n=40, alpha=1, alphabet=[-0.2, 0.1, 0.3], planted=True)
    assert bp.solve(instance, start=np.float32(instance.teacher), max_iterations=0).solved


def test_a_tie_of_decimal_weights_is_a_violation():
    values = [-0.3, 0.1, 0.2]
    instance = bp.Instance(patterns=[[1, 1, 1], [3, 1, 0]], labels=[1, 1], activation="sign", alphabet=values)
    for weights in itertools.product(values, repeat=3):
        sums = instance.patterns.astype(int) @ np.array([Fraction(str(w)) for w in weights])
        assert bp.verify(instance, weights).rows.tolist() == np.flatnonzero(sums <= 0).tolist()


def test_plus_and_minus_one_is_the_default_however_it_is_written():
    assert checked_alphabet([1, -1], 1, [0.5, 0.5]) is BINARY
    field, stiffness = np.linspace(-5, 5, 21), 0.7
    general = Alphabet((-1.0, 1.0))
    assert np.allclose(general.posterior(field, stiffness), BINARY.posterior(field, stiffness))
    assert np.allclose(general.entropy(field), BINARY.entropy(field))


def test_a_teacher_follows_its_prior_and_solves_its_instance():
    instance = bp.random_instance(
        "symmetric:1", n=4000, alpha=0.1, alphabet=[3, 0, -1], prior=[0.1, 0.7, 0.2], planted=True
    )
    shares = [np.mean(instance.teacher == value) for value in (-1, 0, 3)]
    assert shares == pytest.approx([0.1, 0.7, 0.2], abs=0.025)
    assert bp.verify(instance, instance.teacher)


@given(alphabets(), st.floats(0, 1), st.integers(1, 40), st.integers(0, 99))
def test_decided_and_random_weights_keep_any_norm(values, share, n, seed):
    squares, random = np.square(values), np.random.default_rng(seed)
    alphabet = checked_alphabet(values, max(squares.min() + share * np.ptp(squares), 1e-3))
    decision = alphabet.decide(random.normal(size=n), random.normal())
    for weights in decision.weights, alphabet.random(random, n):
        assert np.isin(weights, values).all()
        assert alphabet.keeps_norm(weights)
    assert decision.alternatives is None or (decision.alternatives != decision.weights).all()
